// An entry's dates, each of which is a whole day or a time.

import { Input } from "../ui/fields.js";
import { dayOrMoment, isDay, timeOf } from "../ui/format.js";
import { Badge, Row } from "../ui/layout.js";
import { html } from "../ui/view.js";

const DAY = 86_400_000;

/** `value` is ISO text or null. It changes only when the admin edits it. */
export function DateField({ label, value, onChange }) {
  const [day = "", time = ""] = !value ? [] : isDay(value) ? [value] : timeOf(value).toISOString().slice(0, 16).split("T");
  const set = (day, time) => onChange(day ? (time ? `${day}T${time}:00Z` : day) : null);
  return html`
    <${Row}>
      <${Input} label=${label} type="date" max="9999-12-31" value=${day} onChange=${(day) => set(day, time)} />
      <${Input} label="Time (UTC, optional)" aria-label="Time in UTC for ${label.toLowerCase()}" type="time" disabled=${!day}
        value=${time} onChange=${(time) => set(day, time)} />
    <//>
  `;
}

export function DateBadges({ entry: { valid_from: from, valid_until: until } }) {
  const hasEnded = until && +timeOf(until) + DAY * isDay(until) <= Date.now();
  return html`
    ${from && html`<${Badge} tone=${timeOf(from) > Date.now() ? "warn" : "plain"}>Valid from ${dayOrMoment(from)}<//>`}
    ${until && html`<${Badge} tone=${hasEnded ? "warn" : "plain"}>${hasEnded ? "Expired" : "Valid until"} ${dayOrMoment(until)}<//>`}
  `;
}
