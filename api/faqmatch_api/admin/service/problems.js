// The service words its errors for programmers. This is the one place where they are put in an admin's words.

import { languageName, number } from "../ui/format.js";

const MEGABYTE = 1024 * 1024;
const ASK_THE_OPERATOR = "If it happens again, tell whoever runs the service.";
const LOOK_AGAIN = "Look at it again, and then decide.";
const SOMEONE_DELETED = "Someone may have deleted it.";
const BUSY = { cause: "The service is busy.", remedy: "Try again in a moment." };
const FAILED = { cause: "The service could not do that.", remedy: `Try again. ${ASK_THE_OPERATOR}` };

// Each code has the words that replace the service's, or a function that makes them from the problem.
const BY_CODE = {
  changed_since: { remedy: "Undo the later change first, or change it by hand." },
  conflict: { remedy: "Choose another id, or word the question anew." },
  database_unavailable: { ...FAILED, cause: "The service cannot reach its database." },
  disk_full: { cause: "The service's disk is full.", remedy: "Tell whoever runs the service." },
  forbidden: { cause: "Your key is not allowed to do that.", remedy: "Whoever runs the service can give you a wider one." },
  internal: FAILED,
  interrupted: { cause: "The service stopped during this work, and nothing was changed." },
  invalid_input: ({ field }) => ofField(field?.split(".") ?? []),
  llm_failed: { ...FAILED, cause: "The language model did not answer." },
  llm_not_configured: {
    cause: "That needs a language model, and this service has none.",
    remedy: "Whoever runs the service can connect one.",
  },
  only_question: { remedy: "Give that entry another question first, or merge the two under Health." },
  overloaded: BUSY,
  query_exists: { cause: "Another test question has these very words.", remedy: "Word this one anew, or edit that one." },
  revision_not_reached: BUSY,
  stale_entry: { cause: "Someone has changed the entry in the meantime.", remedy: LOOK_AGAIN },
  stale_query: { cause: "Someone has changed the test question in the meantime.", remedy: LOOK_AGAIN },
  stale_revision: { cause: "Someone has just made another change.", remedy: LOOK_AGAIN },
  text_too_long: { remedy: "Shorten it." },
  too_large: ({ cause }) => ({ cause: inMegabytes(cause), remedy: "Split it, or ask whoever runs the service to allow more." }),
  too_many_values: { remedy: "Use fewer." },
  unauthorized: { cause: "The key that started this work has been revoked.", remedy: "Nothing was changed." },
  unknown_edit: { cause: "Someone has dealt with that edit already.", remedy: LOOK_AGAIN },
  unknown_entry: ({ status }) =>
    status === 404
      ? { cause: "That entry no longer exists.", remedy: `${SOMEONE_DELETED} History shows who.` }
      : { remedy: "Correct the id, or leave it empty if no entry fits. Entries shows each entry's id." },
  unknown_job: { cause: "The service has no record of that work.", remedy: "Try again, unless History shows the change." },
  unknown_kb: { remedy: SOMEONE_DELETED },
  unknown_key: { cause: "That key has been revoked already.", remedy: "" },
  unknown_request: { cause: "That question has expired or been erased.", remedy: "Reload the page." },
  written_not_served: { cause: "The change is saved, but not live yet.", remedy: "Do not make it again." },
};

// The label that the page's forms give to each field.
const FIELDS = {
  questions: "Questions",
  question: "Question",
  labels: "Question",
  query: "Question",
  filters: "Asked with the tags",
  answer: "Answer",
  counter_examples: "Counter-examples",
  learned: "Learned from customers",
  metadata: "Public tags",
  private_metadata: "Private tags",
  prompts: "Follow-up prompts",
  url: "Link",
  id: "Id",
  name: "Name",
  search: "Search",
  synonyms: "Groups",
  threshold: "Confidence needed to answer",
  encoder: "Encoder",
  cross_encoder: "Cross-encoder",
};

// A user's own words stand in quotes, and may be anything.
const QUOTED = /“.*?”|(?<!\w)(?:'.*?'|".*?")(?!\w)/gs;
const SENTENCE = new RegExp(`(?:${QUOTED.source}|[^.]|\\.(?=\\S))+\\.?`, "gs");
const API_WORDS = /\b(GET|PUT|POST|PATCH|DELETE|ETag|revision)\b|FAQMATCH_|`|\s--\w|\w=\S|\b(body|query|path)\.\w|\s\/\w/;

/** A problem document, a job's error, or the page's own cause and remedy. */
export class Problem extends Error {
  constructor(details, status) {
    const words = BY_CODE[details.code];
    const { cause, remedy } = { ...details, ...(typeof words === "function" ? words(details) : words) };
    super(withoutApiWords(cause) || FAILED.cause);
    Object.assign(this, { remedy: withoutApiWords(remedy), code: details.code, details, status });
  }
}

/** Leaves out each sentence that speaks of routes, options or the service's settings. */
export function withoutApiWords(text = "") {
  const sentences = text.match(SENTENCE) ?? [];
  return sentences.filter((one) => !API_WORDS.test(one.replace(QUOTED, ""))).join("").trim();
}

function ofField(path) {
  if (!path.length) return {};
  const name = path.find((part) => Object.hasOwn(FIELDS, part));
  const language = path.includes("translations") && path[path.indexOf("translations") + 1];
  const subject = name ? `“${FIELDS[name]}${language ? ` in ${languageName(language)}` : ""}”` : "One of the fields";
  if (name === "url") return { cause: `${subject} is not a web address.`, remedy: "It must start with https:// and hold no space." };
  return { cause: `${subject} is empty, or holds something that cannot be used.`, remedy: "Correct it and try again." };
}

function inMegabytes(cause) {
  const bytes = cause.match(/([\d,]+) bytes/)?.[1].replaceAll(",", "");
  return bytes ? `That is larger than the limit of ${number(bytes / MEGABYTE)} MB.` : cause;
}
