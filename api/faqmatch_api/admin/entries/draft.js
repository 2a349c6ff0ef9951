// An entry as the editor's form holds it.

import { NO_TEXT } from "../llm/generated-text.js";
import { Problem } from "../service/problems.js";
import { quoted, same } from "../ui/format.js";
import { fromLines, toLines, without } from "../ui/lists.js";

export const BLANK = {
  id: null,
  questions: [],
  learned: [],
  answer: "",
  metadata: {},
  private_metadata: {},
  url: null,
  valid_from: null,
  valid_until: null,
  enabled: true,
  counter_examples: [],
  learned_counter_examples: [],
  prompts: [],
  context_only: false,
  translations: {},
  outdated_translations: [],
  generated: NO_TEXT,
};

export const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const shownQuestions = (entry) => without(entry.questions, entry.learned);
export const tagsOf = (metadata) => Object.entries(metadata).flatMap(([name, all]) => all.map((value) => [name, value]));
export const showTag = (tag) => tag.join(": ");
export const metadataOf = (tags) =>
  mapValues(Object.groupBy(tags, ([name]) => name), (own) => own.map(([, value]) => value));

export function readTag(line) {
  const [, name, value] = line.match(/^(.+?)\s*:\s*(.*)$/) ?? [];
  if (!name) throw new Problem({ cause: `The tag ${quoted(line)} has no name.`, remedy: "Write it as “region: uk”." });
  return [name, value];
}

export const toForm = (entry) => ({
  ...entry,
  id: entry.id ?? "",
  questions: toLines(shownQuestions(entry)),
  learned: toLines(entry.learned),
  counter_examples: toLines(entry.counter_examples),
  metadata: toLines(tagsOf(entry.metadata), showTag),
  private_metadata: toLines(tagsOf(entry.private_metadata), showTag),
  url: entry.url ?? "",
  translations: mapValues(entry.translations, (one) => ({ ...one, questions: toLines(one.questions) })),
});

/** `base` is the entry that the form was filled from. What the admin left alone comes back exactly as it was there. */
export function fromForm(form, base) {
  const shown = fromLines(form.questions, base.questions);
  const learned = without(fromLines(form.learned, base.questions), shown);
  const isUntouched = same([shown, learned], [shownQuestions(base), base.learned]);
  const tags = (name) => metadataOf(fromLines(form[name], tagsOf(base[name]), showTag, readTag));
  const translation = (one, language) => ({
    ...one,
    questions: fromLines(one.questions, base.translations[language]?.questions ?? []),
  });
  return {
    ...form,
    id: base.id ?? (form.id.trim() || null),
    questions: isUntouched ? base.questions : [...shown, ...learned],
    learned,
    counter_examples: fromLines(form.counter_examples, base.counter_examples),
    metadata: tags("metadata"),
    private_metadata: tags("private_metadata"),
    url: form.url.trim() || null,
    translations: mapValues(form.translations, translation),
  };
}
