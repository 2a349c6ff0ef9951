// The questions whose answer an upload or a change of settings would alter.

import { AskedWith } from "../quality/asked.js";
import { number, several } from "../ui/format.js";
import { Badge, Hint, Table, Text } from "../ui/layout.js";
import { Paged } from "../ui/loading.js";
import { Clipped } from "../ui/markdown.js";
import { html } from "../ui/view.js";
import { PAGE } from "./differences.js";

export function AnswerChanges({ changes, changed, replayed }) {
  const count = (effect) => number(changes.filter((one) => one.effect === effect).length);
  const row = ({ query, before, after, effect, ...asked }) => [
    html`<${Text}>${query}<//><${AskedWith} ...${asked} /> ${effect && html`<${Badge} tone=${effect === "better" ? "good" : "bad"}>${effect}<//>`}`,
    reply(before),
    reply(after),
  ];
  const table = (page) => html`<${Table} headers=${["Question", "Now", "After"]} rows=${page.map(row)} />`;
  const hasEffects = changes.some((one) => one.effect);
  return html`
    <${Hint}>
      ${number(changed)} of the ${several(replayed, "question")} that were tried would get another answer.
      ${hasEffects && ` Of those whose right entry is known, ${count("better")} would do better and ${count("worse")} worse.`}
    <//>
    ${changed > 0 && html`<${Paged} items=${changes} limit=${PAGE}>${table}<//>`}
  `;
}

function reply({ outcome, best }) {
  if (outcome !== "answer") return html`<${Badge}>${outcome === "suggest" ? "Only suggestions" : "No answer"}<//>`;
  return html`<small dir="auto">${best.question}</small><${Clipped} text=${best.answer} />`;
}
