import { curveChart, outcomeChart } from "./charts.js";
import { fill, h, number, percent, several } from "./dom.js";
import { editEntry } from "./editor.js";
import {
  button,
  card,
  confirmed,
  field,
  heading,
  hint,
  loading,
  notice,
  row,
  select,
  tiles,
  toast,
} from "./widgets.js";

const PERIODS = [
  [1, "Last 24 hours"],
  [7, "Last 7 days"],
  [30, "Last 30 days"],
  [90, "Last 90 days"],
];
const SHOWN_AT_FIRST = 8;
const LISTED = 200;
const TRUSTED_FROM = 100;

export function qualityView(kb) {
  const period = select(PERIODS, { value: 7, "aria-label": "Period", onchange: () => traffic.redraw() });
  const traffic = loading(async () => {
    const days = Number(period.value);
    return trafficCards(kb, await kb.get("/traffic", { days, limit: LISTED }), days);
  });
  const threshold = loading(() => thresholdParts(kb, () => threshold.redraw()));
  return [
    heading("Quality", "What customers ask, and how well it is answered.", period),
    traffic,
    card("Threshold", threshold),
  ];
}

function trafficCards(kb, { hours, most_asked, never_asked, never_asked_total }, days) {
  const periods = periodsOf(hours, days);
  const [answer, suggest, none] = ["answer", "suggest", "none"].map((name) =>
    periods.reduce((sum, one) => sum + one[name], 0),
  );
  const total = answer + suggest + none;
  const share = (part) => percent(total ? part / total : null);
  const line = ({ id, question, answered }) =>
    h(
      "li.row.tight",
      h(
        "div.grow",
        button(question, async () => editEntry(kb, await kb.readEntry(id)), "link"),
      ),
      answered > 0 && h("span.figure", number(answered)),
    );

  function listed(entries, otherwise, count = entries.length) {
    if (!count) return hint(otherwise);
    const list = (part) => h("ul.list.dense", part.map(line));
    const cut = count > entries.length && hint(`The list stops at ${LISTED}.`);
    const rest = [h("summary", `${number(count - SHOWN_AT_FIRST)} more`), list(entries.slice(SHOWN_AT_FIRST)), cut];
    return h("div", list(entries.slice(0, SHOWN_AT_FIRST)), count > SHOWN_AT_FIRST && h("details", rest));
  }

  return [
    card(
      "Volume and outcomes",
      tiles(
        ["Questions", number(total)],
        ["Answered", share(answer)],
        ["Suggested", share(suggest)],
        ["No answer", share(none)],
      ),
      total ? outcomeChart(periods) : hint("No question came in this period."),
    ),
    h(
      "div.columns",
      card("Most asked", listed(most_asked, "No entry was given as an answer in this period.")),
      card("Never asked", listed(never_asked, "No entry went unused in this period.", never_asked_total)),
    ),
  ];
}

/** Hours for one day, and else calendar days, both by this browser's clock. */
function periodsOf(hours, days) {
  const style = days === 1 ? { weekday: "short", hour: "numeric" } : { day: "numeric", month: "short" };
  const periods = new Map();
  for (let back = days === 1 ? 23 : days - 1; back >= 0; back--) {
    const time = new Date();
    if (days === 1) time.setUTCHours(time.getUTCHours() - back, 0);
    else time.setDate(time.getDate() - back);
    const label = time.toLocaleString([], style);
    periods.set(label, { label, answer: 0, suggest: 0, none: 0 });
  }
  for (const hour of hours) {
    const period = periods.get(new Date(hour.time).toLocaleString([], style));
    for (const outcome of period ? ["answer", "suggest", "none"] : []) period[outcome] += hour[outcome];
  }
  return [...periods.values()];
}

async function thresholdParts(kb, redraw) {
  const { queries } = await kb.get("/queries", { untaught: true });
  const figures = queries.length ? await kb.call("POST", "/evaluate", { body: {} }) : null;
  const warning = "The knowledge base's answers stay as they are. This cannot be undone.";
  const clear = async () =>
    (await confirmed("Delete all test questions?", warning, "Delete", () => kb.call("DELETE", "/queries"))) && redraw();
  const manage = [testUpload(kb, redraw), figures && button("Delete test questions…", clear, "quiet")];
  if (figures) return picker(kb, figures, manage);
  const sources = "Accept feedback without adding it as a phrasing, or upload a file with the columns query and id.";
  return [hint(`Choosing a threshold takes test questions whose right entry is known. ${sources}`), row(manage)];
}

function picker(kb, { curve, queries, answerable, threshold }, manage) {
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.01, oninput: () => show(Number(slider.value)) });
  const chart = curveChart(curve, (picked) => show(Math.round(picked * 100) / 100));
  const readout = h("div");
  let chosen;

  function show(value) {
    chosen = slider.value = value;
    chart.mark(value);
    const point = curve.findLast((one) => one.threshold >= value);
    const wrong = point ? point.answered - point.right : 0;
    const figures = [
      ["Precision", percent(point?.precision)],
      ["Coverage", percent(point?.coverage ?? 0)],
    ];
    fill(readout, tiles(["Threshold", percent(value)], ...figures, ["Wrong answers", number(wrong)]));
    slider.ariaValueText = `${percent(value)}: ${figures.flat().join(" ")}`;
  }

  async function save() {
    await kb.call("PATCH", "", { body: { threshold: chosen } });
    toast(`The threshold is now ${percent(chosen)}.`);
  }

  show(threshold);
  return [
    hint(
      `A higher threshold gives fewer answers, and fewer wrong ones. Measured on ${several(queries, "test question")}.`,
    ),
    answerable < TRUSTED_FROM &&
      notice("warn", "These figures are rough.", `Aim for ${TRUSTED_FROM} test questions or more.`),
    readout,
    chart.element,
    h("div.slider", field("Confidence that an answer needs", slider)),
    row(button("Use this threshold", save, "primary"), manage),
  ];
}

function testUpload(kb, redraw) {
  const input = h("input", { type: "file", hidden: true });
  async function upload() {
    input.value = "";
    await new Promise((resolve) => {
      input.onchange = input.oncancel = resolve;
      input.click();
    });
    if (!input.files.length) return;
    const { total } = await kb.call("POST", "/queries/import", { file: input.files[0] });
    toast(`There are now ${several(total, "test question")}.`);
    await redraw();
  }
  return [input, button("Upload test questions", upload)];
}
