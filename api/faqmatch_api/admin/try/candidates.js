// How a match is shown, wherever it is.

import { percent } from "../ui/format.js";
import { html } from "../ui/view.js";

export const OUTCOMES = { answer: ["Answered", "good"], suggest: ["Suggested", "warn"], none: ["No answer", "plain"] };

/** Rounded down, so that a confidence just below the one needed does not read as equal to it. */
export const sureness = (confidence) => `${Math.floor(confidence * 100 + 1e-9)}%`;

export const Meter = ({ confidence, threshold }) => html`
  <span class="meter">
    <span class="track">
      <span class="level ${confidence >= threshold ? "reached" : ""}" style=${{ width: percent(confidence) }} />
      ${threshold !== undefined && html`<span class="mark" style=${{ left: percent(threshold) }} />`}
    </span>
    <span class="figure">${sureness(confidence)}</span>
  </span>
`;
