// The keys that people and chatbots use.

import { call } from "../service/api.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Cancel, Confirm, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Input, Select } from "../ui/fields.js";
import { moment, quoted } from "../ui/format.js";
import { Badge, Empty, Heading, Hint, Notice, Text } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { toast } from "../ui/toasts.js";
import { html, useState } from "../ui/view.js";

const ROLES = { match: "Chatbot", viewer: "Viewer", admin: "Admin" };

export function KeysView({ kbs }) {
  const open = useDialogs();
  const state = useLoad(() => call("GET", "keys"), []);

  async function create() {
    const made = await open(NewKey, { kbs, isOpen: state.data?.match_needs_key === false });
    if (!made) return;
    state.reload();
    await open(ShownOnce, { secret: made.key });
  }

  async function revoke({ id, name, role }) {
    const isLast = role === "match" && state.data.keys.filter((one) => one.role === "match").length === 1;
    const after = isLast && state.data.match_needs_key ? " Chatbots will still need a key, so make a new one for them." : "";
    const text = `Whatever uses it stops working at once, and this cannot be undone.${after}`;
    if (!(await open(Confirm, { title: `Revoke ${quoted(name)}?`, text, label: "Revoke", work: () => call("DELETE", `keys/${id}`) }))) return;
    toast(`Revoked ${quoted(name)}.`);
    await state.reload();
  }

  const line = (key) => html`
    <li class="row" key=${key.id}>
      <div class="grow wide">
        <${Text}>${key.name}<//>
        <small>Opens ${key.kb ? quoted(key.kb) : "all knowledge bases"}. Made ${moment(key.time)}${key.made_by && ` by ${quoted(key.made_by)}`}.</small>
        <small>${key.last_used_at ? `Last used ${moment(key.last_used_at)}.` : "No use is on record."}</small>
      </div>
      ${key.expires_at && html`<${Expiry} time=${key.expires_at} />`}
      ${key.kb && !kbs.some((one) => one.name === key.kb) && html`<${Badge} tone="bad">Its knowledge base does not exist<//>`}
      <${Badge} tone=${key.role === "admin" ? "warn" : "plain"}>${ROLES[key.role]}<//>
      <${Button} look="small" aria-label="Revoke ${key.name}" onClick=${() => revoke(key)}>Revoke…<//>
    </li>
  `;
  const none = html`<${Empty} title="No keys have been made here"><p>The keys in the service's own settings are not listed.</p><//>`;
  const draw = ({ keys, match_needs_key }) => html`
    ${!match_needs_key && html`<${Notice} tone="warn" title="Anyone who can reach the service may ask questions, with no key." />`}
    ${keys.length ? html`<ul class="card list">${keys.map(line)}</ul>` : none}
  `;
  return html`
    <${Heading} title="Keys" subtitle="Give each person and each chatbot its own, so that History names it.">
      <${Button} look="primary" onClick=${create}>New key<//>
    <//>
    <${Loaded} state=${state}>${draw}<//>
  `;
}

function Expiry({ time }) {
  const isPast = new Date(time) <= new Date();
  return html`<${Badge} tone=${isPast ? "bad" : "plain"}>${isPast ? "Expired" : "Expires"} ${moment(time)}<//>`;
}

function NewKey({ kbs, isOpen, close }) {
  const [form, setForm] = useState({ name: "", role: "match", kb: "", expires_at: "" });
  const bound = (name) => ({ value: form[name], onChange: (value) => setForm({ ...form, [name]: value }) });
  const create = () => call("POST", "keys", { body: { ...form, kb: form.kb || null, expires_at: form.expires_at || null } }).then(close);
  return html`
    <${Dialog} title="New key" close=${close}>
      <${Form} onSubmit=${create}>
        <${Input} label="Name" required maxlength="100" ...${bound("name")} help="The person or the chatbot that will use it." />
        <${Select} label="Role" options=${Object.entries(ROLES)} ...${bound("role")}
          help="A chatbot's key asks questions and gives feedback. A viewer's reads the report. An admin's can do everything." />
        <${Select} label="Opens" options=${[["", "All knowledge bases"], ...kbs.map((one) => [one.name, one.name])]} ...${bound("kb")} />
        <${Input} label="Last day" type="date" ...${bound("expires_at")} help="It works until the end of that day in UTC. Leave it empty for no end." />
        ${isOpen && form.role === "match" && html`<${Hint}>Chatbots need no key now. The first chatbot key may shut out those that have none.<//>`}
        <${Footer}><${Submit}>Create<//><${Cancel} /><//>
      <//>
    <//>
  `;
}

function ShownOnce({ secret, close }) {
  const [isCopied, setCopied] = useState(false);

  async function copy() {
    // Browsers offer the clipboard API only over HTTPS and on localhost.
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(secret);
    } else {
      document.querySelector("dialog input").select();
      if (!document.execCommand("copy")) throw new Problem({ cause: "The browser did not copy it.", remedy: "Press Ctrl+C." });
    }
    setCopied(true);
  }

  return html`
    <${Dialog} title="Copy the key now" close=${close}>
      <${Input} label="Key" readonly value=${secret} onFocus=${(event) => event.target.select()} help="It is shown only this once." />
      <${Footer}>
        <${Button} look="primary" onClick=${copy}>Copy<//>
        <${Button} onClick=${close}>Done<//>
        <span role="status">${isCopied && "Copied."}</span>
      <//>
    <//>
  `;
}
