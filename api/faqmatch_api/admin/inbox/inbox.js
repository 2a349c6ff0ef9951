// Customers' questions that need a decision, in groups.

import { Verdicts } from "../llm/verdicts.js";
import { AskedWith } from "../quality/asked.js";
import { Problem } from "../service/problems.js";
import { saveSettings } from "../settings/change.js";
import { Meter } from "../try/candidates.js";
import { Actions, Button } from "../ui/actions.js";
import { Confirm, useDialogs } from "../ui/dialogs.js";
import { Check } from "../ui/fields.js";
import { moment, number, quoted, several } from "../ui/format.js";
import { Badge, Empty, Heading, Hint, Notice, Row, Text } from "../ui/layout.js";
import { Loaded, reloadAll, usePages } from "../ui/loading.js";
import { Excerpt } from "../ui/markdown.js";
import { html, useState } from "../ui/view.js";
import { useFixes } from "./fixes.js";

const SHOWN_AT_FIRST = 5;
const MOST_ENTRIES = 5;
const POSSIBLE = 0.05;
const LIKELY = 0.2;

const keyOf = ({ confirmed, queries: [first] }) => JSON.stringify([confirmed, first.query, first.filters, first.include_untagged]);

export function InboxView({ kb }) {
  const pages = usePages(10, (page) => kb.get("/inbox", page), []);
  // This is kept by text and not by group, because the groups are formed anew after each action.
  const [unticked, setUnticked] = useState(new Set());
  const tick = (query, isTicked) => setUnticked((old) => old[isTicked ? "difference" : "union"](new Set([query])));
  const turnOn = () => saveSettings(kb, { keep_queries: true }, "Questions are kept from now on.");
  const offer = html`<${Row}><${Button} look="primary" onClick=${turnOn}>Keep customers' questions<//><//>`;

  function draw({ groups, total, queries, keep_queries, kept_days }) {
    const privacy = `E-mail addresses and long numbers are masked, and the text expires after ${kept_days} days.`;
    if (!total && !keep_queries) {
      const text = `Keep them to see what goes unanswered. ${privacy}`;
      return html`<${Empty} title="Customers' questions are not kept"><p>${text}</p>${offer}<//>`;
    }
    if (!total) {
      return html`<${Empty} title="Nothing is waiting"><p>Questions that get no answer, or get feedback, will gather here.</p><//>`;
    }
    return html`
      ${!keep_queries && html`<${Notice} tone="warn" title="New questions are not kept.">Feedback is only counted.${offer}<//>`}
      <${Hint}>${several(queries, "question")} in ${several(total, "group")}. ${privacy}<//>
      ${groups.map((group) => html`<${Group} key=${keyOf(group)} ...${{ kb, group, unticked, tick }} />`)}
    `;
  }

  return html`
    <${Heading} title="Inbox" subtitle="Questions that got no answer or got feedback. Start at the top, where a decision teaches most.">
      <${Button} onClick=${reloadAll}>Refresh<//>
    <//>
    <${Verdicts} kb=${kb} />
    <${Loaded} state=${pages}>${draw}<//>
  `;
}

function Group({ kb, group, unticked, tick }) {
  const open = useDialogs();
  const fixes = useFixes(kb, { audience: group.queries[0] });
  const names = new Map(group.named.map((entry) => [entry.id, entry]));
  const given = group.confirmed && names.get(group.queries[0].answered_id);

  function ticked() {
    const queries = group.queries.map((one) => one.query).filter((query) => !unticked.has(query));
    if (!queries.length) throw new Problem({ cause: "No question is ticked.", remedy: "Tick at least one." });
    return queries;
  }

  function erase() {
    const queries = ticked();
    const [title, text] = [`Erase ${several(queries.length, "question")}?`, "The text and its feedback are deleted for good."];
    return open(Confirm, { title, text, label: "Erase", work: () => fixes.apply("erase", queries) });
  }

  const apply = (action, entry) => fixes.apply(action, ticked(), entry);
  const lines = group.queries.map(
    (one) => html`
      <${Check} key=${one.query} checked=${!unticked.has(one.query)} onChange=${(isTicked) => tick(one.query, isTicked)}
        help=${!given && feedbackOn(one, names)}>
        <bdi title="Last asked ${moment(one.last_asked)}">${one.query}</bdi>
        ${one.count > 1 && html`<span class="times">×${number(one.count)}</span>`}
      <//>
    `,
  );
  const rest = lines.slice(SHOWN_AT_FIRST);
  const isCorrected = group.queries.some((one) => one.feedback.length || one.unhelpful);
  const state = given ? "Confirmed as right" : group.answered_now && !isCorrected && "Answered now";
  return html`
    <${Actions} as="article" class="card group">
      <header class="row tight">
        <span class="count">${number(group.count)}<small>asked</small></span>
        <h2 class="grow"><${Text}>${group.queries[0].query}<//><${AskedWith} ...${group.queries[0]} /></h2>
        ${state && html`<${Badge} tone="good">${state}<//>`}
      </header>
      <div class="columns">
        <div>
          <h3>Questions</h3>
          ${lines.slice(0, SHOWN_AT_FIRST)}
          ${rest.length > 0 && html`<details><summary>${number(rest.length)} more, included unless you untick them</summary>${rest}</details>`}
        </div>
        ${given ? html`<${Confirmed} entry=${given} apply=${apply} />` : html`<${Likeliest} group=${group} apply=${apply} />`}
      </div>
      <footer class="row">
        <${Button} look="small" onClick=${() => fixes.newEntry(ticked())}>New entry…<//>
        <${Button} look="small" onClick=${() => fixes.choose(ticked())}>Another entry…<//>
        <span class="grow" />
        <${Button} look="small quiet" onClick=${erase}>Erase…<//>
        <${Button} look="small quiet" onClick=${() => apply("dismiss")}>Dismiss<//>
      </footer>
    <//>
  `;
}

function feedbackOn({ feedback, unhelpful, answered_id }, names) {
  if (!feedback.length && !unhelpful) return null;
  const name = (id) => (names.has(id) ? quoted(names.get(id).question) : "an entry that is now deleted or switched off");
  const verdicts = feedback.map(({ id }) => (id === null ? "no entry was right" : `${name(id)} is right`));
  if (unhelpful) verdicts.push("the reply did not help");
  return `${answered_id ? `It got ${name(answered_id)}. ` : ""}Feedback says that ${verdicts.join(", or that ")}.`;
}

const Confirmed = ({ entry, apply }) => html`
  <div>
    <h3>The answer given</h3>
    <${Row}>
      <div class="grow">
        <${Text}>${entry.question}<//>
        <small>If you accept, they become test questions. No answer changes.</small>
      </div>
      <${Button} look="small primary" onClick=${() => apply("label", entry)}>Accept<//>
    <//>
  </div>
`;

/** The entries that feedback names come first. One that feedback calls wrong can be ruled out, but not added to. */
function Likeliest({ group, apply }) {
  const right = new Set(group.queries.flatMap((one) => one.feedback.map((vote) => vote.id)));
  const wrong = new Set(group.queries.map((one) => one.answered_id).filter((id) => !right.has(id)));
  const entries = new Map([...group.candidates, ...group.named].map((one) => [one.id, one]));
  const confidences = new Map(group.candidates.map((one) => [one.id, one.confidence]));
  const possible = [...confidences.keys()].filter((id) => confidences.get(id) >= POSSIBLE);
  const shown = [...new Set([...right, ...wrong, ...possible])].filter((id) => entries.has(id)).slice(0, MOST_ENTRIES);
  const isAnyLikely = shown.some((id) => right.has(id) || confidences.get(id) >= LIKELY);

  function line(id) {
    const entry = entries.get(id);
    const [label, action] = wrong.has(id) ? ["Rule out", "counter_examples"] : ["Add here", "phrasings"];
    return html`
      <li class="row tight" key=${id}>
        <div class="grow">
          <${Text}>${entry.question}<//> ${right.has(id) && html`<${Badge} tone="good">feedback<//>`}
          <${Excerpt} text=${entry.answer} />
        </div>
        ${confidences.has(id) && html`<${Meter} confidence=${confidences.get(id)} />`}
        <${Button} look="small action" aria-label="${label}: ${entry.question}" onClick=${() => apply(action, entry)}>${label}<//>
      </li>
    `;
  }

  return html`
    <div>
      <h3>Likeliest entries</h3>
      ${!isAnyLikely && html`<${Hint}>No entry comes close. This may need a new one.<//>`}
      ${shown.length > 0 && html`<ul class="likeliest">${shown.map(line)}</ul>`}
    </div>
  `;
}
