// Shows which column of a file is used as what, with sample rows, and lets the admin change that.

import { Button } from "../ui/actions.js";
import { Select } from "../ui/fields.js";
import { languageName, quoted, same } from "../ui/format.js";
import { Card, Hint, Notice, Row, Text } from "../ui/layout.js";
import { html, useLayoutEffect, useState } from "../ui/view.js";

const ROLES = {
  question: "Question",
  answer: "Answer",
  ignore: "Leave out",
  phrasings: "More ways to ask",
  metadata: "Tag, which bots can see",
  id: "Row number or name",
  enabled: "On or off",
  counter_example: "Counter-example",
  learned: "Written by a customer",
  prompts: "Follow-up prompts",
  context_only: "Only as a follow-up",
};
// Giving one of these to a column takes it from the column that had it.
const SINGLE_ROLES = ["question", "answer", "id", "enabled"];
const HEADING_ROWS = 20;

/** A column that is not understood may hold notes for staff, so it starts as left out when the admin is asked. */
const choiceOf = (table, isUnclear) => ({
  header: String(table.header_row ?? "none"),
  roles: table.columns.map(({ role }) => (isUnclear && role === "metadata" ? "ignore" : role)),
});
const isComplete = ({ roles }) => roles.includes("answer") && (roles.includes("question") || roles.includes("phrasings"));
// The columns of a list of records are its keys, which stand in no row and in no fixed order.
const isRecords = (table) => !table.header_row && table.columns.some((column) => column.heading);

/** The values of the import's `column` parameter. A sheet's columns go by number, as headings can be blank or repeated. */
function mappingOf(table, choice) {
  const prefix = table.sheet ? `${table.sheet}!` : "";
  if (!isComplete(choice)) return [`${prefix}ignore=*`];
  const columns = Map.groupBy(table.columns, (_, place) => choice.roles[place]);
  const nameOf = (column) => (isRecords(table) ? column.heading : column.number);
  const roles = [...columns].map(([role, own]) => `${role}=${own.map(nameOf).join("|")}`);
  return [...roles, ...(isRecords(table) ? [] : [`header=${choice.header}`])].map((item) => prefix + item);
}

/** `onChoose` gets the mapping. `onEditing` is told whether there are changes that the preview does not show yet. */
export function Columns({ name, tables, mustConfirm, isRemembered, languages, onChoose, onEditing }) {
  const initial = tables.map((table) => choiceOf(table, mustConfirm));
  const [choices, setChoices] = useState(initial);
  const isEdited = !same(choices, initial);
  useLayoutEffect(() => void onEditing?.(isEdited), [isEdited]);

  const isUsable = choices.some(isComplete);
  const choose = () => onChoose(tables.flatMap((table, place) => mappingOf(table, choices[place])));
  const sheet = (table, place) => html`
    <${Sheet}
      table=${table}
      choice=${choices[place]}
      languages=${languages}
      isNamed=${tables.length > 1}
      onChange=${(choice) => setChoices(choices.with(place, choice))}
    />
  `;
  const origin = isRemembered ? "These are the columns that you chose last time." : "You can change how each is used.";
  return html`
    <${Card} title=${mustConfirm ? `Which column is which in ${name}?` : "Columns"}>
      <${Hint}>${mustConfirm ? "The headings do not make it clear. Customers will see the answer column." : origin}<//>
      ${tables.map(sheet)}
      ${!isUsable && html`<${Notice} tone="warn" title="Choose a question column and an answer column." />`}
      ${(mustConfirm || isEdited) &&
      html`<${Row}><${Button} look="primary" disabled=${!isUsable} onClick=${choose}>Use these columns<//><//>`}
    <//>
  `;
}

function Sheet({ table, choice, languages, isNamed, onChange }) {
  const { columns, sheet } = table;
  const translations = languages.flatMap((code) => [`question_${code}`, `answer_${code}`]);
  const roles = [...new Set([...Object.keys(ROLES), ...translations, ...columns.map((one) => one.role)])];
  const options = roles.map((role) => [role, roleName(role)]);
  const rows = Array.from({ length: Math.max(HEADING_ROWS, table.header_row ?? 0) }, (_, place) => String(place + 1));

  function assign(place, role) {
    const others = choice.roles.map((one) => (one === role && SINGLE_ROLES.includes(role) ? "ignore" : one));
    onChange({ ...choice, roles: others.with(place, role) });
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
        onChange=${(header) => onChange({ ...choice, header })}
      />
    </div>
  `;
}

function roleName(role) {
  const [, part, code] = role.match(/^(question|answer)_([a-z]{2,3})$/) ?? [];
  return ROLES[role] ?? (code ? `${ROLES[part]} in ${languageName(code)}` : role.replaceAll("_", " "));
}
