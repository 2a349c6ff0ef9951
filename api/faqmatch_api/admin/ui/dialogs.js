// Dialogs belong to the view that opened them, and close when the admin leaves that view.

import { Actions, Button } from "./actions.js";
import { createContext, html, useContext, useId, useLayoutEffect, useRef, useState } from "./view.js";

const Opener = createContext();
const Canceller = createContext();

export const hasUnsavedText = () => document.querySelector("dialog[data-dirty]") !== null;
export const mayDiscard = () => confirm("Discard your changes?");

/** Returns `open(Component, props)`, which resolves to what the component passes to its `close`. */
export const useDialogs = () => useContext(Opener);

export function DialogHost({ children }) {
  const [dialogs, setDialogs] = useState([]);

  const open = (Component, props) =>
    new Promise((resolve) => {
      function close(result) {
        setDialogs((all) => all.filter((one) => one !== dialog));
        resolve(result);
      }
      const dialog = html`<${Component} key=${close} close=${close} ...${props} />`;
      setDialogs((all) => [...all, dialog]);
    });

  return html`<${Opener.Provider} value=${useRef(open).current}>${children}${dialogs}<//>`;
}

/** `dirty` says that it holds typed text, which is then not discarded without asking. */
export function Dialog({ title, close, dirty, children }) {
  const id = useId();
  const element = useRef();

  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    return () => dialog.close();
  }, []);

  function cancel() {
    if (!dirty || mayDiscard()) close();
  }

  function escape(event) {
    event.preventDefault();
    // The browser closes the dialog at a second request, whatever the page says.
    if (!element.current.open) element.current.showModal();
    if (!element.current.querySelector("form[aria-busy]")) cancel();
  }

  // The `cancel` event covers a phone's Back, and Escape while the focus is outside the dialog.
  const handlers = {
    onKeyDown: (event) => event.key === "Escape" && escape(event),
    onCancel: (event) => event.cancelable && escape(event),
    onClose: (event) => event.target.isConnected && escape(event),
  };
  return html`
    <dialog ref=${element} aria-labelledby=${id} data-dirty=${dirty || null} ...${handlers}>
      <h2 id=${id}>${title}</h2>
      <${Canceller.Provider} value=${cancel}>${children}<//>
    </dialog>
  `;
}

export const Footer = ({ children }) => html`<div class="row footer">${children}</div>`;

export const Cancel = ({ children = "Cancel", ...attributes }) =>
  html`<${Button} onClick=${useContext(Canceller)} ...${attributes}>${children}<//>`;

/** Asks before `work`. It closes with true once the work is done. */
export const Confirm = ({ title, text, label, work, close, children }) => html`
  <${Dialog} title=${title} close=${close}>
    <${Actions} as="form">
      <p>${text}</p>
      ${children}
      <${Footer}>
        <${Button} look="danger" onClick=${() => work().then(() => close(true))}>${label}<//>
        <${Cancel} autofocus />
      <//>
    <//>
  <//>
`;
