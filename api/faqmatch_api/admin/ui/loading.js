// Data from the service, with its loading and failed states.

import { Button, Outdated } from "./actions.js";
import { number, same } from "./format.js";
import { Failure, Row } from "./layout.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./view.js";

const reloaders = new Set();

/** Loads everything on the page again, after a change that any part of it may show. */
export const reloadAll = () => Promise.all([...reloaders].map((reload) => reload()));

/** Calls `load` whenever `inputs` change. Of several calls under way, only the last counts. */
export function useLoad(load, inputs) {
  const [state, setState] = useState({ busy: true });
  const latest = useRef({ turn: 0 }).current;
  latest.load = load;

  async function reload() {
    const turn = ++latest.turn;
    setState(({ data }) => ({ data, busy: true }));
    const next = await latest.load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    if (turn === latest.turn) setState(next);
  }

  useLayoutEffect(() => {
    reload();
    reloaders.add(reload);
    return () => reloaders.delete(reload);
  }, inputs);
  return { ...state, reload };
}

/** `useLoad` for a list with pages. `load` gets an offset and a limit, and resolves to something with a `total`. */
export function usePages(limit, load, inputs) {
  const [place, setPlace] = useState({ offset: 0, inputs });
  const wanted = same(place.inputs, inputs) ? place.offset : 0;
  const state = useLoad(async () => {
    const page = await load({ offset: wanted, limit });
    if (!wanted || wanted < page.total) return { ...page, offset: wanted };
    const offset = Math.max(0, Math.ceil(page.total / limit) - 1) * limit;
    return { ...(await load({ offset, limit })), offset };
  }, [wanted, ...inputs]);
  return { ...state, limit, turnTo: (offset) => setPlace({ offset, inputs }) };
}

export function useDebounced(value, milliseconds = 250) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** Its child is a function that draws the data. */
export function Loaded({ state, children: draw }) {
  const { data, error, busy, reload, limit } = state;
  const element = useRef();
  const previous = useRef();

  useLayoutEffect(() => {
    // The control that had the keyboard's focus may have left with the old data.
    if (previous.current && document.activeElement === document.body) element.current.focus({ preventScroll: true });
    if (previous.current?.offset !== data?.offset && previous.current) element.current.scrollIntoView();
    previous.current = data;
  }, [data]);

  return html`
    <div class="stack" tabindex="-1" aria-busy=${busy || null} ref=${element}>
      ${error && html`<${Failure} error=${error}><${Row}><${Button} onClick=${reload}>Try again<//><//><//>`}
      ${busy && data === undefined && html`<p class="loading">Loading…</p>`}
      ${data !== undefined && html`<${Outdated.Provider} value=${Boolean(busy)}>${draw(data)}<//>`}
      ${data?.total > limit && html`<${Pager} ...${state} />`}
    </div>
  `;
}

/** Pages a list that is all here. Its child is a function that draws one page. */
export function Paged({ items, limit, children: draw }) {
  const slice = async ({ offset }) => ({ total: items.length, shown: items.slice(offset, offset + limit) });
  return html`<${Loaded} state=${usePages(limit, slice, [])}>${({ shown }) => draw(shown)}<//>`;
}

function Pager({ data: { offset, total }, limit, turnTo }) {
  const end = Math.min(offset + limit, total);
  return html`
    <div class="row pager">
      <span class="hint">${number(offset + 1)} to ${number(end)} of ${number(total)}</span>
      <${Button} repeatable disabled=${!offset} onClick=${() => turnTo(offset - limit)}>Previous<//>
      <${Button} repeatable disabled=${end === total} onClick=${() => turnTo(end)}>Next<//>
    </div>
  `;
}
