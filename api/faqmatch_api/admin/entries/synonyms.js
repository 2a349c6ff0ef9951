// The dialog for a knowledge base's synonyms.

import { Problem } from "../service/problems.js";
import { saveSettings } from "../settings/change.js";
import { Form, Submit } from "../ui/actions.js";
import { Cancel, Dialog, Footer } from "../ui/dialogs.js";
import { TextArea } from "../ui/fields.js";
import { quoted } from "../ui/format.js";
import { fromLines, merged, toLines } from "../ui/lists.js";
import { html, useState } from "../ui/view.js";

const show = (group) => group.join(", ");
const read = (line) => line.split(",").map((term) => term.trim()).filter(Boolean);

export function Synonyms({ kb, base, close }) {
  const [text, setText] = useState(toLines(base, show));

  async function save() {
    const groups = fromLines(text, base, show, read);
    const lone = groups.find((group) => group.length < 2);
    if (lone) throw new Problem({ cause: `${quoted(show(lone))} has no synonym.`, remedy: "Add one after a comma." });
    const { settings } = await kb.get();
    await saveSettings(kb, { synonyms: merged(base, groups, settings.synonyms) }, "Saved the synonyms.");
    close();
  }

  return html`
    <${Dialog} title="Synonyms" close=${close} dirty=${text !== toLines(base, show)}>
      <${Form} onSubmit=${save}>
        <${TextArea} label="Groups" rows="10" placeholder="DD, direct debit" value=${text} onChange=${setText}
          help="Terms that mean the same go on one line, with commas between them. They hold for every entry." />
        <${Footer}><${Submit}>Save<//><${Cancel} /><//>
      <//>
    <//>
  `;
}
