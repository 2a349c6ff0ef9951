// A list to pick an entry from. It never offers one that is switched off.

import { titleOf } from "../service/api.js";
import { Button } from "../ui/actions.js";
import { Input } from "../ui/fields.js";
import { Badge, Hint, Text } from "../ui/layout.js";
import { Loaded, useDebounced, useLoad } from "../ui/loading.js";
import { Excerpt } from "../ui/markdown.js";
import { html, useState } from "../ui/view.js";

const SHOWN = 6;

/**
 * Until something is typed it lists the entries closest to `near`. `onPick` gets an id, a question and an answer.
 * `standsAlone` says that the entry is for a question with no turn before it, which a follow-up's entry never answers.
 */
export function EntryChooser({ kb, near, except, standsAlone, onPick }) {
  const [typed, setTyped] = useState("");
  const search = useDebounced(typed.trim());

  async function find() {
    const close = near && !search ? (await kb.ask(near, { top_k: SHOWN + 1 })).candidates : [];
    if (close.some((one) => one.id !== except)) return close;
    const { entries } = await kb.get("/entries", { search, limit: SHOWN + 1, enabled: true });
    return entries.map((entry) => ({ ...entry, question: titleOf(entry) }));
  }

  const found = useLoad(async () => (await find()).filter((one) => one.id !== except).slice(0, SHOWN), [search, near]);
  const choice = (entry) => html`
    <li class="row tight" key=${entry.id}>
      <div class="grow">
        <${Text}>${entry.question}<//> ${entry.context_only && html`<${Badge}>Only as a follow-up<//>`}
        <${Excerpt} text=${entry.answer} />
      </div>
      <${Button} look="small" aria-label="Choose ${entry.question}" onClick=${() => onPick(entry)}
        disabled=${standsAlone && entry.context_only}>Choose<//>
    </li>
  `;
  const list = (entries) =>
    entries.length ? html`<ul class="list dense">${entries.map(choice)}</ul>` : html`<${Hint}>No entry has those words.<//>`;
  return html`
    <${Input} label="Search the entries" type="search" maxlength="200" value=${typed} onChange=${setTyped} />
    <${Loaded} state=${{ ...found, busy: found.busy || typed.trim() !== search }}>${list}<//>
  `;
}
