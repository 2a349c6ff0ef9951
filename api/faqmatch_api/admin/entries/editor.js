// The dialog for one entry: saving it, deleting it, and settling a conflict with another admin.

import { titleOf } from "../service/api.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Cancel, Confirm, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { quoted, same, several } from "../ui/format.js";
import { Notice, Row } from "../ui/layout.js";
import { without } from "../ui/lists.js";
import { Markdown } from "../ui/markdown.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useEffect, useRef, useState } from "../ui/view.js";
import { BLANK, fromForm, toForm } from "./draft.js";
import { EntryFields } from "./editor-fields.js";
import { describeEdit, mergeEdits } from "./merge.js";

const MOST_COMPARED = 50;
const NO_NOTES = { prompted_by: [], prompt_targets: [] };

async function readStored(kb, id) {
  const [stored, notes] = await Promise.all([kb.readEntry(id), kb.get("/entry-notes", { id })]);
  return { ...stored, notes };
}

/** `edit(id)` opens an entry. `create(fields, store)` starts a new one, and `store` replaces the usual way to save it. */
export function useEditor(kb) {
  const open = useDialogs();

  async function show(stored, store) {
    const [first, { settings }] = await Promise.all([stored, kb.get()]);
    await open(Editor, { kb, first, settings, store });
  }

  return {
    edit: (id) => show(readStored(kb, id)),
    create: (fields, store) => show({ entry: { ...BLANK, ...fields }, etag: null, notes: NO_NOTES }, store),
  };
}

function Editor({ kb, first, settings, store, close }) {
  const open = useDialogs();
  const [{ entry: base, etag, notes }, setStored] = useState(first);
  const [form, setForm] = useState(toForm(first.entry));
  const [lookAlikes, setLookAlikes] = useState([]);
  const [conflict, setConflict] = useState(null);
  const set = (fields) => setForm((old) => ({ ...old, ...fields }));
  const clashes = conflict?.clashes.filter((clash) => clash.read(form) !== undefined) ?? [];

  async function save({ despiteLookAlikes } = {}) {
    if (clashes.length) {
      throw new Problem({ cause: `There are two versions of the ${clashes[0].name}.`, remedy: "Choose one of them first." });
    }
    if (!form.questions.trim()) throw new Problem({ cause: "The entry has no question.", remedy: "Write one under “Questions”." });
    const entry = fromForm(form, base);
    const fresh = without(entry.questions, base.id ? base.questions : []).slice(0, MOST_COMPARED);
    if (fresh.length && !despiteLookAlikes) {
      const { id, metadata, private_metadata, valid_from, valid_until } = entry;
      const body = { questions: fresh, id, metadata, private_metadata, valid_from, valid_until };
      const { look_alikes } = await kb.call("POST", "/look-alikes", { body });
      setLookAlikes(look_alikes);
      if (look_alikes.length) return;
    }
    await (store ?? write)(entry).then(close, (error) => reconcile(error, "Not saved yet"));
  }

  async function write(entry) {
    const written = await kb.writeEntry(entry, etag);
    if (written.etag === etag) return toast("Nothing had changed, so nothing was saved.");
    changed(kb, `Saved ${quoted(titleOf(entry))}.`, { revision: written.revision });
  }

  async function remove() {
    const { prompted_by } = await kb.get("/entry-notes", { id: base.id });
    let refusal;
    async function work() {
      try {
        const { revision } = await kb.call("DELETE", "/entry", { query: { id: base.id }, headers: { "If-Match": etag } });
        changed(kb, `Deleted ${quoted(titleOf(base))}.`, { revision });
      } catch (error) {
        refusal = error;
      }
    }
    if (!(await open(ConfirmDeletion, { entry: base, promptedBy: prompted_by, work }))) return;
    await (refusal ? reconcile(refusal, "Not deleted") : close());
  }

  /** Takes in the other admin's version, so that the next save or delete can succeed. */
  async function reconcile(error, title) {
    if (error.code !== "stale_entry") throw error;
    setLookAlikes([]);
    const latest = await readStored(kb, base.id).catch((failure) => {
      if (failure.code !== "unknown_entry") throw failure;
    });
    if (!latest) {
      setStored({ entry: base, etag: null, notes });
      return setConflict({ title, isDeleted: true, clashes: [] });
    }
    const { entry, ...found } = mergeEdits(base, fromForm(form, base), latest.entry);
    setStored(latest);
    setForm(toForm(entry));
    setConflict({ title, edits: describeEdit(base, latest.entry), ...found });
  }

  function settle(clash, text) {
    set(clash.write(form, text));
    setConflict({ ...conflict, clashes: conflict.clashes.filter((one) => one !== clash) });
  }

  return html`
    <${Dialog} title=${base.id ? "Edit the entry" : "New entry"} close=${close} dirty=${!same(form, toForm(base))}>
      <${Form} onSubmit=${save}>
        ${conflict && html`<${Conflict} key=${etag} ...${{ ...conflict, clashes, form }} onChoose=${settle} />`}
        <${EntryFields} ...${{ kb, base, notes, settings, form, set }} />
        ${lookAlikes.length > 0 && html`<${LookAlikes} pairs=${lookAlikes} onKeep=${() => save({ despiteLookAlikes: true })} />`}
        <${Footer}>
          <${Submit}>Save<//>
          <${Cancel} />
          <span class="grow" />
          ${etag && html`<${Button} look="quiet" onClick=${remove}>Delete…<//>`}
        <//>
      <//>
    <//>
  `;
}

/** Brings a warning into sight, and takes the keyboard's focus to it. */
function Attention({ children }) {
  const element = useRef();
  useEffect(() => element.current.focus(), []);
  return html`<div class="stack" tabindex="-1" ref=${element}>${children}</div>`;
}

const LookAlikes = ({ pairs, onKeep }) => html`
  <${Attention} key=${pairs}>
    <${Notice} tone="warn" title="Not saved yet: another entry asks nearly the same.">
      Customers may then get neither answer. Reword the question if you can.
      <ul>${pairs.map((one) => html`<li>${quoted(one.question)} is like ${quoted(one.phrasing)}.</li>`)}</ul>
      <${Row}><${Button} look="small" onClick=${onKeep}>Save anyway<//><//>
    <//>
  <//>
`;

/** My version is always what the form holds, so that keeping it keeps a text that was combined by hand. */
function Conflict({ title, isDeleted, edits, rescued, clashes, form, onChoose }) {
  const version = (clash, whose, text, label) => html`
    <div class="card">
      <h3>${whose} ${clash.name}</h3>
      <div class="grow"><${Markdown} text=${text} /></div>
      <${Row}><${Button} look="small" onClick=${() => onChoose(clash, text)}>${label}<//><//>
    </div>
  `;
  const choice = (clash) => html`
    <div class="columns" key=${clash}>
      ${version(clash, "Your", clash.read(form), "Keep mine")}
      ${version(clash, "Their", clash.theirs, "Take theirs")}
    </div>
  `;
  const notice = isDeleted
    ? html`<${Notice} tone="warn" title="${title}: someone has deleted this entry.">Save again to bring it back.<//>`
    : html`
        <${Notice} tone="warn" title="${title}: someone else has changed this entry.">
          ${clashes.length ? "Choose which version stays. You can first combine the two in the form below." : "The form now holds their changes and yours."}
          <ul>
            ${edits.map((edit) => html`<li>They ${edit}.</li>`)}
            ${rescued.map((name) => html`<li>${name} is still in the form, as one of you removed it and the other changed it.</li>`)}
          </ul>
        <//>
      `;
  return html`<${Attention}>${notice}${clashes.map(choice)}<//>`;
}

function ConfirmDeletion({ entry, promptedBy, ...props }) {
  const warning = html`
    <${Notice} tone="warn" title="${several(promptedBy.length, "entry has", "entries have")} a prompt that leads here.">
      It would lead nowhere.
      <ul>${promptedBy.map((one) => html`<li>${quoted(one.question)}</li>`)}</ul>
    <//>
  `;
  return html`
    <${Confirm} title="Delete ${quoted(titleOf(entry))}?" text="Customers will no longer get its answer." label="Delete" ...${props}>
      ${promptedBy.length > 0 && warning}
    <//>
  `;
}
