// How a match is shown, wherever it is.

import { h, percent } from "./dom.js";
import { badge } from "./widgets.js";

export const OUTCOMES = { answer: ["Answered", "good"], suggest: ["Suggested", "warn"], none: ["No answer", "plain"] };

export const outcomeBadge = (outcome) => badge(...OUTCOMES[outcome]);

export function meter(confidence, threshold) {
  const bar = h(confidence >= threshold ? "span.level.reached" : "span.level", {
    style: { width: percent(confidence) },
  });
  const mark = threshold !== undefined && h("span.mark", { style: { left: percent(threshold) } });
  // Rounded down, so that a confidence just below the threshold does not read as equal to it.
  return h("span.meter", h("span.track", bar, mark), h("span.figure", `${Math.floor(confidence * 100 + 1e-9)}%`));
}
