import { debounced, h, number, several } from "./dom.js";
import { editEntry } from "./editor.js";
import { editSynonyms } from "./synonyms.js";
import { badge, button, empty, heading, hint, paged, row } from "./widgets.js";

export function entriesView(kb) {
  const search = h("input", { type: "search", "aria-label": "Search", placeholder: "Search", maxlength: 200 });
  const list = paged(25, (page) => kb.get("/entries", { ...page, search: search.value }), draw);
  search.addEventListener("input", debounced(list.restart));
  const edit = async (stored) => (await editEntry(kb, stored)) && list.redraw();

  function draw({ entries, total }) {
    if (total) return [hint(several(total, "entry", "entries")), h("ul.card.list", entries.map(line))];
    if (search.value.trim())
      return empty("No entry has those words", h("p", "Ids, phrasings and answers are searched."));
    return empty("No entries yet", row(h("a.button.primary", { href: kb.link("upload") }, "Upload a file")));
  }

  function line({ id, questions, answer, metadata, enabled }) {
    const tags = Object.entries(metadata).slice(0, 3);
    return h(
      "li.row.tight",
      h(
        "div.grow",
        h("h2.plain", questions[0]),
        h("p.excerpt", answer.slice(0, 400)),
        h(
          "small.row",
          id,
          !enabled && badge("Disabled", "warn"),
          questions.length > 1 && badge(`${number(questions.length)} phrasings`),
          tags.map(([name, values]) => badge(`${name}: ${values.join(", ")}`.slice(0, 60))),
        ),
      ),
      button("Edit", async () => edit(await kb.readEntry(id)), "small", { "aria-label": `Edit ${id}` }),
    );
  }

  const actions = [button("Synonyms", () => editSynonyms(kb)), button("New entry", () => edit({}), "primary")];
  return [heading("Entries", "Each answer, with the ways of asking for it.", actions), search, list];
}
