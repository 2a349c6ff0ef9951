// Numbers, times and languages as people read them.

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const several = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const languageName = (code) => LANGUAGES.of(code);
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Quotes a user's text inside a sentence. The invisible marks keep right-to-left text from reordering the sentence. */
export function quoted(text) {
  const short = [...text].length > 80 ? `${[...text].slice(0, 79).join("")}…` : text;
  return /[\p{Script=Arabic}\p{Script=Hebrew}]/u.test(short) ? `“\u2068${short}\u2069”` : `“${short}”`;
}
