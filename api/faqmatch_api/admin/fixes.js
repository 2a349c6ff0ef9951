// What can be done with questions that went wrong. The inbox and Try share it.

import { debounced, h, several } from "./dom.js";
import { editEntry } from "./editor.js";
import { button, check, dialog, field, hint, loading, row, toast } from "./widgets.js";

// What Try asks when it opens. It may be a customer's text, so it stays out of the address and the browser's history.
export const LAST_QUESTION = "faqmatch.try";

const USES = {
  phrasings: ["Teach an entry these questions", "They become its phrasings, and get its answer."],
  counter_examples: ["Keep an entry from answering them", "They become its counter-examples."],
  label: ["Only use them to measure quality", "They become test questions for the entry. No answer changes."],
};

/** `queries` returns the texts to act on, and `done` is called after each action. */
export function fixes(kb, queries, done) {
  async function act(action, more = {}) {
    const asked = queries();
    await kb.call("POST", "/inbox", { body: { action, queries: asked, ...more } });
    const count = several(asked.length, "question");
    const said = {
      phrasings: `Added ${count} to ${more.id}.`,
      counter_examples: `Ruled ${more.id} out for ${count}.`,
      entry: "Added the entry.",
      label: `Kept ${count} to measure quality.`,
      dismiss: `Dismissed ${count}.`,
      erase: `Erased ${count}.`,
    };
    const changesAnswers = ["phrasings", "counter_examples", "entry"].includes(action);
    const tryIt = () => sessionStorage.setItem(LAST_QUESTION, asked[0]);
    toast(said[action]);
  }

  const apply = (action, more) => act(action, more).then(done);

  async function newEntry() {
    if (await editEntry(kb, { questions: queries(), create: (entry) => act("entry", { entry }) })) await done();
  }

  async function choose() {
    if (await chooser(kb, queries()[0], act)) await done();
  }

  return { apply, newEntry, choose };
}

function chooser(kb, query, act) {
  const uses = Object.entries(USES).map(([value, [label, help]], place) =>
    check(h("input", { type: "radio", name: "use", value, checked: !place }), label, h("small", help)),
  );
  const group = h("fieldset", h("legend", "What should happen?"), uses);
  const search = h("input", { type: "search", maxlength: 200 });

  async function found() {
    if (!search.value.trim()) return (await kb.ask(query, { top_k: 6 })).candidates;
    const { entries } = await kb.get("/entries", { search: search.value, limit: 6 });
    return entries.map((entry) => ({ id: entry.id, question: entry.questions[0] }));
  }

  return dialog("Choose an entry", (close, cancel) => {
    const pick = (action, id) => act(action, { id }).then(() => close(true));
    const choice = ({ id, question }) =>
      h(
        "li.row",
        h("div.grow", question, h("small", id)),
        button("Choose", () => pick(group.querySelector(":checked").value, id), "small", {
          "aria-label": `Choose ${id}`,
        }),
      );
    const list = loading(async () => {
      const entries = await found();
      return entries.length ? h("ul.list.dense", entries.map(choice)) : hint("No entry has those words.");
    });
    search.addEventListener("input", debounced(list.redraw));
    const noneFits = button("No entry fits", () => pick("label", null));
    const explanation = hint("“No entry fits” keeps them as test questions that should get no answer.");
    return [group, field("Search the entries", search), list, explanation, row(noneFits, cancel)];
  });
}
