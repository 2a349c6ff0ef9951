// What an upload, a revision or a rollback changes.

import { h, number, several } from "./dom.js";
import { without } from "./lists.js";
import { badge, hint } from "./widgets.js";

const CHANGES = { added: ["Added", "good"], changed: ["Changed", "warn"], removed: ["Removed", "bad"] };
const LINES_SHOWN = 20;

export const pairsOf = (metadata) =>
  Object.entries(metadata).flatMap(([name, values]) => values.map((value) => [name, value]));

const PARTS = {
  Phrasings: (entry) => entry.questions,
  Answer: (entry) => [entry.answer],
  "Counter-examples": (entry) => entry.counter_examples,
  Metadata: (entry) => pairsOf(entry.metadata).map((pair) => pair.join(": ")),
  State: (entry) => (entry.enabled ? [] : ["Disabled"]),
};

/** `text`, with a mark from the first word to the last in which it differs from `other`. */
function marked(text, other) {
  const [own, theirs] = [text, other].map((one) => one.split(/(\s+)/));
  const shorter = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shorter && own[start] === theirs[start]) start++;
  while (start + end < shorter && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  if (!start && !end) return text;
  const words = (from, to) => own.slice(from, to).join("");
  return [words(0, start), h("mark", words(start, own.length - end)), words(own.length - end)];
}

function part(name, before, after) {
  let [removed, added] = [without(before, after), without(after, before)];
  if (removed.length === 1 && added.length === 1) {
    [removed, added] = [[marked(removed[0], added[0])], [marked(added[0], removed[0])]];
  }
  const changed = [...removed.map((text) => h("del", text)), ...added.map((text) => h("ins", text))];
  const more = changed.length > LINES_SHOWN && hint(`and ${number(changed.length - LINES_SHOWN)} more`);
  return changed.length > 0 && [h("dt", name), h("dd", changed.slice(0, LINES_SHOWN), more)];
}

/** Either entry may be null. */
export function entryDifference(before, after) {
  const parts = Object.entries(PARTS).map(([name, of]) => part(name, before ? of(before) : [], after ? of(after) : []));
  return h("dl.difference", parts);
}

export function differences(diff) {
  const total = diff.added + diff.changed + diff.removed;
  if (!total && !diff.settings.length) return hint("Nothing differs.");
  const shown = (value) => [value === null ? "default" : JSON.stringify(value)];
  const settings = diff.settings.map(({ name, before, after }) => part(name, shown(before), shown(after)));
  const entries = diff.differences.map(({ id, change, before, after }) =>
    h(
      "details",
      { open: total <= 5 },
      h("summary", badge(...CHANGES[change]), " ", (after ?? before).questions[0], " ", h("span.hint", id)),
      entryDifference(before, after),
    ),
  );
  return h(
    "div.differences",
    settings.length > 0 && h("dl.difference", settings),
    entries,
    total > entries.length && hint(`And ${several(total - entries.length, "more entry", "more entries")}.`),
  );
}
