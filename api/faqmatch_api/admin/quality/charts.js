// Charts whose marks stretch with the page, while their labels stay text of a readable size.

import { OUTCOMES } from "../try/candidates.js";
import { number } from "../ui/format.js";
import { html } from "../ui/view.js";

export const PERIODS = [
  [1, "Last 24 hours"],
  [7, "Last 7 days"],
  [30, "Last 30 days"],
  [90, "Last 90 days"],
];
const HOUR = 3_600_000;
const MOST_LABELS = 8;
const SHARES = ["0%", "50%", "100%"];
const CURVES = [
  ["precision", "Answers that are right"],
  ["coverage", "Questions answered rightly"],
];

const axis = (name, labels) => html`<div class=${name}>${labels.map((label) => html`<span>${label}</span>`)}</div>`;
const legend = (series) => html`<div class="row legend">${series.map(([name, label]) => html`<span class=${name}>${label}</span>`)}</div>`;

/** The hours of one day, or else calendar days, both by this browser's clock. */
export function periodsOf(hours, days) {
  const style = days === 1 ? { weekday: "short", hour: "numeric" } : { day: "numeric", month: "short" };
  const format = new Intl.DateTimeFormat([], style);
  const thisHour = Math.floor(Date.now() / HOUR);
  const labels = Array.from({ length: 24 * days }, (_, back) => format.format((thisHour - back) * HOUR)).reverse();
  const periods = new Map(labels.map((label) => [label, { label, answer: 0, suggest: 0, none: 0 }]));
  for (const hour of hours) {
    const period = periods.get(format.format(new Date(hour.time)));
    for (const outcome of period ? Object.keys(OUTCOMES) : []) period[outcome] += hour[outcome];
  }
  return [...periods.values()];
}

/** `periods` have a `label`, and a count for each outcome. */
export function OutcomeChart({ periods }) {
  const outcomes = Object.keys(OUTCOMES);
  const highest = Math.max(2, ...periods.map((period) => period.answer + period.suggest + period.none));
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(1, highest / 4)));
  const top = Math.ceil(highest / step) * step;
  const told = (period) => `${period.label}: ${outcomes.map((one) => `${OUTCOMES[one][0]} ${number(period[one])}`).join(", ")}`;
  const bar = (period) => html`
    <div title=${told(period)}>
      ${outcomes.map((one) => html`<span class=${one} style=${{ height: `${(100 * period[one]) / top}%` }} />`)}
    </div>
  `;
  const busy = periods.filter((period) => outcomes.some((one) => period[one]));
  const labels = periods.map((period) => period.label);
  return html`
    <div class="chart" role="img" aria-label=${busy.map(told).join(". ")}>
      ${axis("y", [top, top / 2, 0].map(number))}
      <div class="plot bars">${periods.map(bar)}</div>
      ${labels.length > MOST_LABELS ? axis("x", [labels[0], labels.at(-1)]) : axis("x each", labels)}
    </div>
    ${legend(outcomes.map((one) => [one, OUTCOMES[one][0]]))}
  `;
}

/** Precision and coverage against the threshold. A click calls `onPick` with the threshold under it. */
export function CurveChart({ curve, threshold, onPick }) {
  function line([name]) {
    // Each point holds for the thresholds down to the next one.
    const steps = curve.map((point, place) => {
      const [from, to] = [point.threshold * 100, (curve[place + 1]?.threshold ?? 0) * 100];
      return `${place ? "L" : "M"}${from} ${100 - point[name] * 100}H${to}`;
    });
    return html`<path class=${name} d=${steps.join("")} />`;
  }

  const click = ({ clientX, currentTarget: plot }) => onPick((clientX - plot.getBoundingClientRect().left) / plot.clientWidth);
  return html`
    ${legend(CURVES)}
    <div class="chart" role="img" aria-label="Right answers at each level of confidence">
      ${axis("y", SHARES.toReversed())}
      <div class="plot lines" onClick=${click}>
        <svg viewBox="0 0 100 100" preserveAspectRatio="none">${CURVES.map(line)}</svg>
        <span class="marker" style=${{ left: `${threshold * 100}%` }} />
      </div>
      ${axis("x", SHARES)}
    </div>
  `;
}
