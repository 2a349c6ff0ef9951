// What a sync would do.

import { entryCount } from "../history/differences.js";
import { Button } from "../ui/actions.js";
import { number, several } from "../ui/format.js";
import { Card, Hint, Notice, Row } from "../ui/layout.js";
import { html } from "../ui/view.js";
import { Counts, Details, Notices } from "../upload/preview.js";

export function SyncPreview({ name, report, onConfirm, onCancel }) {
  const { removed, differences } = report;
  // A further page would fetch the whole source again, so only the first changes are listed.
  const listed = { removed: Math.min(removed, differences.length), total: differences.length, paired: report.pairs.length };
  const listOf = (list) => async (start, end) => report[list].slice(start, end);
  return html`
    <${Card} title="Preview of ${name}">
      <${Counts} report=${report} />
      ${removed > 0 && html`<${Notice} tone="bad" title="${several(removed, "entry", "entries")} that the source lacks will be removed." />`}
      <${Notices} report=${report} />
      <${Hint}>
        Nothing changes until you confirm.
        ${listed.total < entryCount(report) && ` The first ${number(listed.total)} changes are listed below.`}
      <//>
      <${Row}><${Button} look="primary" onClick=${onConfirm}>Confirm and sync<//><${Button} onClick=${onCancel}>Cancel<//><//>
    <//>
    <${Details} ...${{ report, listOf }} ...${listed} />
  `;
}
