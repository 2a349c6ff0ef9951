// A random sample of the answers that customers got, to be called right or wrong. That measures the share that is right.

import { saveSettings } from "../settings/change.js";
import { Actions, Button } from "../ui/actions.js";
import { Select } from "../ui/fields.js";
import { moment, number, percent, quoted, several } from "../ui/format.js";
import { Card, Empty, Heading, Hint, Row, Text, Tiles } from "../ui/layout.js";
import { Loaded, useLoad } from "../ui/loading.js";
import { Markdown } from "../ui/markdown.js";
import { changed } from "../ui/toasts.js";
import { html, useLayoutEffect, useState } from "../ui/view.js";
import { AskedWith } from "./asked.js";

const GOALS = [0.01, 0.02, 0.05, 0.1, 0.2].map((share) => [share, `At most ${percent(share)} wrong answers`]);
const GOAL = "faqmatch.goal";
const SURE = 0.9;

export const intervalOf = (share) => (share ? `${percent(share.low)} to ${percent(share.high)}` : "–");

export function ReviewView({ kb }) {
  const [goal, setGoal] = useState(Number(localStorage.getItem(GOAL) ?? 0.05));
  const review = useLoad(() => kb.get("/review", { limit: 1, max_wrong: goal }), [goal]);

  function chooseGoal(value) {
    localStorage.setItem(GOAL, value);
    setGoal(Number(value));
  }

  function draw({ answers: [answer], measured, keep_queries, ...advice }) {
    const turnOn = () => saveSettings(kb, { keep_queries: true }, "Questions are kept from now on.");
    const nothing = keep_queries
      ? html`<${Empty} title="No answer is waiting"><p>The answers that customers get will gather here.</p><//>`
      : html`
          <${Empty} title="Customers' questions are not kept">
            <p>Keep them to review the answers that they get.</p>
            <${Row}><${Button} look="primary" onClick=${turnOn}>Keep customers' questions<//><//>
          <//>
        `;
    const figures = [
      ["Answers reviewed", number(measured.reviewed)],
      ["Wrong", number(measured.reviewed - measured.right)],
      ["Answers that are right", percent(measured.share_right?.value)],
      ["Likely range", intervalOf(measured.share_right)],
    ];
    return html`
      ${answer ? html`<${GivenAnswer} kb=${kb} ...${answer} />` : nothing}
      <${Card} title="Measured quality">
        <${Hint}>From the answers of the last 30 days. The true share lies in the range 19 times out of 20.<//>
        <${Tiles} items=${figures} />
        <div class="row goal">
          <${Select} label="Your goal" hideLabel options=${GOALS} value=${goal} onChange=${chooseGoal} />
          <${Advice} kb=${kb} ...${advice} />
        </div>
      <//>
    `;
  }

  return html`
    <${Heading} title="Review" subtitle="Answers that customers got, drawn at random. Each verdict becomes a test question." />
    <${Loaded} state=${review}>${draw}<//>
  `;
}

function GivenAnswer({ kb, request_id, time, asked, entry }) {
  async function judge(right) {
    const { undo } = await kb.call("POST", "/review", { body: { request_id, right } });
    await changed(kb, `The answer to ${quoted(asked.query)} was called ${right ? "right" : "wrong"}.`, undo);
  }

  // A key presses its button, and so shares the lock that keeps one verdict from being given twice.
  useLayoutEffect(() => {
    function keyDown({ key, repeat, ctrlKey, metaKey, altKey, target }) {
      if (repeat || ctrlKey || metaKey || altKey || target.closest("input, select, textarea, dialog")) return;
      document.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toLowerCase())}"]`)?.click();
    }
    addEventListener("keydown", keyDown);
    return () => removeEventListener("keydown", keyDown);
  }, []);

  const shown = entry && html`<small dir="auto">${entry.question}</small><${Markdown} text=${entry.answer} />`;
  return html`
    <${Actions} as="article" class="card">
      <div aria-live="polite">
        <small>Asked ${moment(time)}<${AskedWith} ...${asked} /></small>
        <h2><${Text}>${asked.query}<//></h2>
      </div>
      <div class="given" tabindex="0" role="group" aria-label="The answer">${shown || "The entry that answered has been deleted."}</div>
      <${Row}>
        <${Button} look="primary" aria-keyshortcuts="r" onClick=${() => judge(true)}>Right<//>
        <${Button} aria-keyshortcuts="w" onClick=${() => judge(false)}>Wrong<//>
        <${Hint}>Or press R or W. A wrong answer goes to the inbox.<//>
      <//>
    <//>
  `;
}

function Advice({ kb, offer, threshold, verdicts_needed }) {
  const say = (text) => html`<p class="grow wide">${text}</p>`;
  if (verdicts_needed) return say(`Review ${several(verdicts_needed, "more answer")} to see which confidence meets it.`);
  if (!offer) return say("No confidence meets it yet. Mend the wrong answers in the inbox, and review more.");
  const certainty = percent(Math.min(offer.certainty, 0.99));
  const sureness = `That is ${certainty} sure${offer.certainty < SURE ? ", so review more" : ""}.`;
  if (offer.threshold === threshold) return say(`The present confidence of ${percent(threshold)} meets it. ${sureness}`);
  const needed = percent(offer.threshold);
  const save = () => saveSettings(kb, { threshold: offer.threshold }, `An answer now needs a confidence of ${needed}.`);
  return html`
    ${say(`A confidence of ${needed} meets it, and still gives ${percent(offer.answers_kept)} of these answers. ${sureness}`)}
    <${Button} look="action" onClick=${save}>Use this confidence<//>
  `;
}
