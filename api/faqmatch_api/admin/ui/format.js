// Numbers, times and languages as people read them.

const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const number = (value) => value.toLocaleString("en");
export const percent = (share) => (share == null ? "–" : `${Math.round(share * 100)}%`);
export const several = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const isDay = (text) => !text.includes("T");
/** The service takes a time without an offset as UTC, and a browser would take it as local. */
export const timeOf = (text) => new Date(isDay(text) || /Z$|T.*[+-]/.test(text) ? text : `${text}Z`);
export const dayOrMoment = (text) =>
  isDay(text) ? timeOf(text).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" }) : moment(timeOf(text));
export const languageName = (code) => LANGUAGES.of(code);
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** Quotes a user's text inside a sentence. The invisible marks keep right-to-left text from reordering the sentence. */
export function quoted(text) {
  const short = [...text].length > 80 ? `${[...text].slice(0, 79).join("")}…` : text;
  return /[\p{Script=Arabic}\p{Script=Hebrew}]/u.test(short) ? `“\u2068${short}\u2069”` : `“${short}”`;
}
