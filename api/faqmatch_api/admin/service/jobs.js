// Following a job of the service to its end.

import { Problem } from "./problems.js";

const FIRST_PAUSE_MILLISECONDS = 30;
const LONGEST_PAUSE_MILLISECONDS = 500;
const SILENCE_MILLISECONDS = 120_000;

/** Resolves to the finished job. Aborting `signal` cancels it, but one that is live by then still resolves. */
export async function followJob(kb, job, { isPreview, signal, onProgress }) {
  let [heard, pause] = [Date.now(), FIRST_PAUSE_MILLISECONDS];
  onProgress(job);
  while (job.status === "running") {
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, LONGEST_PAUSE_MILLISECONDS);
    try {
      job = await kb.call(signal?.aborted ? "DELETE" : "GET", `/jobs/${job.id}`);
      heard = Date.now();
      onProgress(job);
    } catch (error) {
      if (error.code === "unknown_job") throw error;
      // A poll that is lost says nothing about the job, which runs on.
      if (Date.now() - heard > SILENCE_MILLISECONDS || error.status === 401) throw isPreview ? error : outOfTouch(error);
      onProgress({ ...job, isSilent: true });
    }
  }
  if (job.error) throw new Problem(job.error);
  return job;
}

const outOfTouch = (error) =>
  new Problem({ cause: error.message, remedy: "The change may have gone live all the same. History will show it if so." });
