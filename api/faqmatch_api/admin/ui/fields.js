// Labelled form controls. `onChange` gets the new value. A control cannot be changed while its form is being saved.

import { SharedLock } from "./actions.js";
import { html, useContext, useId } from "./view.js";

// This is what the service takes as the name of a knowledge base or a source.
export const NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}";

const useBusy = () => Boolean(useContext(SharedLock)?.busy);

function Field({ control, label, hideLabel, help, onChange, children, ...attributes }) {
  const id = useId();
  const helpId = help ? `${id}-help` : null;
  const input = (event) => onChange(event.target.value);
  return html`
    <div class="field">
      <label for=${id} class=${hideLabel ? "unseen" : null}>${label}</label>
      <${control} id=${id} aria-describedby=${helpId} onInput=${input} ...${attributes}>${children}<//>
      ${help && html`<p class="hint" id=${helpId}>${help}</p>`}
    </div>
  `;
}

export const Input = (props) => html`<${Field} control="input" dir="auto" readonly=${useBusy()} ...${props} />`;
export const TextArea = (props) => html`<${Field} control="textarea" dir="auto" readonly=${useBusy()} ...${props} />`;

/** `options` are pairs of a value and its label. */
export const Select = ({ options, ...props }) => html`
  <${Field} control="select" disabled=${useBusy()} ...${props}>
    ${options.map(([value, label]) => html`<option value=${value}>${label}</option>`)}
  <//>
`;

export function Check({ type = "checkbox", help, onChange, children, ...attributes }) {
  const isBusy = useBusy();
  const click = (event) => isBusy && event.preventDefault();
  const change = (event) => onChange(event.target.checked);
  return html`
    <label class="check">
      <input type=${type} aria-disabled=${isBusy || null} onClick=${click} onChange=${change} ...${attributes} />
      <span>${children}${help && html`<small>${help}</small>`}</span>
    </label>
  `;
}
