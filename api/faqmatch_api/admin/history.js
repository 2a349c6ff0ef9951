import { send } from "./api.js";
import { differences } from "./differences.js";
import { h, moment } from "./dom.js";
import { badge, button, dialog, heading, hint, paged, row, toast } from "./widgets.js";

const FORMATS = { xlsx: "Excel", csv: "CSV", json: "JSON" };

export function historyView(kb) {
  const list = paged(25, (page) => kb.get("/revisions", page), draw);

  function draw({ revisions, total }) {
    const line = ({ revision, time, key, summary }) => {
      const action = (label, spoken, work) => button(label, work, "small", { "aria-label": `${spoken} ${revision}` });
      return h(
        "li.row",
        h("span.count", revision),
        h("div.grow.wide", summary, h("small", `${moment(time)}, by ${key}`)),
        revision === total && badge("Live", "good"),
        revision < total && action("Roll back", "Roll back to revision", () => rollBack(revision, total)),
        action("Changes", "Changes of revision", () => showChanges(revision)),
      );
    };
    return h("ol.card.list", revisions.map(line));
  }

  async function showChanges(revision) {
    const diff = await kb.get("/diff", { from: revision - 1, to: revision });
    await dialog(`Revision ${revision}`, (close) => [differences(diff), row(button("Close", close))]);
  }

  async function rollBack(revision, latest) {
    const diff = await kb.get("/diff", { from: latest, to: revision });
    diff.settings = diff.settings.filter(({ name }) => name !== "keep_queries"); // a rollback leaves it alone
    async function confirm(close) {
      await kb.call("POST", "/rollback", { body: { revision, base_revision: latest } });
      toast(`Rolled back to revision ${revision}.`);
      close();
    }
    await dialog(`Roll back to revision ${revision}?`, (close, cancel) => [
      hint("These changes become a new revision, so the rollback can be undone too."),
      differences(diff),
      row(
        button("Roll back", () => confirm(close), "primary"),
        cancel,
      ),
    ]);
    await list.redraw();
  }

  async function download(format) {
    const response = await send("GET", `${kb.path}/export`, { query: { format } });
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: `${kb.name}.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  const exports = Object.entries(FORMATS).map(([format, name]) => button(`Export ${name}`, () => download(format)));
  return [heading("History", "Every change is a revision that you can return to.", exports), list];
}
