// The frame around the views, and the choice of one from the address: #/inbox?kb=default.

import { Kb, call, reload, session } from "./api.js";
import { fill, h, svg } from "./dom.js";
import { entriesView } from "./entries.js";
import { historyView } from "./history.js";
import { inboxView } from "./inbox.js";
import { keysView } from "./keys.js";
import { qualityView } from "./quality.js";
import { createKb, settingsView } from "./settings.js";
import { brand, signInView } from "./sign-in.js";
import { tryView } from "./try.js";
import { uploadView } from "./upload.js";
import { button, empty, failure, field, heading, notice, row, select } from "./widgets.js";

const VIEWS = {
  try: ["Try", tryView, "M4 5h16v11h-9l-5 4v-4H4z"],
  inbox: ["Inbox", inboxView, "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5"],
  entries: ["Entries", entriesView, "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1"],
  upload: ["Upload", uploadView, "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5"],
  history: ["History", historyView, "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2"],
  quality: ["Quality", qualityView, "M5 20v-7M12 20V4M19 20V9"],
  settings: ["Settings", settingsView, "M4 7h16M4 17h16M9 4v6M15 14v6"],
  keys: ["Keys", keysView, "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11 12l9-8M16 8l3 3"],
};

const app = document.getElementById("app");
let latest = 0;

async function draw() {
  const turn = ++latest;
  const page = session.key ? await signedIn().catch(unreachable) : signInView();
  if (turn !== latest) return;
  fill(app, page);
  fill(document.getElementById("toasts"));
  document.title = `${app.querySelector("h1").textContent} · faqmatch`;
  (app.querySelector("input.first") ?? app.querySelector("h1")).focus();
}

async function signedIn() {
  const { kbs } = await call("GET", "kbs");
  const [path, search] = location.hash.slice(2).split("?");
  const query = new URLSearchParams(search);
  const name = query.get("kb") ?? (kbs.find((one) => one.name === "default") ?? kbs[0])?.name ?? "default";
  const info = kbs.find((one) => one.name === name);
  const view = Object.hasOwn(VIEWS, path) ? path : info?.entries ? "try" : "upload";
  const kb = new Kb(name);
  const needsKb = !["upload", "keys"].includes(view);
  const main = h(
    "main.stack",
    { tabindex: -1 },
    info?.problem && notice("bad", "This knowledge base cannot answer.", info.problem),
    needsKb && !info ? missing(kb, VIEWS[view][0]) : VIEWS[view][1](kb, { info, query, kbs }),
  );
  return h(
    "div.frame",
    button("Skip to the content", () => main.focus(), "skip"),
    sidebar(kb, kbs, view),
    main,
  );
}

function sidebar(kb, kbs, current) {
  const names = [...new Set([...kbs.map((one) => one.name), kb.name])];
  const onchange = (event) => (location.hash = new Kb(event.target.value).link(current));
  const links = Object.entries(VIEWS).map(([view, [label, , icon]]) =>
    h(
      "a",
      { href: kb.link(view), "aria-current": view === current && "page" },
      svg("svg", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icon })),
      label,
    ),
  );
  return h(
    "aside.sidebar",
    brand(),
    field(
      "Knowledge base",
      select(
        names.map((name) => [name, name]),
        { value: kb.name, onchange },
      ),
    ),
    h("nav", { "aria-label": "Views" }, links),
    h("button.sign-out", { type: "button", onclick: session.signOut }, "Sign out"),
  );
}

function missing(kb, title) {
  const upload = h("a.button.primary", { href: kb.link("upload") }, "Upload a file");
  return [
    heading(title),
    empty(
      `There is no knowledge base “${kb.name}” yet`,
      row(
        upload,
        button("Start empty", () => createKb(kb.name)),
      ),
    ),
  ];
}

function unreachable(error) {
  const choices = row(button("Try again", reload, "primary"), button("Sign out", session.signOut));
  return h("main.alone", h("div.card", heading("The page could not be loaded"), failure(error), choices));
}

addEventListener("hashchange", draw);
addEventListener("faqmatch:reload", draw);
// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
draw();
