"""The commands that work on a file, with no server."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faqmatch_api.cli import options
from faqmatch_api.cli.options import FAQ, FILE, NEW_FILE, say

if TYPE_CHECKING:
    from faqmatch.entries import Entry
    from faqmatch.evaluation.figures import Evaluation
    from faqmatch.formats import Reading
    from faqmatch.kb_settings import KbSettings
    from faqmatch.results import Candidate

_FAILURES_SHOWN = 20


@click.command()
@click.argument("file", type=FAQ)
@click.argument("question")
@options.as_json
@click.option("--explain", is_flag=True, help="Print JSON, with why each candidate scored as it did.")
@click.option("--previous-id", metavar="ID", help="The entry that answered the turn before.")
@click.option("--previous-query", metavar="TEXT", help="The customer's message in the turn before.")
@click.option("--answer-language", metavar="CODE", help="Answer in this language if the entry has a translation.")
@options.generate
@options.columns
@options.kb_settings
def ask(
    file: str,
    question: str,
    as_json: bool,
    explain: bool,
    previous_id: str | None,
    previous_query: str | None,
    answer_language: str | None,
    generate: bool,
    columns: dict[str, str],
    **settings: Any,
) -> None:
    """Match one question against a FAQ file, a folder or an address, with no server.

    \b
    faqmatch ask examples/bank.csv "i lost my card"
    faqmatch ask examples/bank.de.csv "meine Karte ist weg" --language de --json
    """
    from faqmatch.progress import progress_bar
    from faqmatch.results import MatchRequest
    from faqmatch.service.matcher import checked, local_service

    context = {"previous_id": previous_id, "previous_query": previous_query}
    request = checked(MatchRequest, query=question, explain=explain, context=context, language=answer_language)
    reading = options.read_faq(file, columns, settings["language"])
    chosen = settings_for(reading, settings)
    entries = _prepared(reading.entries, chosen) if generate else reading.entries
    with progress_bar("Encoding", "texts") as progress:
        result = local_service(entries, chosen, progress).match(request)
    if as_json or explain:
        options.echo_file(result.model_dump_json(indent=2).encode() + b"\n")
    elif any(part.match for part in result.parts):
        shown = (_described(part.match) if part.match else f"No answer ({part.reason})." for part in result.parts)
        say("\n\n".join(f"> {part.query}\n{text}" for part, text in zip(result.parts, shown, strict=True)))
    elif result.match:
        say(_described(result.match))
    elif result.outcome == "suggest":
        say(f"No answer ({result.reason}). Did you mean:")
        for candidate in result.candidates:
            say(f"{candidate.confidence:5.0%}  {candidate.question}  [{candidate.id}]")
    else:
        say(f"No answer ({result.reason}).")


def _prepared(entries: "list[Entry]", settings: "KbSettings") -> "list[Entry]":
    from faqmatch.progress import progress_bar
    from faqmatch.service.generating import with_generated

    with progress_bar("Generating", "texts") as progress:
        entries, counts = with_generated(entries, settings, progress)
    if counts["calls"]:
        cost = "Generated. Calls: {calls:,}. Tokens: {input:,} in and {output:,} out. Failed calls: {failed:,}."
        say(cost.format_map(counts), err=True)
    if bare := sum(one.enabled and not one.generated.questions for one in entries):
        say(f"Warning: the LLM wrote no usable question for {bare:,} of the entries.", err=True)
    return entries


def _described(match: "Candidate") -> str:
    prompts = "".join(f"\n      Next: {prompt.text}" for prompt in match.prompts)
    return f"{match.answer}\n\n{match.confidence:.0%}  {match.question}  [{match.id}]{prompts}"


@click.command()
@click.argument("file", type=FAQ)
@options.as_json
@options.columns
@options.strict
def check(file: str, as_json: bool, columns: dict[str, str], strict: bool) -> None:
    """Read a FAQ file, a folder or an address, and report its entries and problems. It needs no model.

    \b
    faqmatch check faq.xlsx
    faqmatch check https://example.com/help/sitemap.xml
    faqmatch check faq.csv --column question=Frage --column answer=2 --json
    """
    from faqmatch.service.files import read_faq

    reading = read_faq(file, columns, strict=strict)
    if as_json:
        document = {
            "entries": [asdict(entry) for entry in reading.entries],
            "warnings": [problem.model_dump() for problem in reading.problems],
            "synonyms": reading.synonyms,
            "tables": [table.model_dump() for table in reading.tables],
        }
        options.echo_file(json.dumps(document, ensure_ascii=False, indent=2).encode() + b"\n")
        return
    options.warn(reading.problems, most=None)
    options.say_columns([table.model_dump() for table in reading.tables])
    phrasings = sum(len(entry.questions) for entry in reading.entries)
    click.echo(
        f"Read as {reading.format}. Entries: {len(reading.entries):,}. Phrasings: {phrasings:,}. "
        f"Warnings: {len(reading.problems):,}."
    )


@click.command()
@click.argument("file", type=FAQ)
@click.argument("queries", type=FILE)
@options.as_json
@click.option("--report", type=NEW_FILE, help="Also write an HTML page: curves, confused entries and wrong answers.")
@click.option(
    "--min-right",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 if fewer of the queries that have a right entry get it as their answer, such as 0.7.",
)
@click.option(
    "--max-wrong",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Exit with 1 if more of the answers are wrong, such as 0.05.",
)
@options.generate
@options.columns
@options.kb_settings
def evaluate(
    file: str,
    queries: Path,
    as_json: bool,
    report: Path | None,
    min_right: float | None,
    max_wrong: float | None,
    generate: bool,
    columns: dict[str, str],
    **settings: Any,
) -> None:
    """Score a FAQ file, a folder or an address on labelled queries.

    QUERIES has the columns query and id. An empty id means that no entry fits, and | separates ids that are all right.

    \b
    faqmatch evaluate examples/bank.csv examples/bank.queries.csv
    faqmatch evaluate faq.csv queries.csv --report report.html --min-right 0.7 --max-wrong 0.05
    """
    from faqmatch.evaluation.report import failure_line, figure_rows, html_report

    evaluation = evaluate_file(file, queries, columns, settings, generate=generate)
    if as_json:
        click.echo(evaluation.figures().model_dump_json(indent=2))
    else:
        options.say_rows(figure_rows(evaluation.figures()))
    if report:
        title = f"{Path(file).name} on {queries.name}"
        options.write(report, html_report(evaluation, title).encode(errors="replace"))
    if missed := evaluation.shortfalls(min_right, max_wrong):
        for trial in evaluation.failures()[:_FAILURES_SHOWN]:
            say(f"  {failure_line(trial)}", err=True)
        raise click.ClickException(" ".join(missed))


def evaluate_file(
    file: str, queries: Path, columns: dict[str, str], settings: dict[str, Any], *, generate: bool = False
) -> "Evaluation":
    from faqmatch.evaluation.figures import evaluate
    from faqmatch.progress import progress_bar
    from faqmatch.service.files import read_labelled_queries
    from faqmatch.service.matcher import snapshot_of

    reading, labelled = options.read_faq(file, columns, settings.get("language")), read_labelled_queries(queries)
    ids = {entry.id for entry in reading.entries}
    if unknown := sorted({entry_id for query in labelled for entry_id in query.ids} - ids):
        say(f"Warning: {file} lacks {len(unknown):,} of the queries' ids, such as {unknown[0]!r}.", err=True)
    # The number of queries bounds the calls here, and a budget that ran out half way would spoil the figures.
    chosen = settings_for(reading, settings).model_copy(update={"llm_calls_per_day": sys.maxsize})
    entries = _prepared(reading.entries, chosen) if generate else reading.entries
    with progress_bar("Evaluating", "texts") as progress:
        evaluation = evaluate(snapshot_of(entries, chosen, progress), labelled, progress, may_ask_llm=True)
    if stored := sum(trial.result.reason == "exact_match" for trial in evaluation.trials):
        say(f"Warning: {file} holds {stored:,} of the queries as questions, which flatters the figures.", err=True)
    if chosen.verifier == "llm":
        judged = sum(trial.result.decided_by == "llm" for trial in evaluation.trials)
        say(f"The LLM decided {judged:,} of the {len(evaluation.trials):,} queries.", err=True)
    if unconfirmed := sum(trial.result.reason == "unconfirmed" for trial in evaluation.trials):
        cause = f"the LLM gave no verdict on {unconfirmed:,} of the queries, which lowers the figures"
        say(f"Warning: {cause}. Check the endpoint, or raise FAQMATCH_LLM_TIMEOUT.", err=True)
    return evaluation


def settings_for(reading: "Reading", settings: dict[str, Any]) -> "KbSettings":
    from faqmatch.service.files import settings_for_file
    from faqmatch.sync.file_language import language_warning, other_language

    chosen = settings_for_file(reading, options.given(settings))
    if (found := other_language(reading.entries, chosen.language)) and found not in chosen.languages:
        options.warn([language_warning(found, chosen.language)])
    return chosen
