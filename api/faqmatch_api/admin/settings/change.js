// Changing settings. The service does it in a job, because a new language or model makes it read every entry again.

import { AnswerChanges } from "../history/answer-changes.js";
import { followJob } from "../service/jobs.js";
import { Form, Submit } from "../ui/actions.js";
import { Cancel, Dialog, Footer } from "../ui/dialogs.js";
import { number } from "../ui/format.js";
import { Hint, Notice } from "../ui/layout.js";
import { reloadAll } from "../ui/loading.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useEffect, useRef, useState } from "../ui/view.js";

async function runJob(kb, body, onProgress) {
  const job = await kb.call("POST", "/settings-jobs", { body });
  return (await followJob(kb, job, { isPreview: body.dry_run, onProgress })).settings_report;
}

export async function saveSettings(kb, settings, confirmation, onProgress = () => {}) {
  const report = await runJob(kb, { settings }, onProgress);
  kb.hasReached(report.revision);
  if (report.changed) return changed(kb, confirmation, { revision: report.revision });
  toast("The settings were like that already.");
  await reloadAll();
}

/** `progress` is an element to show, or null while no job runs. */
export function useSettingsJob(kb) {
  const [job, setJob] = useState(null);
  const ended = () => setJob(null);
  return {
    progress: job && html`<${Progress} ...${job} />`,
    save: (settings, confirmation) => saveSettings(kb, settings, confirmation, setJob).finally(ended),
    preview: (settings) => runJob(kb, { settings, dry_run: true }, setJob).finally(ended),
  };
}

function Progress({ done, total, isSilent }) {
  const element = useRef();
  useEffect(() => void element.current.scrollIntoView({ block: "nearest" }), []);
  const isCounting = done < total;
  const detail = isCounting
    ? `Reading the entries anew: ${number(done)} of ${number(total)}.`
    : "Working. A model that is used for the first time is downloaded, which can take minutes.";
  return html`
    <div class="field" role="status" ref=${element}>
      <progress aria-label="Progress" ...${isCounting ? { value: done, max: total } : {}} key=${isCounting} />
      <${Hint}>${isSilent ? "The service is not answering. Trying again." : `${detail} Customers are answered as before meanwhile.`}<//>
    </div>
  `;
}

/** The answers that `settings` would change. It closes with true if the admin then applies them. */
export function SettingsPreview({ kb, settings, answers, confirmation, close }) {
  const job = useSettingsJob(kb);
  const summary = answers.replayed
    ? html`<p>Your test questions and the latest questions of customers were tried both ways.</p><${AnswerChanges} ...${answers} />`
    : html`
        <${Notice} tone="warn" title="There is nothing to compare yet.">
          The preview needs test questions or kept questions of customers. An entry's own questions keep their answers.
        <//>
      `;
  return html`
    <${Dialog} title="Answers that would change" close=${close}>
      <${Form} onSubmit=${() => job.save(settings, confirmation).then(() => close(true))}>
        ${summary}
        ${job.progress}
        <${Footer}><${Submit}>Apply the change<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
