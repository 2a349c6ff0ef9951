import { Problem } from "./api.js";
import { meter } from "./candidates.js";
import { h, moment, number, several } from "./dom.js";
import { fixes } from "./fixes.js";
import { badge, button, check, confirmed, empty, heading, hint, notice, paged, row } from "./widgets.js";

const SHOWN_AT_FIRST = 5;
const MOST_ENTRIES = 5;
const LIKELY = 0.05;

export function inboxView(kb) {
  const list = paged(10, (page) => kb.get("/inbox", page), draw);

  async function turnOn() {
    await kb.call("PATCH", "", { body: { keep_queries: true } });
    await list.redraw();
  }

  function draw(inbox) {
    const privacy = `E-mail addresses and long numbers are masked, and the text expires after ${inbox.kept_days} days.`;
    const offer = row(button("Keep customers' questions", turnOn, "primary"));
    if (!inbox.total && !inbox.keep_queries) {
      const how = "To see what goes unanswered, turn it on here or under Settings.";
      return empty("Customers' questions are not kept", h("p", `${how} ${privacy}`), offer);
    }
    if (!inbox.total) {
      return empty("Nothing is waiting", h("p", "Questions that get no answer, or get feedback, will gather here."));
    }
    return [
      !inbox.keep_queries && notice("warn", "New questions are not kept.", "Only feedback arrives here.", offer),
      hint(`${several(inbox.queries, "question")} in ${several(inbox.total, "group")}. ${privacy}`),
      inbox.groups.map((group) => groupCard(kb, group, list.redraw)),
    ];
  }

  const subtitle = "Questions that got no answer or got feedback, grouped by meaning.";
  return [
    heading(
      "Inbox",
      subtitle,
      button("Refresh", () => list.redraw()),
    ),
    list,
  ];
}

function groupCard(kb, group, done) {
  const boxes = group.queries.map(() => h("input", { type: "checkbox", checked: true }));
  const lines = group.queries.map((one, place) => queryLine(one, boxes[place], group.confirmed));

  function ticked() {
    const queries = group.queries.filter((_, place) => boxes[place].checked).map((one) => one.query);
    if (!queries.length) throw new Problem({ cause: "No question is ticked.", remedy: "Tick at least one." });
    return queries;
  }

  const fix = fixes(kb, ticked, done);
  const warning = "The ticked questions and their feedback are deleted for good.";
  const erase = () => confirmed("Erase these questions?", warning, "Erase", () => fix.apply("erase"));
  const rest = lines.slice(SHOWN_AT_FIRST);
  const state = group.confirmed
    ? "Confirmed as right"
    : group.outcome === "answer" && !isCorrected(group) && "Answered now";
  return h(
    "article.card.group",
    h(
      "header.row.tight",
      h("span.count", number(group.count), h("small", "asked")),
      h("h2.grow", group.queries[0].query),
      state && badge(state, "good"),
    ),
    h(
      "div.columns",
      h(
        "div",
        h("h3", "Questions"),
        lines.slice(0, SHOWN_AT_FIRST),
        rest.length > 0 && h("details", h("summary", `${number(rest.length)} more, included too`), rest),
      ),
      group.confirmed ? confirmation(group, fix) : likeliest(group, fix),
    ),
    h(
      "footer.row",
      button("New entry…", fix.newEntry, "small"),
      button("Another entry…", fix.choose, "small"),
      h("span.grow"),
      button("Erase…", erase, "small.quiet"),
      button("Dismiss", () => fix.apply("dismiss"), "small.quiet"),
    ),
  );
}

const isCorrected = (group) => group.queries.some((one) => one.feedback.length);

function queryLine({ query, count, feedback, answered_id, last_asked }, box, isConfirmed) {
  const verdicts = feedback.map(({ id }) => (id === null ? "none was right" : `${id} is right`));
  const got = answered_id ? `Got ${answered_id}. ` : "";
  return check(
    box,
    h("span", { title: `Last asked ${moment(last_asked)}` }, query),
    count > 1 && h("span.times", `×${number(count)}`),
    !isConfirmed && verdicts.length > 0 && h("small.feedback", `${got}Feedback: ${verdicts.join(", ")}`),
  );
}

function confirmation(group, fix) {
  const id = group.queries[0].answered_id;
  const question = group.named.find((one) => one.id === id)?.question ?? id;
  const text = h("div.grow", question, h("small", "Accepted, they become test questions. No answer changes."));
  return h(
    "div",
    h("h3", "The answer given"),
    row(
      text,
      button("Accept", () => fix.apply("label", { id }), "small.primary"),
    ),
  );
}

/** The entries that feedback names come first. One that feedback calls wrong can be ruled out, not added to. */
function likeliest(group, fix) {
  const named = new Set(group.queries.flatMap((one) => one.feedback.map((vote) => vote.id)).filter(Boolean));
  const wrong = new Set(group.queries.map((one) => one.answered_id).filter((id) => id && !named.has(id)));
  const entries = new Map([...group.named, ...group.candidates].map((one) => [one.id, one]));
  const likely = group.candidates.filter((one) => one.confidence >= LIKELY).map((one) => one.id);

  const shown = [...new Set([...named, ...wrong, ...likely])].filter((id) => entries.has(id)).slice(0, MOST_ENTRIES);
  const lines = shown.map((id) => {
    const { question, answer, confidence } = entries.get(id);
    const [label, action, spoken] = wrong.has(id)
      ? ["Rule out", "counter_examples", `Rule out ${id}`]
      : ["Add here", "phrasings", `Add here: ${id}`];
    return h(
      "li.row",
      h("div.grow", { title: answer }, question, h("small", id, named.has(id) && badge("feedback", "good"))),
      confidence !== undefined && meter(confidence),
      button(label, () => fix.apply(action, { id }), "small.action", { "aria-label": spoken }),
    );
  });
  const none = hint("No entry comes close. This may need a new one.");
  return h("div", h("h3", "Likeliest entries"), lines.length ? h("ul.likeliest", lines) : none);
}
