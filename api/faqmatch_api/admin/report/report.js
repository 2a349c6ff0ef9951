// One period on one page, to print or to save as a PDF. It changes nothing, so a viewer's key can open it.

import { OutcomeChart, PERIODS, periodsOf } from "../quality/charts.js";
import { intervalOf } from "../quality/review.js";
import { Button } from "../ui/actions.js";
import { Select } from "../ui/fields.js";
import { number, percent, several } from "../ui/format.js";
import { Card, Heading, Hint, Text, Tiles } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { html, useState } from "../ui/view.js";

const DATES = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const SHARES = { answered: "Answered", suggested: "Suggested", handed_over: "Handed over" };

export function ReportView({ kb }) {
  const [days, setDays] = useState(7);
  const report = useLoad(() => kb.get("/report", { days }), [days]);
  const period = report.data?.current;
  const subtitle = period ? `${kb.name}, ${DATES.formatRange(new Date(period.start), new Date(period.end))}` : kb.name;
  return html`
    <${Heading} title="Report" subtitle=${subtitle}>
      <${Select} label="Period" hideLabel options=${PERIODS} value=${days} onChange=${(value) => setDays(Number(value))} />
      <${Button} onClick=${() => print()}>Print<//>
    <//>
    <${Loaded} state=${report}>${(data) => html`<${Report} ...${data} />`}<//>
  `;
}

function Report({ days, current, previous, hours, helpful, unhelpful, gaps, voted_down, keep_queries }) {
  const compared = (name, show) => html`${show(current[name])}<small>${show(previous[name])} the period before</small>`;
  const shares = Object.entries(SHARES).map(([name, label]) => [label, compared(name, percent)]);
  const gap = ({ count, queries: [first, ...others] }) => ({ count, title: first, note: others.join(" · ") });
  const voted = (one) => ({
    count: one.unhelpful,
    title: one.question,
    note: `Given ${several(one.answered, "time")}, with ${several(one.helpful, "vote")} for it`,
  });
  const noGaps = keep_queries ? "No question of this period lacks an answer." : "Customers' questions are not kept, so gaps cannot be shown.";
  return html`
    <${Card} title="Questions and outcomes">
      <${Hint}>A customer who asks for a person, or says that a reply did not help, counts as handed over.<//>
      <${Tiles} items=${[["Questions", compared("questions", number)], ...shares]} />
      ${current.questions ? html`<${OutcomeChart} periods=${periodsOf(hours, days)} />` : html`<${Hint}>No question came in this period.<//>`}
    <//>
    <${Card} title="Answers that are right">
      <${Hint}>Measured by reviewing a random sample. The true share lies in the shaded range 19 times out of 20.<//>
      <${Quality} label="This period" ...${current.quality} />
      <${Quality} label="The period before" ...${previous.quality} />
    <//>
    <div class="columns">
      <${Card} title="Largest gaps">
        <${Hint}>What was asked most, and still has no answer.<//>
        <${Ranking} series="suggest" items=${gaps.map(gap)} otherwise=${noGaps} />
      <//>
      <${Card} title="Most often voted down">
        <${Hint}>Customers gave ${several(helpful, "vote")} for a reply, and ${number(unhelpful)} against.<//>
        <${Ranking} series="against" items=${voted_down.map(voted)} otherwise="No entry was voted down." />
      <//>
    </div>
  `;
}

function Quality({ label, reviewed, share_right: share }) {
  const range = share && html`
    <span class="range" style=${{ left: percent(share.low), width: percent(share.high - share.low) }} />
    <span class="point" style=${{ left: percent(share.value) }} />
  `;
  return html`
    <div class="measured">
      <div>${label}<small>${share ? `${intervalOf(share)}, from ${several(reviewed, "answer")}` : "No answer was reviewed."}</small></div>
      <span class="scale">${range}</span>
      <span class="figure">${percent(share?.value)}</span>
    </div>
  `;
}

/** `items` have a `title`, a `note` and a `count`, the largest first. */
function Ranking({ series, items, otherwise }) {
  const line = ({ title, note, count }) => html`
    <li>
      <div class="row tight top">
        <div class="grow"><${Text}>${title}<//><small class="excerpt one" dir="auto">${note}</small></div>
        <span class="figure">${number(count)}</span>
      </div>
      <span class="bar ${series}" style=${{ width: percent(count / items[0].count) }} />
    </li>
  `;
  return items.length ? html`<ol class="ranking">${items.map(line)}</ol>` : html`<p>${otherwise}</p>`;
}
