// The language model's verdicts in the inbox, which one click accepts.

import { Actions, Button } from "../ui/actions.js";
import { Check } from "../ui/fields.js";
import { number, several } from "../ui/format.js";
import { Hint, Row, Text } from "../ui/layout.js";
import { reloadAll, useLoad } from "../ui/loading.js";
import { changed } from "../ui/toasts.js";
import { html, useState } from "../ui/view.js";

const OPEN_UP_TO = 20;

export function Verdicts({ kb }) {
  const { data } = useLoad(() => kb.get("/inbox/verdicts"), []);
  // This is kept by text, because a query that is asked again gets a new id.
  const [unticked, setUnticked] = useState(new Set());
  if (!data?.queries) return null;
  const all = data.entries.flatMap((one) => [...one.questions, ...one.counter_examples]);
  const idsOf = (isTicked) => all.filter((one) => unticked.has(one.query) !== isTicked).map((one) => one.id);

  async function settle(accept, dismiss) {
    const receipt = await kb.call("POST", "/inbox/verdicts", { body: { accept, dismiss } });
    kb.hasReached(receipt.revision);
    await (receipt.changed ? changed(kb, `Accepted ${several(receipt.changed, "verdict")}.`, receipt.undo) : reloadAll());
  }

  const line = (help) => ({ query, count }) => html`
    <${Check} key=${query} checked=${!unticked.has(query)} help=${help}
      onChange=${(isTicked) => setUnticked((old) => old[isTicked ? "difference" : "union"](new Set([query])))}>
      <${Text}>${query}<//> ${count > 1 && html`<span class="times">×${number(count)}</span>`}
    <//>
  `;
  const group = ({ entry, questions, counter_examples }) => html`
    <div key=${entry.id}>
      <h3><${Text}>${entry.question}<//></h3>
      ${questions.map(line("This entry answers it."))} ${counter_examples.map(line("This entry does not answer it."))}
    </div>
  `;
  return html`
    <${Actions} as="section" class="card">
      <h2>Sorted by the language model</h2>
      <${Hint}>Once you accept a verdict, the service decides such questions by itself. Those that you untick are dropped.<//>
      <details open=${all.length <= OPEN_UP_TO}>
        <summary>${several(all.length, "question")} for ${several(data.entries.length, "entry", "entries")}</summary>
        <div class="stack">${data.entries.map(group)}</div>
      </details>
      <${Row}>
        <${Button} look="primary" onClick=${() => settle(idsOf(true), idsOf(false))}>Accept ${several(idsOf(true).length, "verdict")}<//>
        <${Button} look="quiet" onClick=${() => settle([], all.map((one) => one.id))}>Dismiss all<//>
      <//>
    <//>
  `;
}
