// What customers ask, and how sure the service must be to answer.

import { LlmCalls } from "../llm/calls.js";
import { useEditor } from "../entries/editor.js";
import { saveSettings } from "../settings/change.js";
import { OUTCOMES } from "../try/candidates.js";
import { Button } from "../ui/actions.js";
import { Input, Select } from "../ui/fields.js";
import { number, percent, several } from "../ui/format.js";
import { Card, Heading, Hint, Notice, Row, Text, Tiles } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { html, useState } from "../ui/view.js";
import { CurveChart, OutcomeChart, PERIODS, periodsOf } from "./charts.js";
import { Failures } from "./failures.js";

const SHOWN_AT_FIRST = 8;
const LISTED = 200;
const TRUSTED_FROM = 100;

export function QualityView({ kb }) {
  const [days, setDays] = useState(7);
  const traffic = useLoad(async () => ({ days, ...(await kb.get("/traffic", { days, limit: LISTED })) }), [days]);
  const figures = useLoad(async () => {
    const { scored } = await kb.get("/queries/page", { limit: 1 });
    return scored ? kb.call("POST", "/evaluate", { body: { ask_llm: false } }) : null;
  }, []);
  const noTests = html`
    <${Hint}>To see what a higher or lower confidence would give, add some <a href=${kb.link("tests")}>test questions</a>.<//>
  `;
  const tested = (data) => html`
    ${data && html`<${Card} title="Test questions that fail"><${Failures} kb=${kb} ...${data} /><//>`}
    <${Card} title="Confidence needed to answer">${data ? html`<${Threshold} key=${data.threshold} kb=${kb} ...${data} />` : noTests}<//>
  `;
  return html`
    <${Heading} title="Quality" subtitle="What customers ask, and how well it is answered.">
      <${Select} label="Period" hideLabel options=${PERIODS} value=${days} onChange=${(value) => setDays(Number(value))} />
    <//>
    <${Loaded} state=${traffic}>${(data) => html`<${Traffic} kb=${kb} ...${data} />`}<//>
    <${LlmCalls} kb=${kb} days=${days} />
    <${Loaded} state=${figures}>${tested}<//>
  `;
}

function Traffic({ kb, days, hours, most_asked, never_asked, never_asked_total }) {
  const sum = (outcome) => hours.reduce((count, hour) => count + hour[outcome], 0);
  const total = sum("answer") + sum("suggest") + sum("none");
  const shares = Object.entries(OUTCOMES).map(([outcome, [name]]) => [name, percent(total ? sum(outcome) / total : null)]);
  return html`
    <${Card} title="Volume and outcomes">
      <${Tiles} items=${[["Questions", number(total)], ...shares]} />
      ${total ? html`<${OutcomeChart} periods=${periodsOf(hours, days)} />` : html`<${Hint}>No question came in this period.<//>`}
    <//>
    <div class="columns">
      <${EntryUse} kb=${kb} title="Most asked" entries=${most_asked} otherwise="No entry answered in this period." />
      <${EntryUse} kb=${kb} title="Not asked" entries=${never_asked} count=${never_asked_total} otherwise="Every entry answered in this period." />
    </div>
  `;
}

function EntryUse({ kb, title, entries, count = entries.length, otherwise }) {
  const editor = useEditor(kb);
  const line = ({ id, question, answered }) => html`
    <li class="row tight" key=${id}>
      <div class="grow"><${Button} look="link" onClick=${() => editor.edit(id)}><${Text}>${question}<//><//></div>
      ${answered > 0 && html`<span class="figure">${number(answered)}</span>`}
    </li>
  `;
  const list = (part) => html`<ul class="list dense">${part.map(line)}</ul>`;
  const rest = html`
    <details>
      <summary>${number(count - SHOWN_AT_FIRST)} more</summary>
      ${list(entries.slice(SHOWN_AT_FIRST))} ${count > entries.length && html`<${Hint}>The list stops at ${LISTED}.<//>`}
    </details>
  `;
  const lists = html`<div>${list(entries.slice(0, SHOWN_AT_FIRST))}${count > SHOWN_AT_FIRST && rest}</div>`;
  return html`<${Card} title=${title}>${count ? lists : html`<${Hint}>${otherwise}<//>`}<//>`;
}

function Threshold({ kb, curve, queries, answerable, threshold }) {
  const [chosen, setChosen] = useState(threshold);
  const point = curve.findLast((one) => one.threshold >= chosen);
  const figures = [
    ["Confidence needed", percent(chosen)],
    ["Answers that are right", percent(point?.precision)],
    ["Questions answered rightly", percent(point?.coverage ?? 0)],
    ["Wrong answers", number(point ? point.answered - point.right : 0)],
  ];
  const save = () => saveSettings(kb, { threshold: chosen }, `An answer now needs a confidence of ${percent(chosen)}.`);
  return html`
    <${Hint}>A higher one gives fewer answers, and fewer wrong ones. Measured on ${several(queries, "test question")}.<//>
    ${answerable < TRUSTED_FROM && html`<${Notice} tone="warn" title="These figures are rough.">Aim for ${TRUSTED_FROM} test questions or more.<//>`}
    <${Tiles} items=${figures} />
    <${CurveChart} curve=${curve} threshold=${chosen} onPick=${(picked) => setChosen(Math.round(picked * 100) / 100)} />
    <div class="slider">
      <${Input} label="Confidence that an answer needs" type="range" min="0" max="1" step="0.01" value=${chosen}
        aria-valuetext=${figures.flat().join(" ")} onChange=${(value) => setChosen(Number(value))} />
    </div>
    <${Row}><${Button} look="primary" onClick=${save}>Use this confidence<//><//>
  `;
}
