// Asking for the admin key: at the start, and again over the page when the key stops working.

import { call, session } from "../service/api.js";
import { Problem } from "../service/problems.js";
import { Button, Form, Submit } from "../ui/actions.js";
import { Dialog, Footer } from "../ui/dialogs.js";
import { Input } from "../ui/fields.js";
import { Row } from "../ui/layout.js";
import { html, useState } from "../ui/view.js";

const WRONG_KEY = { cause: "That is not an admin key of this service.", remedy: "Check it and try again." };

export const Brand = () => html`<p class="brand"><img src="admin/icon.svg" alt="" />faqmatch</p>`;

function KeyForm({ help, children }) {
  const [typed, setTyped] = useState("");

  async function signIn() {
    const key = typed.trim();
    // A header cannot hold other characters.
    if (/[^ -~]/.test(key)) throw new Problem(WRONG_KEY);
    await call("GET", "kbs", { key }).catch((error) => {
      throw [401, 403].includes(error.status) ? new Problem(WRONG_KEY) : error;
    });
    session.signIn(key);
  }

  // Password managers look for a user name.
  return html`
    <${Form} onSubmit=${signIn}>
      <input hidden autocomplete="username" value="admin" />
      <${Input} label="Admin key" help=${help} value=${typed} onChange=${setTyped}
        type="password" autocomplete="current-password" required autofocus />
      ${children}
    <//>
  `;
}

export const SignIn = () => html`
  <main class="alone">
    <div class="card">
      <${Brand} />
      <h1>Sign in</h1>
      <${KeyForm} help="Whoever runs the service can give you one.">
        <${Row}><${Submit}>Sign in<//><//>
      <//>
    </div>
  </main>
`;

export const SignInAgain = () => html`
  <${Dialog} title="Your key no longer works" close=${session.giveUp}>
    <${KeyForm} help="It may have expired, or been revoked. Sign in with another, and what you have typed is kept.">
      <${Footer}><${Submit}>Sign in<//><${Button} onClick=${session.giveUp}>Not now<//><//>
    <//>
  <//>
`;
