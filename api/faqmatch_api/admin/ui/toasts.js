// The confirmation of the latest action, with its Undo.

import { Actions, Button } from "./actions.js";
import { reloadAll } from "./loading.js";
import { html, useEffect, useState } from "./view.js";

const SHOWN_MILLISECONDS = 8000;

let show = () => {};

/** `undo` takes the action back, and may resolve to words that say so. `extra` is an element, such as a link. */
export const toast = (text, { undo, extra } = {}) => show({ text, undo, extra });
export const clearToast = () => show(null);

/** Confirms a change, and shows it everywhere on the page. `undo` is the body for the service's undo route. */
export function changed(kb, text, undo, extra) {
  toast(text, { extra, undo: async () => void (await kb.call("POST", "/undo", { body: undo })) });
  return reloadAll();
}

export function Toasts() {
  const [current, setCurrent] = useState(null);
  show = setCurrent;

  // One with an Undo stays, so that someone at a keyboard has the time to reach it.
  useEffect(() => {
    const timer = current && !current.undo && setTimeout(clearToast, SHOWN_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [current]);

  async function undo() {
    const said = await current.undo();
    await reloadAll();
    toast(said ?? "The change was undone.");
  }

  const shown = () => html`
    <${Actions} class="toast" key=${current}>
      <span class="grow">${current.text}</span>
      ${current.extra} ${current.undo && html`<${Button} look="link" onClick=${undo}>Undo<//>`}
      <${Button} look="link" aria-label="Close the message" onClick=${clearToast}>✕<//>
    <//>
  `;
  return html`<div id="toasts" role="status">${current && shown()}</div>`;
}
