"""`faqmatch import`: send a file to a running service, follow the job, and print its report."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from faqmatch.errors import FaqmatchError
from faqmatch_api.cli import options
from faqmatch_api.cli.client import Client, kb_path, with_client
from faqmatch_api.cli.jobs import finished
from faqmatch_api.cli.options import FILE, say
from faqmatch_api.cli.remote import kb_option, labelled_in

_LINES_SHOWN = 20
_NO_LIMIT = 2**31 - 1


@click.command("import")
@click.argument("file", type=options.FAQ)
@kb_option
@click.option("--source", metavar="NAME", help="The source that owns the file's entries. No other's are changed.")
@click.option(
    "--mode",
    type=click.Choice(["merge", "replace"]),
    default="merge",
    show_default=True,
    help="replace also removes the source's entries that the file lacks.",
)
@click.option("--dry-run", is_flag=True, help="Change nothing, and show the answers that would change.")
@click.option(
    "--fail-on-regression", is_flag=True, help="Import nothing and exit with 1 if a stored test question would break."
)
@click.option("--base-revision", type=click.IntRange(0), help="Refuse unless this is the latest revision.")
@click.option("--queries", type=FILE, help="Also store these labelled queries, with the columns query,id.")
@options.columns
@options.strict
@click.option(
    "--language", metavar="CODE", help="The file's language. In another than the KB's, it holds translations."
)
@click.option(
    "--match-by",
    type=click.Choice(["id", "question"]),
    help="Pair rows with entries by id alone, or by question and never by id.",
)
@click.option(
    "--keep-edits/--overwrite-edits",
    default=None,
    help="By default an edit stays, unless the file changes the same value.",
)
@click.option("--all", "shows_all", is_flag=True, help="List every change and warning, not just the first few.")
@options.as_json
@with_client
def import_file(
    client: Client,
    file: str,
    kb: str,
    queries: Path | None,
    columns: dict[str, str],
    fail_on_regression: bool,
    shows_all: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Import a FAQ file into a running service, whole or not at all. Ctrl-C cancels the import.

    FILE may also be a folder or an address, which is read once, on this machine.

    \b
    faqmatch import faq.csv --dry-run --fail-on-regression
    faqmatch import faq.csv --kb cards --mode replace --strict --url https://faq.example.com
    faqmatch import hats.csv --source hats
    faqmatch import faq.de.csv --language de
    """
    upload, parameters = _upload(file, columns, options.given(chosen))

    def run(**more: Any) -> dict[str, Any]:
        sent = client.send(
            "POST", kb_path(kb, "/import"), params=parameters | more | {"background": True}, files=upload
        )
        return _report_of(client, sent.json())

    labelled, broken = labelled_in(queries), 0
    if is_checked := labelled or fail_on_regression:
        report = run(dry_run=True, limit=_NO_LIMIT)
    if labelled:
        _check_labels(client, kb, labelled, report)
    if fail_on_regression:
        broken = report["answers"]["worse"]
        if report["revision"] and not client.send("GET", kb_path(kb, "/queries")).json()["queries"]:
            say(f"Warning: {kb} has no test questions, so none can break. Store some with --queries.", err=True)
        parameters["base_revision"] = report["revision"]  # The check holds only for the revision that it ran on.
    if not (broken or (is_checked and chosen["dry_run"])):
        report = run(limit=_NO_LIMIT) if shows_all else run()
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        _say_report(report, shows_all=shows_all)
    if broken:
        raise FaqmatchError(
            f"Test questions that would break: {broken:,}.", "Mend the file, or relabel those questions."
        )
    if labelled and not report["dry_run"]:
        client.send("POST", kb_path(kb, "/queries"), json={"queries": labelled})


def _upload(file: str, columns: dict[str, str], chosen: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The file to send, and its parameters. The entries of a folder or an address travel as an export."""
    from faqmatch.formats import write_file
    from faqmatch.service.files import read_bytes, read_faq, source_location

    if (location := source_location(file)) is None:
        named = [f"{role}={name}" for role, name in columns.items()]
        return {"file": (Path(file).name, read_bytes(Path(file)))}, chosen | {"column": named}
    reading = read_faq(location, columns, strict=chosen["strict"], language=chosen.get("language"))
    options.warn(reading.problems)
    if chosen["mode"] == "replace" and (reading.unread or reading.skipped):
        say("Warning: A part of it could not be read, so no entry is removed.", err=True)
        chosen = chosen | {"mode": "merge"}
    return {"file": (f"{Path(location).name}.json", write_file(reading.entries, "json", reading.synonyms))}, chosen


def _check_labels(client: Client, kb: str, labelled: list[dict[str, Any]], preview: dict[str, Any]) -> None:
    """Refuse queries whose entries would be missing. They are stored after the import, which is too late for that."""
    from faqmatch.curation.labelled import check
    from faqmatch.entries import LabelledQuery
    from faqmatch.limits import Limits

    stored = client.send("GET", kb_path(kb, "/export")).json()["entries"] if preview["revision"] else []
    exists = {entry["id"]: True for entry in stored} | {one["id"]: one["after"] for one in preview["differences"]}
    ids = {entry_id for entry_id in exists if exists[entry_id]}
    check([LabelledQuery(**one) for one in labelled], ids, Limits.from_environment())


def _report_of(client: Client, job: dict[str, Any]) -> dict[str, Any]:
    report: dict[str, Any] = finished(client, job, "Encoding")["report"]
    return report


def _say_report(report: dict[str, Any], *, shows_all: bool) -> None:
    """The counts and the removals come before the warnings, which can be many."""
    from faqmatch.formats import Problem

    most = None if shows_all else _LINES_SHOWN
    counts = "{added:,} added, {changed:,} changed, {removed:,} removed, {unchanged:,} unchanged".format_map(report)
    if report["settings"]:
        counts += ", and a change of " + ", ".join(setting["name"] for setting in report["settings"])
    if report["dry_run"]:
        say(f"Nothing was changed. From revision {report['revision']}, there would be {counts}.")
        _say_lines(
            map(_difference, report["differences"][:most]), report["added"] + report["changed"] + report["removed"]
        )
    else:
        say(f"{report['kb']} is at revision {report['revision']}: {counts}.")
        _say_lines((_difference(one) for one in report["differences"][:most] if not one["after"]), report["removed"])
    if report["kept_edits"]:
        say(f"Entries that keep an edit: {report['kept_edits']:,}.")
    if report["paired"]:
        say(f"Rows that found their entries by what they say: {report['paired']:,}.")
        _say_lines(map(_pair, report["pairs"][:most]), report["paired"])
    options.say_columns(report.get("tables", ()))
    if answers := report["answers"]:
        say(f"Of {answers['replayed']:,} queries replayed, {answers['changed']:,} would get another answer.")
        _say_lines(map(_answer_change, answers["changes"][:most]), answers["changed"])
    warnings = [Problem(**warning) for warning in report["warnings"]]
    if shows_all:
        options.warn(warnings, most=None)
    else:
        options.warn(warnings)


def _say_lines(lines: Iterable[str], total: int) -> None:
    for line in lines:
        say(f"  {line}")
        total -= 1
    if total:
        say(f"  and {total:,} more, which --all lists")


def _difference(difference: dict[str, Any]) -> str:
    question = (difference["before"] or difference["after"])["questions"][0]
    note = ", overwriting an edit" if difference["overwrites"] else ""
    if "answer" in difference["overwrites"] and difference["after"]:
        note += f": {difference['before']['answer'][:80]!r} -> {difference['after']['answer'][:80]!r}"
    return f"{difference['change']} [{difference['id']}] {question[:80]!r}{note}"


def _pair(pair: dict[str, Any]) -> str:
    entry, row = pair["entry"], pair["row"]
    return f"{pair['reason']} [{entry['id']}] {entry['question'][:60]!r} | {row['question'][:60]!r}"


def _answer_change(change: dict[str, Any]) -> str:
    before, after = (
        f"[{reply['best']['id']}] {reply['best']['answer'][:40]!r}" if reply["outcome"] == "answer" else "no answer"
        for reply in (change["before"], change["after"])
    )
    filters = f" for {change['filters']}" if change["filters"] else ""
    return f"{change['query'][:100]!r}{filters}: {before} -> {after} {change['effect'] or ''}".rstrip()
