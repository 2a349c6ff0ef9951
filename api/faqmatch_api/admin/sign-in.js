import { Problem, call, reload, session } from "./api.js";
import { h } from "./dom.js";
import { field, form, row, submit } from "./widgets.js";

const WRONG_KEY = { cause: "That is not an admin key of this service.", remedy: "Check it and try again." };

export const brand = () => h("p.brand", h("img", { src: "admin/icon.svg", alt: "" }), "faqmatch");

export function signInView() {
  const input = h("input.first", { type: "password", required: true, autocomplete: "current-password" });

  async function signIn() {
    const key = input.value.trim();
    if (/[^ -~]/.test(key)) throw new Problem(WRONG_KEY); // no header can hold it
    await call("GET", "kbs", { key }).catch((error) => {
      throw [401, 403].includes(error.status) ? new Problem(WRONG_KEY) : error;
    });
    session.signIn(key);
    reload();
  }

  const help = "The service shows it when it starts, unless FAQMATCH_ADMIN_KEY sets it.";
  const user = h("input", { hidden: true, autocomplete: "username", value: "admin" }); // for password managers
  const fields = form(signIn, user, field("Admin key", input, help), row(submit("Sign in")));
  return h("main.alone", h("div.card", brand(), h("h1", "Sign in"), fields));
}
