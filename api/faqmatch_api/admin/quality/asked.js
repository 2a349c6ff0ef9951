// What a question was asked with: the chatbot's filters, and the turn before.

import { quoted } from "../ui/format.js";
import { Badge } from "../ui/layout.js";
import { html } from "../ui/view.js";

/** `entries` give the previous answer its name. */
export function AskedWith({ filters, include_untagged, context, entries = [] }) {
  const tags = Object.entries(filters ?? {}).map(([name, values]) => `${name}: ${values.join(" or ")}`);
  const previous = context?.previous_query ?? entries.find((one) => one.id === context?.previous_id)?.question;
  const labels = [
    tags.length > 0 && `For ${tags.join(", ")}${include_untagged ? ", or untagged" : ""}`,
    context && (previous ? `After ${quoted(previous)}` : "After another answer"),
  ];
  return labels.filter(Boolean).map((label) => html`${" "}<${Badge}>${label}<//>`);
}

/** What a test question should get, in a sentence. `entries` are those that it names. */
export function expectation({ ids, wrong_ids }, entries) {
  const names = (own) => entries.filter((one) => own.includes(one.id)).map((one) => quoted(one.question)).join(" or ");
  if (ids.length) return names(ids) && `It should get ${names(ids)}.`;
  return wrong_ids.length ? `It should not get ${names(wrong_ids) || "an entry that is now deleted"}.` : "It should get no answer.";
}
