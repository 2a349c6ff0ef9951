// The dialogs that move a question, merge two entries and split one.

import { titleOf } from "../service/api.js";
import { Problem } from "../service/problems.js";
import { Actions, Form, Submit } from "../ui/actions.js";
import { Cancel, Dialog, Footer } from "../ui/dialogs.js";
import { Check, Input, Select, TextArea } from "../ui/fields.js";
import { quoted, same, several } from "../ui/format.js";
import { Hint, Text } from "../ui/layout.js";
import { Markdown } from "../ui/markdown.js";
import { changed } from "../ui/toasts.js";
import { html, useState } from "../ui/view.js";
import { EntryChooser } from "./chooser.js";

export async function moveQuestion(kb, question, sourceId, target) {
  const { undo } = await kb.call("POST", "/move", { body: { question, source: sourceId, target: target.id } });
  changed(kb, `Moved ${quoted(question)} to ${quoted(target.question)}.`, undo);
}

export function MoveQuestion({ kb, entry, close }) {
  const [place, setPlace] = useState(entry.questions.length - 1);
  const question = entry.questions[place];
  const move = (target) => moveQuestion(kb, question, entry.id, target).then(close);
  return html`
    <${Dialog} title="Move a question from ${quoted(titleOf(entry))}" close=${close}>
      <${Actions} class="stack">
        <${Select} label="Question" options=${[...entry.questions.entries()]} value=${place} onChange=${setPlace} />
        <${EntryChooser} kb=${kb} near=${question} except=${entry.id} onPick=${move} />
        <${Footer}><${Cancel} /><//>
      <//>
    <//>
  `;
}

/** `entries` are two, each with an id, a question and an answer. `etags` are those of the versions shown. */
export function MergeEntries({ kb, entries, etags, close }) {
  const [target, setTarget] = useState(entries[0]);

  async function merge() {
    const source = entries.find((one) => one !== target);
    const [body, headers] = [{ source: source.id, target: target.id }, { "If-Match": etags.join(", ") }];
    const { undo } = await kb.call("POST", "/merge", { body, headers });
    close();
    changed(kb, `Merged ${quoted(source.question)} into ${quoted(target.question)}.`, undo);
  }

  const choice = (entry) => html`
    <div class="card">
      <${Check} type="radio" name="kept" checked=${entry === target} onChange=${() => setTarget(entry)}>
        <strong><${Text}>${entry.question}<//></strong>
      <//>
      <${Markdown} text=${entry.answer} />
    </div>
  `;
  return html`
    <${Dialog} title="Merge two entries" close=${close}>
      <${Form} onSubmit=${merge}>
        <fieldset>
          <legend>Which answer stays?</legend>
          <div class="columns">${entries.map(choice)}</div>
        </fieldset>
        <${Hint}>That entry takes over the other's questions, tags, prompts and test questions.<//>
        <${Footer}><${Submit}>Merge<//><${Cancel} /><//>
      <//>
    <//>
  `;
}

/** `parts` are the sections of the entry's answer, each with a question and an answer. The first stays in the entry. */
export function SplitEntry({ kb, entry, etag, parts: proposed, close }) {
  const [parts, setParts] = useState(proposed);
  const [first, ...rest] = parts;
  const set = (place, fields) => setParts(parts.with(place, { ...parts[place], ...fields }));

  async function split() {
    const moving = rest.filter((part) => !part.stays).map(({ question, answer }) => ({ question, answer }));
    if (!moving.length) throw new Problem({ cause: "No part is ticked.", remedy: "Tick at least one." });
    const staying = rest.filter((part) => part.stays).flatMap((part) => [part.question, part.answer]);
    const body = { id: entry.id, answer: [first.answer, ...staying].join("\n\n"), parts: moving };
    const { undo } = await kb.call("POST", "/split", { body, headers: { "If-Match": etag } });
    close();
    changed(kb, `Made ${several(moving.length, "new entry", "new entries")} from ${quoted(entry.question)}.`, undo);
  }

  const fields = (part, index) => html`
    <div class="card">
      <${Check} checked=${!part.stays} onChange=${(moves) => set(index + 1, { stays: !moves })}>Make this a new entry<//>
      <${Input} label="Question" required value=${part.question} onChange=${(question) => set(index + 1, { question })}
        help="Word it so that it makes sense by itself." />
      <${TextArea} label="Answer" required value=${part.answer} onChange=${(answer) => set(index + 1, { answer })} />
    </div>
  `;
  return html`
    <${Dialog} title="Split ${quoted(entry.question)}" close=${close} dirty=${!same(parts, proposed)}>
      <${Form} onSubmit=${split}>
        <${TextArea} label="The answer that stays" required rows="3" value=${first.answer} onChange=${(answer) => set(0, { answer })} />
        ${rest.map(fields)}
        <${Footer}><${Submit}>Split<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
