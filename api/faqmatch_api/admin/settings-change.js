// Changing settings. The service does it in a job, because a new language or model makes it read every entry again.

import { Form, Submit } from "./actions.js";
import { Problem } from "./api.js";
import { Cancel, Dialog, Footer } from "./dialogs.js";
import { number, several } from "./format.js";
import { Badge, Hint, Notice, Table, Text } from "./layout.js";
import { reloadAll } from "./loading.js";
import { changed, toast } from "./toasts.js";
import { html, useEffect, useRef, useState } from "./view.js";

const FIRST_POLL_MILLISECONDS = 30;
const SLOWEST_POLL_MILLISECONDS = 500;
const SILENCE_MILLISECONDS = 60_000;
const MOST_SHOWN = 100;

async function runJob(kb, body, onProgress) {
  let job = await kb.call("POST", "/settings-jobs", { body });
  let [heard, pause] = [Date.now(), FIRST_POLL_MILLISECONDS];
  while (job.status === "running") {
    onProgress(job);
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, SLOWEST_POLL_MILLISECONDS);
    try {
      job = await kb.get(`/jobs/${job.id}`);
      heard = Date.now();
    } catch (error) {
      // A poll that is lost says nothing about the job, which runs on.
      if (Date.now() - heard > SILENCE_MILLISECONDS || error.status === 401) throw error;
    }
  }
  if (job.error) throw new Problem(job.error);
  return job.settings_report;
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

function Progress({ done, total }) {
  const element = useRef();
  useEffect(() => void element.current.scrollIntoView({ block: "nearest" }), []);
  const isCounting = done < total;
  return html`
    <div class="field" role="status" ref=${element}>
      <progress aria-label="Progress" ...${isCounting ? { value: done, max: total } : {}} key=${isCounting} />
      <${Hint}>
        ${isCounting ? `Reading the entries anew: ${number(done)} of ${number(total)}. ` : "Working. A model that is used for the first time is downloaded, which can take minutes. "}
        Customers are answered as before meanwhile.
      <//>
    </div>
  `;
}

/** The answers that `settings` would change. It closes with true if the admin then applies them. */
export function SettingsPreview({ kb, settings, answers: { replayed, changed: count, changes }, confirmation, close }) {
  const job = useSettingsJob(kb);
  const reply = ({ outcome, best }) =>
    outcome === "answer" ? html`<${Text}>${best.question}<//>` : html`<${Badge}>${outcome === "suggest" ? "Only suggestions" : "No answer"}<//>`;
  const row = ({ query, before, after, effect }) => [
    html`<${Text}>${query}<//> ${effect && html`<${Badge} tone=${effect === "better" ? "good" : "bad"}>${effect}<//>`}`,
    reply(before),
    reply(after),
  ];
  const effects = (effect) => number(changes.filter((one) => one.effect === effect).length);
  const summary = replayed
    ? html`
        <p>${number(count)} of ${several(replayed, "question")} would get another answer.</p>
        <${Hint}>
          These are your test questions and the latest questions of customers.
          ${changes.some((one) => one.effect) && ` Of the test questions, ${effects("better")} would do better and ${effects("worse")} worse.`}
          ${count > MOST_SHOWN && ` The first ${MOST_SHOWN} are shown.`}
        <//>
      `
    : html`
        <${Notice} tone="warn" title="There is nothing to compare yet.">
          The preview needs test questions or kept questions of customers. An entry's own questions keep their answers.
        <//>
      `;
  return html`
    <${Dialog} title="Answers that would change" close=${close}>
      <${Form} onSubmit=${() => job.save(settings, confirmation).then(() => close(true))}>
        ${summary}
        ${count > 0 && html`<${Table} headers=${["Question", "Entry now", "Entry after"]} rows=${changes.slice(0, MOST_SHOWN).map(row)} />`}
        ${job.progress}
        <${Footer}><${Submit}>Apply the change<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
