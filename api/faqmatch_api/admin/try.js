import { meter, outcomeBadge } from "./candidates.js";
import { fill, h, percent } from "./dom.js";
import { editEntry } from "./editor.js";
import { fixes } from "./fixes.js";
import { badge, button, card, empty, form, heading, hint, row, submit } from "./widgets.js";

// Kept out of the address, and so out of the browser's history: it may be a customer's text.
const LAST_QUESTION = "faqmatch.try";

const REASONS = {
  exact_match: "This question is stored word for word.",
  above_threshold: "The best entry reaches the threshold.",
  below_threshold: "No entry reaches the threshold.",
  several_fit: "Several entries fit, and none stands out.",
  several_questions: "The message asks more than one question.",
  tie: "Entries with different answers fit equally well.",
  too_vague: "The question is too vague to choose an entry.",
  counter_example: "The question is like a counter-example of the closest entry.",
  no_entries: "There is no entry to choose from.",
};

export function tryView(kb) {
  const input = h("input.large.first", {
    "aria-label": "A customer's question",
    placeholder: "Ask as a customer would",
    value: sessionStorage.getItem(LAST_QUESTION) ?? "",
    required: true,
  });
  const intro = h("p", "You will see what a customer would get, and why. Trials do not count as traffic.");
  const shown = h("div.stack", { "aria-live": "polite" }, empty("Ask a question", intro));

  async function ask(query) {
    const result = await kb.ask(query, { top_k: 4, explain: true });
    sessionStorage.setItem(LAST_QUESTION, query);
    fill(shown, resultOf(kb, query, result, () => ask(query)));
  }

  const asking = form(() => ask(input.value), h("div.row.tight", input, submit("Ask")));
  if (input.value) setTimeout(() => asking.isConnected && asking.requestSubmit());
  return [heading("Try", "See how a question is answered, and correct it if need be."), asking, shown];
}

function resultOf(kb, query, result, askAgain) {
  const fix = fixes(kb, () => [query], askAgain);
  const reason = REASONS[result.reason] ?? `The closest entry seems to differ: ${words(result.reason)}.`;
  const readAs = result.explain.read_as;

  function candidate({ id, question, answer, confidence }, place) {
    const explained = result.explain.candidates[place];
    const isAnswer = result.match?.id === id;
    const named = (label) => ({ "aria-label": `${label}: ${id}` });
    const edit = async () => (await editEntry(kb, await kb.readEntry(id))) && askAgain();
    return h(
      "li",
      h("div.row.spread", h("div.grow", h("h3", question), h("small", id)), meter(confidence, result.threshold)),
      !isAnswer && h("p.excerpt", answer),
      h("div.row.pairs", explained.words.map(pair), explained.objection && badge(words(explained.objection), "warn")),
      row(
        button("This is right", () => fix.apply("phrasings", { id }), "small", named("This is right")),
        isAnswer && button("This is wrong", () => fix.apply("counter_examples", { id }), "small", named("This is wrong")),
        button("Edit", edit, "small.quiet", named("Edit")),
      ),
    );
  }

  return [
    h(
      `section.card.verdict.${result.outcome}`,
      row(outcomeBadge(result.outcome), h("span", reason)),
      result.match && h("p.answer", result.match.answer),
      readAs !== query.trim() && hint(`Read as “${readAs}”`),
    ),
    card(
      "Closest entries",
      hint(`The mark is the threshold, ${percent(result.threshold)}. “This is right” makes the question a phrasing.`),
      h("ol.list.candidates", result.candidates.map(candidate)),
      row(button("Another entry…", fix.choose), button("New entry…", fix.newEntry)),
    ),
  ];
}

const words = (code) => code.replaceAll("_", " ");

function pair({ query, phrasing, similarity }) {
  if (!phrasing) return h("span.pair.unmatched", query, h("span.unseen", " has no match"));
  return h("span.pair", { title: `${percent(similarity)} alike` }, query === phrasing ? query : `${query} ≈ ${phrasing}`);
}
