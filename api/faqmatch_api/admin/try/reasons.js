// Why a question got its outcome, in an admin's words.

import { percent } from "../ui/format.js";
import { sureness } from "./candidates.js";

const REASONS = {
  exact_match: "An entry has this very question.",
  several_fit: "Several entries are close, and the service is not sure enough of any.",
  several_questions: "The message asks more than one question.",
  tie: "Entries with different answers fit equally well. Health shows such pairs.",
  too_vague: "The question is too vague to choose an entry.",
  counter_example: "The closest entry has been told not to answer questions like this one.",
  no_entries: "There is no entry that may answer.",
  not_verified: "The closest entry is worded alike, but the double-check found that it does not answer this.",
  unconfirmed: "The language model was to settle a doubt, but it failed or its calls for today are used up.",
  follow_up: "Read together with the message before it, this entry fits.",
  prompt: "This is a prompt of the answer before, and it leads to this entry.",
  unclear_follow_up: "The message points back to the one before, and the closest entry does not fit that.",
  greeting: "This is a greeting, with no question in it. The chatbot can greet back.",
  thanks: "The customer is saying thank you, and asks nothing.",
  goodbye: "The customer is saying goodbye.",
  not_helpful: "The customer says that the last answer did not help. The chatbot can hand over.",
  wants_person: "The customer asks for a person. The chatbot can hand over.",
};

export function reasonOf({ reason, outcome, candidates: [best], threshold, decided_by }) {
  if (Object.hasOwn(REASONS, reason)) return REASONS[reason];
  if (!best) return "No entry comes close.";
  const figures = `The ${decided_by === "llm" ? "language model" : "service"} is ${sureness(best.confidence)} sure of the closest entry`;
  if (outcome === "answer") return `${figures}, and ${percent(threshold)} is enough.`;
  if (best.confidence < threshold) return `${figures}, and it needs to be ${percent(threshold)} sure to answer.`;
  return "The closest entry does not seem to ask the same thing.";
}
