// Sends a file to the service, and follows the job that checks or imports it.

import { Problem } from "../service/api.js";
import { followJob } from "../service/jobs.js";

/** A browser refuses to read a file that was saved again after it was chosen, and sending it looks like an outage. */
export async function contentOf(file) {
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    const cause = `${file.name} has been changed or moved since you chose it.`;
    throw new Problem({ cause, remedy: "Choose it again, to check what it holds now.", code: "file_changed" });
  }
}

/** Resolves to the report. `watching` has the job's `signal` and `onProgress`. */
export async function runJob(kb, file, query, watching) {
  const job = await kb.call("POST", "/import", { file, query: { ...query, background: true } });
  return (await followJob(kb, job, { isPreview: query.dry_run, ...watching })).report;
}
