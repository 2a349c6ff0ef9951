// Buttons and forms. Each runs one action at a time, and shows the action's failure beside itself.

import { Failure } from "./layout.js";
import { createContext, html, useContext, useEffect, useLayoutEffect, useRef, useState } from "./view.js";

/** The lock that the controls of one form or card share. */
export const SharedLock = createContext(null);

/** Whether the data around a control is being replaced, so that an action might no longer fit it. */
export const Outdated = createContext(false);

function useLock() {
  const [state, setState] = useState({});
  // State changes only at the next render, which a second click can precede.
  const isRunning = useRef(false);

  async function run(action) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ busy: true });
    try {
      await action();
      setState({});
    } catch (error) {
      setState({ error });
    } finally {
      isRunning.current = false;
    }
  }

  return { ...state, run };
}

function Failed({ error }) {
  const element = useRef();
  useEffect(() => void element.current.scrollIntoView({ block: "nearest" }), [error]);
  return html`<div class="failed" ref=${element}><${Failure} error=${error} /></div>`;
}

/** The second half of a double click lands on whatever has moved under the pointer since the first. */
const isRepeated = (click) => click.detail > 1;

/** When an element with the keyboard's focus goes, the focus stays with the nearest part of the page that is left. */
function keepFocusNear(element) {
  if (element !== document.activeElement) return;
  const ancestors = [];
  for (let one = element.parentElement; one; one = one.parentElement) ancestors.push(one);
  queueMicrotask(() => {
    const nearest = ancestors.find((one) => one.isConnected);
    if (document.activeElement !== document.body) return;
    if (!nearest.hasAttribute("tabindex")) nearest.tabIndex = -1;
    nearest.focus({ preventScroll: true });
  });
}

/** `repeatable` is for a button that people press quickly on purpose, such as Next. */
export function Button({ onClick, look = "plain", repeatable, children, ...attributes }) {
  const own = useLock();
  const lock = useContext(SharedLock) ?? own;
  const isLocked = useContext(Outdated) || lock.busy;
  const element = useRef();
  useLayoutEffect(() => keepFocusNear.bind(null, element.current), []);

  function click(event) {
    if (!isLocked && (repeatable || !isRepeated(event))) lock.run(onClick);
  }

  // `disabled` would drop the keyboard's focus, and `aria-disabled` does not.
  return html`
    <button type="button" class="button ${look}" ref=${element} aria-disabled=${isLocked || null} onClick=${click} ...${attributes}>
      ${children}
    </button>
    ${own.error && html`<${Failed} error=${own.error} />`}
  `;
}

export function Submit({ look = "primary", children }) {
  const { busy } = useContext(SharedLock);
  const click = (event) => isRepeated(event) && event.preventDefault();
  return html`<button class="button ${look}" aria-disabled=${busy} onClick=${click}>${children}</button>`;
}

/** An element whose controls share one lock, and one place for a failure. */
export function Actions({ as = "div", onSubmit, children, ...attributes }) {
  const lock = useLock();

  function submit(event) {
    event.preventDefault();
    lock.run(onSubmit);
  }

  return html`
    <${as} aria-busy=${lock.busy} onSubmit=${onSubmit && submit} ...${attributes}>
      <${SharedLock.Provider} value=${lock}>${children}<//>
      ${lock.error && html`<${Failed} error=${lock.error} />`}
    <//>
  `;
}

export const Form = (props) => html`<${Actions} as="form" ...${props} />`;
