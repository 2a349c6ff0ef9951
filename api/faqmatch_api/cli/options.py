"""The arguments and options that several commands share, and how they print."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faqmatch_api.columns import column_mapping

if TYPE_CHECKING:
    from faqmatch.formats import Problem

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WARNINGS_SHOWN = 20

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    callback=lambda _context, _option, given: column_mapping(given),
    help="Say which column is the question, the answer or the id, by header or number. Repeatable.",
)


def kb_settings(command: Any) -> Any:
    """The command gets those that are given in `**settings`. Pass them through `given`."""
    for option in (
        click.option("--threshold", type=click.FloatRange(0, 1), help="The confidence that an answer needs."),
        click.option("--ranker", type=click.Choice(["blend", "soft_cardinality"]), help="[default: blend]"),
        click.option("--cross-encoder", metavar="NAME", help="A model that rescores the first few entries."),
        click.option("--encoder", metavar="NAME", help="A Hugging Face name or a folder. [default: by language]"),
        click.option("--language", metavar="CODE", help="The FAQ's ISO 639 code. [default: en]"),
    ):
        command = option(command)
    return command


def given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def say(text: str, *, err: bool = False) -> None:
    """For text from a file, which must not steer the terminal."""
    click.echo(_CONTROLS.sub("", text), err=err)


def say_rows(rows: Iterable[tuple[str, str]]) -> None:
    for name, value in rows:
        click.echo(f"{name:<36}{value}")


def warn(problems: Sequence["Problem"], most: int | None = _WARNINGS_SHOWN) -> None:
    from faqmatch.formats.report import Place

    for problem in problems[:most]:
        place = Place(problem.sheet, problem.row, problem.column)
        say(f"Warning: {f'{place}: ' if any(place) else ''}{problem.message} {problem.remedy}", err=True)
    if most is not None and len(problems) > most:
        say(f"There are {len(problems) - most:,} more warnings. `faqmatch check FILE` lists them all.", err=True)


def write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise click.ClickException(f"{path} cannot be written: {error.strerror}. Choose another place.") from error
