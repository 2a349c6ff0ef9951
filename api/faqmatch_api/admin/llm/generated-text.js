// An entry's generated text in the editor, where it can be read and deleted.

import { Button } from "../ui/actions.js";
import { Hint, Row, Text } from "../ui/layout.js";
import { html } from "../ui/view.js";

export const NO_TEXT = { questions: [], near_misses: [] };
export const textsOf = (generated) => [...generated.questions, ...generated.near_misses];

const KINDS = { questions: "Questions that lead here", near_misses: "Similar questions that it does not answer" };

export function GeneratedText({ value, onChange }) {
  function list([kind, title]) {
    const remove = (text) => onChange({ ...value, [kind]: value[kind].filter((one) => one !== text) });
    const line = (text) => html`
      <li class="row tight" key=${text}>
        <div class="grow"><${Text}>${text}<//></div>
        <${Button} look="small quiet" aria-label="Remove ${text}" onClick=${() => remove(text)}>Remove<//>
      </li>
    `;
    return value[kind].length > 0 && html`<h3>${title}</h3><ul class="list dense">${value[kind].map(line)}</ul>`;
  }

  return html`
    <${Hint}>A language model wrote these, and customers never see them. They go when you change the questions or the answer.<//>
    ${Object.entries(KINDS).map(list)}
    ${textsOf(value).length > 0 && html`<${Row}><${Button} look="small" onClick=${() => onChange(NO_TEXT)}>Remove all<//><//>`}
  `;
}
