// The health check: what is wrong with the entries themselves, each with its fix.

import { useEditor } from "../entries/editor.js";
import { MergeEntries, SplitEntry, moveQuestion } from "../entries/restructuring.js";
import { EntryDifferences } from "../history/differences.js";
import { Problem } from "../service/problems.js";
import { saveSettings } from "../settings/change.js";
import { Actions, Button } from "../ui/actions.js";
import { useDialogs } from "../ui/dialogs.js";
import { dayOrMoment, languageName, number, quoted, several } from "../ui/format.js";
import { Badge, Empty, Heading, Hint, Row } from "../ui/layout.js";
import { Loaded, reloadAll, usePages } from "../ui/loading.js";
import { Clipped } from "../ui/markdown.js";
import { changed, toast } from "../ui/toasts.js";
import { html } from "../ui/view.js";

const OVERWRITTEN = { removed: "removed an entry that was written or edited here", deleted: "brought back a deleted entry" };

// Each kind of finding, with its name, its tone, and a sentence that explains one.
const KINDS = {
  old_threshold: [
    "Confidence from before the upgrade",
    "warn",
    () => "The confidence needed to answer was chosen for the matching of an earlier release. It may now give more wrong answers, or fewer right ones.",
  ],
  conflict: [
    "Conflicting answers",
    "bad",
    ({ questions: [one, other] }) =>
      `${one === other ? `Both entries ask ${quoted(one)}` : `${quoted(one)} and ${quoted(other)} ask the same`}, but the answers differ. Customers may get either, or neither. Merge them, or reword one so that the difference is plain.`,
  ],
  placeholder: [
    "Answer with a gap",
    "bad",
    ({ placeholder }) => `The answer holds ${quoted(placeholder)}, and customers see that as it is, unless your chatbot fills it in.`,
  ],
  unread_date: [
    "Date that has no effect",
    "bad",
    ({ tag }) => `${quoted(tag)} is only a tag here, so the entry answers at any time. Enter the date under “Dates”, and remove the tag.`,
  ],
  expired: ["Expired", "warn", ({ valid_until }) => `It was valid until ${dayOrMoment(valid_until)}, and no longer answers.`],
  dead_prompt: [
    "Prompt that leads nowhere",
    "bad",
    ({ prompt, entries }) => `The prompt ${quoted(prompt.text)} leads to an entry that is ${entries[1] ? "switched off" : "deleted"}.`,
  ],
  overwritten_edit: [
    "Edit that a file overwrote",
    "warn",
    ({ edit: { revision, fields } }) =>
      `The upload in change ${revision} ${OVERWRITTEN[fields[0]] ?? "replaced what someone had changed here"}. Restoring would do this:`,
  ],
  unreachable: ["Entry that never answers", "bad", () => "It answers only as a follow-up, but no prompt leads to it."],
  outdated_translation: [
    "Translation that is out of date",
    "warn",
    ({ languages }) => `The original has changed since it was translated into ${languages.map(languageName).join(" and ")}. Until you confirm or replace the translation, customers get the original.`,
  ],
  duplicate: ["Duplicate", "warn", () => "These entries give the same answer. Merge them, so that there is one to keep up to date."],
  confused: [
    "Easily confused",
    "warn",
    ({ questions: [one, other] }) =>
      `${quoted(one)} is so like ${quoted(other)} that a customer who words it differently may get the wrong answer. Add questions that show the difference, or merge the entries.`,
  ],
  several_questions: [
    "Answer to several questions",
    "plain",
    ({ parts }) => `This answer also covers ${parts.slice(1).map((part) => quoted(part.question)).join(", ")}. Customers find those more surely as entries of their own.`,
  ],
};

export function HealthView({ kb }) {
  const pages = usePages(10, (page) => kb.get("/health", page), []);

  function draw({ findings, total, counts, unchecked }) {
    const limit = unchecked > 0 && html`<${Hint}>${several(unchecked, "question was", "questions were")} not compared, as there are so many.<//>`;
    if (!total) {
      return html`
        <${Empty} title="No problems found">
          <p>No entries are duplicated, in conflict or easily confused, and every prompt leads somewhere.</p>
        <//>
        ${limit}
      `;
    }
    const count = ([kind, found]) => html`<${Badge} tone=${KINDS[kind][1]}>${KINDS[kind][0]}: ${number(found)}<//>`;
    return html`
      <${Row}>${Object.entries(counts).map(count)}<//>
      ${limit} ${findings.map((finding) => html`<${Finding} key=${JSON.stringify(finding)} kb=${kb} finding=${finding} />`)}
    `;
  }

  return html`
    <${Heading} title="Health" subtitle="Problems in the entries themselves, the gravest first.">
      <${Button} onClick=${pages.reload}>Check again<//>
    <//>
    <${Loaded} state=${pages}>${draw}<//>
  `;
}

function Finding({ kb, finding }) {
  const editor = useEditor(kb);
  const fixes = useFixesFor(kb, finding);
  const [name, , explain] = KINDS[finding.kind];
  const shown = (entry) => html`
    <div class="quoted-entry">
      <div class="row tight top">
        <h3 class="grow" dir="auto">${entry.question}</h3>
        <${Button} look="small quiet" aria-label="Edit ${entry.question}" onClick=${() => editor.edit(entry.id)}>Edit<//>
      </div>
      <${Clipped} text=${entry.answer} />
    </div>
  `;
  const entries = html`<div class="columns">${finding.entries.map(shown)}</div>`;
  return html`
    <${Actions} as="article" class="card">
      <h2>${name}</h2>
      <${Hint}>${explain(finding)}<//>
      ${finding.separating_tag && html`<${Hint}>Their tag ${quoted(finding.separating_tag)} differs. If your chatbots always filter by it, you can leave this.<//>`}
      ${finding.edit ? html`<${Restoration} kb=${kb} edit=${finding.edit} />` : finding.entries.length > 0 && entries}
      <${Row}>${fixes.map(([label, fix], place) => html`<${Button} look="small ${place ? "" : "action"}" onClick=${fix}>${label}<//>`)}<//>
    <//>
  `;
}

function Restoration({ kb, edit: { id, fields, restored } }) {
  async function load() {
    const before = fields[0] === "removed" ? null : (await kb.readEntry(id)).entry;
    return [{ id, change: !before ? "added" : restored ? "changed" : "removed", before, after: restored, overwrites: [] }];
  }
  return html`<${EntryDifferences} total=${1} load=${load} />`;
}

/** Pairs of a label and a function, the likeliest fix first. */
function useFixesFor(kb, { kind, entries, questions, movable, prompt, parts, edit }) {
  const open = useDialogs();
  const editor = useEditor(kb);
  const [first, second] = entries;

  async function change({ id }, fields, confirmation) {
    const { entry, etag } = await kb.readEntry(id);
    const written = await kb.writeEntry({ ...entry, ...fields(entry) }, etag);
    if (written.etag === etag) throw new Problem({ code: "stale_entry" });
    changed(kb, confirmation, { revision: written.revision });
  }

  /** A card that is out of date is loaded again, so that no fix acts on an answer that the admin has not seen. */
  const readShown = (entry) =>
    kb.readUnchanged(entry).catch((error) => {
      if (!["stale_entry", "unknown_entry"].includes(error.code)) throw error;
      toast("Someone has changed that entry since the check, so nothing was done. Health now shows it as it is.");
      reloadAll();
      throw error;
    });

  async function startMerge() {
    const stored = await Promise.all(entries.map(readShown));
    await open(MergeEntries, { kb, entries, etags: stored.map((one) => one.etag) });
  }

  async function split() {
    const { etag } = await readShown(first);
    await open(SplitEntry, { kb, entry: first, etag, parts });
  }

  async function keepThreshold() {
    await kb.call("PATCH", "", { body: { threshold: (await kb.get()).settings.threshold } });
    toast("The confidence needed stays.");
    await reloadAll();
  }

  const settleEdit = (action) => kb.call("POST", "/overwritten-edits", { body: { id: edit.id, revision: edit.revision, action } });
  const restore = async () => changed(kb, `Restored the edit to ${quoted(first.question)}.`, (await settleEdit("restore")).undo);
  const withoutPrompt = (entry) => ({ prompts: entry.prompts.filter((one) => one.id !== prompt.id) });
  const removePrompt = () => change(first, withoutPrompt, `Removed the prompt ${quoted(prompt.text)}.`);
  const switchOn = () => change(second, () => ({ enabled: true }), `Switched ${quoted(second.question)} on.`);
  const switchOff = () => change(first, () => ({ enabled: false }), `Switched ${quoted(first.question)} off.`);
  const release = () => change(first, () => ({ context_only: false }), `${quoted(first.question)} now answers anyone.`);
  const merge = ["Merge…", startMerge];
  const move = movable && ["Move the question to the other entry", () => moveQuestion(kb, questions[0], first.id, second)];
  const fixes = {
    old_threshold: [
      ["Check it under Quality", () => (location.hash = kb.link("quality"))],
      ["Use the default", () => saveSettings(kb, { threshold: null }, "An answer now needs the default confidence.")],
      ["Keep it", keepThreshold],
    ],
    conflict: [merge, move],
    unread_date: [["Enter the date…", () => editor.edit(first.id)]],
    expired: [["Change its dates…", () => editor.edit(first.id)], ["Switch it off", switchOff]],
    placeholder: [["Fill it in…", () => editor.edit(first.id)]],
    outdated_translation: [["Check the translation…", () => editor.edit(first.id)]],
    overwritten_edit: [["Restore the edit", restore], ["Keep the file's version", () => settleEdit("dismiss").then(reloadAll)]],
    duplicate: [merge],
    confused: [move, merge],
    several_questions: [["Split…", split]],
    dead_prompt: [["Remove the prompt", removePrompt], second && ["Switch that entry on", switchOn]],
    unreachable: [["Let it answer anyone", release]],
  };
  return fixes[kind].filter(Boolean);
}
