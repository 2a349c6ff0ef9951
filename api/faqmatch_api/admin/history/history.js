// The list of changes, with what each did and the way back to it.

import { send } from "../service/api.js";
import { Actions, Button } from "../ui/actions.js";
import { Cancel, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check } from "../ui/fields.js";
import { moment, quoted, several } from "../ui/format.js";
import { Badge, Heading, Hint } from "../ui/layout.js";
import { Loaded, reloadAll, usePages } from "../ui/loading.js";
import { toast } from "../ui/toasts.js";
import { html, useState } from "../ui/view.js";
import {
  EntryDifferences,
  PAGE,
  SettingDifferences,
  changeSummary,
  entryCount,
  settingName,
  undoChange,
} from "./differences.js";

const FORMATS = { xlsx: "Excel", csv: "CSV", json: "JSON" };

export function HistoryView({ kb }) {
  const open = useDialogs();
  const pages = usePages(PAGE, (page) => kb.get("/revisions", page), []);
  const [learned, setLearned] = useState(false);

  async function showChange(revision) {
    const range = { from: revision - 1, to: revision };
    open(ChangeDialog, { kb, range, diff: await kb.get("/diff", { ...range, limit: 1 }) });
  }

  async function goBack(revision) {
    const range = { from: (await kb.get("")).revision, to: revision };
    const diff = await kb.get("/diff", { ...range, limit: 1 });
    diff.settings = diff.settings.filter(({ name }) => name !== "keep_queries"); // A rollback leaves this one alone.
    open(RollbackDialog, { kb, range, diff }).then(reloadAll);
  }

  async function undo(revision) {
    const range = { from: revision, to: revision - 1 };
    open(UndoDialog, { kb, range, diff: await kb.get("/diff", { ...range, limit: 1 }) }).then(reloadAll);
  }

  const line = (change, total) => {
    const { revision, time, key } = change;
    const action = (label, spoken, work) =>
      html`<${Button} look="small" aria-label="${spoken} ${revision}" onClick=${() => work(revision)}>${label}<//>`;
    return html`
      <li class="row" key=${revision}>
        <span class="count">${revision}</span>
        <div class="grow wide">${described(change)}<small>${moment(time)}, by ${key}</small></div>
        ${revision === total ? html`<${Badge} tone="good">Live<//>` : action("Go back", "Go back to change", goBack)}
        ${revision > 1 && action("Undo", "Undo change", undo)}
        ${action("Details", "Details of change", showChange)}
      </li>
    `;
  };

  const exporter = ([format, name]) => html`<${Button} onClick=${() => download(kb, { format, learned })}>Export ${name}<//>`;
  return html`
    <${Heading} title="History" subtitle="You can undo one change, or go back to the state after it.">
      ${Object.entries(FORMATS).map(exporter)}
    <//>
    <${Check} checked=${learned} onChange=${setLearned} help="These may hold personal details.">
      Also export the questions that customers wrote
    <//>
    <${Loaded} state=${pages}>
      ${({ revisions, total }) => html`<ol class="card list">${revisions.map((change) => line(change, total))}</ol>`}
    <//>
  `;
}

// Each kind of change in an admin's words. The service's own summary names entries by id and settings by key.
const WORDINGS = {
  create: () => "Created the knowledge base",
  settings: ({ settings }) => (settings.length ? `Changed the settings: ${settings.map(settingName).join(", ")}` : "Confirmed the settings"),
  sync: ({ source }) => `Synced ${quoted(source)}`,
  delete_source: ({ source }) => `Deleted the source ${quoted(source)}`,
  import: ({ file, source }) => `Uploaded ${quoted(file ?? "a file")}${source && source !== "default" ? ` as ${quoted(source)}` : ""}`,
  rollback: ({ target }) => `Went back to change ${target}`,
  undo: ({ target }) => `Undid change ${target}`,
  add: (_, entry) => `Added ${entry}`,
  change: (_, entry) => `Changed ${entry}`,
  delete: (_, entry) => `Deleted ${entry}`,
  phrasings: (_, entry) => `Taught questions to ${entry}`,
  counter_examples: (_, entry) => `Added counter-examples to ${entry}`,
  move: (_, from, to) => `Moved a question from ${from} to ${to}`,
  merge: (_, from, to) => `Merged ${from} into ${to}`,
  generate: ({ summary }) => summary,
  verdicts: () => "Accepted the language model's verdicts",
  restore: (_, entry) => `Restored an edit to ${entry}`,
};
const WITH_COUNTS = ["import", "sync", "delete_source", "rollback", "undo"];

function described(change) {
  const [first = "an entry", second = "another"] = change.questions.map(quoted);
  const text = WORDINGS[change.kind]?.(change, first, second) ?? change.summary;
  const counts = WITH_COUNTS.includes(change.kind) && changeSummary({ ...change, settings: [] });
  return counts ? `${text}: ${counts}` : text;
}

function Differences({ kb, range, diff }) {
  const total = entryCount(diff);
  const load = async (page) => (await kb.get("/diff", { ...range, ...page })).differences;
  return html`
    <${SettingDifferences} settings=${diff.settings} />
    ${total > 0 && html`<${EntryDifferences} total=${total} load=${load} />`}
  `;
}

const ChangeDialog = ({ close, ...props }) => html`
  <${Dialog} title="Change ${props.range.to}" close=${close}>
    <${Hint}>${changeSummary(props.diff) || "No entry or setting changed"}.<//>
    <${Differences} ...${props} />
    <${Footer}><${Cancel}>Close<//><//>
  <//>
`;

function UndoDialog({ kb, range, diff, close }) {
  async function undo() {
    const { revision } = await kb.call("POST", "/undo", { body: { revision: range.from } });
    toast(`Undid change ${range.from}: ${changeSummary(diff) || "nothing changed"}.`, { undo: () => undoChange(kb, revision) });
    close();
  }

  return html`
    <${Dialog} title="Undo change ${range.from}?" close=${close}>
      <${Hint}>The result: ${changeSummary(diff) || "nothing changes"}. All later changes stay.<//>
      <${Differences} kb=${kb} range=${range} diff=${diff} />
      <${Actions} class="row footer"><${Button} look="primary" onClick=${undo}>Undo this change<//><${Cancel} /><//>
    <//>
  `;
}

function RollbackDialog({ kb, range, diff, close }) {
  const summary = changeSummary(diff);

  // The service refuses if anything has changed since the comparison, so the summary is what happens.
  async function rollBack() {
    const body = { revision: range.to, base_revision: range.from };
    const { revision } = await kb.call("POST", "/rollback", { body });
    toast(`Went back to change ${range.to}: ${summary}.`, { undo: () => undoChange(kb, revision) });
    close();
  }

  return html`
    <${Dialog} title="Go back to change ${range.to}?" close=${close}>
      <${Hint}>${summary ? `The result: ${summary}. You can undo it.` : "Everything is already as it was then."}<//>
      <${Differences} kb=${kb} range=${range} diff=${diff} />
      <${Actions} class="row footer">
        ${summary && html`<${Button} look="primary" onClick=${rollBack}>Go back<//>`}
        <${Cancel}>${summary ? "Cancel" : "Close"}<//>
      <//>
    <//>
  `;
}

async function download(kb, query) {
  const response = await send("GET", `${kb.path}/export`, { query });
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: `${kb.name}.${query.format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const leftOut = Number(response.headers.get("X-Learned-Left-Out"));
  if (leftOut) toast(`The file leaves out ${several(leftOut, "question")} that customers wrote.`);
}
