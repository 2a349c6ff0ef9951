// Lists that are edited as lines of text, and merged when two people have edited them.

import { same } from "./format.js";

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

/** The changes of both admins to a list. What one has added stays behind its neighbour, so a reworded item keeps its place. */
export function merged(base, mine, theirs) {
  const shared = (one, other) => without(one, without(one, other));
  const [frame, other] = same(shared(base, mine), shared(mine, base)) ? [theirs, mine] : [mine, theirs];
  const result = without(frame, without(base, other));
  for (const item of without(other, [...base, ...frame])) {
    const place = other.indexOf(item);
    const neighbour = result.findIndex((one) => same(one, other[place - 1]));
    result.splice(place && neighbour < 0 ? result.length : neighbour + 1, 0, item);
  }
  return result;
}
