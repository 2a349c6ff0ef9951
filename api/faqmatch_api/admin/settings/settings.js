// A knowledge base's settings.

import { Generation } from "../llm/generation.js";
import { Kb, call } from "../service/api.js";
import { Problem } from "../service/problems.js";
import { Actions, Button, Form, SharedLock, Submit } from "../ui/actions.js";
import { Cancel, Confirm, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check, Input, NAME_PATTERN, Select } from "../ui/fields.js";
import { languageName, percent, quoted, same, several } from "../ui/format.js";
import { AddLanguage, languageOptions } from "../ui/languages.js";
import { Card, Heading, Hint, Notice, Row } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { clearToast, toast } from "../ui/toasts.js";
import { html, useContext, useState } from "../ui/view.js";
import { SettingsPreview, saveSettings, useSettingsJob } from "./change.js";

const VERIFIERS = [
  ["local", "On, inside this service"],
  ["multilingual", "On, with the multilingual model for English too"],
  ["llm", "On, and an outside language model settles doubts"],
  ["", "Off"],
];
const RANKERS = [
  ["blend", "Meaning and words (recommended)"],
  ["soft_cardinality", "Soft cardinality alone"],
];
const RESET_THE_THRESHOLD = ["language", "languages", "verifier", "ranker", "encoder", "cross_encoder"];

export function SettingsView({ kb }) {
  const open = useDialogs();
  const state = useLoad(() => kb.get(), []);
  const draw = (info) => html`
    <${Matching} kb=${kb} info=${info} />
    <${Generation} kb=${kb} />
    <${Actions} as="section" class="card"><${Privacy} kb=${kb} isKept=${info.settings.keep_queries} /><//>
    <${Removal} kb=${kb} info=${info} />
  `;
  return html`
    <${Heading} title="Settings" subtitle="For the knowledge base ${quoted(kb.name)}.">
      <${Button} onClick=${() => open(NewKb)}>New knowledge base<//>
    <//>
    <${Loaded} state=${state}>${draw}<//>
  `;
}

export async function createKb(name) {
  // PUT would reset the settings of one that exists.
  if ((await call("GET", "kbs")).kbs.some((one) => one.name === name)) {
    throw new Problem({ cause: `There is a knowledge base ${quoted(name)} already.`, remedy: "Choose another name." });
  }
  const kb = new Kb(name);
  await kb.call("PUT");
  location.hash = kb.link("entries");
}

function NewKb({ close }) {
  const [name, setName] = useState("");
  return html`
    <${Dialog} title="New knowledge base" close=${close}>
      <${Form} onSubmit=${() => createKb(name)}>
        <${Input} label="Name" required pattern=${NAME_PATTERN} value=${name} onChange=${setName}
          help="Letters, digits, dots, dashes and underscores." />
        <${Footer}><${Submit}>Create<//><${Cancel} /><//>
      <//>
    <//>
  `;
}

function Matching({ kb, info }) {
  const open = useDialogs();
  const job = useSettingsJob(kb);
  // Only what was changed here is held and sent, so that another admin's changes stay.
  const [edits, setEdits] = useState({});
  const stored = { ...info.settings, threshold: info.settings.threshold && +(100 * info.settings.threshold).toFixed(4) };
  const form = { ...stored, ...edits };
  const set = (name, value) => setEdits((old) => ({ ...old, [name]: value === "" ? null : value }));
  const bound = (name) => ({ value: form[name] ?? "", onChange: (value) => set(name, value) });
  const changes = Object.fromEntries(Object.entries(edits).filter(([name, value]) => !same(value, stored[name])));
  if (changes.threshold) changes.threshold /= 100;
  const resets = stored.threshold !== null && !("threshold" in changes) && RESET_THE_THRESHOLD.some((name) => name in changes);
  const confirmation = "Saved the settings.";

  async function save() {
    await job.save(changes, confirmation);
    setEdits({});
  }

  async function preview() {
    const { answers } = await job.preview(changes);
    if (await open(SettingsPreview, { kb, settings: changes, answers, confirmation })) setEdits({});
  }

  const otherLanguage = (code) => html`
    <${Button} look="small" aria-label="Remove ${languageName(code)}" key=${code}
      onClick=${() => set("languages", form.languages.filter((one) => one !== code))}>${languageName(code)} ✕<//>
  `;
  const outsideWarning = html`
    <${Notice} tone="warn" title="Customers' text will leave this service.">
      Doubtful questions are sent with the closest entries to the language model that your operator has connected.
      E-mail addresses and long numbers are masked, but names are not.
    <//>
    <${Input} label="Most calls a day" type="number" min="0" required value=${form.llm_calls_per_day ?? ""}
      onChange=${(value) => set("llm_calls_per_day", value && Number(value))} help="Past that, a doubtful question gets suggestions only." />
  `;
  return html`
    <${Card} title="Matching">
      <${Form} onSubmit=${save}>
        <div class="columns">
          <${Select} label="Language of the entries" options=${languageOptions([stored.language])} ...${bound("language")} />
          <div class="field">
            <${AddLanguage} label="Other languages that customers write in" taken=${[form.language, ...form.languages]}
              onChange=${(code) => set("languages", [...form.languages, code])} />
            <${Row}>${form.languages.map(otherLanguage)}<//>
          </div>
          <${Input} label="Confidence needed to answer, in percent" type="number" min="0" max="100" step="any" ...${bound("threshold")}
            placeholder=${stored.threshold === null ? `${percent(info.threshold)}, the default` : "The default"}
            help="A higher one gives fewer answers, and fewer wrong ones." />
          <${Select} label="Double-check before answering" options=${VERIFIERS} ...${bound("verifier")}
            help="It catches questions that differ from an entry in one essential point." />
        </div>
        ${form.verifier === "llm" && outsideWarning}
        <details>
          <summary>For developers</summary>
          <div class="columns">
            <${Select} label="Ranker" options=${RANKERS} ...${bound("ranker")} />
            <${Input} label="Encoder" placeholder="Default for the language" ...${bound("encoder")} />
            <${Input} label="Cross-encoder" placeholder="None" ...${bound("cross_encoder")} />
          </div>
        </details>
        ${resets && html`<${Hint}>This change can set the confidence needed back to its default.<//>`}
        ${job.progress}
        <${Row}>
          <${Submit}>Save<//>
          <${Button} onClick=${preview} disabled=${same(changes, {})}>Preview the change…<//>
        <//>
      <//>
    <//>
  `;
}

/** The tick is saved at once, so it always shows what the service does. */
function Privacy({ kb, isKept }) {
  const open = useDialogs();
  const { run } = useContext(SharedLock);

  function keep(isOn) {
    if (isOn) return run(() => saveSettings(kb, { keep_queries: true }, "Questions are kept from now on."));
    const text = "All kept questions and all waiting feedback are erased for good. Entries, test questions and counts stay.";
    const work = () => saveSettings(kb, { keep_queries: false }, "Questions are no longer kept.");
    return run(() => open(Confirm, { title: "Stop keeping customers' questions?", text, label: "Stop and erase", work }));
  }

  async function erase() {
    const title = `Erase all kept questions of ${quoted(kb.name)}?`;
    const text = "This empties the inbox for good, feedback included. Entries, test questions and counts stay.";
    if (await open(Confirm, { title, text, label: "Erase", work: () => kb.call("DELETE", "/inbox") })) toast("Erased.");
  }

  return html`
    <h2>Privacy</h2>
    <${Check} checked=${isKept} onChange=${keep}
      help="The inbox needs them. E-mail addresses and long numbers are masked, but names are not. The text expires.">
      Keep customers' questions
    <//>
    <${Row}><${Button} onClick=${erase}>Erase kept questions…<//><//>
  `;
}

function Removal({ kb, info }) {
  const open = useDialogs();
  const contents = `${several(info.entries, "entry", "entries")}, its history and the keys made for it`;

  async function remove() {
    const text = `Its ${contents} are deleted for good. Export it under History first, if you may need it.`;
    const work = () => kb.call("DELETE").then(clearToast);
    if (await open(Confirm, { title: `Delete ${quoted(kb.name)}?`, text, label: "Delete", work })) location.hash = "#/";
  }

  return html`
    <${Card} title="Delete this knowledge base">
      <${Hint}>Its ${contents} go with it.<//>
      <${Row}><${Button} onClick=${remove}>Delete…<//><//>
    <//>
  `;
}
