import { Problem, reload } from "./api.js";
import { OUTCOMES } from "./candidates.js";
import { differences } from "./differences.js";
import { fill, h, number, several } from "./dom.js";
import {
  badge,
  button,
  card,
  check,
  failure,
  field,
  form,
  heading,
  hint,
  notice,
  row,
  select,
  submit,
  table,
  tiles,
} from "./widgets.js";

const POLL_MILLISECONDS = 250;

export function uploadView(kb, { info }) {
  const stage = h("div.stack", { tabindex: -1 });
  const replace = h("input", { type: "checkbox", onchange: () => file && preview() });
  let file;
  let column = [];
  let latest = 0;

  /** Shows the job's progress, and then what `draw` makes of its report, unless a later job has begun. */
  async function run(title, query, draw) {
    const turn = ++latest;
    const bar = h("progress", { "aria-label": title });
    const detail = hint("Reading the file.");
    fill(stage, card(title, bar, detail));
    const mode = replace.checked ? "replace" : "merge";
    const show = await imported(kb, file, { ...query, mode, column }, ({ done, total }) => {
      if (!total) return;
      Object.assign(bar, { max: total, value: done });
      detail.textContent = `Learnt ${number(done)} of ${several(total, "text")}.`;
    }).then(
      (report) => () => draw(report),
      (error) => () => refusal(error),
    );
    if (turn !== latest) return;
    fill(stage, show()).focus({ preventScroll: true });
    stage.firstChild.scrollIntoView({ block: "nearest" });
  }

  const preview = () => run(`Checking ${file.name}`, { dry_run: true }, previewOf);

  function previewOf(report) {
    async function apply() {
      picker.inert = true; // another preview would hide how this import ends
      await run(`Importing ${file.name}`, { base_revision: report.revision }, finished);
      picker.inert = false;
    }
    const isWorse = report.answers.changes.some(({ effect }) => effect === "worse");
    const isSame = !(report.added + report.changed + report.removed + report.settings.length);
    return [
      card(
        `Preview of ${file.name}`,
        counts(report),
        report.removed > 0 && notice("warn", `${several(report.removed, "entry", "entries")} will be removed.`),
        isWorse && notice("warn", "Some test questions would fare worse.", "They are listed below."),
        hint(isSame ? "The file holds nothing new." : "Nothing changes until you confirm."),
        row(!isSame && button("Confirm and import", apply, "primary"), button("Cancel", reload)),
      ),
      warnings(report.warnings),
      answerChanges(report.answers),
      !isSame && card("Entries that would change", differences(report)),
    ];
  }

  function finished(report) {
    const done = notice("good", `${file.name} is live.`, `It is revision ${report.revision}, which History can undo.`);
    file = null;
    return card(null, done, counts(report), row(h("a.button.primary", { href: kb.link("try") }, "Try a question")));
  }

  function refusal(error) {
    if (error.code !== "ambiguous_columns") return card(null, failure(error), row(button("Check again", preview)));
    return mapping(error.headers, column.length > 0, (chosen) => {
      column = chosen;
      return preview();
    });
  }

  function take(chosen) {
    if (!chosen) return;
    [file, column] = [chosen, []];
    preview();
  }

  const help = "Otherwise entries are added or updated by their id, and none is removed.";
  const subtitle = info
    ? "Add or update many entries from a file."
    : `A first file creates the knowledge base “${kb.name}”.`;
  const option = info?.entries > 0 && check(replace, "Also remove the entries that the file lacks", h("small", help));
  const picker = card(null, dropZone(take), option);
  return [heading("Upload", subtitle), picker, stage];
}

async function imported(kb, file, query, onProgress) {
  let job = await kb.call("POST", "/import", { file, query: { ...query, background: true } });
  while (job.status === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    onProgress((job = await kb.get(`/jobs/${job.id}`)));
  }
  if (job.error) throw new Problem(job.error);
  return job.report;
}

function dropZone(take) {
  const onchange = ({ target }) => {
    take(target.files[0]);
    target.value = ""; // so that the same file can be chosen again, once it is mended
  };
  const zone = h(
    "label.drop",
    {
      ondragover: () => zone.classList.add("over"),
      ondragleave: () => zone.classList.remove("over"),
      ondrop: (event) => {
        zone.classList.remove("over");
        take(event.dataTransfer.files[0]);
      },
    },
    h("input.unseen", { type: "file", onchange }),
    h("strong", "Drop a file here, or choose one"),
    h("small", "Excel, CSV, JSON, YAML, Markdown, a saved web page or a zip of them"),
  );
  return zone;
}

function mapping(headers, isSecondTry, onChosen) {
  const options = headers.map((header) => [header, header]);
  const roles = {
    question: select(options),
    answer: select(options, { value: headers[1] ?? headers[0] }),
    id: select([["", "None"], ...options]),
  };
  const chosen = () => Object.entries(roles).flatMap(([role, { value }]) => (value ? `${role}=${value}` : []));
  return card(
    "Which column is which?",
    isSecondTry ? notice("warn", "Those columns did not fit.") : hint("The file's headers do not make it clear."),
    form(
      () => onChosen(chosen()),
      h("div.columns", field("Question", roles.question), field("Answer", roles.answer), field("Id", roles.id)),
      row(submit("Preview")),
    ),
  );
}

const counts = (report) =>
  tiles(...["Added", "Changed", "Removed", "Unchanged"].map((name) => [name, number(report[name.toLowerCase()])]));

function warnings(found) {
  const line = ({ message, remedy, sheet, row: at, column }) => {
    const place = [sheet, at && `row ${at}`, column && `column ${column}`].filter(Boolean).join(", ");
    return h("li", h("div", place && [badge(place), " "], message, h("small", remedy)));
  };
  return found.length > 0 && card(several(found.length, "warning"), h("ul.list", found.map(line)));
}

function answerChanges({ changes, changed, replayed }) {
  if (!replayed) return null;
  const reply = ({ outcome, best }) =>
    outcome === "answer" ? [h("p.excerpt", best.answer), h("small", best.id)] : OUTCOMES[outcome][0];
  const rows = changes.map(({ query, before, after, effect }) => [
    [query, " ", effect && badge(effect, effect === "better" ? "good" : "bad")],
    reply(before),
    reply(after),
  ]);
  return card(
    "Answers that would change",
    hint(`${number(changed)} of the ${several(replayed, "question")} that were tried on both versions.`),
    changed > 0 && table(["Question", "Now", "After the import"], rows),
  );
}
