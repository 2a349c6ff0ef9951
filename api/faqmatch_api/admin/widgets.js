// The parts that the views share, with their busy, empty and failed states.

import { fill, h, number } from "./dom.js";

let lastId = 0;
const newId = () => `id-${++lastId}`;

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const card = (title, ...children) => h("section.card", title && h("h2", title), children);
export const row = (...children) => h("div.row", children);
export const hint = (...children) => h("p.hint", children);
export const empty = (title, ...children) => h("div.empty", h("h2", title), children);
export const tiles = (...pairs) =>
  h(
    "dl.tiles",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

export function heading(title, subtitle, ...actions) {
  return h("header.heading", h("div", h("h1", { tabindex: -1 }, title), h("p", subtitle)), row(actions));
}

export function notice(tone, title, ...children) {
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : null }, h("strong", title), " ", children);
}

export const failure = (error, ...more) => notice("bad", error.message, error.remedy, more);

export function field(label, control, help) {
  control.id = newId();
  if (help) control.setAttribute("aria-describedby", `${control.id}-help`);
  const below = help && h("p.hint", { id: `${control.id}-help` }, help);
  return h("div.field", h("label", { for: control.id }, label), control, below);
}

export const check = (control, ...label) => h("label.check", control, h("span", label));

/** `options` are pairs of a value and its label. */
export const select = (options, attributes = {}) =>
  h(
    "select",
    attributes,
    options.map(([value, label]) => h("option", { value }, label)),
  );

export function table(headers, rows) {
  const head = h(
    "tr",
    headers.map((header) => h("th", { scope: "col" }, header)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h("table", h("thead", head), h("tbody", body));
}

/** Runs `work` once at a time. A failure is shown in the card or dialog that holds the control. */
async function guarded(control, work) {
  if (control.ariaDisabled) return;
  const home = control.closest("dialog, .card, main");
  home.querySelector(".failed")?.remove();
  control.ariaDisabled = "true"; // `disabled` would drop the keyboard's focus
  try {
    await work();
  } catch (error) {
    const shown = h("div.failed", failure(error));
    const line = control.closest(".row") ?? control;
    if (line.matches("dialog > *, dialog > form > *"))
      line.before(shown); // a dialog's buttons stay at its foot
    else if (line.matches("li")) line.append(shown);
    else line.after(shown);
    shown.scrollIntoView({ block: "nearest" });
  } finally {
    control.ariaDisabled = null;
  }
}

export function button(label, work, style = "plain", attributes = {}) {
  const onclick = () => guarded(made, work);
  const made = h(`button.button.${style}`, { type: "button", onclick, ...attributes }, label);
  return made;
}

export const submit = (label, style = "primary") => h(`button.button.${style}`, { type: "submit" }, label);

export function form(work, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    guarded(event.target.querySelector("[type=submit]"), work);
  };
  return h("form", { onsubmit }, children);
}

/** An element that shows what `draw` resolves to. Of several `redraw` calls under way, only the last counts. */
export function loading(draw) {
  const element = h("div.stack", h("p.loading", "Loading…"));
  let latest = 0;
  element.redraw = async () => {
    const turn = ++latest;
    element.ariaBusy = "true";
    const drawn = await draw().catch((error) => failure(error, row(button("Try again", element.redraw))));
    if (turn !== latest) return;
    const hadFocus = element.contains(document.activeElement);
    fill(element, drawn).ariaBusy = null;
    if (hadFocus) element.focus({ preventScroll: true });
  };
  element.tabIndex = -1;
  element.redraw();
  return element;
}

/** A `loading` list with pages. `fetchPage` resolves to something with a `total`, which `draw` is given. */
export function paged(limit, fetchPage, draw) {
  let offset = 0;
  const turnTo = async (next) => {
    offset = next;
    await element.redraw();
    element.scrollIntoView({ block: "nearest" });
  };
  const element = loading(async () => {
    let page = await fetchPage({ offset, limit });
    if (offset && offset >= page.total) page = await fetchPage({ offset: (offset = 0), limit });
    const end = Math.min(offset + limit, page.total);
    const pager = h(
      "div.row.pager",
      h("span.hint", `${number(offset + 1)} to ${number(end)} of ${number(page.total)}`),
      button("Previous", () => turnTo(offset - limit), "plain", { disabled: !offset }),
      button("Next", () => turnTo(end), "plain", { disabled: end === page.total }),
    );
    return [draw(page), page.total > limit && pager];
  });
  element.restart = () => {
    offset = 0;
    return element.redraw();
  };
  return element;
}

/** Resolves to what `close` was given, or to undefined if it was cancelled. `isDirty` guards typed text. */
export function dialog(title, draw, isDirty = () => false) {
  return new Promise((resolve) => {
    const id = newId();
    const element = h("dialog", { "aria-labelledby": id });
    const close = (value) => {
      resolve(value);
      element.close();
    };
    const cancel = () => (!isDirty() || confirm("Discard your changes?")) && close();
    const warn = (event) => isDirty() && event.preventDefault();
    addEventListener("beforeunload", warn);
    element.addEventListener("cancel", (event) => {
      event.preventDefault();
      cancel();
    });
    element.addEventListener("close", () => {
      removeEventListener("beforeunload", warn);
      element.remove();
      resolve();
    });
    document.body.append(fill(element, h("h2", { id }, title), draw(close, button("Cancel", cancel))));
    element.showModal();
  });
}

/** Asks before `work`, which cannot be taken back lightly. Resolves to whether it was done. */
export function confirmed(title, explanation, label, work) {
  return dialog(title, (close, cancel) => {
    cancel.autofocus = true;
    return [
      h("p", explanation),
      row(
        button(label, () => work().then(() => close(true)), "danger"),
        cancel,
      ),
    ];
  });
}

export { toast } from "./toasts.js";
