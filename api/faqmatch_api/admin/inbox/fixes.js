// What can be done with questions that went wrong. The inbox and Try share it.

import { EntryChooser } from "../entries/chooser.js";
import { useEditor } from "../entries/editor.js";
import { titleOf } from "../service/api.js";
import { Actions, Button } from "../ui/actions.js";
import { Cancel, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check } from "../ui/fields.js";
import { quoted, several } from "../ui/format.js";
import { Hint } from "../ui/layout.js";
import { reloadAll } from "../ui/loading.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useState } from "../ui/view.js";

// The question that Try opens with. It is a customer's text, so it stays out of the address and the browser's history.
export const HANDED_OVER = "faqmatch.try";

const USES = {
  phrasings: ["Teach an entry to answer them", "They are matched from now on. What a customer wrote is never shown to others."],
  counter_examples: ["Keep an entry from answering them", "They become its counter-examples."],
  label: ["Only use them to measure quality", "They become test questions for the entry. No answer changes."],
};

// What each action says when it changed some questions, and when there was nothing to change.
const CONFIRMATIONS = {
  phrasings: [(count, name) => `Added ${count} to ${name}.`, (name) => `Nothing was added: ${name} had it already.`],
  counter_examples: [(count, name) => `Ruled ${name} out for ${count}.`, (name) => `${name} was ruled out already.`],
  entry: [(_, name) => `Added the entry ${name}.`],
  label: [(count) => `Kept ${count} to measure quality.`, () => "That was among the test questions already."],
  dismiss: [(count) => `Dismissed ${count}.`, () => "Someone else had dealt with that already."],
  erase: [(count) => `Erased ${count}.`, () => "That was erased already."],
};

/**
 * Each function takes the texts to act on, and an entry is one with an id and a question.
 * `areCustomers` says who wrote the texts. With `take`, they are taken away from the entries that have them.
 * `audience` has the `filters` and `include_untagged` that they were asked with.
 */
export function useFixes(kb, { areCustomers = true, take = false, audience } = {}) {
  const open = useDialogs();
  const editor = useEditor(kb);

  async function send(body, title = "") {
    const asked = audience && { filters: audience.filters ?? {}, include_untagged: audience.include_untagged };
    const whole = { learned: areCustomers, ...asked, ...body, take, undoable: true };
    const { changed: count, undo } = await kb.call("POST", "/inbox", { body: whole });
    const [some, none] = CONFIRMATIONS[body.action];
    const isTaken = take && undo.revision && body.action === "phrasings";
    const name = quoted(title);
    const text = isTaken ? `Only ${name} has that question now.` : count ? some(several(count, "question"), name) : none(name);
    if ((!count && !undo.revision && !Object.keys(undo.inbox).length) || body.action === "erase") {
      toast(text);
      return void reloadAll();
    }
    const handOver = () => sessionStorage.setItem(HANDED_OVER, body.queries[0]);
    const offersTry = undo.revision && !location.hash.startsWith("#/try");
    changed(kb, text, undo, offersTry && html`<a href=${kb.link("try")} onClick=${handOver}>Try it</a>`);
  }

  const apply = (action, queries, entry) => send({ action, queries, id: entry?.id }, entry?.question);
  return {
    apply,
    choose: (queries) => open(ChooseUse, { kb, queries, apply }),
    newEntry(queries) {
      const fields = { questions: queries, learned: areCustomers ? queries : [] };
      // The entry's own list says which of its questions are customers'.
      return editor.create(fields, (entry) => send({ action: "entry", queries, entry, learned: false }, titleOf(entry)));
    },
  };
}

function ChooseUse({ kb, queries, apply, close }) {
  const [use, setUse] = useState("phrasings");
  const option = ([value, [label, help]]) =>
    html`<${Check} type="radio" name="use" help=${help} checked=${use === value} onChange=${() => setUse(value)}>${label}<//>`;
  const title = queries.length > 1 ? several(queries.length, "question") : quoted(queries[0]);
  return html`
    <${Dialog} title="Choose an entry for ${title}" close=${close}>
      <${Actions} class="stack">
        <fieldset><legend>What should happen?</legend>${Object.entries(USES).map(option)}</fieldset>
        <${EntryChooser} kb=${kb} near=${queries[0]} standsAlone onPick=${(entry) => apply(use, queries, entry).then(close)} />
        <${Hint}>“No entry fits” keeps them as test questions that should get no answer.<//>
        <${Footer}>
          <${Button} onClick=${() => apply("label", queries).then(close)}>No entry fits<//>
          <${Cancel} />
        <//>
      <//>
    <//>
  `;
}
