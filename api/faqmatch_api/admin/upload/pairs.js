// The rows that go to an entry with another number, wording or language, each beside that entry.

import { PAGE } from "../history/differences.js";
import { several } from "../ui/format.js";
import { Card, Hint } from "../ui/layout.js";
import { Loaded, usePages } from "../ui/loading.js";
import { Clipped } from "../ui/markdown.js";
import { html } from "../ui/view.js";

const ROWS = { renumbered: "Its row, now with another number", reworded: "Its row, reworded", translation: "Its translation" };

/** `load` resolves to the pairs from one place up to another. */
export function Pairs({ total, load }) {
  const pages = usePages(PAGE, async ({ offset, limit }) => ({ total, pairs: await load(offset, Math.min(offset + limit, total)) }), []);
  const side = (label, { question, answer }) => html`
    <div class="quoted-entry">
      <small>${label}</small>
      <h3 dir="auto">${question}</h3>
      <${Clipped} text=${answer} />
    </div>
  `;
  const line = ({ reason, entry, row }) => html`<li class="columns">${side("The entry", entry)}${side(ROWS[reason], row)}</li>`;
  return html`
    <${Card} title=${several(total, "row was paired with an entry", "rows were paired with entries")}>
      <${Hint}>Check that each pair belongs together. The entry keeps all that it has been taught.<//>
      <${Loaded} state=${pages}>${({ pairs }) => html`<ul class="list dense">${pairs.map(line)}</ul>`}<//>
    <//>
  `;
}
