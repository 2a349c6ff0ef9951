// What an import would do, with what can do harm first, and the choices that avoid it.

import { AnswerChanges } from "../history/answer-changes.js";
import { EntryDifferences, PAGE, SettingDifferences, entryCount } from "../history/differences.js";
import { withoutApiWords } from "../service/problems.js";
import { Button } from "../ui/actions.js";
import { Check } from "../ui/fields.js";
import { languageName, number, several } from "../ui/format.js";
import { Badge, Card, Hint, Notice, Row, Tiles } from "../ui/layout.js";
import { Paged } from "../ui/loading.js";
import { html, useState } from "../ui/view.js";

// The service's remedies for these name its options, for which the page has controls.
const HANDLED_HERE = ["id_clash", "overwritten_edit", "unsuitable_encoder", "guessed_layout", "look_alikes_cut"];
const CLASHES_SHOWN = 3;

const entries = (count) => several(count, "entry", "entries");
const warningsOf = (report, code) => report.warnings.filter((warning) => warning.code === code);

export const Counts = ({ report }) => html`
  <${Tiles} items=${["Removed", "Changed", "Added", "Unchanged"].map((name) => [name, number(report[name.toLowerCase()])])} />
`;

/** `choose` changes some of the `options` and previews again. `columns` is the card that shows the columns. */
export function Preview({ name, report, options, choose, columns, isEditing, loadDifferences, onConfirm, onCancel }) {
  const { removed, settings, answers } = report;
  const others = entryCount(report) - removed;
  const isSame = !removed && !others && !settings.length;
  const mustDecide = !options.match_by && warningsOf(report, "id_clash").length > 0;
  const section = (start, total) => {
    const load = ({ offset, limit }) => loadDifferences(start + offset, start + Math.min(offset + limit, total));
    return total > 0 && html`<${EntryDifferences} total=${total} load=${load} />`;
  };
  const waitsFor = isEditing ? "Apply your change of the columns first." : mustDecide && "Choose one of the two first.";
  // Columns that were chosen are remembered only by an import, even one that changes no entry.
  const canImport = !isSame || options.column.length > 0;
  return html`
    <${Card} title="Preview of ${name}">
      <${Counts} report=${report} />
      ${removed > 0 && html`<${Notice} tone="bad" title="${entries(removed)} that the file lacks will be removed." />`}
      <${Language} report=${report} choose=${choose} />
      <${Clashes} report=${report} options=${options} choose=${choose} />
      ${warningsOf(report, "switched_off").length > 0 &&
      html`<${Notice} tone="warn" title="Drafts and restricted entries are imported switched off.">The warnings below name them.<//>`}
      <${Edits} report=${report} options=${options} choose=${choose} />
      ${answers.changes.some(({ effect }) => effect === "worse") &&
      html`<${Notice} tone="warn" title="Some test questions would fare worse.">They are listed below.<//>`}
      <${Hint}>${waitsFor || (isSame ? "The file holds nothing new." : "Nothing changes until you confirm.")}<//>
      <${Row}>
        ${canImport && html`<${Button} look="primary" disabled=${Boolean(waitsFor)} onClick=${onConfirm}>Confirm and import<//>`}
        <${Button} onClick=${onCancel}>Cancel<//>
      <//>
    <//>
    ${removed > 0 && html`<${Card} title="Entries that will be removed">${section(0, removed)}<//>`} ${columns}
    <${Warnings} report=${report} />
    ${others + settings.length > 0 &&
    html`<${Card} title="What would change"><${SettingDifferences} settings=${settings} />${section(removed, others)}<//>`}
    ${answers.changed > 0 && html`<${Card} title="Answers that would change"><${AnswerChanges} ...${answers} /><//>`}
  `;
}

function Language({ report: { file_language: found, translated_into: target }, choose }) {
  if (found) {
    return html`
      <${Notice} tone="warn" title="This file seems to be in ${languageName(found)}.">
        Questions are matched better when their language is set.
        <${Row}><${Button} onClick=${() => choose({ language: found })}>Import it as ${languageName(found)}<//><//>
      <//>
    `;
  }
  return target && html`<${Notice} tone="good" title="The rows become ${languageName(target)} translations of the entries." />`;
}

function Clashes({ report, options, choose }) {
  const clashes = warningsOf(report, "id_clash");
  if (options.match_by) {
    const toggle = (isOn) => choose({ match_by: isOn ? "question" : "id" });
    const help = "Otherwise a row overwrites the entry that has its number.";
    return html`
      <${Check} checked=${options.match_by === "question"} onChange=${toggle} help=${help}>Match rows by their question<//>
    `;
  }
  if (!clashes.length) return null;
  return html`
    <${Notice} tone="bad" title="${several(clashes.length, "row")} would overwrite an unrelated entry.">
      <ul>${clashes.slice(0, CLASHES_SHOWN).map(({ message }) => html`<li>${message}</li>`)}</ul>
      <${Row}>
        <${Button} onClick=${() => choose({ match_by: "question" })}>Match rows by their question<//>
        <${Button} onClick=${() => choose({ match_by: "id" })}>Overwrite those entries<//>
      <//>
    <//>
  `;
}

function Edits({ report, options, choose }) {
  const count = warningsOf(report, "overwritten_edit").length;
  const toggle = (isOn) => choose({ keep_edits: isOn || null });
  const help = "The rest of the file is imported. An entry that is removed loses its edits either way.";
  return html`
    ${count > 0 &&
    html`<${Notice} tone="warn" title="The file would overwrite edits to ${entries(count)}.">They are marked below.<//>`}
    ${(count > 0 || options.keep_edits) &&
    html`<${Check} checked=${options.keep_edits} onChange=${toggle} help=${help}>Keep the edits made here<//>`}
    ${report.kept_questions > 0 &&
    html`<p>The entries keep ${several(report.kept_questions, "question")} that did not come from a file.</p>`}
  `;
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
