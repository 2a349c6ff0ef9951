// Sends a file to the service, follows the job that checks or imports it, and finds that job again.

import { followJob } from "../service/jobs.js";
import { Problem } from "../service/problems.js";

const noteOf = (kb) => `faqmatch.upload.${kb.name}`;
const newId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(16).padStart(8, "0")).join("");

/** A browser refuses to read a file that was saved again after it was chosen, and sending it looks like an outage. */
export async function contentOf(file) {
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    const cause = `${file.name} has been changed or moved since you chose it.`;
    throw new Problem({ cause, remedy: "Choose it again, to check what it holds now.", code: "file_changed" });
  }
}

/** The `id`, the file's `name` and the `query` of a job whose end this tab has not seen, or null. */
export const unfinishedJob = (kb) => JSON.parse(sessionStorage.getItem(noteOf(kb)));

/** Resolves to the report. The page names the job, so that it can find it after a reload or a lost reply. */
export async function runJob(kb, file, query, watching) {
  const note = { id: newId(), name: file.name, query };
  sessionStorage.setItem(noteOf(kb), JSON.stringify(note));
  let lost;
  try {
    await kb.call("POST", "/import", { file, query: { ...query, background: true, job: note.id } });
  } catch (error) {
    // An error that the service itself wrote has a code, and then no job was started.
    if (error.code || error.status === 401) throw (forget(kb, note), error);
    lost = error;
  }
  return resumeJob(kb, note, watching).catch((error) => {
    throw error.code === "unknown_job" ? (lost ?? error) : error;
  });
}

/** Resolves to the report. `watching` has the job's `signal` and `onProgress`. */
export async function resumeJob(kb, note, watching) {
  const job = { id: note.id, status: "running" };
  return (await followJob(kb, job, { isPreview: note.query.dry_run, ...watching }).finally(() => forget(kb, note))).report;
}

function forget(kb, { id }) {
  if (unfinishedJob(kb)?.id === id) sessionStorage.removeItem(noteOf(kb));
}

/** The file's sheets as this mapping reads them. A later page of a preview is quick, as nothing is encoded for it. */
export async function tablesOf(kb, file, query) {
  const quick = { ...query, dry_run: true, offset: 1, limit: 1, background: true };
  const job = await kb.call("POST", "/import", { file: await contentOf(file), query: quick });
  try {
    return (await followJob(kb, job, { isPreview: true, onProgress() {} })).report.tables;
  } catch (error) {
    if (!error.details?.tables?.length) throw error;
    return error.details.tables;
  }
}
