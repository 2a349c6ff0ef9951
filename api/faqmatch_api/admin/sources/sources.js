// The web sites, help centres and folders that the knowledge base follows, with the last sync of each.

import { changeSummary, undoChange } from "../history/differences.js";
import { followJob } from "../service/jobs.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Confirm, useDialogs } from "../ui/dialogs.js";
import { Input, NAME_PATTERN, Select } from "../ui/fields.js";
import { moment, quoted, several } from "../ui/format.js";
import { Badge, Card, Failure, Heading, Hint, Notice, Row, Text } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { toast } from "../ui/toasts.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui/view.js";
import { sourceNameOf } from "../upload/options.js";
import { Working } from "../upload/progress.js";
import { SyncPreview } from "./preview.js";

const INTERVALS = { 15: "Every 15 minutes", 60: "Every hour", 1440: "Every day", 10080: "Every week", 0: "Only when I ask" };
const BLANK = { location: "", name: "", every: "60" };

const pathOf = (name) => `/sources/${encodeURIComponent(name)}`;
const settingsOf = ({ location, every_minutes, language, columns }) => ({ location, every_minutes, language, columns });
const intervals = (chosen) => Object.entries({ [chosen]: `Every ${several(Number(chosen), "minute")}`, ...INTERVALS });

export function SourcesView({ kb, info, refresh }) {
  const open = useDialogs();
  const state = useLoad(async () => (info ? (await kb.get("/sources")).sources : []), [info?.revision]);
  const [form, setForm] = useState(BLANK);
  const [step, setStep] = useState(null);
  const [running, stage] = [useRef(), useRef()];

  // A sync goes on when the admin leaves the view, but a preview is of no more use.
  useEffect(() => () => running.current?.isPreview && running.current.abort(), []);
  useLayoutEffect(() => void (step && !step.progress && stage.current.focus()), [step]);

  /** `settings` are those of a source that is not stored yet. */
  async function sync(name, settings, query = {}) {
    const job = (running.current = Object.assign(new AbortController(), { isPreview: query.dry_run }));
    const show = (next) => running.current === job && setStep(next && { name, settings, job, ...next });
    show({ progress: {} });
    try {
      const started = await kb.call("POST", `${pathOf(name)}/sync`, { body: settings, query });
      const watching = { isPreview: job.isPreview, signal: job.signal, onProgress: (progress) => show({ progress }) };
      const { report } = await followJob(kb, started, watching);
      if (job.isPreview) return show({ report });
      const summary = changeSummary(report);
      toast(`Synced ${quoted(name)}: ${summary || "nothing changed"}.`, { undo: summary ? () => undoChange(kb, report.revision) : null });
      if (settings) setForm(BLANK);
      show(null);
    } catch (error) {
      if (error.code === "too_many_removals" && !settings) return sync(name, settings, { dry_run: true });
      show(error.code === "cancelled" ? null : { error });
    }
    await Promise.all([refresh(), state.reload()]);
  }

  function preview() {
    const location = form.location.trim();
    const name = form.name || offeredName(location, state.data ?? []);
    if (name === "default" || state.data?.some((one) => one.name === name && one.location)) {
      throw new Problem({ cause: `There is a source ${quoted(name)} already.`, remedy: "Choose another name." });
    }
    sync(name, { location, every_minutes: Number(form.every) }, { dry_run: true });
  }

  async function reschedule(source, minutes) {
    const body = { ...settingsOf(source), every_minutes: Number(minutes) };
    await kb.call("PUT", pathOf(source.name), { body }).catch((error) => setStep({ error }));
    await state.reload();
  }

  async function remove({ name, entries }) {
    const work = () => kb.call("DELETE", pathOf(name));
    const text = `It is no longer synced, and customers no longer get its ${several(entries, "entry", "entries")}. History can bring them back.`;
    if (!(await open(Confirm, { title: `Delete ${quoted(name)}?`, text, label: "Delete", work }))) return;
    toast(`Deleted ${quoted(name)}.`);
    await Promise.all([refresh(), state.reload()]);
  }

  function shown({ name, settings, job, progress, report, error }) {
    const close = () => setStep(null);
    if (progress) {
      return html`<${Working} title="${job.isPreview ? "Checking" : "Syncing"} ${name}" reading="Fetching and reading the pages"
        ...${progress} onCancel=${() => job.abort()} />`;
    }
    if (error) return html`<${Card}><${Failure} error=${error} /><${Row}><${Button} onClick=${close}>Close<//><//><//>`;
    const onConfirm = () => void sync(name, settings, { base_revision: report.revision, allow_removals: report.removed });
    return html`<${SyncPreview} ...${{ name, report, onConfirm }} onCancel=${close} />`;
  }

  const bound = (name) => ({ value: form[name], onChange: (value) => setForm({ ...form, [name]: value }) });
  const card = (source) => html`
    <${Source} key=${source.name} ...${source} onInterval=${(minutes) => reschedule(source, minutes)} onDelete=${() => remove(source)}
      onSync=${(query) => void sync(source.name, undefined, query)} />
  `;
  const isBusy = Boolean(step?.progress);
  return html`
    <${Heading} title="Sources" subtitle="Follow a help centre or a web site, so that its changes arrive by themselves." />
    <${Form} class="card" inert=${isBusy} onSubmit=${preview}>
      <${Input} label="Address" required maxlength="2000" ...${bound("location")}
        help="A web page, a sitemap, a Zendesk help centre, or a folder that the service may read." />
      <div class="columns">
        <${Input} label="Name" pattern=${NAME_PATTERN} placeholder=${offeredName(form.location, state.data ?? [])} ...${bound("name")} />
        <${Select} label="Sync" options=${intervals(form.every)} ...${bound("every")} />
      </div>
      <${Row}><${Submit}>Preview<//><//>
    <//>
    <div class="stack" tabindex="-1" ref=${stage} key=${step?.job}>${step && shown(step)}</div>
    <div inert=${isBusy}><${Loaded} state=${state}>${(sources) => sources.filter((one) => one.location).map(card)}<//></div>
  `;
}

/** A name from the host or the folder, which no other source has. */
function offeredName(location, sources) {
  const place = location.match(/\/\/(?:[^/]*@)?(?:www\.)?([^/:]+)/)?.[1] ?? location.split("/").findLast(Boolean) ?? "";
  const base = sourceNameOf(`${place}.`).slice(0, 60) || "help";
  const taken = new Set(["default", ...sources.map((one) => one.name)]);
  let name = base;
  for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
  return name;
}

function Source({ name, location, entries, every_minutes, last_sync, last_success, error, stale, job, onSync, onInterval, onDelete }) {
  const isWaiting = error?.code === "too_many_removals";
  const good = last_success ? `The last good one was ${moment(last_success)}.` : "None has gone well yet.";
  const last = last_sync ? `Last sync: ${moment(last_sync)}. ${error ? good : ""}` : "It has not been synced yet.";
  const every = String(every_minutes ?? 0);
  return html`
    <${Card} title=${name}>
      <${Row}>
        <span class="grow wide"><${Text}>${location}<//></span>
        ${job && html`<${Badge}>Syncing<//>`} ${stale && html`<${Badge} tone="bad">Out of date<//>`}
      <//>
      <${Hint}>${several(entries, "entry", "entries")}. ${last}<//>
      ${isWaiting ? html`<${Notice} tone="warn" title=${error.cause} />` : error && html`<${Failure} error=${new Problem(error)} />`}
      <div class="narrow"><${Select} label="Sync ${name}" hideLabel options=${intervals(every)} value=${every} onChange=${onInterval} /></div>
      <${Row}>
        ${!isWaiting && html`<${Button} onClick=${() => onSync()}>Sync now<//>`}
        <${Button} look=${isWaiting ? "primary" : "plain"} onClick=${() => onSync({ dry_run: true })}>Preview the next sync<//>
        <${Button} onClick=${onDelete}>Delete…<//>
      <//>
    <//>
  `;
}
