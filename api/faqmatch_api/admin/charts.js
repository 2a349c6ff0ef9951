// Charts whose marks stretch with the page, while their labels stay text of a readable size.

import { OUTCOMES } from "./candidates.js";
import { h, number, svg } from "./dom.js";

const MOST_LABELS = 7;

const axis = (name, labels) =>
  h(
    `div.${name}`,
    labels.map((label) => h("span", label)),
  );

const framed = (description, ...parts) => h("div.chart", { role: "img", "aria-label": description }, parts);

const legend = (series) =>
  h(
    "div.row.legend",
    series.map(([name, label]) => h(`span.${name}`, label)),
  );

/** `periods` have a `label`, and a count for each outcome. */
export function outcomeChart(periods) {
  const outcomes = Object.keys(OUTCOMES);
  const highest = Math.max(2, ...periods.map((period) => period.answer + period.suggest + period.none));
  const step = 2 * 10 ** Math.floor(Math.log10(Math.max(1, highest / 4)));
  const top = Math.ceil(highest / step) * step;
  const told = (period) =>
    `${period.label}: ${outcomes.map((one) => `${OUTCOMES[one][0]} ${number(period[one])}`).join(", ")}`;
  const bar = (period) =>
    h(
      "div",
      { title: told(period) },
      outcomes.map((one) => h(`span.${one}`, { style: { height: `${(100 * period[one]) / top}%` } })),
    );
  const description = periods
    .filter((period) => outcomes.some((one) => period[one]))
    .map(told)
    .join(". ");
  const labels = periods.map((period) => period.label);
  const x = labels.length > MOST_LABELS ? axis("x", [labels[0], labels.at(-1)]) : axis("x.each", labels);
  return [
    framed(description, axis("y", [top, top / 2, 0].map(number)), h("div.plot.bars", periods.map(bar)), x),
    legend(outcomes.map((one) => [one, OUTCOMES[one][0]])),
  ];
}

/** Precision and coverage against the threshold. A click calls `onPick`, and `mark` moves the line. */
export function curveChart(curve, onPick) {
  const line = (name) => {
    // Each point holds for the thresholds down to the next one.
    const steps = curve.map((point, place) => {
      const [from, to] = [point.threshold * 100, (curve[place + 1]?.threshold ?? 0) * 100];
      return `${place ? "L" : "M"}${from} ${100 - point[name] * 100}H${to}`;
    });
    return svg(`path.${name}`, { d: steps.join("") });
  };
  const marker = h("span.marker");
  const onclick = (event) => onPick((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth);
  const lines = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    line("precision"),
    line("coverage"),
  );
  const plot = h("div.plot.lines", { onclick }, lines, marker);
  const labels = ["0%", "50%", "100%"];
  return {
    element: [
      legend([
        ["precision", "Precision: answers that are right"],
        ["coverage", "Coverage: answerable questions answered rightly"],
      ]),
      framed("Precision and coverage at each threshold", axis("y", labels.toReversed()), plot, axis("x", labels)),
    ],
    mark: (threshold) => (marker.style.left = `${threshold * 100}%`),
  };
}
