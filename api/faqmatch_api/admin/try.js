import { meter, outcomeBadge } from "./candidates.js";
import { fill, h, percent } from "./dom.js";
import { editEntry } from "./editor.js";
import { LAST_QUESTION, fixes } from "./fixes.js";
import { badge, button, card, empty, form, heading, hint, row, submit } from "./widgets.js";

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
  other_number: "The closest entry is about another number or code.",
  other_subject: "The closest entry seems to be about something else.",
  negation: "The question and the closest entry differ by a “not”.",
  opposite_word: "The closest entry has a word of the opposite meaning.",
  reversed_direction: "The closest entry has “from” and “to” the other way round.",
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
    const result = await kb.ask(query, { top_k: 4, explain: true }).catch((error) => {
      fill(shown); // or the last question's answer would stand under this one
      throw error;
    });
    sessionStorage.setItem(LAST_QUESTION, query);
    fill(
      shown,
      resultOf(kb, query, result, () => ask(query)),
    );
  }

  const asking = form(() => ask(input.value), h("div.row.tight", input, submit("Ask")));
  if (input.value) setTimeout(() => asking.isConnected && asking.requestSubmit());
  return [heading("Try", "See how a question is answered, and correct it if need be."), asking, shown];
}

function resultOf(kb, query, result, askAgain) {
  const fix = fixes(kb, () => [query], askAgain);
  const reason = REASONS[result.reason] ?? words(result.reason);
  const readAs = result.explain.read_as;

  function candidate({ id, question, answer, confidence }, place) {
    const explained = result.explain.candidates[place];
    const isAnswer = result.match?.id === id;
    const action = (label, title, work, style = "small") =>
      button(label, work, style, { title, "aria-label": `${label}: ${id}` });
    const edit = async () => (await editEntry(kb, await kb.readEntry(id))) && askAgain();
    return h(
      "li",
      h("h3", question, " ", h("span.hint", id)),
      meter(confidence, result.threshold),
      !isAnswer && h("p.excerpt", answer),
      h("div.row.pairs", explained.words.map(pair), explained.objection && badge(words(explained.objection), "warn")),
      h(
        "div.row.actions",
        action("This is right", "Make the question a phrasing", () => fix.apply("phrasings", { id })),
        isAnswer && action("This is wrong", "Make it a counter-example", () => fix.apply("counter_examples", { id })),
        action("Edit", "Edit the entry", edit, "small.quiet"),
      ),
    );
  }

  const key = `The mark is the threshold, ${percent(result.threshold)}. Green words match a word of the phrasing.`;
  const closest = [hint(key), h("ol.list.candidates", result.candidates.map(candidate))];
  const others = row(button("Another entry…", fix.choose), button("New entry…", fix.newEntry));
  return [
    h(
      `section.card.verdict.${result.outcome}`,
      row(outcomeBadge(result.outcome), h("span", reason)),
      result.match && h("p.answer", result.match.answer),
      result.outcome === "suggest" && hint("The chatbot can offer the first few entries as “Did you mean…?”"),
      readAs !== query.trim() && hint(`Read as “${readAs}”`),
    ),
    result.candidates.length ? card("Closest entries", closest, others) : row(button("New entry…", fix.newEntry)),
  ];
}

const words = (code) => code.replaceAll("_", " ");

function pair({ query, phrasing, similarity }) {
  if (!phrasing) return h("span.pair.unmatched", query, h("span.unseen", " has no match"));
  return h(
    "span.pair",
    { title: `${percent(similarity)} alike` },
    query === phrasing ? query : `${query} ≈ ${phrasing}`,
  );
}
