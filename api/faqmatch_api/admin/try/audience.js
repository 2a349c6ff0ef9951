// Who is asking, and when.

import { DateField } from "../entries/dates.js";
import { Check, Select } from "../ui/fields.js";
import { dayOrMoment } from "../ui/format.js";
import { Row } from "../ui/layout.js";
import { useLoad } from "../ui/loading.js";
import { html } from "../ui/view.js";

export const ANYONE = { filters: {}, include_untagged: true, at: null };

/** The options of a match that describe the customer. */
export const filtersOf = ({ filters, include_untagged }) => (Object.keys(filters).length ? { filters, include_untagged } : {});

export function Audience({ kb, value, onChange }) {
  const { data: keys = {} } = useLoad(() => kb.get("/audiences"), []);
  const { filters, include_untagged, at } = value;

  function choice([key, values]) {
    const pick = (one) => onChange({ filters: Object.fromEntries(Object.entries({ ...filters, [key]: [one] }).filter(([, [own]]) => own)) });
    const options = [["", "Not sent"], ...values.map((one) => [one, one])];
    return html`<${Select} key=${key} label=${key} options=${options} value=${filters[key]?.[0] ?? ""} onChange=${pick} />`;
  }

  const chosen = [...Object.entries(filters).map(([key, [one]]) => `${key} ${one}`), at && dayOrMoment(at)].filter(Boolean);
  const untagged = html`
    <${Check} checked=${include_untagged} onChange=${(isOn) => onChange({ include_untagged: isOn })}>Also entries that lack these tags<//>
  `;
  return html`
    <details class="section">
      <summary>Audience and date${chosen.length > 0 && `: ${chosen.join(", ")}`}</summary>
      <div class="stack">
        <${Row}>${Object.entries(keys).map(choice)}<//>
        ${Object.keys(filters).length > 0 && untagged}
        <${DateField} label="Asked on" value=${at} onChange=${(at) => onChange({ at })} />
      </div>
    </details>
  `;
}
