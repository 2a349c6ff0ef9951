// Who did what, in all knowledge bases and to the service itself.

import { call } from "../service/api.js";
import { Input } from "../ui/fields.js";
import { moment, quoted } from "../ui/format.js";
import { Badge, Empty, Heading, Row, Text } from "../ui/layout.js";
import { Loaded, useDebounced, usePages } from "../ui/loading.js";
import { html, useState } from "../ui/view.js";

const PAGE = 50;
// The other operations have names that read well as they are.
const LABELS = {
  put_kb: "Create or set up a knowledge base",
  patch_kb: "Change settings",
  start_settings_job: "Change settings",
  put_entry: "Save entry",
  import_into: "Upload a file",
  act_on_queries: "Settle questions in the inbox",
  erase_queries: "Erase the inbox",
};

const spaced = (name) => name.replaceAll("_", " ").replace(/\bkb\b/, "knowledge base");
const label = (action) => LABELS[action] ?? spaced(action).replace(/^./, (letter) => letter.toUpperCase());

function line({ request_id, time, key, kb, action, details: { dry_run, ...details }, status }) {
  const facts = Object.entries(details).map(([name, value]) => `${spaced(name)} ${quoted(String(value))}`);
  return html`
    <li class="row" key=${request_id}>
      <div class="grow wide">
        ${label(action)}${facts.length > 0 && `: ${facts.join(", ")}`}
        <small>${moment(time)}, by <${Text}>${key}<//>${kb && `, in ${quoted(kb)}`}</small>
      </div>
      ${String(dry_run) === "true" && html`<${Badge}>Preview only<//>`}
      ${status === null && html`<${Badge} tone="warn">Not finished<//>`}
      ${status >= 400 && html`<${Badge} tone="bad">Failed<//>`}
    </li>
  `;
}

export function AuditView() {
  const [kb, setKb] = useState("");
  const [key, setKey] = useState("");
  const wanted = [useDebounced(kb.trim()), useDebounced(key.trim())];
  const load = (page) => call("GET", "audit", { query: { ...page, kb: wanted[0] || null, key: wanted[1] || null } });
  const pages = usePages(PAGE, load, wanted);
  const none = html`<${Empty} title="No actions were found" />`;
  return html`
    <${Heading} title="Audit log" subtitle="What each admin key did. It stays when a knowledge base or a key is deleted." />
    <${Row}>
      <${Input} label="Only in the knowledge base" type="search" maxlength="100" value=${kb} onChange=${setKb} />
      <${Input} label="Only by the key" type="search" maxlength="100" value=${key} onChange=${setKey} />
    <//>
    <${Loaded} state=${pages}>${({ actions }) => (actions.length ? html`<ol class="card list">${actions.map(line)}</ol>` : none)}<//>
  `;
}
