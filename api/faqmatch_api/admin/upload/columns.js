// Shows which column of a file is used as what, with sample rows, and lets the admin change that.

import { Button } from "../ui/actions.js";
import { Select } from "../ui/fields.js";
import { languageName, quoted, same } from "../ui/format.js";
import { AddLanguage } from "../ui/languages.js";
import { Card, Failure, Hint, Notice, Row, Text } from "../ui/layout.js";
import { html, useLayoutEffect, useState } from "../ui/view.js";

const ROLES = {
  question: "Question",
  answer: "Answer",
  ignore: "Leave out",
  phrasings: "More ways to ask",
  private_metadata: "Private tag, only for filters",
  metadata: "Public tag, which customers may see",
  url: "Link to the page",
  id: "Row number or name",
  enabled: "On or off",
  valid_from: "Valid from",
  valid_until: "Valid until",
  counter_example: "Counter-example",
  learned: "Written by a customer",
  prompts: "Follow-up prompts",
  context_only: "Only as a follow-up",
};
// Giving one of these to a column takes it from the column that had it.
const SINGLE_ROLES = ["question", "answer", "id", "enabled", "url", "valid_from", "valid_until"];
const TRANSLATED = /^(question|answer)_([a-z]{2,3})$/;
const HEADING_ROWS = 20;

const choiceOf = (table) => ({ table, header: String(table.header_row ?? "none"), roles: table.columns.map(({ role }) => role) });
const isComplete = ({ roles }) => roles.includes("answer") && (roles.includes("question") || roles.includes("phrasings"));
// The columns of a list of records are its keys, which stand in no row and in no fixed order.
const isRecords = (table) => !table.header_row && table.columns.some((column) => column.heading);
// An export's other columns, such as `generated`, always go to the field of their name.
const canBeChosen = (role) => role in ROLES || role === "translations" || TRANSLATED.test(role);
const prefixOf = (table) => (table.sheet ? `${table.sheet}!` : "");

/** The values of the import's `column` parameter. A sheet's columns go by number, as headings can be blank or repeated. */
function mappingOf({ table, ...choice }) {
  const prefix = prefixOf(table);
  if (!isComplete(choice)) return [`${prefix}ignore=*`];
  const columns = Map.groupBy(table.columns, (_, place) => choice.roles[place]);
  const nameOf = (column) => (isRecords(table) ? column.heading : column.number);
  const roles = [...columns].filter(([role]) => canBeChosen(role)).map(([role, own]) => `${role}=${own.map(nameOf).join("|")}`);
  return [...roles, ...(isRecords(table) ? [] : [`header=${choice.header}`])].map((item) => prefix + item);
}

/**
 * `onChoose` gets the mapping, and `onRead` resolves to the tables that a mapping gives.
 * `onEditing` is told whether there are changes that the preview does not show yet.
 */
export function Columns({ name, tables, mustConfirm, isRemembered, languages, onChoose, onRead, onEditing }) {
  const initial = tables.map(choiceOf);
  const [choices, setChoices] = useState(initial);
  const [added, setAdded] = useState([]);
  const isEdited = !same(choices.map(mappingOf), initial.map(mappingOf));
  useLayoutEffect(() => void onEditing?.(isEdited), [isEdited]);

  const found = tables.flatMap((table) => table.columns.map(({ role }) => role.match(TRANSLATED)?.[2])).filter(Boolean);
  const codes = [...new Set([...languages, ...found, ...added])];
  const isUsable = choices.some(isComplete);
  const choose = () => onChoose(choices.flatMap(mappingOf));
  const sheet = (choice, place) => html`
    <${Sheet}
      choice=${choice}
      languages=${codes}
      isNamed=${tables.length > 1}
      onRead=${onRead}
      onChange=${(change) => setChoices((all) => all.with(place, change(all[place])))}
    />
  `;
  const origin = isRemembered ? "These are the columns that you chose last time." : "You can change how each is used.";
  return html`
    <${Card} title=${mustConfirm ? `Which column is which in ${name}?` : "Columns"}>
      <${Hint}>${mustConfirm ? "The headings do not make it clear. Customers will see the answer column." : origin}<//>
      ${choices.map(sheet)}
      <div class="narrow">
        <${AddLanguage} label="Columns with a translation into" taken=${codes} onChange=${(code) => setAdded([...added, code])}
          help=${added.length > 0 && `Now choose the question and the answer in ${languageName(added.at(-1))} above.`} />
      </div>
      ${!isUsable && html`<${Notice} tone="warn" title="Choose a question column and an answer column." />`}
      ${(mustConfirm || isEdited) &&
      html`<${Row}><${Button} look="primary" disabled=${!isUsable} onClick=${choose}>Use these columns<//><//>`}
    <//>
  `;
}

/** `onChange` gets a function from the sheet's choice to its new one. */
function Sheet({ choice, languages, isNamed, onRead, onChange }) {
  const { table } = choice;
  const { columns, sheet } = table;
  const translations = languages.flatMap((code) => [`question_${code}`, `answer_${code}`]);
  const roles = [...new Set([...Object.keys(ROLES), ...translations, ...columns.map((one) => one.role)])];
  const options = roles.map((role) => [role, roleName(role)]);
  const rows = Array.from({ length: Math.max(HEADING_ROWS, table.header_row ?? 0) }, (_, place) => String(place + 1));

  function assign(place, role) {
    const others = choice.roles.map((one) => (one === role && SINGLE_ROLES.includes(role) ? "ignore" : one));
    onChange((old) => ({ ...old, roles: others.with(place, role), isChosen: true }));
  }

  /** Another row of headings gives other names and samples. Roles that the admin has chosen stay. */
  async function moveHeader(header) {
    onChange((old) => ({ ...old, header, error: null }));
    const update = (fields) => onChange((old) => (old.header === header ? { ...old, ...fields(old) } : old));
    try {
      const fresh = (await onRead([`${prefixOf(table)}header=${header}`])).find((one) => one.sheet === sheet) ?? table;
      const roles = (old) => fresh.columns.map(({ role }, place) => (old.isChosen && old.roles[place]) || role);
      update((old) => ({ table: fresh, roles: roles(old) }));
    } catch (error) {
      update(() => ({ error }));
    }
  }

  const nameOf = (column) => column.heading || `Column ${column.number}`;
  const cell = (place, tag, content) => html`<${tag} data-role=${choice.roles[place]}>${content}<//>`;
  const chooser = (column, place) => html`
    <${Select}
      hideLabel
      label="Use of ${quoted(nameOf(column))}"
      options=${options}
      value=${choice.roles[place]}
      onChange=${(role) => assign(place, role)}
    />
  `;
  const sample = (_, row) => html`
    <tr>${columns.map((one, place) => cell(place, "td", html`<p class="excerpt" dir="auto">${one.samples[row]}</p>`))}</tr>
  `;
  return html`
    ${isNamed && html`<h3><${Text}>${sheet}<//>${!isComplete(choice) && html`<small>This sheet is left out.</small>`}</h3>`}
    <div class="sheet" role="group" tabindex="0" aria-label="The columns of ${sheet ?? "the file"}">
      <table>
        <thead>
          <tr>${columns.map((one, place) => cell(place, "th", html`<${Text}>${nameOf(one)}<//>${chooser(one, place)}`))}</tr>
        </thead>
        <tbody>${columns[0]?.samples.map(sample)}</tbody>
      </table>
    </div>
    <div class="narrow" hidden=${isRecords(table)}>
      <${Select}
        label="The headings are in"
        options=${[...rows.map((row) => [row, `Row ${row}`]), ["none", "No row"]]}
        value=${choice.header}
        onChange=${moveHeader}
      />
    </div>
    ${choice.error && html`<${Failure} error=${choice.error} />`}
  `;
}

function roleName(role) {
  const [, part, code] = role.match(TRANSLATED) ?? [];
  return ROLES[role] ?? (code ? `${ROLES[part]} in ${languageName(code)}` : role.replaceAll("_", " "));
}
