// Preparing a knowledge base with questions that the service's language model writes.

import { followJob } from "../service/jobs.js";
import { Actions, Button } from "../ui/actions.js";
import { Confirm, useDialogs } from "../ui/dialogs.js";
import { number, several } from "../ui/format.js";
import { Card, Hint, Notice, Row } from "../ui/layout.js";
import { Loaded, reloadAll, useLoad } from "../ui/loading.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useEffect, useState } from "../ui/view.js";

const STAGES = { generating: "Writing questions", checking: "Checking what was written", encoding: "Learning the texts" };

export function Generation({ kb }) {
  const state = useLoad(() => kb.get("/generate"), []);
  return html`
    <${Card} title="Generated questions">
      <${Hint}>
        A language model writes the ways in which customers might ask for each entry, so that more of them get an answer.
        It is sent the entries, but nothing that a customer wrote. Customers never see what it writes.
      <//>
      <${Loaded} state=${state}>
        ${(data) => html`<${data.job?.status === "running" ? Running : Idle} key=${data.job?.id} kb=${kb} ...${data} />`}
      <//>
    <//>
  `;
}

function Idle({ kb, has_llm, is_on, entries, prepared, estimate, job }) {
  const open = useDialogs();
  const tokens = number(estimate.input_tokens + estimate.output_tokens);
  const cost = estimate.calls ? `That takes ${several(estimate.calls, "call")} and about ${tokens} tokens.` : "That costs nothing.";
  const generate = () => kb.call("POST", "/generate").then(reloadAll);
  const stop = () => kb.call("DELETE", "/generate", { query: { keep_text: true } }).then(reloadAll);

  function remove() {
    const text = "Nothing more is generated either. Questions that people wrote stay.";
    const work = async () => changed(kb, "Deleted the generated questions.", await kb.call("DELETE", "/generate"));
    return open(Confirm, { title: "Delete the generated questions of all entries?", text, label: "Delete", work });
  }

  return html`
    <${Actions} class="stack">
      <p>
        Entries that have them: ${number(prepared)} of ${number(entries)}.
        ${is_on && " New and changed entries get them by themselves."}
      </p>
      ${job?.error && job.error.code !== "cancelled" && html`<${Notice} tone="warn" title=${job.error.cause}>What was written is kept for the next try.<//>`}
      ${!has_llm && html`<${Hint}>Your operator has not connected a language model.<//>`}
      ${has_llm && estimate.entries > 0 && html`<p>${several(estimate.entries, "entry", "entries")} can get them now. ${cost}</p>`}
      <${Row}>
        ${has_llm && (estimate.entries > 0 || !is_on) && html`<${Button} onClick=${generate}>Generate questions<//>`}
        ${is_on && html`<${Button} onClick=${stop}>Stop generating<//>`}
        ${prepared > 0 && html`<${Button} look="quiet" onClick=${remove}>Delete all generated…<//>`}
      <//>
    <//>
  `;
}

/** The job goes on when the admin leaves, and is found again when they come back. */
function Running({ kb, job }) {
  const [{ stage, done, total }, setProgress] = useState(job);

  function ended({ generation_report: { revision, entries, failed } }) {
    kb.hasReached(revision);
    const failures = failed ? ` ${several(failed, "call")} gave nothing usable.` : "";
    toast(`Generated questions for ${several(entries, "entry", "entries")}.${failures}`);
  }

  // A failure is shown with the state that is then loaded.
  useEffect(() => void followJob(kb, job, { onProgress: setProgress }).then(ended, () => {}).then(reloadAll), []);
  return html`
    <div class="field" role="status">
      <progress aria-label="Progress of generating" key=${total > 0} ...${total ? { value: done, max: total } : {}} />
      <${Hint}>${STAGES[stage] ?? "Working"}${total ? `: ${number(done)} of ${number(total)}` : ""}. You can leave this page.<//>
    </div>
    <${Row}><${Button} onClick=${() => kb.call("DELETE", `/jobs/${job.id}`)}>Cancel<//><//>
  `;
}
