// What an upload, a change or a rollback does to the entries and the settings.

import { textsOf } from "../llm/generated-text.js";
import { dayOrMoment, languageName, number, several } from "../ui/format.js";
import { Badge, Hint, Text } from "../ui/layout.js";
import { without } from "../ui/lists.js";
import { Loaded, usePages } from "../ui/loading.js";
import { html } from "../ui/view.js";

export const PAGE = 25;

const CHANGES = { added: ["Added", "good"], changed: ["Changed", "warn"], removed: ["Removed", "bad"] };
const LINES_SHOWN = 20;
const OPEN_UP_TO = 5;

const translated = ([language, { questions, answer }]) =>
  [...questions, answer].map((text) => `${languageName(language)}: ${text}`);
const tags = (metadata) => Object.entries(metadata).map(([name, all]) => `${name}: ${all.join(", ")}`);

// Each field of an entry, with its name and its lines of text.
const FIELDS = {
  questions: ["Questions", (entry) => entry.questions],
  answer: ["Answer", (entry) => [entry.answer]],
  counter_examples: ["Counter-examples", (entry) => entry.counter_examples],
  learned: ["Hidden from customers", (entry) => entry.learned],
  generated: ["Generated questions", (entry) => textsOf(entry.generated)],
  metadata: ["Public tags", (entry) => tags(entry.metadata)],
  private_metadata: ["Private tags", (entry) => tags(entry.private_metadata)],
  url: ["Link", (entry) => (entry.url ? [entry.url] : [])],
  valid_from: ["Valid from", (entry) => (entry.valid_from ? [dayOrMoment(entry.valid_from)] : [])],
  valid_until: ["Valid until", (entry) => (entry.valid_until ? [dayOrMoment(entry.valid_until)] : [])],
  prompts: ["Follow-up prompts", (entry) => entry.prompts.map(({ text, id }) => `${text} → ${id}`)],
  context_only: ["Use", (entry) => (entry.context_only ? ["Only as a follow-up"] : [])],
  translations: ["Translations", (entry) => Object.entries(entry.translations).flatMap(translated)],
  outdated_translations: ["Not given to customers", (entry) => entry.outdated_translations.map(languageName)],
  source: ["File", (entry) => (entry.source ? [entry.source] : [])],
  enabled: ["State", (entry) => (entry.enabled ? [] : ["Switched off"])],
};

// Each setting that does not read well as it is, with its name and its lines of text.
const SETTINGS = {
  language: ["language", (code) => [languageName(code)]],
  languages: ["other languages", (codes) => codes.map(languageName)],
  synonyms: ["synonyms", (groups) => groups.map((group) => group.join(", "))],
  threshold: ["confidence needed", (share) => [share === null ? "default" : `${+(share * 100).toFixed(1)}%`]],
  verifier: ["double-check", (kind) => [{ local: "inside this service", llm: "by an outside language model" }[kind] ?? "off"]],
  llm_calls_per_day: ["most calls a day", (count) => [number(count)]],
  keep_queries: ["keeping customers' questions", (isOn) => [isOn ? "on" : "off, and none stay"]],
  soft_cardinality: ["word matching", (all) => Object.entries(all).map(([name, one]) => `${name}: ${numbersOf(one)}`)],
};

const numbersOf = (value) => (typeof value === "object" ? Object.values(value).join(", ") : value);
const setting = (name) => SETTINGS[name] ?? [name.replaceAll("_", " "), (value) => [String(value ?? "default")]];
export const settingName = (name) => setting(name)[0];
export const entryCount = ({ added, changed, removed }) => added + changed + removed;

/** Such as "2 entries removed, 1 added; synonyms changed". */
export function changeSummary({ settings = [], ...counts }) {
  const entries = ["removed", "changed", "added"]
    .filter((kind) => counts[kind])
    .map((kind, place) => `${place ? number(counts[kind]) : several(counts[kind], "entry", "entries")} ${kind}`);
  const names = settings.map(({ name }) => settingName(name));
  return [entries.join(", "), names.length && `${names.join(", ")} changed`].filter(Boolean).join("; ");
}

/** Reverses one revision, and resolves to a sentence that says what that changed. */
export async function undoChange(kb, revision) {
  const { revision: undoing } = await kb.call("POST", "/undo", { body: { revision } });
  const diff = await kb.get("/diff", { from: undoing - 1, to: undoing, limit: 1 });
  return `Undone: ${changeSummary(diff)}.`;
}

/** `text`, with a mark from the first word to the last in which it differs from `other`. */
function marked(text, other) {
  const [own, theirs] = [text, other].map((one) => one.split(/(\s+)/));
  const shorter = Math.min(own.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < shorter && own[start] === theirs[start]) start++;
  while (start + end < shorter && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  if (!start && !end) return text;
  const words = (from, to) => own.slice(from, to).join("");
  return html`${words(0, start)}<mark>${words(start, own.length - end)}</mark>${words(own.length - end)}`;
}

function Part({ name, before, after, isOverwritten }) {
  let [removed, added] = [without(before, after), without(after, before)];
  if (removed.length === 1 && added.length === 1) {
    [removed, added] = [[marked(removed[0], added[0])], [marked(added[0], removed[0])]];
  }
  const lines = [
    ...removed.map((text) => html`<del><${Text}>${text}<//></del>`),
    ...added.map((text) => html`<ins><${Text}>${text}<//></ins>`),
  ];
  const isReordered = !lines.length && before.some((text, place) => text !== after[place]);
  if (!lines.length && !isReordered) return null;
  return html`
    <dt>${name}${isOverwritten && html`<small>Edited here</small>`}</dt>
    <dd>
      ${isReordered ? html`<${Hint}>The order changes.<//>` : lines.slice(0, LINES_SHOWN)}
      ${lines.length > LINES_SHOWN &&
      html`<details><summary>${number(lines.length - LINES_SHOWN)} more</summary>${lines.slice(LINES_SHOWN)}</details>`}
    </dd>
  `;
}

function EntryDifference({ difference: { change, before, after, overwrites }, isOpen }) {
  const [label, tone] = CHANGES[change];
  const { questions, learned } = after ?? before;
  const title = without(questions, learned)[0];
  const lost = change === "removed" ? "Edited here" : change === "added" ? "Deleted here" : "Overwrites an edit";
  const part = ([field, [name, linesOf]]) => {
    const [old, fresh] = [before, after].map((entry) => (entry ? linesOf(entry) : []));
    return html`<${Part} name=${name} before=${old} after=${fresh} isOverwritten=${overwrites.includes(field)} />`;
  };
  return html`
    <details open=${isOpen || overwrites.length > 0}>
      <summary>
        <${Badge} tone=${tone}>${label}<//> <${Text}>${title}<//>${" "}
        ${overwrites.length > 0 && html`<${Badge} tone="bad">${lost}<//>`}
      </summary>
      <dl class="difference">${Object.entries(FIELDS).map(part)}</dl>
    </details>
  `;
}

/** `load` gets an offset and a limit, and resolves to that page of `total` differences. */
export function EntryDifferences({ total, load }) {
  const pages = usePages(PAGE, async (page) => ({ total, differences: await load(page) }), []);
  const item = (one) => html`<${EntryDifference} key=${one.id} difference=${one} isOpen=${total <= OPEN_UP_TO} />`;
  return html`<${Loaded} state=${pages}>${(page) => html`<div class="differences">${page.differences.map(item)}</div>`}<//>`;
}

export function SettingDifferences({ settings }) {
  const part = ({ name, before, after }) => {
    const [label, linesOf] = setting(name);
    return html`<${Part} name=${label} before=${linesOf(before)} after=${linesOf(after)} />`;
  };
  return settings.length > 0 && html`<dl class="difference">${settings.map(part)}</dl>`;
}
