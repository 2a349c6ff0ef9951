// Questions whose right entry is known. They measure quality, and change no answer.

import { EntryChooser } from "../entries/chooser.js";
import { metadataOf, readTag, showTag, tagsOf } from "../entries/draft.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Cancel, Confirm, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check, Input, TextArea } from "../ui/fields.js";
import { number, quoted, same, several } from "../ui/format.js";
import { Badge, Empty, Heading, Row, Text } from "../ui/layout.js";
import { fromLines, toLines } from "../ui/lists.js";
import { Loaded, reloadAll, useDebounced, usePages } from "../ui/loading.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useRef, useState } from "../ui/view.js";
import { AskedWith, expectation } from "./asked.js";

const LEFT_OUT = {
  entry_deleted: "Not counted: its entry is deleted",
  entry_disabled: "Not counted: its entry is switched off",
  taught: "Not counted: an entry holds it word for word",
};
// This many fit into one request.
const RESTORED_AT_ONCE = 100;
const BLANK = { query: "", ids: [], wrong_ids: [], filters: null, include_untagged: false, context: null };

/** `body` has the test questions to `remove`, as the page shows them, and those to `add`. */
async function relabel(kb, body, confirmation) {
  const { changed: count, undo } = await kb.call("PATCH", "/queries", { body }).catch((error) => {
    if (error.code === "stale_query") reloadAll();
    throw error;
  });
  if (count) changed(kb, confirmation, undo);
  else toast("Nothing had changed, so nothing was saved.");
}

/** Runs an action on many test questions, and confirms it with an Undo made from the lists before and after. */
async function changeMany(kb, action, confirmation) {
  const askedOf = ({ ids, wrong_ids, ...asked }) => asked;
  const read = async () => new Map((await kb.get("/queries")).queries.map((one) => [JSON.stringify(askedOf(one)), one]));
  const before = await read();
  await action();
  const after = await read();
  const touched = [...new Map([...before, ...after]).keys()].filter((key) => !same(before.get(key), after.get(key)));

  async function undo() {
    for (let start = 0; start < touched.length; start += RESTORED_AT_ONCE) {
      const keys = touched.slice(start, start + RESTORED_AT_ONCE);
      const body = { added: keys.map((key) => JSON.parse(key)), queries: keys.flatMap((key) => before.get(key) ?? []) };
      await kb.call("POST", "/undo", { body });
    }
  }

  toast(confirmation(several(touched.length, "test question")), { undo: touched.length ? undo : null });
  await reloadAll();
}

export function TestQuestionsView({ kb }) {
  const open = useDialogs();
  const picker = useRef();
  const [typed, setTyped] = useState("");
  const search = useDebounced(typed.trim());
  const pages = usePages(25, (page) => kb.get("/queries/page", { ...page, search }), [search]);

  async function upload() {
    const input = picker.current;
    input.value = "";
    await new Promise((resolve) => {
      input.onchange = input.oncancel = resolve;
      input.click();
    });
    const [file] = input.files;
    if (file) await changeMany(kb, () => kb.call("POST", "/queries/import", { file }), (count) => `Added or changed ${count}.`);
  }

  function deleteAll() {
    const work = () => changeMany(kb, () => kb.call("DELETE", "/queries"), (count) => `Deleted ${count}.`);
    return open(Confirm, { title: "Delete all test questions?", text: "The answers stay as they are.", label: "Delete", work });
  }

  function line({ labelled: test, entries, left_out }) {
    const remove = () => relabel(kb, { remove: [test] }, `Deleted ${quoted(test.query)}.`);
    return html`
      <li class="row tight" key=${JSON.stringify(test)}>
        <div class="grow">
          <${Text}>${test.query}<//><${AskedWith} ...${test} entries=${entries} />
          <small>${expectation(test, entries)} ${left_out && html`<${Badge} tone="warn">${LEFT_OUT[left_out]}<//>`}</small>
        </div>
        <${Button} look="small quiet" aria-label="Delete ${test.query}" onClick=${remove}>Delete<//>
        <${Button} look="small" aria-label="Edit ${test.query}" onClick=${() => open(TestQuestion, { kb, old: test, entries })}>Edit<//>
      </li>
    `;
  }

  function draw({ queries, total, scored }) {
    if (!total && search) return html`<${Empty} title="No test question has those words" />`;
    if (!total) {
      const sources = "Add some here, review answers, accept feedback in the inbox, or upload a file with the columns query and id.";
      return html`<${Empty} title="No test questions yet"><p>${sources}</p><//>`;
    }
    return html`
      <div class="row tight">
        <p class="hint grow">${several(total, "test question")}${!search && `, of which Quality counts ${number(scored)}`}.</p>
        ${!search && html`<${Button} look="small quiet" onClick=${deleteAll}>Delete all…<//>`}
      </div>
      <ul class="card list">${queries.map(line)}</ul>
    `;
  }

  return html`
    <${Heading} title="Tests" subtitle="Questions whose right entry is known. They measure quality, and change no answer.">
      <input type="file" hidden ref=${picker} />
      <${Button} onClick=${upload}>Upload test questions<//>
      <${Button} look="primary" onClick=${() => open(TestQuestion, { kb })}>New test question<//>
    <//>
    <${Input} label="Search" hideLabel placeholder="Search" type="search" maxlength="200" value=${typed} onChange=${setTyped} />
    <${Loaded} state=${pages}>${draw}<//>
  `;
}

function TestQuestion({ kb, old, entries = [], close }) {
  const base = old ?? BLANK;
  const tags = tagsOf(base.filters ?? {});
  const [opened] = useState({ ...base, tags: toLines(tags, showTag), previous: base.context?.previous_query ?? "" });
  const [form, setForm] = useState(opened);
  const [right, setRight] = useState(old && { ...old, entries });
  const bound = (name) => ({ value: form[name], onChange: (value) => setForm({ ...form, [name]: value }) });
  const near = useDebounced(form.query.trim(), 500);

  async function save() {
    const existing = (ids) => ids.filter((id) => right.entries.some((entry) => entry.id === id));
    const label = right && { ids: existing(right.ids), wrong_ids: existing(right.wrong_ids) };
    const kindOf = ({ ids, wrong_ids }) => (ids.length ? "right" : wrong_ids.length ? "wrong" : "none");
    if (!right || kindOf(label) !== kindOf(right)) {
      throw new Problem({ cause: "The right entry is missing.", remedy: "Choose one, or press “No entry fits”." });
    }
    const test = {
      ...label,
      query: form.query.trim(),
      filters: metadataOf(fromLines(form.tags, tags, showTag, readTag)),
      include_untagged: form.include_untagged,
      context: form.previous === opened.previous ? base.context : { previous_query: form.previous.trim() || null },
    };
    await relabel(kb, { remove: old ? [old] : [], add: [test] }, "Saved the test question.");
    close();
  }

  const choose = (...chosen) => setRight({ ids: chosen.map((entry) => entry.id), wrong_ids: [], entries: chosen, isNew: true });
  return html`
    <${Dialog} title=${old ? "Edit the test question" : "New test question"} close=${close} dirty=${!same(form, opened) || right?.isNew}>
      <${Form} onSubmit=${save}>
        <${Input} label="Question" required ...${bound("query")} />
        <details open=${Boolean(base.filters || base.context)}>
          <summary>Audience and previous message</summary>
          <div class="columns">
            <div>
              <${TextArea} label="Asked with the tags" rows="2" placeholder="country: de" ...${bound("tags")} />
              <${Check} checked=${form.include_untagged} onChange=${bound("include_untagged").onChange}>Untagged entries may answer too<//>
            </div>
            <${Input} label="Previous message" help="For a follow-up, such as “and abroad?”." ...${bound("previous")} />
          </div>
        </details>
        <${Row}>
          <strong class="grow" role="status">${(right && expectation(right, right.entries)) || "Choose the entry that it should get."}</strong>
          <${Button} look="small" onClick=${() => choose()}>No entry fits<//>
        <//>
        <${EntryChooser} kb=${kb} near=${near} standsAlone=${!form.previous && !base.context} onPick=${(entry) => choose(entry)} />
        <${Footer}><${Submit}>Save<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
