// Lists that are edited as lines of text, and merged when two people have edited them.

import { h } from "./dom.js";

/** A text area with an item a line. An item whose line is left alone comes back as it was, line breaks and all. */
export function lines(items, { show = (item) => item, read = (line) => line, ...attributes } = {}) {
  const element = h("textarea", attributes);
  const originals = new Map();
  element.setItems = (all) => {
    const shown = all.map((item) =>
      show(item)
        .replace(/\s*[\r\n]\s*/g, " ")
        .trim(),
    );
    shown.forEach((line, place) => originals.set(line, all[place]));
    element.value = shown.join("\n");
  };
  element.items = () => {
    const filled = element.value
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    return filled.map((line) => originals.get(line) ?? read(line));
  };
  element.setItems(items);
  return element;
}

export function without(items, others) {
  const keys = new Set(others.map((item) => JSON.stringify(item)));
  return items.filter((item) => !keys.has(JSON.stringify(item)));
}

/** Their list, with what I have added to the base and without what I have removed from it. */
export function merged(base, mine, theirs) {
  return [...without(theirs, without(base, mine)), ...without(without(mine, base), theirs)];
}
