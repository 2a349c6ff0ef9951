// Uploading a file: choose it, check its columns and a preview, and then import it.

import { changeSummary, undoChange } from "../history/differences.js";
import { Button } from "../ui/actions.js";
import { quoted } from "../ui/format.js";
import { Card, Failure, Heading, Notice, Row } from "../ui/layout.js";
import { useLoad } from "../ui/loading.js";
import { toast } from "../ui/toasts.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui/view.js";
import { Columns } from "./columns.js";
import { contentOf, resumeJob, runJob, tablesOf, unfinishedJob } from "./job.js";
import { DEFAULTS, Options, sourceNameOf, useNewSource } from "./options.js";
import { Counts, Preview } from "./preview.js";
import { Working } from "./progress.js";

const LISTED_A_REQUEST = 500;

export function UploadView({ kb, info, refresh }) {
  const [options, setOptions] = useState(DEFAULTS);
  const [step, setStep] = useState(null);
  const [isEditing, setEditing] = useState(false);
  // The file as it was chosen, the columns last seen in it, and the job that the page is following.
  // After a reload only the file's name is known.
  const current = useRef({ name: null, file: null, tables: [], job: null }).current;
  const [picker, stage] = [useRef(), useRef()];
  const listSources = async () => (info ? (await kb.get("/sources")).sources : []);
  const sources = useLoad(listSources, [info?.revision]).data ?? [];
  const newSource = useNewSource(sources, current.name, choose);

  // An import goes on when the admin leaves the view, but a preview is of no more use.
  useEffect(() => () => current.job?.isPreview && current.job.abort(), []);
  useLayoutEffect(() => {
    const note = unfinishedJob(kb);
    if (!note) return;
    const { dry_run, base_revision, ...chosen } = note.query;
    current.name = note.name;
    setOptions(chosen);
    follow(note.query, async (watching) => ({ report: await resumeJob(kb, note, watching) }));
  }, []);
  useLayoutEffect(() => {
    if (!step || step.progress) return;
    stage.current.focus({ preventScroll: true });
    stage.current.firstElementChild.scrollIntoView({ block: "nearest" });
  }, [step]);

  const run = (query) =>
    follow(query, async (watching) => {
      const content = await contentOf(current.file);
      const report = await runJob(kb, content, query, watching);
      return { report, listOf: listsOf(kb, content, query, report) };
    });

  /** Shows the progress of `work`, and then what it resolves to. */
  async function follow(query, work) {
    current.job?.abort();
    const job = (current.job = Object.assign(new AbortController(), { isPreview: query.dry_run }));
    const show = (next) => current.job === job && setStep({ job, query, ...next });
    show({ progress: {} });
    try {
      const result = await work({ signal: job.signal, onProgress: (progress) => show({ progress }) });
      if (current.job === job) current.tables = result.report.tables;
      show(result);
      if (!query.dry_run) done(result.report, query.base_revision);
    } catch (error) {
      if (current.job === job) current.tables = error.details?.tables ?? current.tables;
      show({ error });
    }
  }

  function done({ revision }, base) {
    async function undo() {
      const said = await undoChange(kb, revision);
      setStep((shown) => (shown?.report?.dry_run === false ? null : shown));
      return said;
    }
    if (revision > base) toast(`Imported ${quoted(current.name)}.`, { undo });
    forgetFile();
    refresh();
  }

  function forgetFile() {
    current.name = current.file = current.job = null;
    setOptions(DEFAULTS);
  }

  function choose(changes) {
    const chosen = { ...options, ...changes };
    setOptions(chosen);
    setEditing(false);
    if (current.file) run({ ...chosen, dry_run: true });
  }

  async function take(file) {
    if (!file) return;
    // The columns of a mended file may have moved, so only its other choices stay. So do choices made before any file.
    const isAnother = current.name !== null && current.name !== file.name;
    const kept = isAnother ? DEFAULTS : { ...options, column: [] };
    const own = (await listSources().catch(() => sources)).find(({ name, location }) => !location && name === sourceNameOf(file.name));
    Object.assign(current, { name: file.name, file, tables: [] });
    choose({ ...kept, source: kept.source ?? own?.name });
  }

  function clear() {
    current.job?.abort();
    forgetFile();
    setStep(null);
    picker.current.focus();
  }

  const columns = (mustConfirm) =>
    current.tables.length > 0 &&
    html`<${Columns}
      name=${current.name}
      tables=${current.tables}
      mustConfirm=${mustConfirm}
      isRemembered=${step.report?.columns_remembered}
      languages=${info?.settings.languages ?? []}
      onChoose=${(column) => choose({ column })}
      onRead=${(column) => tablesOf(kb, current.file, { ...options, column })}
      onEditing=${setEditing}
    />`;

  function shown({ job, query, progress, report, error, listOf }) {
    const { name } = current;
    if (progress) {
      const title = `${query.dry_run ? "Checking" : "Importing"} ${name}`;
      return html`<${Working} title=${title} ...${progress} onCancel=${query.dry_run ? clear : () => job.abort()} />`;
    }
    if (!current.file && query.dry_run) return html`<${ChooseAgain} name=${name} onChoose=${() => picker.current.click()} />`;
    if (error) {
      if (error.code === "id_clash") return html`<${Clash} ...${{ error, choose }} onNewSource=${newSource} onCancel=${clear} />`;
      const isUnclear = error.code === "ambiguous_columns" && current.tables.length > 0;
      if (isUnclear && !query.column.length) return columns(true);
      const isGone = error.code === "file_changed" || !current.file;
      const again = () => (isGone ? picker.current.click() : choose({}));
      const mayHelp = isUnclear || (error.code === "no_entries" && query.column.length > 0);
      return html`<${Refusal} error=${error} ...${{ isUnclear, isGone }} onAgain=${again} />${current.file && columns(mayHelp)}`;
    }
    if (!report.dry_run) return html`<${Finished} kb=${kb} report=${report} />`;
    if (report.tables.some((table) => table.guessed) && !query.column.length) return columns(true);
    const onConfirm = () => void run({ ...options, base_revision: report.revision });
    const props = { name, report, options, choose, isEditing, listOf, onConfirm };
    return html`<${Preview} ...${props} columns=${columns(false)} onCancel=${clear} />`;
  }

  const subtitle = info ? "Add or update many entries from a file." : `A first file creates the knowledge base “${kb.name}”.`;
  // Another preview would hide how an import ends.
  const isImporting = Boolean(step?.progress && !step.query.dry_run);
  return html`
    <${Heading} title="Upload" subtitle=${subtitle} />
    <section class="card" inert=${isImporting}>
      <${DropZone} input=${picker} onFile=${take} />
      <p class="hint">Is it a help centre or a web site? <a href=${kb.link("sources")}>Paste its address</a> instead.</p>
      <${Options} ...${{ info, sources, options, choose }} onNewSource=${newSource} />
    </section>
    <div class="stack" tabindex="-1" ref=${stage} key=${step?.job}>${step && shown(step)}</div>
  `;
}

/** `listOf("pairs")` is a function that resolves to the preview's pairs from `start` up to `end`. So for `differences`. */
function listsOf(kb, file, query, report) {
  const lists = { differences: [...report.differences], pairs: [...report.pairs] };
  return (name) => async (start, end) => {
    const loaded = lists[name];
    while (loaded.length < end) {
      const page = { offset: loaded.length, limit: Math.max(LISTED_A_REQUEST, end - loaded.length) };
      const more = (await kb.call("POST", "/import", { file, query: { ...query, ...page, base_revision: report.revision } }))[name];
      if (!more.length) break;
      loaded.splice(page.offset, more.length, ...more);
    }
    return loaded.slice(start, end);
  };
}

function DropZone({ input, onFile }) {
  const [isOver, setOver] = useState(false);

  function change({ target }) {
    onFile(target.files[0]);
    target.value = ""; // Otherwise the same file could not be chosen again once it is mended.
  }

  function drop(event) {
    setOver(false);
    onFile(event.dataTransfer.files[0]);
  }

  return html`
    <label class="drop ${isOver ? "over" : ""}" onDragOver=${() => setOver(true)} onDragLeave=${() => setOver(false)} onDrop=${drop}>
      <input class="unseen" type="file" ref=${input} onChange=${change} />
      <strong>Drop a file here, or choose one</strong>
      <small>Excel, CSV, Word, PDF, a text file, a saved web page, or an export from another chatbot</small>
    </label>
  `;
}

const Clash = ({ error, choose, onNewSource, onCancel }) => html`
  <${Card}>
    <${Notice} tone="warn" title="This file uses the numbers of other entries.">${error.message}<//>
    <${Row}>
      <${Button} look="primary" onClick=${onNewSource}>Add it as a file of its own…<//>
      <${Button} onClick=${() => choose({ match_by: "id" })}>Overwrite those entries<//>
      <${Button} onClick=${onCancel}>Cancel<//>
    <//>
  <//>
`;

const ChooseAgain = ({ name, onChoose }) => html`
  <${Card}>
    <${Notice} tone="warn" title="The check of ${name} has ended, and nothing is imported yet.">
      A browser forgets the file when the page is loaded again. Choose it once more, and the check will be quicker.
    <//>
    <${Row}><${Button} onClick=${onChoose}>Choose the file again<//><//>
  <//>
`;

function Refusal({ error, isUnclear, isGone, onAgain }) {
  if (isUnclear) return html`<${Notice} tone="warn" title="Those columns did not fit.">${error.message}<//>`;
  const notices = {
    cancelled: html`<${Notice} tone="good" title="The import was cancelled.">Nothing was changed.<//>`,
    stale_revision: html`<${Notice} tone="warn" title="Someone has made a change since the preview.">Nothing was imported.<//>`,
  };
  return html`
    <${Card}>
      ${notices[error.code] ?? html`<${Failure} error=${error} />`}
      <${Row}><${Button} onClick=${onAgain}>${isGone ? "Choose the file again" : "Check again"}<//><//>
    <//>
  `;
}

const Finished = ({ kb, report }) => html`
  <${Card}>
    <${Notice} tone="good" title="The file is live.">${changeSummary(report) || "Nothing changed"}.<//>
    <${Counts} report=${report} />
    <${Row}><a class="button primary" href=${kb.link("try")}>Try a question</a><//>
  <//>
`;
