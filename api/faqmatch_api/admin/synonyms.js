import { Problem } from "./api.js";
import { same } from "./dom.js";
import { lines, merged } from "./lists.js";
import { dialog, field, form, row, submit, toast } from "./widgets.js";

export async function editSynonyms(kb) {
  const stored = async () => (await kb.get()).settings.synonyms;
  const base = await stored();
  const read = (line) =>
    line
      .split(",")
      .map((term) => term.trim())
      .filter(Boolean);
  const groups = lines(base, { show: (group) => group.join(", "), read, rows: 10, placeholder: "DD, direct debit" });

  async function save() {
    const lone = groups.items().find((group) => group.length < 2);
    if (lone) throw new Problem({ cause: `“${lone}” has no synonym.`, remedy: "Add one after a comma." });
    await kb.call("PATCH", "", { body: { synonyms: merged(base, groups.items(), await stored()) } });
    toast("Saved the synonyms.");
  }

  const help = "Terms that mean the same go on one line, with commas between them. They hold for every entry.";
  await dialog(
    "Synonyms",
    (close, cancel) => form(() => save().then(close), field("Groups", groups, help), row(submit("Save"), cancel)),
    () => !same(groups.items(), base),
  );
}
