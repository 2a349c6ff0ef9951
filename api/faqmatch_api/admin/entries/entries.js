// The list of entries.

import { titleOf } from "../service/api.js";
import { Button } from "../ui/actions.js";
import { useDialogs } from "../ui/dialogs.js";
import { Input } from "../ui/fields.js";
import { languageName, several } from "../ui/format.js";
import { Badge, Empty, Heading, Hint, Text } from "../ui/layout.js";
import { without } from "../ui/lists.js";
import { Loaded, useDebounced, usePages } from "../ui/loading.js";
import { Clipped } from "../ui/markdown.js";
import { html, useState } from "../ui/view.js";
import { DateBadges } from "./dates.js";
import { useEditor } from "./editor.js";
import { MoveQuestion } from "./restructuring.js";
import { Synonyms } from "./synonyms.js";

export function EntriesView({ kb }) {
  const open = useDialogs();
  const editor = useEditor(kb);
  const [typed, setTyped] = useState("");
  const search = useDebounced(typed.trim());
  const pages = usePages(25, (page) => kb.get("/entries", { ...page, search }), [search]);
  const editSynonyms = async () => open(Synonyms, { kb, base: (await kb.get()).settings.synonyms });

  function draw({ entries, total }) {
    if (!total && search) return html`<${Empty} title="No entry has those words"><p>Questions and answers are searched.</p><//>`;
    if (!total) return html`<${Empty} title="No entries yet"><a class="button primary" href=${kb.link("upload")}>Upload a file</a><//>`;
    return html`
      <${Hint}>${several(total, "entry", "entries")}<//>
      <ul class="card list">${entries.map((entry) => html`<${EntryLine} key=${entry.id} kb=${kb} entry=${entry} />`)}</ul>
    `;
  }

  return html`
    <${Heading} title="Entries" subtitle="Each answer, with the ways of asking for it.">
      <${Button} onClick=${editSynonyms}>Synonyms<//>
      <${Button} look="primary" onClick=${() => editor.create()}>New entry<//>
    <//>
    <${Input} label="Search" hideLabel placeholder="Search" type="search" maxlength="200" value=${typed} onChange=${setTyped} />
    <${Loaded} state=${pages}>${draw}<//>
  `;
}

const showTag = ([name, values]) => `${name}: ${values.join(", ")}`.slice(0, 60);

function EntryLine({ kb, entry }) {
  const open = useDialogs();
  const editor = useEditor(kb);
  const title = titleOf(entry);
  const facts = [
    entry.questions.length > 1 && several(entry.questions.length, "question"),
    entry.learned.length && `${entry.learned.length} learned`,
    entry.context_only && "Only as a follow-up",
    entry.prompts.length && several(entry.prompts.length, "prompt"),
    entry.source && `From ${entry.source}`,
    ...without(Object.keys(entry.translations), entry.outdated_translations).map(languageName),
    ...Object.entries(entry.metadata).slice(0, 3).map(showTag),
    ...Object.entries(entry.private_metadata).slice(0, 3).map((tag) => `${showTag(tag)} (private)`),
  ];
  const move = html`
    <${Button} look="small quiet" aria-label="Move a question from ${title}" onClick=${() => open(MoveQuestion, { kb, entry })}>
      Move a question…
    <//>
  `;
  return html`
    <li class="row">
      <div class="grow wide">
        <h2 class="plain" dir="auto">${title}</h2>
        <${Clipped} text=${entry.answer} />
        <small class="row">
          <${Text}>${entry.id}<//>
          ${!entry.enabled && html`<${Badge} tone="warn">Switched off<//>`}
          <${DateBadges} entry=${entry} />
          ${entry.outdated_translations.map((code) => html`<${Badge} tone="warn">${languageName(code)} awaits confirmation<//>`)}
          ${facts.filter(Boolean).map((fact) => html`<${Badge}>${fact}<//>`)}
        </small>
      </div>
      ${entry.questions.length > 1 && move}
      <${Button} look="small" aria-label="Edit ${title}" onClick=${() => editor.edit(entry.id)}>Edit<//>
    </li>
  `;
}
