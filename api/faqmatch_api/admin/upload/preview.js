// What an import would do, with what can do harm first, and the choices that avoid it.

import { AnswerChanges } from "../history/answer-changes.js";
import { EntryDifferences, PAGE, SettingDifferences, entryCount } from "../history/differences.js";
import { withoutApiWords } from "../service/problems.js";
import { Button } from "../ui/actions.js";
import { Check, Select } from "../ui/fields.js";
import { languageName, number, several } from "../ui/format.js";
import { Badge, Card, Hint, Notice, Row, Tiles } from "../ui/layout.js";
import { Paged } from "../ui/loading.js";
import { html, useState } from "../ui/view.js";
import { Pairs } from "./pairs.js";

// The service's remedies for these name its options, for which the page has controls.
const HANDLED_HERE = ["id_clash", "overwritten_edit", "unsuitable_encoder", "guessed_layout", "look_alikes_cut"];
const CLASHES_SHOWN = 3;
// These warnings say that customers will not get a part of the file, so the preview's summary names them too.
const NOTICES = {
  switched_off: "Drafts and restricted entries are imported switched off.",
  file_skipped: "Some pages or files could not be read.",
  no_original: "For some rows it is not clear which entry they translate.",
  outdated_translation: "Where the answer changes, its translations wait for your confirmation.",
};
const EDITS = [
  ["null", "Stay, unless the file changes too"],
  ["true", "Always stay"],
  ["false", "Give way to the file"],
];

const entries = (count) => several(count, "entry", "entries");
const warningsOf = (report, code) => report.warnings.filter((warning) => warning.code === code);

export const Counts = ({ report }) => html`
  <${Tiles} items=${["Removed", "Changed", "Added", "Unchanged"].map((name) => [name, number(report[name.toLowerCase()])])} />
`;

/** `choose` changes some of the `options` and previews again. `columns` is the card that shows the columns. */
export function Preview({ name, report, options, choose, columns, isEditing, listOf, onConfirm, onCancel }) {
  const { removed, settings, paired } = report;
  const isSame = !entryCount(report) && !settings.length;
  const waitsFor = isEditing && "Apply your change of the columns first.";
  // Columns that were chosen are remembered only by an import, even one that changes no entry.
  const canImport = !isSame || options.column.length > 0;
  return html`
    <${Card} title="Preview of ${name}">
      <${Counts} report=${report} />
      ${removed > 0 && html`<${Notice} tone="bad" title="${entries(removed)} that the file lacks will be removed." />`}
      <${Language} report=${report} choose=${choose} />
      <${Clashes} report=${report} options=${options} choose=${choose} />
      <${Notices} report=${report} />
      <${Edits} report=${report} options=${options} choose=${choose} />
      <${Hint}>${waitsFor || (isSame ? "The file holds nothing new." : "Nothing changes until you confirm.")}<//>
      <${Row}>
        ${canImport && html`<${Button} look="primary" disabled=${Boolean(waitsFor)} onClick=${onConfirm}>Confirm and import<//>`}
        <${Button} onClick=${onCancel}>Cancel<//>
      <//>
    <//>
    <${Details} ...${{ report, listOf, removed, paired }} total=${entryCount(report)}>${columns}<//>
  `;
}

export function Notices({ report }) {
  const notice = ([code, title]) =>
    warningsOf(report, code).length > 0 && html`<${Notice} tone="warn" title=${title}>The warnings below name them.<//>`;
  return html`
    ${Object.entries(NOTICES).map(notice)}
    ${report.answers?.changes.some(({ effect }) => effect === "worse") &&
    html`<${Notice} tone="warn" title="Some test questions would fare worse.">They are listed below.<//>`}
  `;
}

/** The cards below a preview's summary. `listOf` has `total` differences, of which the first are `removed`. */
export function Details({ report, listOf, total, removed, paired, children }) {
  const { settings, answers } = report;
  const others = total - removed;
  const section = (start, count) => {
    const load = ({ offset, limit }) => listOf("differences")(start + offset, start + Math.min(offset + limit, count));
    return count > 0 && html`<${EntryDifferences} total=${count} load=${load} />`;
  };
  return html`
    ${removed > 0 && html`<${Card} title="Entries that will be removed">${section(0, removed)}<//>`}
    ${paired > 0 && html`<${Pairs} total=${paired} load=${listOf("pairs")} />`} ${children}
    <${Warnings} report=${report} />
    ${others + settings.length > 0 &&
    html`<${Card} title="What would change"><${SettingDifferences} settings=${settings} />${section(removed, others)}<//>`}
    ${answers?.changed > 0 && html`<${Card} title="Answers that would change"><${AnswerChanges} ...${answers} /><//>`}
  `;
}

function Language({ report: { file_language: found, translated_into: target }, choose }) {
  if (target) return html`<${Notice} tone="good" title="The rows become ${languageName(target)} translations of the entries." />`;
  if (!found) return null;
  return html`
    <${Notice} tone="warn" title="This file seems to be in ${languageName(found)}.">
      Questions are matched better when their language is set.
      <${Row}><${Button} onClick=${() => choose({ language: found })}>Import it as ${languageName(found)}<//><//>
    <//>
  `;
}

function Clashes({ report, options, choose }) {
  const clashes = warningsOf(report, "id_clash");
  const isByQuestion = options.match_by === "question";
  const toggle = (isOn) => choose({ match_by: isOn ? "question" : null });
  const notice = html`
    <${Notice} tone="bad" title="${several(clashes.length, "row")} would overwrite an unrelated entry.">
      <ul>${clashes.slice(0, CLASHES_SHOWN).map(({ message }) => html`<li>${message}</li>`)}</ul>
    <//>
  `;
  return html`
    ${clashes.length > 0 && notice}
    ${(clashes.length > 0 || isByQuestion) &&
    html`<${Check} checked=${isByQuestion} onChange=${toggle} help="No row then overwrites an entry for having its number.">
      Match rows by their question
    <//>`}
  `;
}

function Edits({ report, options, choose }) {
  const count = warningsOf(report, "overwritten_edit").length;
  const kept = [
    report.kept_edits > 0 && `Edits to ${entries(report.kept_edits)} stay.`,
    report.kept_questions > 0 && `The entries keep ${several(report.kept_questions, "question")} that did not come from a file.`,
  ].filter(Boolean);
  const notice = html`
    <${Notice} tone="warn" title="The file would overwrite edits to ${entries(count)}.">
      Both versions are shown below. You can restore an edit later, under Health.
    <//>
  `;
  const choice = html`
    <${Select} label="Edits that were made here" options=${EDITS} help=${kept.join(" ")} value=${String(options.keep_edits)}
      onChange=${(value) => choose({ keep_edits: JSON.parse(value) })} />
  `;
  return html`${count > 0 && notice}${(count > 0 || kept.length > 0 || options.keep_edits !== null) && choice}`;
}

function Warnings({ report }) {
  const group = (one) => html`<${WarningGroup} ...${one} warnings=${warningsOf(report, one.code)} />`;
  if (!report.warnings.length) return null;
  return html`
    <${Card} title=${several(report.warnings.length, "warning")}>
      <div class="differences">${report.warning_groups.map(group)}</div>
    <//>
  `;
}

function WarningGroup({ code, title, count, warnings }) {
  const [isOpen, setOpen] = useState(false);
  const line = ({ message, remedy, sheet, row, column }) => {
    const place = [sheet, row && `row ${row}`, column && `column ${column}`].filter(Boolean).join(", ");
    return html`
      <li>${place && html`<${Badge}>${place}<//> `}${message}${!HANDLED_HERE.includes(code) && html`<small>${withoutApiWords(remedy)}</small>`}</li>
    `;
  };
  return html`
    <details onToggle=${(event) => setOpen(event.target.open)}>
      <summary><${Badge} tone="warn">${number(count)}<//> ${title}</summary>
      ${isOpen && html`<${Paged} items=${warnings} limit=${PAGE}>${(page) => html`<ul class="list dense">${page.map(line)}</ul>`}<//>`}
    </details>
  `;
}
