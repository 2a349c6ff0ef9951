"""An evaluation as text, and as one HTML page that needs no other file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape

from faqmatch.evaluation.charts import line_chart
from faqmatch.evaluation.figures import Evaluation, Figures, Trial

_CONFUSIONS = 20
_WRONG_ANSWERS = 200
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2530; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse } svg { max-width: 100%; height: auto }
th, td { text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #dde2e8 }
td { overflow-wrap: break-word; max-width: 22rem }
"""


def figure_rows(figures: Figures) -> list[tuple[str, str]]:
    def percent(share: float | None) -> str:
        return "n/a" if share is None else f"{share:.1%}"

    at = f"at {figures.threshold:g}"
    return [
        ("Queries", f"{figures.queries:,}"),
        ("Queries with a right entry", f"{figures.answerable:,}"),
        ("Top-1", percent(figures.top_1)),
        ("Coverage at 90% precision", percent(figures.coverage_at_90_precision)),
        ("Calibration error", f"{figures.calibration_error:.3f}"),
        (f"Precision {at}", percent(figures.precision)),
        (f"Coverage {at}", percent(figures.coverage)),
        (f"No-entry queries answered {at}", percent(figures.no_entry_answered)),
    ]


def failure_line(trial: Trial) -> str:
    label, result = trial.query, trial.result
    wanted = " or ".join(label.ids) or ("no answer" if label.fits_no_entry else "another entry")
    got = f"[{result.match.id}]" if result.match else f"no answer ({result.reason})"
    return (
        f"{label.query[:100]!r}{f' for {label.filters}' if label.filters else ''} gets {got}, and should get {wanted}"
    )


def html_report(evaluation: Evaluation, title: str) -> str:
    curve = [(point.coverage, point.precision) for point in evaluation.curve()]
    bins = [(one.confidence, one.accuracy) for one in evaluation.reliability()]
    wrong = [trial for trial in evaluation.trials if trial.result.match and not trial.is_right]
    wrong.sort(key=lambda trial: -trial.confidence)
    confused = Counter(
        tuple(sorted((trial.query.ids[0], trial.result.candidates[0].id)))
        for trial in evaluation.trials
        if trial.query.ids and trial.result.candidates and not trial.is_right
    )
    columns = ["Query", "Right entry", "Answered with", "Its phrasing", "Confidence", "Embedding", "Soft cardinality"]
    parts = [
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>{escape(title)}</h1>',
        _table(["Figure", "Value"], figure_rows(evaluation.figures())),
        "<h2>Thresholds and confidence</h2>",
        line_chart({"": curve}, title="Precision against coverage", x_label="Coverage", y_label="Precision"),
        line_chart({"": bins}, title="Reliability", x_label="Confidence", y_label="Share right", diagonal=True),
        "<h2>Entries most confused with each other</h2>",
        _table(["Entry", "Entry", "Queries"], [(*pair, count) for pair, count in confused.most_common(_CONFUSIONS)]),
        f"<h2>Wrong answers ({len(wrong):,})</h2><p>The most confident first, and at most {_WRONG_ANSWERS}.</p>",
        _table(columns, map(_wrong_answer, wrong[:_WRONG_ANSWERS])),
    ]
    return "\n".join(parts) + "\n</html>\n"


def _wrong_answer(trial: Trial) -> Sequence[str]:
    given = trial.result.candidates[0]
    scores = (f"{score:.2f}" for score in (given.confidence, given.scores.embedding, given.scores.soft_cardinality))
    return [trial.query.query, ", ".join(trial.query.ids) or "(none)", given.id, given.question, *scores]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "\n".join(line(row, "td") for row in rows)
    return f"<table>{line(header, 'th')}\n{body}</table>" if body else "<p>None.</p>"
