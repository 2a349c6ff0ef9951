// The fields of the entry editor. `set` takes the fields that change.

import { GeneratedText, textsOf } from "../llm/generated-text.js";
import { Button } from "../ui/actions.js";
import { Cancel, Dialog, Footer, useDialogs } from "../ui/dialogs.js";
import { Check, Input, TextArea } from "../ui/fields.js";
import { languageName, quoted } from "../ui/format.js";
import { AddLanguage } from "../ui/languages.js";
import { Badge, Hint, Row, Text } from "../ui/layout.js";
import { Markdown } from "../ui/markdown.js";
import { html, useState } from "../ui/view.js";
import { EntryChooser } from "./chooser.js";
import { DateField } from "./dates.js";

const rowsFor = (text, fewest) => Math.min(10, Math.max(fewest, text.split("\n").length + 1));

export function EntryFields({ kb, base, notes, settings, form, set }) {
  const bound = (name) => ({ value: form[name], onChange: (value) => set({ [name]: value }) });
  const ticked = (name) => ({ checked: form[name], onChange: (value) => set({ [name]: value }) });
  const addQuestion = (question) => set({ questions: `${form.questions.trimEnd()}\n${question}` });
  const hasTags = Object.keys({ ...base.metadata, ...base.private_metadata }).length > 0;
  const learned = html`
    <${TextArea} label="Learned from customers" rows=${rowsFor(form.learned, 2)} ...${bound("learned")}
      help="These are matched too, but never shown to other customers, as they may hold personal details." />
  `;
  return html`
    <${TextArea} label="Questions" required rows=${rowsFor(form.questions, 3)} ...${bound("questions")}
      help="The ways of asking, one a line. Customers may see these as suggestions." />
    ${base.id && html`<${Suggestions} kb=${kb} id=${base.id} onAccept=${addQuestion} />`}
    ${base.learned.length > 0 && learned}
    <${AnswerField} label="Answer" ...${bound("answer")} />
    <${Check} ...${ticked("enabled")} help="An entry that is switched off is kept, but never answers.">Switched on<//>
    <div>
      <${Section} title="Dates" startsOpen=${Boolean(base.valid_from || base.valid_until)}>
        <${Hint}>Outside its dates the entry never answers. Within them, it takes the place of an undated entry with the same question.<//>
        <div class="columns">
          <${DateField} label="Valid from" ...${bound("valid_from")} />
          <${DateField} label="Valid until" ...${bound("valid_until")} />
        </div>
      <//>
      <${Section} title="Follow-up prompts" startsOpen=${base.prompts.length > 0 || base.context_only}>
        <${Prompts} ...${{ kb, base, notes }} ...${bound("prompts")} />
        <${Check} ...${ticked("context_only")} help="It then answers only after an entry with a prompt that leads here.">
          Only as a follow-up
        <//>
      <//>
      <${Section} title="Translations" startsOpen=${Object.keys(base.translations).length > 0}>
        <${Translations} ...${{ base, settings, form, set }} />
      <//>
      <${Section} title="Counter-examples" startsOpen=${base.counter_examples.length > 0}>
        <${TextArea} label="Counter-examples" hideLabel rows=${rowsFor(form.counter_examples, 2)} ...${bound("counter_examples")}
          help="Questions that must not get this answer, one a line." />
      <//>
      ${textsOf(base.generated).length > 0 &&
      html`<${Section} title="Generated questions"><${GeneratedText} ...${bound("generated")} /><//>`}
      <${Section} title="Tags and link" startsOpen=${hasTags || base.url !== null}>
        <div class="columns">
          <${TextArea} label="Private tags" rows=${rowsFor(form.private_metadata, 2)} placeholder="region: uk" ...${bound("private_metadata")}
            help="A name and a value a line. A chatbot can filter by them, but never sees them." />
          <${TextArea} label="Public tags" rows=${rowsFor(form.metadata, 2)} ...${bound("metadata")}
            help="These go to the chatbot with the answer, so customers may see them." />
        </div>
        <${Input} label="Link" type="url" maxlength="2000" ...${bound("url")} help="Optional. The page that a chatbot can link to." />
        ${!base.id && html`<${Input} label="Id" maxlength="256" ...${bound("id")} help="Optional. Programs know the entry by it." />`}
      <//>
    </div>
  `;
}

function Section({ title, startsOpen, children }) {
  const [isOpen, setOpen] = useState(startsOpen);
  // The browser cannot point at an empty required field while it is folded away.
  const handlers = { onToggle: (event) => setOpen(event.target.open), onInvalidCapture: (event) => (event.currentTarget.open = true) };
  return html`
    <details class="section" open=${isOpen} ...${handlers}>
      <summary>${title}</summary>
      <div class="stack">${children}</div>
    </details>
  `;
}

const AnswerField = ({ value, ...props }) => html`
  <div class="columns">
    <${TextArea} required rows=${rowsFor(value, 5)} value=${value} ...${props}
      help="You can use **bold**, lists and [links](https://example.com)." />
    <div class="field">
      <p class="label">As customers see it</p>
      <div class="preview" tabindex="0" role="group" aria-label="Preview"><${Markdown} text=${value} /></div>
    </div>
  </div>
`;

function Suggestions({ kb, id, onAccept }) {
  const [questions, setQuestions] = useState(null);

  async function suggest() {
    const found = await kb.call("POST", `/entries/${encodeURIComponent(id)}/suggested-questions`);
    setQuestions(found.questions);
  }

  function suggestion(question) {
    const drop = () => setQuestions(questions.filter((one) => one !== question));
    const accept = () => (onAccept(question), drop());
    return html`
      <li class="row tight" key=${question}>
        <div class="grow"><${Text}>${question}<//></div>
        <${Button} look="small" aria-label="Add ${question}" onClick=${accept}>Add<//>
        <${Button} look="small quiet" aria-label="Skip ${question}" onClick=${drop}>Skip<//>
      </li>
    `;
  }

  // A browser would resolve these two ids as part of the address.
  if (id === "." || id === "..") return null;
  return html`
    <${Row}><${Button} look="small" onClick=${suggest}>Suggest more questions<//><//>
    ${questions?.length === 0 && html`<${Hint}>There are no more suggestions.<//>`}
    ${questions?.length > 0 && html`<ul class="list dense">${questions.map(suggestion)}</ul>`}
  `;
}

function Prompts({ kb, base, notes, value: prompts, onChange }) {
  const open = useDialogs();
  const [chosen, setChosen] = useState([]);
  const targets = new Map([...notes.prompt_targets, ...chosen].map((one) => [one.id, one]));

  async function add() {
    const target = await open(ChooseTarget, { kb, except: base.id });
    if (!target) return;
    setChosen([...chosen, target]);
    onChange([...prompts, { text: target.question, id: target.id }]);
  }

  function row(prompt, place) {
    const target = targets.get(prompt.id);
    const help = target
      ? `It leads to ${quoted(target.question)}.`
      : html`<${Badge} tone="bad">Its entry is deleted or switched off<//>`;
    const remove = () => onChange(prompts.toSpliced(place, 1));
    return html`
      <div class="row tight top">
        <div class="grow">
          <${Input} label="Text of prompt ${place + 1}" hideLabel required help=${help} value=${prompt.text}
            onChange=${(text) => onChange(prompts.with(place, { ...prompt, text }))} />
        </div>
        <${Button} look="quiet" aria-label="Remove prompt ${place + 1}" onClick=${remove}>Remove<//>
      </div>
    `;
  }

  return html`
    <${Hint}>A chatbot offers these as buttons after the answer.<//>
    ${prompts.map(row)}
    <${Row}><${Button} look="small" onClick=${add}>Add a prompt…<//><//>
  `;
}

export const ChooseTarget = ({ kb, except, close }) => html`
  <${Dialog} title="Where should the prompt lead?" close=${close}>
    <${EntryChooser} kb=${kb} except=${except} onPick=${close} />
    <${Footer}><${Cancel} /><//>
  <//>
`;

function Translations({ base, settings, form, set }) {
  const { translations: all, confirmed_translations: confirmed = [] } = form;
  const onChange = (translations) => set({ translations });
  const put = (language, fields) => onChange({ ...all, [language]: { ...all[language], ...fields } });

  function confirmation(language) {
    const others = confirmed.filter((one) => one !== language);
    const confirm = (isRight) => set({ confirmed_translations: isRight ? [...others, language] : others });
    return html`
      <${Check} checked=${confirmed.includes(language)} onChange=${confirm} help="Customers get it again once you rewrite it or tick this.">
        The ${languageName(language)} answer is still right
      <//>
    `;
  }

  function translation([language, { questions, answer }]) {
    const name = languageName(language);
    const wasOvertaken = base.outdated_translations.includes(language) || form.answer !== base.answer;
    const isOutdated = wasOvertaken && answer === base.translations[language]?.answer;
    const remove = () => onChange(Object.fromEntries(Object.entries(all).filter(([code]) => code !== language)));
    return html`
      <div class="stack translation" key=${language}>
        <${Row}>
          <h3>${name}</h3>
          ${isOutdated && html`<${Badge} tone="warn">The original has changed since this was written<//>`}
          <span class="grow" />
          <${Button} look="small quiet" aria-label="Remove ${name}" onClick=${remove}>Remove<//>
        <//>
        ${!settings.languages.includes(language) && html`<${Hint}>Also add ${name} under Settings, so that questions in it are understood.<//>`}
        <${TextArea} label="Questions in ${name}" lang=${language} required rows=${rowsFor(questions, 2)}
          value=${questions} onChange=${(questions) => put(language, { questions })} />
        <${AnswerField} label="Answer in ${name}" lang=${language}
          value=${answer} onChange=${(answer) => put(language, { answer })} />
        ${isOutdated && confirmation(language)}
      </div>
    `;
  }

  return html`
    ${Object.entries(all).map(translation)}
    <${AddLanguage} label="Add a translation" first=${settings.languages} taken=${[settings.language, ...Object.keys(all)]}
      onChange=${(language) => put(language, { questions: "", answer: "" })} />
  `;
}
