// Questions whose right entry is known. They measure quality, and change no answer.

import { EntryChooser } from "../entries/chooser.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Cancel, Confirm, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Input } from "../ui/fields.js";
import { number, quoted, same, several } from "../ui/format.js";
import { Badge, Empty, Heading, Row, Text } from "../ui/layout.js";
import { Loaded, reloadAll, useDebounced, usePages } from "../ui/loading.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useRef, useState } from "../ui/view.js";

const LEFT_OUT = {
  entry_deleted: "Not counted: its entry is deleted",
  entry_disabled: "Not counted: its entry is switched off",
  taught: "Not counted: an entry holds it word for word",
};
// This many fit into one request, whatever their length.
const RESTORED_AT_ONCE = 200;

/** `labels` are the right entries by question, and null deletes one. `old` is the test question as the page shows it. */
async function relabel(kb, old, labels, confirmation) {
  const expected = Object.fromEntries(Object.keys(labels).map((query) => [query, query === old?.query ? old.ids : null]));
  const { changed: count, undo } = await kb.call("PATCH", "/queries", { body: { labels, expected } }).catch((error) => {
    if (error.code === "stale_query") reloadAll();
    throw error;
  });
  if (count) changed(kb, confirmation, undo);
  else toast("Nothing had changed, so nothing was saved.");
}

/** Runs an action on many test questions, and confirms it with an Undo made from the lists before and after. */
async function changeMany(kb, action, confirmation) {
  const read = async () => new Map((await kb.get("/queries")).queries.map((one) => [one.query, one.ids]));
  const before = await read();
  await action();
  const after = await read();
  const touched = [...new Map([...before, ...after]).keys()].filter((query) => !same(before.get(query), after.get(query)));

  async function undo() {
    for (let start = 0; start < touched.length; start += RESTORED_AT_ONCE) {
      const earlier = touched.slice(start, start + RESTORED_AT_ONCE).map((query) => [query, before.get(query) ?? null]);
      await kb.call("POST", "/undo", { body: { labels: Object.fromEntries(earlier) } });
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

  function line(test) {
    const remove = () => relabel(kb, test, { [test.query]: null }, `Deleted ${quoted(test.query)}.`);
    return html`
      <li class="row tight" key=${test.query}>
        <div class="grow">
          <${Text}>${test.query}<//>
          <small>${expectation(test)} ${test.left_out && html`<${Badge} tone="warn">${LEFT_OUT[test.left_out]}<//>`}</small>
        </div>
        <${Button} look="small quiet" aria-label="Delete ${test.query}" onClick=${remove}>Delete<//>
        <${Button} look="small" aria-label="Edit ${test.query}" onClick=${() => open(TestQuestion, { kb, old: test })}>Edit<//>
      </li>
    `;
  }

  function draw({ queries, total, scored }) {
    if (!total && search) return html`<${Empty} title="No test question has those words" />`;
    if (!total) {
      const sources = "Add some here, accept feedback in the inbox, or upload a file with the columns query and id.";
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

function expectation({ ids, entries }) {
  if (!ids.length) return "It should get no answer.";
  return entries.length ? `It should get ${entries.map((entry) => quoted(entry.question)).join(" or ")}.` : "";
}

function TestQuestion({ kb, old, close }) {
  const [query, setQuery] = useState(old?.query ?? "");
  const [right, setRight] = useState(old);
  const near = useDebounced(query.trim(), 500);

  async function save() {
    if (!right || right.entries.length < Math.min(1, right.ids.length)) {
      throw new Problem({ cause: "The right entry is missing.", remedy: "Choose one, or press “No entry fits”." });
    }
    const labels = { ...(old && { [old.query]: null }), [query.trim()]: right.entries.map((entry) => entry.id) };
    await relabel(kb, old, labels, "Saved the test question.");
    close();
  }

  return html`
    <${Dialog} title=${old ? "Edit the test question" : "New test question"} close=${close} dirty=${query !== (old?.query ?? "") || right !== old}>
      <${Form} onSubmit=${save}>
        <${Input} label="Question" required value=${query} onChange=${setQuery} />
        <${Row}>
          <strong class="grow" role="status">${(right && expectation(right)) || "Choose the entry that it should get."}</strong>
          <${Button} look="small" onClick=${() => setRight({ ids: [], entries: [] })}>No entry fits<//>
        <//>
        <${EntryChooser} kb=${kb} near=${near} standsAlone onPick=${(entry) => setRight({ ids: [entry.id], entries: [entry] })} />
        <${Footer}><${Submit}>Save<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
