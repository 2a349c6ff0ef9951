// The calls to the language model, in Quality.

import { number, percent } from "../ui/format.js";
import { Card, Hint, Notice, Tiles } from "../ui/layout.js";
import { useLoad } from "../ui/loading.js";
import { html } from "../ui/view.js";

export function LlmCalls({ kb, days }) {
  const { data } = useLoad(() => kb.get("/llm-calls", { days }), [days]);
  if (!data?.calls) return null;
  const tiles = [
    ["Calls", number(data.calls)],
    ["Share of questions", percent(data.share)],
    ["Tokens sent", number(data.input_tokens)],
    ["Tokens received", number(data.output_tokens)],
  ];
  return html`
    <${Card} title="Calls to the language model">
      <${Tiles} items=${tiles} />
      ${data.calls_today >= data.calls_per_day &&
      html`<${Notice} tone="warn" title="Today's calls are used up.">Until midnight UTC, doubtful questions get suggestions only.<//>`}
      <${Hint}>
        Calls today: ${number(data.calls_today)} of ${number(data.calls_per_day)}. Days are counted in UTC. Accept its verdicts in
        the inbox to need fewer. The figures on test questions are those without the language model.
      <//>
    <//>
  `;
}
