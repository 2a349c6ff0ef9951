// The confirmation of the latest action, with its Undo.

import { Actions, Button } from "./actions.js";
import { reloadAll } from "./loading.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./view.js";

const SHOWN_MILLISECONDS = 8000;

// This outlives the view, so that a change can be tried elsewhere and then undone.
let current = null;
let redraw = () => {};

/** `undo` takes the action back, and may resolve to words that say so. `extra` is an element, such as a link. */
export const toast = (text, { undo, extra } = {}) => redraw((current = { text, undo, extra, isFresh: true }));
export const clearToast = () => redraw((current = null));

/** Another view keeps only an Undo. */
export const leaveView = () => redraw((current = current?.undo ? { text: current.text, undo: current.undo } : null));

/** Confirms a change, and shows it everywhere on the page. `undo` is the body for the service's undo route. */
export function changed(kb, text, undo, extra) {
  toast(text, { extra, undo: async () => void (await kb.call("POST", "/undo", { body: undo })) });
  return reloadAll();
}

export function Toasts() {
  const element = useRef();
  [, redraw] = useState(current);

  // One with an Undo stays, so that someone at a keyboard has the time to reach it.
  useEffect(() => {
    const timer = current && !current.undo && setTimeout(clearToast, SHOWN_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [current]);
  useLayoutEffect(() => (current?.undo && current.isFresh ? makeNextTabStop(element.current) : undefined), [current]);

  async function undo() {
    const said = await current.undo();
    await reloadAll();
    toast(said ?? "The change was undone.");
  }

  const shown = () => html`
    <${Actions} class="toast" key=${current}>
      <span class="grow">${current.text}</span>
      ${current.undo && html`<${Button} look="link" onClick=${undo}>Undo<//>`} ${current.extra}
      <${Button} look="link" aria-label="Close the message" onClick=${clearToast}>✕<//>
    <//>
  `;
  return html`<div id="toasts" role="status" ref=${element}>${current && shown()}</div>`;
}

/** If the next key is Tab, it visits the toast, and then goes on from where it was. Returns a function that ends this. */
function makeNextTabStop(element) {
  const listening = new AbortController();
  const stop = () => listening.abort();
  let origin;

  function keyDown(event) {
    const buttons = [...element.querySelectorAll("button")];
    const isTab = event.key === "Tab" && !event.shiftKey;
    if (isTab && !origin) {
      event.preventDefault();
      origin = document.activeElement;
      buttons[0].focus();
    } else if (!isTab || event.target === buttons.at(-1)) {
      if (isTab) origin.focus();
      stop();
    }
  }

  addEventListener("keydown", keyDown, { signal: listening.signal });
  addEventListener("pointerdown", stop, { signal: listening.signal });
  return () => {
    stop();
    if (document.activeElement === document.body) origin?.focus();
  };
}
