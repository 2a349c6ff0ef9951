// The form for one entry.

import { Problem } from "./api.js";
import { entryDifference, pairsOf } from "./differences.js";
import { fill, h, same } from "./dom.js";
import { lines, merged, without } from "./lists.js";
import { button, check, confirmed, dialog, field, form, notice, row, submit, toast } from "./widgets.js";

const BLANK = { id: null, questions: [], answer: "", metadata: {}, enabled: true, counter_examples: [] };
const MOST_COMPARED = 50;

/**
 * Edits `entry`, as read with `etag`, or else makes a new one from `questions`, which `create` stores.
 * Resolves to whether anything was written.
 */
export function editEntry(kb, { entry, etag, questions = [], create }) {
  let base = entry ?? { ...BLANK, questions };
  let warnedOf = [];
  const fields = entryFields(base, Boolean(entry));
  const said = h("div");
  const say = (...content) => fill(said, content).scrollIntoView({ block: "nearest" });
  const request = (method, body) => kb.call(method, kb.entryPath(base.id), { body, headers: { "If-Match": etag } });

  async function isWarned(draft) {
    const fresh = without(draft.questions, [...(entry ? base.questions : []), ...warnedOf]).slice(0, MOST_COMPARED);
    if (!fresh.length) return false;
    const { look_alikes } = await kb.call("POST", "/look-alikes", { body: { questions: fresh, id: draft.id } });
    if (!look_alikes.length) return false;
    warnedOf = [...warnedOf, ...draft.questions];
    const pairs = look_alikes.map((one) => h("li", `“${one.question}” is like “${one.phrasing}” of ${one.id}.`));
    const advice = "Customers may then get neither answer. Reword it, or save again to keep it.";
    say(notice("warn", "Not saved yet: another entry asks nearly the same.", advice, h("ul", pairs)));
    return true;
  }

  async function reconcile(mine) {
    const latest = await kb.readEntry(base.id).catch((error) => {
      if (error.status !== 404) throw error;
    });
    etag = latest?.etag;
    if (!latest)
      return say(notice("warn", "Not saved yet: someone has deleted this entry.", "Save again to restore it."));
    const advice = "The form now holds both your changes and theirs, which are shown here. Check it and save again.";
    say(
      notice(
        "warn",
        "Not saved yet: someone else has changed this entry.",
        advice,
        entryDifference(base, latest.entry),
      ),
    );
    fields.show(combined(base, mine, latest.entry));
    base = latest.entry;
  }

  async function save(close) {
    const draft = fields.read();
    if (await isWarned(draft)) return;
    if (create) return create(draft).then(() => close(true));
    try {
      const receipt = await (etag ? request("PUT", draft) : kb.call("POST", "/entries", { body: draft }));
      toast(`Saved ${receipt.entry.id}.`);
      close(true);
    } catch (error) {
      if (error.code !== "stale_entry") throw error;
      await reconcile(draft);
    }
  }

  async function remove(close) {
    const explanation = "Customers will no longer get its answer. A rollback under History can bring it back.";
    if (!(await confirmed(`Delete ${base.id}?`, explanation, "Delete", () => request("DELETE")))) return;
    toast(`Deleted ${base.id}.`);
    close(true);
  }

  const untouched = fields.typed();
  const draw = (close, cancel) =>
    form(
      () => save(close),
      fields.elements,
      h("div", { role: "status" }, said),
      row(submit("Save"), cancel, h("span.grow"), entry && button("Delete…", () => remove(close), "quiet")),
    );
  return dialog(entry ? `Edit ${entry.id}` : "New entry", draw, () => !same(fields.typed(), untouched));
}

function entryFields(first, hasId) {
  const id = h("input", { maxlength: 256 });
  const questions = lines([], { rows: 5, required: true });
  const answer = h("textarea", { rows: 4, required: true });
  const counterExamples = lines([], { rows: 2 });
  const metadata = lines([], { rows: 2, show: (pair) => pair.join(": "), read: readPair, placeholder: "region: uk" });
  const enabled = h("input", { type: "checkbox" });
  let shown;

  function show(entry) {
    questions.setItems(entry.questions);
    counterExamples.setItems(entry.counter_examples);
    metadata.setItems(pairsOf(entry.metadata));
    [answer.value, enabled.checked] = [entry.answer, entry.enabled];
    shown = { entry, answer: answer.value }; // a text area rewrites line breaks
  }

  const read = () => ({
    id: hasId ? first.id : id.value.trim() || null,
    questions: questions.items(),
    answer: answer.value === shown.answer ? shown.entry.answer : answer.value,
    metadata: metadataOf(metadata.items()),
    enabled: enabled.checked,
    counter_examples: counterExamples.items(),
  });

  show(first);
  const elements = [
    field("Phrasings", questions, "The ways in which customers ask, one a line."),
    field("Answer", answer),
    h(
      "div.columns",
      field("Counter-examples", counterExamples, "Questions that must not get this answer."),
      field("Metadata", metadata, "A name and a value a line, for filters."),
    ),
    !hasId && field("Id", id, "Optional. By default it is made from the first phrasing."),
    check(enabled, "Enabled", h("small", "A disabled entry is kept, but never given as an answer.")),
  ];
  const typed = () => [...[id, questions, answer, counterExamples, metadata].map((one) => one.value), enabled.checked];
  return { elements, show, read, typed };
}

function readPair(line) {
  const [, name, value] = line.match(/^(.+?)\s*:\s*(.*)$/) ?? [];
  if (!name) throw new Problem({ cause: `The metadata “${line}” has no name.`, remedy: "Write it as “region: uk”." });
  return [name, value];
}

function metadataOf(pairs) {
  const byName = Map.groupBy(pairs, ([name]) => name);
  return Object.fromEntries([...byName].map(([name, own]) => [name, own.map(([, value]) => value)]));
}

/** Where both have rewritten the answer, it holds both texts. */
function combined(base, mine, theirs) {
  const rewritten = [...new Set([mine.answer, theirs.answer])].filter((answer) => answer !== base.answer);
  return {
    questions: merged(base.questions, mine.questions, theirs.questions),
    answer: rewritten.join("\n\n") || base.answer,
    metadata: metadataOf(merged(...[base, mine, theirs].map((entry) => pairsOf(entry.metadata)))),
    enabled: mine.enabled === base.enabled ? theirs.enabled : mine.enabled,
    counter_examples: merged(base.counter_examples, mine.counter_examples, theirs.counter_examples),
  };
}
