import { call } from "./api.js";
import { h, moment } from "./dom.js";
import {
  badge,
  button,
  confirmed,
  dialog,
  empty,
  field,
  form,
  heading,
  hint,
  loading,
  row,
  select,
  submit,
} from "./widgets.js";

const ROLES = [
  ["match", "Match"],
  ["admin", "Admin"],
];

export function keysView(_kb, { kbs }) {
  const list = loading(async () => {
    const { keys } = await call("GET", "keys");
    if (keys.length) return h("ul.card.list", keys.map(line));
    return empty("No keys have been made here", h("p", "The keys in the service's own settings are not listed."));
  });

  function line({ id, name, role, kb, time }) {
    const explanation = "Whatever uses it stops working at once.";
    const revoke = async () =>
      (await confirmed(`Revoke “${name}”?`, explanation, "Revoke", () => call("DELETE", `keys/${id}`))) &&
      list.redraw();
    return h(
      "li.row",
      h("div.grow.wide", name, h("small", `Opens ${kb ? `“${kb}”` : "all knowledge bases"}. Made ${moment(time)}.`)),
      badge(role, role === "admin" ? "warn" : "plain"),
      button("Revoke…", revoke, "small", { "aria-label": `Revoke ${name}` }),
    );
  }

  async function create() {
    const made = await askForKey(kbs);
    if (!made) return;
    list.redraw();
    const secret = h("input", { value: made.key, readonly: true, onfocus: () => secret.select() });
    const shown = field("Key", secret, "It is shown only this once.");
    await dialog("Copy the key now", (close) => [shown, row(button("Done", close, "primary"))]);
  }

  const subtitle = "Give each person and each chatbot its own, so that History names it.";
  return [heading("Keys", subtitle, button("New key", create, "primary")), list];
}

function askForKey(kbs) {
  const name = h("input", { required: true, maxlength: 100 });
  const role = select(ROLES);
  const scope = select([["", "All"], ...kbs.map((one) => [one.name, one.name])]);
  const make = () => call("POST", "keys", { body: { name: name.value, role: role.value, kb: scope.value || null } });
  return dialog("New key", (close, cancel) =>
    form(
      () => make().then(close),
      field("Name", name, "The person or the chatbot that will use it."),
      field("Role", role, "A match key asks questions and gives feedback. An admin key can also change everything."),
      field("Knowledge base", scope),
      hint("If chatbots have needed no key so far, the first match key may shut them out until they have one."),
      row(submit("Create"), cancel),
    ),
  );
}
