// The frame around the views, and the choice of one from the address: #/inbox?kb=default.

import { EntriesView } from "./entries/entries.js";
import { HealthView } from "./health/health.js";
import { HistoryView } from "./history/history.js";
import { InboxView } from "./inbox/inbox.js";
import { AuditView } from "./keys/audit.js";
import { KeysView } from "./keys/keys.js";
import { Brand, SignIn, SignInAgain } from "./keys/sign-in.js";
import { QualityView } from "./quality/quality.js";
import { ReviewView } from "./quality/review.js";
import { TestQuestionsView } from "./quality/test-questions.js";
import { ReportView } from "./report/report.js";
import { Kb, call, session } from "./service/api.js";
import { withoutApiWords } from "./service/problems.js";
import { SettingsView, createKb } from "./settings/settings.js";
import { SourcesView } from "./sources/sources.js";
import { TryView } from "./try/try.js";
import { Button } from "./ui/actions.js";
import { DialogHost, hasUnsavedText, mayDiscard } from "./ui/dialogs.js";
import { Select } from "./ui/fields.js";
import { Empty, Failure, Heading, Notice, Row } from "./ui/layout.js";
import { useLoad } from "./ui/loading.js";
import { Toasts, clearToast, leaveView } from "./ui/toasts.js";
import { html, render, useLayoutEffect, useMemo, useRef, useState } from "./ui/view.js";
import { UploadView } from "./upload/upload.js";

const VIEWS = {
  try: ["Try", TryView, "M4 5h16v11h-9l-5 4v-4H4z"],
  inbox: ["Inbox", InboxView, "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5"],
  health: ["Health", HealthView, "M3 12h4l3-7 4 14 3-7h4"],
  entries: ["Entries", EntriesView, "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1"],
  upload: ["Upload", UploadView, "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5"],
  sources: ["Sources", SourcesView, "M20 11a8 8 0 0 0-14-4L4 9M4 4v5h5M4 13a8 8 0 0 0 14 4l2-2M20 20v-5h-5"],
  history: ["History", HistoryView, "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2"],
  review: ["Review", ReviewView, "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM8 12l3 3 5-6"],
  report: ["Report", ReportView, "M11 5a8 8 0 1 0 8 8h-8zM15 3v6h6a6 6 0 0 0-6-6z"],
  quality: ["Quality", QualityView, "M5 20v-7M12 20V4M19 20V9"],
  tests: ["Tests", TestQuestionsView, "M4 7l2 2 3-4M4 17l2 2 3-4M13 7h7M13 17h7"],
  settings: ["Settings", SettingsView, "M4 7h16M4 17h16M9 4v6M15 14v6"],
  keys: ["Keys", KeysView, "M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11 12l9-8M16 8l3 3"],
  audit: ["Audit log", AuditView, "M6 3h12v18H6zM9 8h6M9 12h6M9 16h3"],
};
const WITHOUT_KB = ["upload", "sources", "keys", "audit"];

function App() {
  const [, redraw] = useState();
  useLayoutEffect(() => session.addEventListener("change", redraw), []);
  useLayoutEffect(() => {
    if (session.key) return;
    clearToast();
    focusView();
  }, [session.key]);
  if (!session.key) return html`<${SignIn} />`;
  return html`<${SignedIn} />${session.isExpired && html`<${SignInAgain} />`}`;
}

function SignedIn() {
  const address = useAddress();
  const { data, error, reload } = useLoad(async () => ({ address, ...(await call("GET", "kbs")) }), [address]);
  // A refresh that fails must not take away a view that the admin is working in.
  const last = useRef();
  last.current = data ?? last.current;
  if (last.current?.address === address) return html`<${Frame} key=${address} ...${last.current} refresh=${reload} />`;
  if (error) return html`<${Unreachable} error=${error} retry=${reload} />`;
  return html`<div class="frame"><aside class="sidebar"><${Brand} /></aside><p class="loading" aria-busy>Loading…</p></div>`;
}

/** The part of the address that names the view. Leaving a view with unsaved text asks first. */
function useAddress() {
  const [address, setAddress] = useState(location.hash);
  useLayoutEffect(() => {
    function follow(event) {
      if (hasUnsavedText() && !mayDiscard()) return history.pushState(null, "", event.oldURL);
      leaveView();
      setAddress(location.hash);
    }
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return address;
}

function routeOf(address, kbs, views) {
  const [path, search] = address.slice(2).split("?");
  const query = new URLSearchParams(search);
  const name = query.get("kb") ?? (kbs.find((one) => one.name === "default") ?? kbs[0])?.name ?? "default";
  const hasEntries = kbs.some((one) => one.name === name && one.entries);
  const view = [path, hasEntries ? "try" : "upload", "report"].find((one) => Object.hasOwn(views, one));
  return { kb: new Kb(name), query, view };
}

function Frame({ address, kbs, read_only, refresh }) {
  const views = useMemo(() => (read_only ? { report: VIEWS.report } : VIEWS), []);
  const { kb, query, view } = useMemo(() => routeOf(address, kbs, views), []);
  const info = kbs.find((one) => one.name === kb.name);
  const [title, View] = VIEWS[view];
  const Shown = info || read_only || WITHOUT_KB.includes(view) ? View : MissingKb;
  useLayoutEffect(focusView, []);
  return html`
    <div class="frame">
      <${Button} look="skip" onClick=${focusView}>Skip to the content<//>
      <${Sidebar} kb=${kb} kbs=${kbs} views=${views} current=${view} />
      <main class="stack">
        <${Toasts} />
        ${info?.problem && html`<${Notice} tone="bad" title="This knowledge base cannot answer.">${withoutApiWords(info.problem)}<//>`}
        <${DialogHost}><${Shown} ...${{ kb, info, kbs, query, refresh, title }} /><//>
      </main>
    </div>
  `;
}

function focusView() {
  const heading = document.querySelector("h1");
  document.title = `${heading.textContent} · faqmatch`;
  (document.querySelector("main [autofocus]") ?? heading).focus();
}

function Sidebar({ kb, kbs, views, current }) {
  const names = [...new Set([...kbs.map((one) => one.name), kb.name])].map((name) => [name, name]);
  const switchTo = (name) => (location.hash = new Kb(name).link(current));
  const link = ([view, [label, , icon]]) => html`
    <a href=${kb.link(view)} aria-current=${view === current ? "page" : null}>
      <svg viewBox="0 0 24 24" aria-hidden="true"><path d=${icon} /></svg>${label}
    </a>
  `;
  return html`
    <aside class="sidebar">
      <${Brand} />
      <${Select} label="Knowledge base" options=${names} value=${kb.name} onChange=${switchTo} />
      <nav aria-label="Views">${Object.entries(views).map(link)}</nav>
      <button class="sign-out" type="button" onClick=${session.signOut}>Sign out</button>
    </aside>
  `;
}

const MissingKb = ({ kb, title, refresh }) => html`
  <${Heading} title=${title} />
  <${Empty} title="There is no knowledge base “${kb.name}” yet">
    <${Row}>
      <a class="button primary" href=${kb.link("upload")}>Upload a file</a>
      <${Button} onClick=${() => createKb(kb.name).then(refresh)}>Start empty<//>
    <//>
  <//>
`;

const Unreachable = ({ error, retry }) => html`
  <main class="alone">
    <div class="card">
      <${Heading} title="The page could not be loaded" />
      <${Failure} error=${error} />
      <${Row}><${Button} look="primary" onClick=${retry}>Try again<//><${Button} onClick=${session.signOut}>Sign out<//><//>
    </div>
  </main>
`;

addEventListener("beforeunload", (event) => hasUnsavedText() && event.preventDefault());
// A file that misses the drop zone would otherwise replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

const root = document.getElementById("app");
root.replaceChildren();
render(html`<${App} />`, root);
