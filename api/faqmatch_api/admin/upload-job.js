// Sends a file to the service, and follows the job that checks or imports it.

import { Problem } from "./api.js";

const POLL_MILLISECONDS = 250;
const SILENCE_MILLISECONDS = 120_000;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** A browser refuses to read a file that was saved again after it was chosen, and sending it looks like an outage. */
export async function contentOf(file) {
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    const cause = `${file.name} has been changed or moved since you chose it.`;
    throw new Problem({ cause, remedy: "Choose it again, to check what it holds now.", code: "file_changed" });
  }
}

/** Resolves to the report. Aborting `signal` cancels the job, but one that is live by then still resolves. */
export async function runJob(kb, file, query, { signal, onProgress }) {
  let job = await kb.call("POST", "/import", { file, query: { ...query, background: true } });
  const path = `/jobs/${job.id}`;
  let heard = Date.now();
  while (job.status === "running") {
    await pause(POLL_MILLISECONDS);
    try {
      job = await kb.call(signal.aborted ? "DELETE" : "GET", path);
      heard = Date.now();
      onProgress(job);
    } catch (error) {
      // A poll that is lost says nothing about the job, which runs on.
      if (Date.now() - heard > SILENCE_MILLISECONDS || error.status === 401) throw outOfTouch(query.dry_run, error);
      onProgress({ ...job, isSilent: true });
      await pause(3 * POLL_MILLISECONDS);
    }
  }
  if (job.error) throw new Problem(job.error);
  return job.report;
}

function outOfTouch(isPreview, error) {
  const remedy = "The import may have gone live all the same. History will show it if so.";
  return isPreview ? error : new Problem({ cause: error.message, remedy });
}
