// How far the service is with a file.

import { Button } from "../ui/actions.js";
import { number, several } from "../ui/format.js";
import { Card, Hint, Row } from "../ui/layout.js";
import { html, useState } from "../ui/view.js";

// Each stage of a job, with what the service does in it and what it counts.
const STAGES = {
  encoding: ["Learning the texts", "text"],
  indexing: ["Building the search index"],
  comparing: ["Trying which answers would change", "question"],
  checking: ["Looking for entries that are alike"],
};

export function Working({ title, stage, done, total, isSilent, onCancel, reading = "Reading the file" }) {
  const [isCancelling, setCancelling] = useState(false);
  const [work, unit] = STAGES[stage] ?? [stage ? reading : "Starting"];
  const isCounting = Boolean(unit && total);
  const detail = isCounting ? `${work}: ${number(done)} of ${several(total, unit)}.` : `${work}.`;

  function cancel() {
    setCancelling(true);
    onCancel();
  }

  return html`
    <${Card} title=${title}>
      <progress key=${isCounting} aria-label=${title} ...${isCounting ? { max: total, value: done } : {}} />
      <${Hint}>${isSilent ? "The service is not answering. Trying again." : isCancelling ? "Cancelling." : detail}<//>
      <${Row}><${Button} disabled=${isCancelling} onClick=${cancel}>Cancel<//><//>
    <//>
  `;
}
