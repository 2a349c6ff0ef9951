// The languages that the page offers. The service takes any ISO 639 code.

import { Select } from "./fields.js";
import { languageName } from "./format.js";
import { html } from "./view.js";

const COMMON =
  "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nl no pl pt ro ru sk sl sr sv sw ta th tl tr uk ur vi zh";

/** Options for a `Select`: the `first` codes, and then the common ones by name. */
export function languageOptions(first = []) {
  const others = COMMON.split(" ").sort((one, other) => languageName(one).localeCompare(languageName(other)));
  return [...new Set([...first, ...others])].map((code) => [code, languageName(code)]);
}

export function AddLanguage({ first, taken, ...props }) {
  const options = languageOptions(first).filter(([code]) => !taken.includes(code));
  return html`<${Select} value="" options=${[["", "Choose a language"], ...options]} onKeyDown=${openList} ...${props} />`;
}

/** On a closed list, each press of an arrow key would choose, and so add, one more language. */
function openList(event) {
  if (!event.key.startsWith("Arrow") || !event.target.showPicker) return;
  event.preventDefault();
  event.target.showPicker();
}
