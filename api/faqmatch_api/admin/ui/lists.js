// Lists that are edited as lines of text, and merged when two people have edited them.

const oneLine = (text) => text.replace(/\s*[\r\n]\s*/g, " ").trim();

export const toLines = (items, show = String) => items.map((item) => oneLine(show(item))).join("\n");

/** An item of `known` whose line was left alone comes back as it was, line breaks and all. */
export function fromLines(text, known, show = String, read = String) {
  const originals = new Map(known.map((item) => [oneLine(show(item)), item]));
  const lines = new Set(text.split("\n").map((line) => line.trim()));
  return [...lines].filter(Boolean).map((line) => originals.get(line) ?? read(line));
}

export function without(items, others) {
  const keys = new Set(others.map((item) => JSON.stringify(item)));
  return items.filter((item) => !keys.has(JSON.stringify(item)));
}

/** Their list, with what I have added to the base and without what I have removed from it. */
export function merged(base, mine, theirs) {
  return [...without(theirs, without(base, mine)), ...without(without(mine, base), theirs)];
}
