// The service's public routes. The key travels in a header, and is forgotten when the tab is closed.

import { Problem } from "./problems.js";

const ROOT = new URL("../..", import.meta.url);
const KEY = "faqmatch.key";

/** It sends a `change` event when the key changes, or stops working. */
class Session extends EventTarget {
  #renewal = null;

  get key() {
    return sessionStorage.getItem(KEY);
  }

  get isExpired() {
    return this.#renewal !== null;
  }

  /** Resolves to whether the admin gave a new key. The page stays as it is meanwhile, so no draft is lost. */
  renew() {
    this.#renewal ??= Promise.withResolvers();
    this.dispatchEvent(new Event("change"));
    return this.#renewal.promise;
  }

  signIn = (key) => {
    sessionStorage.setItem(KEY, key);
    this.#settle(true);
  };

  signOut = () => {
    sessionStorage.clear();
    this.#settle(false);
  };

  giveUp = () => this.#settle(false);

  #settle(isRenewed) {
    this.#renewal?.resolve(isRenewed);
    this.#renewal = null;
    this.dispatchEvent(new Event("change"));
  }
}

export const session = new Session();

export async function send(method, path, options = {}) {
  const { query = {}, body, file, headers = {}, key = session.key } = options;
  const url = new URL(path, ROOT);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  const request = { method, headers: { Authorization: `Bearer ${key}`, ...headers }, cache: "no-store" };
  if (file) {
    request.body = new FormData();
    request.body.append("file", file);
  } else if (body) {
    request.body = JSON.stringify(body);
    request.headers["Content-Type"] = "application/json";
  }
  const response = await fetch(url, request).catch(() => {
    throw new Problem({ cause: "The service cannot be reached.", remedy: "Check the connection and try again." });
  });
  if (response.ok) return response;
  if (response.status === 401 && !("key" in options) && session.key) {
    if (key !== session.key || (await session.renew())) return send(method, path, options);
    throw new Problem({ cause: "Your key no longer works.", remedy: "Try again to sign in with another." }, 401);
  }
  const fromProxy = { cause: `The service answered with status ${response.status}.`, remedy: "Try again shortly." };
  if (response.status === 413) Object.assign(fromProxy, { cause: "That is too large.", code: "too_large" });
  throw new Problem({ ...fromProxy, ...(await response.json().catch(() => ({}))) }, response.status);
}

export async function call(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json();
}

/** The first question that customers may see. */
export const titleOf = (entry) => entry.questions.find((question) => !entry.learned.includes(question));

/** One knowledge base's routes and links. */
export class Kb {
  // The latest revision that this page has seen, so that a trial on another replica shows the edit just made.
  static #revisions = new Map();

  constructor(name) {
    this.name = name;
    this.path = `kbs/${encodeURIComponent(name)}`;
  }

  link(view, query = {}) {
    return `#/${view}?${new URLSearchParams({ kb: this.name, ...query })}`;
  }

  async call(method, path = "", options = {}) {
    const result = await call(method, this.path + path, options);
    const revision = result?.revision ?? result?.report?.revision;
    if (revision !== undefined) this.hasReached(revision);
    return result;
  }

  hasReached(revision) {
    Kb.#revisions.set(this.name, revision);
  }

  get(path, query) {
    return this.call("GET", path, { query });
  }

  async readEntry(id) {
    const response = await send("GET", `${this.path}/entry`, { query: { id } });
    return { entry: await response.json(), etag: response.headers.get("ETag") };
  }

  /** Reads an entry that the page shows, and refuses if its answer is no longer the one shown. */
  async readUnchanged({ id, answer }) {
    const stored = await this.readEntry(id);
    if (stored.entry.answer !== answer) throw new Problem({ code: "stale_entry" });
    return stored;
  }

  /** Replaces the entry that was read with `etag`, or else adds one. The new `etag` is the same if nothing changed. */
  async writeEntry(entry, etag) {
    const response = etag
      ? await send("PUT", `${this.path}/entry`, { query: { id: entry.id }, body: entry, headers: { "If-Match": etag } })
      : await send("POST", `${this.path}/entries`, { body: entry });
    const { revision } = await response.json();
    this.hasReached(revision);
    return { revision, etag: response.headers.get("ETag") };
  }

  /** A trial, which is not counted as traffic. */
  ask(query, options, at) {
    const body = { query, kb: this.name, min_revision: Kb.#revisions.get(this.name), ...options };
    return call("POST", "match", { body, headers: { "X-Record": "false", ...(at && { "X-Match-At": at }) } }).catch((error) => {
      // The revision may belong to a deleted knowledge base of the same name, and then it is never reached.
      Kb.#revisions.delete(this.name);
      throw error;
    });
  }
}
