// The choices that go with a file: its language, its source, and whether it removes entries.

import { Problem } from "../service/problems.js";
import { Form, Submit } from "../ui/actions.js";
import { Cancel, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check, Input, NAME_PATTERN, Select } from "../ui/fields.js";
import { quoted, several } from "../ui/format.js";
import { languageOptions } from "../ui/languages.js";
import { html, useState } from "../ui/view.js";

// These are named as the import's parameters are.
export const DEFAULTS = { column: [], match_by: null, keep_edits: null, mode: "merge", language: null, source: null };

const DEFAULT_SOURCE = "default";
const NEW_SOURCE = "";

/** The name that is offered for a file's source, and by which the file's next version finds it. */
export function sourceNameOf(fileName) {
  const words = fileName.replace(/\.[^.]*$/, "").normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, 64) ?? "";
}

const sourceLabel = (name) => (name === DEFAULT_SOURCE ? "The main file" : quoted(name));

/** Returns a function that asks for the name of a new source, and then chooses it. */
export function useNewSource(sources, fileName, choose) {
  const open = useDialogs();
  return async () => {
    const source = await open(NameSource, { sources, offered: sourceNameOf(fileName ?? "") });
    if (source) choose({ source, match_by: null });
  };
}

function NameSource({ sources, offered, close }) {
  const [name, setName] = useState(offered);

  function use() {
    if (name === DEFAULT_SOURCE || sources.some((one) => one.name === name)) {
      throw new Problem({ cause: `There is a file ${quoted(name)} already.`, remedy: "Choose another name." });
    }
    close(name);
  }

  return html`
    <${Dialog} title="Add a file of its own" close=${close}>
      <${Form} onSubmit=${use}>
        <p>Its entries stand beside the others. Its next version updates only them.</p>
        <${Input} label="Name" required pattern=${NAME_PATTERN} value=${name} onChange=${setName}
          help="Letters, digits, dots, dashes and underscores." />
        <${Footer}><${Submit}>Use this name<//><${Cancel} /><//>
      <//>
    <//>
  `;
}

export function Options({ info, sources, options, choose, onNewSource }) {
  const own = info?.settings.language ?? "en";
  const hasEntries = info?.entries > 0;
  const source = options.source ?? DEFAULT_SOURCE;
  const sizes = new Map([[DEFAULT_SOURCE, 0], [source, 0], ...sources.filter((one) => !one.location).map(({ name, entries }) => [name, entries])]);
  const known = [...sizes].map(([name, size]) => [name, `${sourceLabel(name)}, with ${several(size, "entry", "entries")}`]);

  function setSource({ target }) {
    if (target.value !== NEW_SOURCE) return choose({ source: target.value });
    target.value = source; // It stays the choice if the dialog is cancelled.
    onNewSource();
  }

  const forUpdates = html`
    <${Select} label="It is a new version of" options=${[...known, [NEW_SOURCE, "None: it is a file of its own…"]]}
      value=${source} onInput=${setSource} />
    <${Check} checked=${options.mode === "replace"} onChange=${(isOn) => choose({ mode: isOn ? "replace" : "merge" })}
      help="Entries of other files always stay.">
      Also remove the entries that the file lacks
    <//>
  `;
  return html`
    <div class="columns">
      <${Select}
        label="Language of the file"
        help=${hasEntries && "A file in another language translates the entries."}
        options=${languageOptions([own, options.language ?? own, ...(info?.settings.languages ?? [])])}
        value=${options.language ?? own}
        onChange=${(language) => choose({ language })}
      />
      ${hasEntries && forUpdates}
    </div>
  `;
}
