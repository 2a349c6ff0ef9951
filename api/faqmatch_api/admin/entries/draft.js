// An entry as the editor's form holds it, and the merge of two admins' edits.

import { Problem } from "../service/api.js";
import { languageName, quoted, same } from "../ui/format.js";
import { fromLines, merged, toLines, without } from "../ui/lists.js";

export const BLANK = {
  id: null,
  questions: [],
  learned: [],
  answer: "",
  metadata: {},
  enabled: true,
  counter_examples: [],
  prompts: [],
  context_only: false,
  translations: {},
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const shownQuestions = (entry) => without(entry.questions, entry.learned);
const tagsOf = (entry) => Object.entries(entry.metadata).flatMap(([name, all]) => all.map((value) => [name, value]));
const showTag = (tag) => tag.join(": ");
const metadataOf = (tags) =>
  mapValues(Object.groupBy(tags, ([name]) => name), (own) => own.map(([, value]) => value));

function readTag(line) {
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
  metadata: toLines(tagsOf(entry), showTag),
  translations: mapValues(entry.translations, (one) => ({ ...one, questions: toLines(one.questions) })),
});

/** `base` is the entry that the form was filled from. What the admin left alone comes back exactly as it was there. */
export function fromForm(form, base) {
  const shown = fromLines(form.questions, base.questions);
  const learned = without(fromLines(form.learned, base.questions), shown);
  const isUntouched = same([shown, learned], [shownQuestions(base), base.learned]);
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
    metadata: metadataOf(fromLines(form.metadata, tagsOf(base), showTag, readTag)),
    translations: mapValues(form.translations, translation),
  };
}

/**
 * Both admins' changes to `base`. Where both have rewritten an answer, the entry has mine and `clashes` has both.
 * A clash's `language` is null for the main answer.
 */
export function mergeEdits(base, mine, theirs) {
  const clashes = [];
  const list = (read) => merged(read(base), read(mine), read(theirs));
  const latest = (read) => (same(read(mine), read(base)) ? read(theirs) : read(mine));

  function answer(language, read) {
    const [old, own, other] = [base, mine, theirs].map(read);
    if (own && other && new Set([old, own, other]).size === 3) clashes.push({ language, mine: own, theirs: other });
    return latest(read) ?? own ?? other;
  }

  const translation = (language) => ({
    questions: list((one) => one.translations[language]?.questions ?? []),
    answer: answer(language, (one) => one.translations[language]?.answer),
  });
  const questions = list((one) => one.questions);
  const entry = {
    id: base.id,
    questions,
    learned: list((one) => one.learned).filter((question) => questions.includes(question)),
    answer: answer(null, (one) => one.answer),
    metadata: metadataOf(list(tagsOf)),
    enabled: latest((one) => one.enabled),
    counter_examples: list((one) => one.counter_examples),
    prompts: list((one) => one.prompts),
    context_only: latest((one) => one.context_only),
    translations: Object.fromEntries(list((one) => Object.keys(one.translations)).map((one) => [one, translation(one)])),
  };
  return { entry, clashes };
}

/** What the other admin did, as phrases such as "added the question “…”". */
export function describeEdit(before, after) {
  const lists = {
    question: (one) => one.questions,
    "counter-example": (one) => one.counter_examples,
    tag: (one) => tagsOf(one).map(showTag),
    "follow-up prompt": (one) => one.prompts.map((prompt) => prompt.text),
  };
  const items = Object.entries(lists).flatMap(([name, read]) => [
    ...without(read(after), read(before)).map((item) => `added the ${name} ${quoted(item)}`),
    ...without(read(before), read(after)).map((item) => `removed the ${name} ${quoted(item)}`),
  ]);
  const languages = Object.keys({ ...before.translations, ...after.translations });
  return [
    before.answer !== after.answer && "rewrote the answer",
    before.enabled !== after.enabled && `switched the entry ${after.enabled ? "on" : "off"}`,
    before.context_only !== after.context_only && "changed whether it answers only as a follow-up",
    ...languages
      .filter((one) => !same(before.translations[one], after.translations[one]))
      .map((one) => `changed the ${languageName(one)} translation`),
    ...items,
  ].filter(Boolean);
}
