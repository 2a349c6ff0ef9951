// The test questions that fail, each with its cause and its remedy.

import { useFixes } from "../inbox/fixes.js";
import { sureness } from "../try/candidates.js";
import { reasonOf } from "../try/reasons.js";
import { Actions, Button } from "../ui/actions.js";
import { number, quoted, several } from "../ui/format.js";
import { Badge, Hint, Text } from "../ui/layout.js";
import { Paged } from "../ui/loading.js";
import { html } from "../ui/view.js";
import { AskedWith, expectation } from "./asked.js";

const PAGE = 10;
const FAULTS = {
  wrong_answer: ["Wrong answer", "bad"],
  held_back: ["Held back", "warn"],
  outranked: ["Another entry leads", "warn"],
  not_found: ["Not found", "warn"],
};

export function Failures({ kb, failures, failed, queries, threshold }) {
  if (!failed) return html`<${Hint}>No test question fails.<//>`;
  const list = (page) => html`<ul class="list">${page.map((one) => html`<${Failure} ...${{ kb, threshold, ...one }} />`)}</ul>`;
  return html`
    <${Hint}>
      ${number(failed)} of ${several(queries, "test question")}, with the wrong answers first.
      ${failed > failures.length && ` The list stops at ${failures.length}.`} One that you teach to an entry no longer counts.
    <//>
    <${Paged} key=${failures} items=${failures} limit=${PAGE}>${list}<//>
  `;
}

function Failure(failure) {
  const { kb, labelled, entries, fault, best } = failure;
  const fixes = useFixes(kb, { audience: labelled });
  const right = entries.find((one) => labelled.ids.includes(one.id));
  const [name, tone] = FAULTS[fault];
  const [label, action, entry] = right ? ["Teach it", "phrasings", right] : ["Rule out", "counter_examples", best];
  // A follow-up means nothing without the turn before, so it must not be stored in an entry.
  const remedy = html`
    <${Button} look="small action" aria-label="${label}: ${labelled.query}" onClick=${() => fixes.apply(action, [labelled.query], entry)}>
      ${label}
    <//>
  `;
  return html`
    <${Actions} as="li" class="row tight">
      <div class="grow">
        <${Text}>${labelled.query}<//> <${Badge} tone=${tone}>${name}<//><${AskedWith} ...${labelled} entries=${entries} />
        <small>${expectation(labelled, entries)} ${causeOf(failure)}</small>
      </div>
      ${!labelled.context && remedy}
    <//>
  `;
}

function causeOf({ labelled, fault, outcome, reason, best, threshold }) {
  if (fault === "wrong_answer") return `It gets ${quoted(best.question)}, with a confidence of ${sureness(best.confidence)}.`;
  if (fault === "held_back") return `That entry comes first. ${reasonOf({ reason, outcome, candidates: [best], threshold })}`;
  if (fault === "outranked") return `${quoted(best.question)} comes before it.`;
  return `That entry is not among the closest.${labelled.filters ? " Check that its tags fit." : ""}`;
}
