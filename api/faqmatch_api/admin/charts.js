// Charts whose marks stretch with the page, while their labels stay text of a readable size.

import { OUTCOMES } from "./candidates.js";
import { h, number, svg } from "./dom.js";

function framed(description, yLabels, xLabels, plot) {
  const axis = (name, labels) => h(`div.${name}`, labels.map((label) => h("span", label)));
  return h("div.chart", { role: "img", "aria-label": description }, axis("y", yLabels), plot, axis("x", xLabels));
}

const legend = (series) => h("div.row.legend", series.map(([name, label]) => h(`span.${name}`, label)));

/** `periods` have a `label`, and a count for each outcome. */
export function outcomeChart(periods) {
  const outcomes = Object.keys(OUTCOMES);
  const highest = Math.max(2, ...periods.map((period) => period.answer + period.suggest + period.none));
  const step = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  const top = Math.ceil(highest / step) * step;
  const told = (period) => `${period.label}: ${outcomes.map((one) => `${OUTCOMES[one][0]} ${number(period[one])}`).join(", ")}`;
  const bar = (period) =>
    h("div", { title: told(period) }, outcomes.map((one) => h(`span.${one}`, { style: { height: `${(100 * period[one]) / top}%` } })));
  const description = periods.filter((period) => outcomes.some((one) => period[one])).map(told).join(". ");
  const xLabels = [periods[0].label, periods.at(-1).label];
  return [
    framed(description, [top, top / 2, 0].map(number), xLabels, h("div.plot.bars", periods.map(bar))),
    legend(outcomes.map((one) => [one, OUTCOMES[one][0]])),
  ];
}

/** Precision and coverage against the threshold. A click calls `onPick`, and `mark` moves the line. */
export function curveChart(curve, onPick) {
  const line = (name) => {
    // Each point holds for the thresholds down to the next one.
    const steps = curve.map((point, place) => `${place ? "V" : `M${point.threshold * 100} `}${100 - point[name] * 100}H${(curve[place + 1]?.threshold ?? 0) * 100}`);
    return svg(`path.${name}`, { d: steps.join("") });
  };
  const marker = h("span.marker");
  const onclick = (event) => onPick((event.clientX - plot.getBoundingClientRect().left) / plot.clientWidth);
  const lines = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, line("precision"), line("coverage"));
  const plot = h("div.plot.lines", { onclick }, lines, marker);
  const labels = ["0%", "50%", "100%"];
  return {
    element: [
      legend([["precision", "Precision: answers that are right"], ["coverage", "Coverage: answerable questions answered rightly"]]),
      framed("Precision and coverage at each threshold", labels.toReversed(), labels, plot),
    ],
    mark: (threshold) => (marker.style.left = `${threshold * 100}%`),
  };
}
