// The merge of two admins' edits to one entry.

import { languageName, quoted, same } from "../ui/format.js";
import { merged, without } from "../ui/lists.js";
import { mapValues, metadataOf, showTag, tagsOf } from "./draft.js";

/** Prompts by the entry that they lead to, numbered where several lead to one. */
const promptsOf = ({ prompts }) =>
  new Map(prompts.map((one, place) => [`${prompts.slice(0, place).filter(({ id }) => id === one.id).length} ${one.id}`, one]));
const translationsOf = (entry) => new Map(Object.entries(entry.translations));

// The texts that two admins may both rewrite. `read` and `write` work on an entry and on its form alike.
const ANSWER = { name: "answer", read: (one) => one.answer, write: (_, answer) => ({ answer }) };
const answerIn = (language) => ({
  name: `answer in ${languageName(language)}`,
  read: (one) => one.translations[language]?.answer,
  write: ({ translations }, answer) => ({ translations: { ...translations, [language]: { ...translations[language], answer } } }),
});
const promptText = (key) => ({
  name: "prompt",
  read: (one) => promptsOf(one).get(key)?.text,
  write: (one, text) => ({ prompts: [...promptsOf(one)].map(([own, prompt]) => (own === key ? { ...prompt, text } : prompt)) }),
});

/**
 * Both admins' changes to `base`. Where both have rewritten a text, the entry has mine, and one of `clashes` has theirs.
 * What one has removed and the other has changed stays, and `rescued` names it.
 */
export function mergeEdits(base, mine, theirs) {
  const [versions, clashes, rescued] = [[base, mine, theirs], [], []];
  const list = (read) => merged(...versions.map(read));
  const latest = (read) => (same(read(mine), read(base)) ? read(theirs) : read(mine));

  function text(field) {
    if (new Set(versions.map(field.read)).size === 3) clashes.push({ ...field, theirs: field.read(theirs) });
    return latest(field.read);
  }

  /** Merges the maps that `read` gives, into pairs. `combine` merges a value that both admins have. */
  function byKey(read, nameOf, combine) {
    const [old, own, other] = versions.map(read);
    const changed = [own, other].flatMap((all) => [...all.keys()].filter((key) => !same(all.get(key), old.get(key))));
    return [...new Set([...list((one) => [...read(one).keys()]), ...changed])].map((key) => {
      if (own.has(key) && other.has(key)) return [key, combine(key)];
      const value = own.get(key) ?? other.get(key);
      if (old.has(key)) rescued.push(nameOf(key, value));
      return [key, value];
    });
  }

  const translation = (language) => ({
    ...latest((one) => one.translations[language]),
    questions: list((one) => one.translations[language]?.questions ?? []),
    answer: text(answerIn(language)),
  });
  const prompt = (key) => ({ ...promptsOf(mine).get(key), text: text(promptText(key)) });
  const questions = list((one) => one.questions);
  const entry = {
    ...mapValues(theirs, (_, name) => latest((one) => one[name])),
    questions,
    learned: list((one) => one.learned).filter((question) => questions.includes(question)),
    answer: text(ANSWER),
    metadata: metadataOf(list((one) => tagsOf(one.metadata))),
    private_metadata: metadataOf(list((one) => tagsOf(one.private_metadata))),
    counter_examples: list((one) => one.counter_examples),
    learned_counter_examples: list((one) => one.learned_counter_examples),
    prompts: byKey(promptsOf, (_, one) => `The prompt ${quoted(one.text)}`, prompt).map(([, one]) => one),
    translations: Object.fromEntries(byKey(translationsOf, (code) => `The ${languageName(code)} translation`, translation)),
  };
  return { entry, clashes, rescued };
}

/** What the other admin did, as phrases such as "added the question “…”". */
export function describeEdit(before, after) {
  const lists = {
    question: (one) => one.questions,
    "counter-example": (one) => one.counter_examples,
    "public tag": (one) => tagsOf(one.metadata).map(showTag),
    "private tag": (one) => tagsOf(one.private_metadata).map(showTag),
    link: (one) => (one.url ? [one.url] : []),
    "follow-up prompt": (one) => one.prompts.map((prompt) => prompt.text),
  };
  const items = Object.entries(lists).flatMap(([name, read]) => [
    ...without(read(after), read(before)).map((item) => `added the ${name} ${quoted(item)}`),
    ...without(read(before), read(after)).map((item) => `removed the ${name} ${quoted(item)}`),
  ]);
  const verb = (language) => (!before.translations[language] ? "added" : after.translations[language] ? "changed" : "removed");
  return [
    before.answer !== after.answer && "rewrote the answer",
    !same(before.generated, after.generated) && "changed the generated questions",
    before.enabled !== after.enabled && `switched the entry ${after.enabled ? "on" : "off"}`,
    (before.valid_from !== after.valid_from || before.valid_until !== after.valid_until) && "changed the dates",
    before.context_only !== after.context_only && "changed whether it answers only as a follow-up",
    ...Object.keys({ ...before.translations, ...after.translations })
      .filter((one) => !same(before.translations[one], after.translations[one]))
      .map((one) => `${verb(one)} the ${languageName(one)} translation`),
    ...items,
  ].filter(Boolean);
}
