"""The commands that work on a running service, other than `import`."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from faqmatch.errors import FaqmatchError
from faqmatch_api.cli import options
from faqmatch_api.cli.client import Client, kb_path, with_client
from faqmatch_api.cli.local import evaluate_file
from faqmatch_api.cli.options import FAQ, FILE, NEW_FILE, say
from faqmatch_index.model_folder import MODEL_FILES, ModelSpec

kb_option = click.option("--kb", default="default", show_default=True, help="The knowledge base.")


@click.command()
@click.argument("file", type=NEW_FILE, required=False)
@kb_option
@click.option("--format", "kind", type=click.Choice(["csv", "xlsx", "json"]), help="[default: by FILE's name, or json]")
@click.option("--queries", type=NEW_FILE, help="Write the labelled queries here, as CSV.")
@click.option("--learned", is_flag=True, help="Also write the questions and counter-examples that customers wrote.")
@with_client
def export(client: Client, file: Path | None, kb: str, kind: str | None, queries: Path | None, learned: bool) -> None:
    """Export a knowledge base from a running service, to FILE or to stdout.

    \b
    faqmatch export faq.xlsx
    faqmatch export faq.json --kb cards --queries queries.csv
    """
    from faqmatch.entries import LabelledQuery
    from faqmatch.formats import write_queries

    if queries:
        stored = client.send("GET", kb_path(kb, "/queries")).json()["queries"]
        options.write(queries, write_queries([LabelledQuery(**query) for query in stored]))
        if not file:
            return
    kind = kind or (file.suffix[1:].lower() if file else "json")
    if kind not in ("csv", "xlsx", "json"):
        raise click.UsageError(f"The format of {file} is not plain from its name. Give --format.")
    if kind == "xlsx" and not file and sys.stdout.isatty():
        raise click.UsageError("A workbook is not text for a terminal. Give FILE.")
    response = client.send("GET", kb_path(kb, "/export"), params={"format": kind, "learned": learned})
    if file:
        options.write(file, response.content)
    else:
        options.echo_file(response.content)
    if left_out := int(response.headers["x-learned-left-out"]):
        say(f"Texts that customers wrote, left out: {left_out:,}. Give --learned to include them.", err=True)
    if kind == "csv" and client.send("GET", kb_path(kb)).json()["settings"]["synonyms"]:
        say("Warning: CSV has no place for the synonyms. JSON and xlsx keep them.", err=True)


@click.command()
@click.argument("queries", type=FILE, required=False)
@click.option(
    "--max-wrong",
    type=click.FloatRange(0.0001, 1, max_open=True),
    metavar="SHARE",
    help="The share of answers that may be wrong, such as 0.05.",
)
@click.option("--youden", is_flag=True, help="Maximise Youden's index instead.")
@kb_option
@click.option("--dry-run", is_flag=True, help="Do not store the threshold.")
@click.option("--file", type=FAQ, metavar="FILE", help="Calibrate this FAQ, with no server. Nothing is stored.")
@click.option("--language", metavar="CODE", help="With --file, its ISO 639 code. [default: detected]")
@options.as_json
@with_client
def calibrate(
    client: Client, queries: Path | None, kb: str, file: str | None, language: str | None, as_json: bool, **goal: Any
) -> None:
    """Find the threshold that meets a goal, and store it with the knowledge base.

    QUERIES has the columns query and id. Without it, the knowledge base's stored queries are used.

    \b
    faqmatch calibrate queries.csv --max-wrong 0.05
    faqmatch calibrate examples/bank.queries.csv --file examples/bank.csv --youden
    """
    if goal["youden"] == (goal["max_wrong"] is not None):
        raise click.UsageError("Give either --max-wrong or --youden.")
    if file and queries:
        from faqmatch.evaluation.calibration import calibrate

        found = calibrate(evaluate_file(file, queries, {}, {"language": language}), goal["max_wrong"]).model_dump()
    elif file:
        raise click.UsageError("--file needs QUERIES.")
    else:
        found = client.send("POST", kb_path(kb, "/calibrate"), json={"queries": labelled_in(queries), **goal}).json()
    if as_json:
        click.echo(json.dumps(found, indent=2))
        return
    estimate = "{value:.1%} (95% interval: {low:.1%} to {high:.1%})".format_map
    rows = [("Threshold", f"{found['threshold']:g}"), ("Queries", f"{found['queries']:,}")]
    rows += [("Expected precision", estimate(found["precision"])), ("Expected coverage", estimate(found["coverage"]))]
    if (certainty := found["certainty"]) is not None:
        leaning = ", as the labels are few" if found["basis"] == "confidence" else ""
        rows.append(("Certainty that it meets the goal", f"{min(certainty, 0.99):.0%}{leaning}"))
    options.say_rows([*rows, ("Stored", "no" if file or goal["dry_run"] else f"as revision {found['revision']}")])


@click.group()
def model() -> None:
    """Manage the models of a running service."""


@model.command()
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--kb", help="Also switch this knowledge base to the model.")
@with_client
def push(client: Client, folder: Path, kb: str | None) -> None:
    """Store a model for a service and all its replicas, and print its name.

    DIR comes from `faqmatch train` or `faqmatch export-model`. Only its ONNX and JSON files are sent.

    \b
    faqmatch model push reranker --kb default
    """
    setting = ModelSpec.read(folder).kind.replace("-", "_")
    if missing := [name for name in MODEL_FILES if not (folder / name).is_file()]:
        raise FaqmatchError(f"{folder} lacks {missing[0]}.", "Make the model again with `faqmatch export-model`.")
    with ExitStack() as stack:
        files = [("files", (name, stack.enter_context((folder / name).open("rb")))) for name in MODEL_FILES]
        name = client.send("POST", "/models", files=files).json()["name"]
    click.echo(name)
    if kb:
        revision = client.send("PATCH", kb_path(kb), json={setting: name}).json()["revision"]
        say(f"{kb} uses it as of revision {revision}. A rollback undoes that.", err=True)


def labelled_in(queries: Path | None) -> list[dict[str, Any]] | None:
    from pydantic_core import to_jsonable_python

    from faqmatch.service.files import read_labelled_queries

    return list(map(to_jsonable_python, read_labelled_queries(queries))) if queries else None
