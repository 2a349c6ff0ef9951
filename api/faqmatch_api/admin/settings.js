import { Kb, Problem, call, reload } from "./api.js";
import { h, several } from "./dom.js";
import {
  button,
  card,
  check,
  confirmed,
  dialog,
  field,
  form,
  heading,
  hint,
  loading,
  row,
  select,
  submit,
  toast,
} from "./widgets.js";

const RANKERS = [
  ["blend", "Blend of meaning and words (recommended)"],
  ["soft_cardinality", "Soft cardinality alone"],
];

export function settingsView(kb, { kbs }) {
  const cards = loading(async () => {
    const info = await kb.get();
    return [privacy(kb, info.settings), matching(kb, info, () => cards.redraw()), removal(kb, info)];
  });
  return [
    heading(
      "Settings",
      `For the knowledge base “${kb.name}”.`,
      button("New knowledge base", () => askName(kbs)),
    ),
    cards,
  ];
}

export async function createKb(name) {
  const kb = new Kb(name);
  // PUT would reset the settings of one that exists.
  if ((await call("GET", "kbs")).kbs.every((one) => one.name !== name)) await kb.call("PUT");
  location.hash = kb.link("entries");
  reload();
}

function askName(kbs) {
  const name = h("input", { required: true, pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]{0,63}" });
  async function create(close) {
    if (kbs.some((one) => one.name === name.value))
      throw new Problem({ cause: "That name is taken.", remedy: "Choose another." });
    await createKb(name.value);
    close();
  }
  const named = field("Name", name, "Letters, digits, dots, dashes and underscores.");
  return dialog("New knowledge base", (close, cancel) =>
    form(() => create(close), named, row(submit("Create"), cancel)),
  );
}

function privacy(kb, settings) {
  const keep = h("input", { type: "checkbox", checked: settings.keep_queries });
  async function save() {
    await kb.call("PATCH", "", { body: { keep_queries: keep.checked } });
    toast(keep.checked ? "Questions are kept from now on." : "New questions are no longer kept.");
  }
  async function erase() {
    const explanation = "This empties the inbox, feedback included. Entries, test questions and counts stay.";
    if (await confirmed("Erase all kept questions?", explanation, "Erase", () => kb.call("DELETE", "/inbox")))
      toast("Erased.");
  }
  const help =
    "The inbox needs them. E-mail addresses and long numbers are masked, but names are not. The text expires.";
  const option = check(keep, "Keep customers' questions", h("small", help));
  return card("Privacy", form(save, option, row(submit("Save privacy"), button("Erase kept questions…", erase))));
}

function matching(kb, { settings, threshold }, redraw) {
  const usual = settings.threshold === null && threshold !== null ? `${threshold}, the default` : "The default";
  const input = (name, attributes) => h("input", { value: settings[name] ?? "", ...attributes });
  const controls = {
    threshold: input("threshold", { type: "number", min: 0, max: 1, step: "any", placeholder: usual }),
    language: input("language", { required: true, pattern: "[a-z]{2,3}" }),
    ranker: select(RANKERS, { value: settings.ranker }),
    encoder: input("encoder", { placeholder: "Default for the language" }),
    cross_encoder: input("cross_encoder", { placeholder: "None" }),
  };

  /** Only what was changed here, so that another admin's changes stay. */
  async function save() {
    const read = ({ type, value }) => (!value.trim() ? null : type === "number" ? Number(value) : value.trim());
    const values = Object.entries(controls).map(([name, control]) => [name, read(control)]);
    await kb.call("PATCH", "", {
      body: Object.fromEntries(values.filter(([name, value]) => value !== settings[name])),
    });
    toast("Saved the settings.");
    await redraw();
  }

  return card(
    "Matching",
    form(
      save,
      h(
        "div.columns",
        field("Threshold", controls.threshold, "The confidence that an answer needs: 0.8 is 80%."),
        field("Language", controls.language, "A code such as en, de or es. A change can take minutes."),
      ),
      h(
        "details",
        h("summary", "Models"),
        h(
          "div.stack",
          hint("A change here resets the threshold, and can take minutes. The old settings answer meanwhile."),
          field("Ranker", controls.ranker),
          h("div.columns", field("Encoder", controls.encoder), field("Cross-encoder", controls.cross_encoder)),
        ),
      ),
      row(submit("Save matching")),
    ),
  );
}

function removal(kb, info) {
  const contents = `${several(info.entries, "entry", "entries")} and ${several(info.revision, "revision")}`;
  async function remove() {
    const explanation = `Its ${contents} are deleted for good. Export it under History first, if you may need it.`;
    if (await confirmed(`Delete “${kb.name}”?`, explanation, "Delete", () => kb.call("DELETE"))) location.hash = "#/";
  }
  return card("Delete this knowledge base", hint(`It has ${contents}.`), row(button("Delete…", remove)));
}
