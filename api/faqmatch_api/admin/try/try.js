// Asking as a customer would.

import { ChooseTarget } from "../entries/editor-fields.js";
import { useEditor } from "../entries/editor.js";
import { HANDED_OVER, useFixes } from "../inbox/fixes.js";
import { Actions, Button, Form, Submit } from "../ui/actions.js";
import { useDialogs } from "../ui/dialogs.js";
import { Input, Select } from "../ui/fields.js";
import { languageName, percent, quoted } from "../ui/format.js";
import { languageOptions } from "../ui/languages.js";
import { Badge, Card, Empty, Heading, Hint, Row, Text } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { Clipped, Markdown } from "../ui/markdown.js";
import { changed, toast } from "../ui/toasts.js";
import { html, useEffect, useState } from "../ui/view.js";
import { ANYONE, Audience, filtersOf } from "./audience.js";
import { Meter, OUTCOMES } from "./candidates.js";
import { reasonOf } from "./reasons.js";

export function TryView({ kb, info: { settings } }) {
  const [handedOver] = useState(sessionStorage.getItem(HANDED_OVER));
  useEffect(() => sessionStorage.removeItem(HANDED_OVER), []);
  // A message has a `query`, a `language`, an `audience`, and in a conversation the `previous` turn.
  const [typed, setTyped] = useState({ query: handedOver ?? "", language: "", audience: ANYONE });
  const [asked, setAsked] = useState(handedOver && typed);

  function ask(message) {
    setTyped(message);
    setAsked(message);
  }

  function followUp(previous, query = "") {
    const message = { ...typed, previous, query };
    if (query) return ask(message);
    setTyped(message);
    document.querySelector("main input").focus();
  }

  const languages = [["", "The question's language"], ...languageOptions([settings.language, ...settings.languages])];
  const conversation = () => html`
    <${Row}>
      <${Badge}>A follow-up to ${quoted(typed.previous.query)}<//>
      <${Button} look="small quiet" onClick=${() => setTyped({ ...typed, previous: null })}>Start over<//>
    <//>
  `;
  const intro = html`
    <${Empty} title="Ask a question"><p>You will see what a customer would get, and why. Trials do not count as traffic.</p><//>
  `;
  const trial = { kb, settings, asked, followUp, isCurrent: asked === typed, isCustomers: asked?.query === handedOver };
  return html`
    <${Heading} title="Try" subtitle="See how a question is answered, and correct it if need be.">
      <${Select} label="Answer in" options=${languages} value=${typed.language}
        onChange=${(language) => (asked === typed ? ask : setTyped)({ ...typed, language })} />
    <//>
    ${typed.previous && conversation()}
    <${Form} class="ask" onSubmit=${() => ask({ ...typed })}>
      <${Input} label="A customer's question" hideLabel class="large" placeholder="Ask as a customer would" required autofocus
        value=${typed.query} onChange=${(query) => setTyped({ ...typed, query })} />
      <${Submit}>Ask<//>
    <//>
    <${Audience} kb=${kb} value=${typed.audience}
      onChange=${(change) => (asked === typed ? ask : setTyped)({ ...typed, audience: { ...typed.audience, ...change } })} />
    <div aria-live="polite">${asked ? html`<${Trial} key=${asked} ...${trial} />` : intro}</div>
  `;
}

/** One message's result. Its buttons show only while that message is still the one in the box. */
function Trial({ kb, settings, asked, followUp, isCurrent, isCustomers }) {
  const { query, language, previous, audience } = asked;
  const context = previous ? { previous_id: previous.id, previous_query: previous.query } : undefined;
  // A prompt's text is the same in every language, so only the answer before it tells the customer's.
  const wanted = language || (previous?.prompts?.some(({ text }) => text === query) ? previous.language : undefined);
  const state = useLoad(() => kb.ask(query, { top_k: 4, explain: true, context, language: wanted, ...filtersOf(audience) }, audience.at), []);
  const draw = (result) => html`
    <${Verdict} ...${{ query, result, settings, isCurrent }} followUp=${(text) => followUp({ ...result.match, query }, text)} />
    ${isCurrent && html`<${Closest} ...${{ kb, query, previous, audience, result, isCustomers }} />`}
  `;
  return html`<${Loaded} state=${state}>${draw}<//>`;
}

function Verdict({ query, result, settings, isCurrent, followUp }) {
  const { outcome, match, parts } = result;
  const [label, tone] = OUTCOMES[outcome];
  const prompt = ({ text }) => html`<${Button} look="small action" onClick=${() => followUp(text)}><${Text}>${text}<//><//>`;
  const part = (one) => html`
    <div class="part">
      <${Row}><${Badge} tone=${OUTCOMES[one.outcome][1]}>${OUTCOMES[one.outcome][0]}<//><h3 dir="auto">${one.query}</h3><//>
      ${one.match && html`<${Markdown} text=${one.match.answer} />`}
    </div>
  `;
  const whole = html`
    <${Row}><${Badge} tone=${tone}>${label}<//><span>${reasonOf(result)}</span><//>
    ${match && html`<${Markdown} text=${match.answer} />`}
    ${match?.passage && html`<div class="passage"><${Hint}>The part that fits best:<//><${Markdown} text=${match.passage} /></div>`}
    ${match?.language && match.language !== settings.language && html`<${Hint}>This is the ${languageName(match.language)} translation.<//>`}
    ${outcome === "suggest" && html`<${Hint}>The chatbot can offer the closest entries as “Did you mean…?”<//>`}
  `;
  const inParts = html`<p>The message asks ${parts?.length} questions, and each gets its own result.</p>${parts?.map(part)}`;
  const next = html`
    <${Row}>${match?.prompts?.map(prompt)}<${Button} look="small quiet" onClick=${() => followUp()}>Ask a follow-up<//><//>
  `;
  return html`
    <section class="card verdict ${outcome}">
      ${!isCurrent && html`<${Hint}>You asked ${quoted(query)}.<//>`}
      ${parts?.length ? inParts : whole}
      ${result.hint && html`<${Hint}>The chatbot is told: ${result.hint}<//>`}
      ${isCurrent && next}
    </section>
  `;
}

/** A follow-up needs the turn before it, and two questions need two entries, so neither is taught to an entry. */
function Closest({ kb, query, previous, audience, result, isCustomers }) {
  const open = useDialogs();
  const isExact = result.reason === "exact_match";
  const fixes = useFixes(kb, { areCustomers: isCustomers, take: isExact || result.reason === "tie", audience: filtersOf(audience) });
  const editor = useEditor(kb);
  const standsAlone = !previous && !result.parts?.length;

  async function redirectPrompt() {
    const target = await open(ChooseTarget, { kb, except: previous.id });
    if (!target) return;
    const { entry, etag } = await kb.readEntry(previous.id);
    const leading = entry.prompts.filter(({ id }) => id === result.match.id);
    const pressed = leading.find(({ text }) => text === query) ?? leading[0];
    const prompts = entry.prompts.map((one) => (one === pressed ? { ...one, id: target.id } : one));
    const written = await kb.writeEntry({ ...entry, prompts }, etag);
    if (written.etag === etag) return toast("Nothing had changed, so nothing was saved.");
    changed(kb, `The prompt now leads to ${quoted(target.question)}.`, { revision: written.revision });
  }

  function candidate(entry, place) {
    const isAnswer = result.match?.id === entry.id;
    const action = (label, onClick, look = "small") =>
      html`<${Button} look=${look} aria-label="${label}: ${entry.question}" onClick=${onClick}>${label}<//>`;
    return html`
      <li key=${entry.id}>
        <h3 dir="auto">${entry.question}</h3>
        <${Meter} confidence=${entry.confidence} threshold=${result.threshold} />
        ${!isAnswer && html`<${Clipped} text=${entry.answer} />`}
        <div class="row pairs" dir="auto">${result.explain.candidates[place]?.words?.map(wordPair)}</div>
        <div class="row actions">
          ${standsAlone && !(isExact && isAnswer) && action("This is right", () => fixes.apply("phrasings", [query], entry))}
          ${standsAlone && isAnswer && action("This is wrong", () => fixes.apply("counter_examples", [query], entry))}
          ${action("Edit", () => editor.edit(entry.id), "small quiet")}
        </div>
      </li>
    `;
  }

  const others = html`
    <${Row}>
      <${Button} onClick=${() => fixes.choose([query])}>Another entry…<//>
      <${Button} onClick=${() => fixes.newEntry([query])}>New entry…<//>
    <//>
  `;
  const key = `A bar shows how sure the service is, and its mark the ${percent(result.threshold)} that an answer needs. Green words are in the entry's question too.`;
  return html`
    <${Actions} class="stack">
      <${Card} title="Closest entries">
        <${Hint}>${result.candidates.length ? key : "No entry comes close."}<//>
        <ol class="list candidates">${result.candidates.map(candidate)}</ol>
        ${standsAlone && others}
        ${result.reason === "prompt" && previous?.id && html`<${Row}><${Button} onClick=${redirectPrompt}>Lead the prompt elsewhere…<//><//>`}
      <//>
    <//>
  `;
}

function wordPair({ query, phrasing }) {
  if (!phrasing) return html`<span class="pair unmatched">${query}<span class="unseen"> has no match</span></span>`;
  return html`<span class="pair">${query === phrasing ? query : `${query} ≈ ${phrasing}`}</span>`;
}
