// Uploading a file: choose it, check its columns and a preview, and then import it.

import { changeSummary, undoChange } from "../history/differences.js";
import { Button } from "../ui/actions.js";
import { Check, Select } from "../ui/fields.js";
import { number, several } from "../ui/format.js";
import { languageOptions } from "../ui/languages.js";
import { Card, Failure, Heading, Hint, Notice, Row } from "../ui/layout.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../ui/view.js";
import { Columns } from "./columns.js";
import { contentOf, runJob } from "./job.js";
import { Counts, Preview } from "./preview.js";

// The choices that belong to one file, named as the import's parameters are.
const FOR_A_NEW_FILE = { column: [], match_by: null, keep_edits: false };
const DIFFERENCES_A_REQUEST = 500;

export function UploadView({ kb, info, refresh }) {
  const [options, setOptions] = useState({ ...FOR_A_NEW_FILE, mode: "merge", language: null });
  const [step, setStep] = useState(null);
  const [isEditing, setEditing] = useState(false);
  // The file as it was chosen, the columns last seen in it, and the job that the page is following.
  const current = useRef({ file: null, tables: [], job: null }).current;
  const [picker, stage] = [useRef(), useRef()];

  // An import goes on when the admin leaves the view, but a preview is of no more use.
  useEffect(() => () => current.job?.isPreview && current.job.abort(), []);
  useLayoutEffect(() => {
    if (!step || step.progress) return;
    stage.current.focus({ preventScroll: true });
    stage.current.firstElementChild.scrollIntoView({ block: "nearest" });
  }, [step]);

  async function run(query) {
    current.job?.abort();
    const job = (current.job = Object.assign(new AbortController(), { isPreview: query.dry_run }));
    const show = (next) => current.job === job && setStep({ job, query, ...next });
    show({ progress: {} });
    try {
      const content = await contentOf(current.file);
      const report = await runJob(kb, content, query, { signal: job.signal, onProgress: (progress) => show({ progress }) });
      if (current.job === job) current.tables = report.tables;
      show({ report, loadDifferences: differencesOf(kb, content, query, report) });
      if (!query.dry_run) done();
    } catch (error) {
      if (current.job === job) current.tables = error.details?.tables ?? current.tables;
      show({ error });
    }
  }

  function done() {
    current.file = current.job = null;
    setOptions((chosen) => ({ ...chosen, ...FOR_A_NEW_FILE, mode: "merge", language: null }));
    refresh();
  }

  function choose(changes) {
    const chosen = { ...options, ...changes };
    setOptions(chosen);
    setEditing(false);
    if (current.file) run({ ...chosen, dry_run: true });
  }

  function take(file) {
    if (!file) return;
    // The columns of a mended file may have moved, so only its other choices stay.
    const isMended = file.name === current.file?.name;
    Object.assign(current, { file, tables: [] });
    choose(isMended ? { column: [] } : FOR_A_NEW_FILE);
  }

  function clear() {
    current.job?.abort();
    current.file = current.job = null;
    setStep(null);
    picker.current.focus();
  }

  const columns = (mustConfirm) =>
    current.tables.length > 0 &&
    html`<${Columns}
      name=${current.file.name}
      tables=${current.tables}
      mustConfirm=${mustConfirm}
      isRemembered=${step.report?.columns_remembered}
      languages=${info?.settings.languages ?? []}
      onChoose=${(column) => choose({ column })}
      onEditing=${setEditing}
    />`;

  function shown({ job, query, progress, report, error, loadDifferences }) {
    const name = current.file?.name;
    if (progress) {
      const title = `${query.dry_run ? "Checking" : "Importing"} ${name}`;
      return html`<${Working} title=${title} ...${progress} onCancel=${query.dry_run ? clear : () => job.abort()} />`;
    }
    if (error) {
      const isUnclear = error.code === "ambiguous_columns" && current.tables.length > 0;
      if (isUnclear && !query.column.length) return columns(true);
      const again = () => (error.code === "file_changed" ? picker.current.click() : choose({}));
      const mayHelp = isUnclear || (error.code === "no_entries" && query.column.length > 0);
      return html`<${Refusal} error=${error} isUnclear=${isUnclear} onAgain=${again} />${columns(mayHelp)}`;
    }
    if (!report.dry_run) return html`<${Finished} kb=${kb} report=${report} base=${query.base_revision} refresh=${refresh} />`;
    if (report.tables.some((table) => table.guessed) && !query.column.length) return columns(true);
    const onConfirm = () => void run({ ...options, base_revision: report.revision });
    const props = { name, report, options, choose, isEditing, loadDifferences, onConfirm };
    return html`<${Preview} ...${props} columns=${columns(false)} onCancel=${clear} />`;
  }

  const subtitle = info ? "Add or update many entries from a file." : `A first file creates the knowledge base “${kb.name}”.`;
  // Another preview would hide how an import ends.
  const isImporting = Boolean(step?.progress && !step.query.dry_run);
  return html`
    <${Heading} title="Upload" subtitle=${subtitle} />
    <section class="card" inert=${isImporting}>
      <${DropZone} input=${picker} onFile=${take} />
      <${Options} info=${info} options=${options} choose=${choose} />
    </section>
    <div class="stack" tabindex="-1" ref=${stage} key=${step?.job}>${step && shown(step)}</div>
  `;
}

/** Returns a function that resolves to the preview's differences from `start` up to `end`. */
function differencesOf(kb, file, query, report) {
  const loaded = [...report.differences];
  return async (start, end) => {
    while (loaded.length < end) {
      const page = { offset: loaded.length, limit: Math.max(DIFFERENCES_A_REQUEST, end - loaded.length) };
      const more = await kb.call("POST", "/import", { file, query: { ...query, ...page, base_revision: report.revision } });
      if (!more.differences.length) break;
      loaded.splice(page.offset, more.differences.length, ...more.differences);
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
      <small>Excel, CSV, a text file, a saved web page, or an export from another chatbot</small>
    </label>
  `;
}

function Options({ info, options, choose }) {
  const own = info?.settings.language ?? "en";
  const hasEntries = info?.entries > 0;
  const setMode = (isOn) => choose({ mode: isOn ? "replace" : "merge" });
  return html`
    <div class="columns">
      <${Select}
        label="Language of the file"
        help=${hasEntries && "A file in another language translates the entries that have its row numbers."}
        options=${languageOptions([own, options.language ?? own, ...(info?.settings.languages ?? [])])}
        value=${options.language ?? own}
        onChange=${(language) => choose({ language })}
      />
      ${hasEntries &&
      html`<${Check} checked=${options.mode === "replace"} onChange=${setMode} help="Otherwise none is removed.">
        Also remove the entries that the file lacks
      <//>`}
    </div>
  `;
}

function Working({ title, done, total, isSilent, onCancel }) {
  const [isCancelling, setCancelling] = useState(false);
  const isCounting = done < total;

  function cancel() {
    setCancelling(true);
    onCancel();
  }

  const detail = isCounting ? `Learnt ${number(done)} of ${several(total, "text")}.` : total ? "Finishing." : "Reading the file.";
  return html`
    <${Card} title=${title}>
      <progress key=${isCounting} aria-label=${title} ...${isCounting ? { max: total, value: done } : {}} />
      <${Hint}>${isSilent ? "The service is not answering. Trying again." : isCancelling ? "Cancelling." : detail}<//>
      <${Row}><${Button} disabled=${isCancelling} onClick=${cancel}>Cancel<//><//>
    <//>
  `;
}

function Refusal({ error, isUnclear, onAgain }) {
  if (isUnclear) return html`<${Notice} tone="warn" title="Those columns did not fit.">${error.message}<//>`;
  const notices = {
    cancelled: html`<${Notice} tone="good" title="The import was cancelled.">Nothing was changed.<//>`,
    stale_revision: html`<${Notice} tone="warn" title="Someone has made a change since the preview.">Nothing was imported.<//>`,
  };
  return html`
    <${Card}>
      ${notices[error.code] ?? html`<${Failure} error=${error} />`}
      <${Row}><${Button} onClick=${onAgain}>${error.code === "file_changed" ? "Choose the file again" : "Check again"}<//><//>
    <//>
  `;
}

function Finished({ kb, report, base, refresh }) {
  const [undone, setUndone] = useState(null);
  const undo = () => undoChange(kb, report.revision).then(setUndone).then(refresh);
  if (undone) return html`<${Card}><${Notice} tone="good" title=${undone} /><//>`;
  return html`
    <${Card}>
      <${Notice} tone="good" title="The file is live.">${changeSummary(report) || "Nothing changed"}.<//>
      <${Counts} report=${report} />
      <${Row}>
        <a class="button primary" href=${kb.link("try")}>Try a question</a>
        ${report.revision > base && html`<${Button} onClick=${undo}>Undo<//>`}
      <//>
    <//>
  `;
}
