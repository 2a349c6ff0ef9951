"""The arguments and options that several commands share, and how they print."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faqmatch_api.columns import column_mapping

if TYPE_CHECKING:
    from faqmatch.formats import Problem, Reading

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NO_VERIFIER = "none"
_WARNINGS_SHOWN = 5


def _path_or_address(value: str) -> str:
    from faqmatch.sources import is_address

    return value if is_address(value) else str(click.Path(exists=True)(value))


FAQ = click.types.convert_type(_path_or_address)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=HEADER",
    callback=lambda _context, _option, given: column_mapping(given),
    help="Give a column its role, such as question, answer, id or ignore, by header or number. Repeatable.",
)
generate = click.option(
    "--generate", is_flag=True, help="Have the LLM write questions for each entry. No text is paid for twice."
)
strict = click.option("--strict", is_flag=True, help="Refuse columns that are a guess, and ids that clash.")


def setting(name: str, **details: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An option that is also a FAQMATCH_* variable."""
    variable = "FAQMATCH_" + name.upper().replace("-", "_")
    return click.option(f"--{name}", envvar=variable, show_envvar=True, show_default=True, **details)


def kb_settings(command: Any) -> Any:
    """The command gets those that are given in `**settings`. Pass them through `given`."""
    for option in (
        click.option("--threshold", type=click.FloatRange(0, 1), help="The confidence that an answer needs."),
        click.option("--ranker", type=click.Choice(["blend", "soft_cardinality"]), help="[default: blend]"),
        click.option(
            "--verifier",
            type=click.Choice(["local", "multilingual", "llm", _NO_VERIFIER]),
            help="What checks that the best entry answers the query. `llm` asks the LLM in doubt. [default: local]",
        ),
        click.option("--cross-encoder", metavar="NAME", help="A model that rescores the first few entries."),
        click.option("--encoder", metavar="NAME", help="A Hugging Face name or a folder. [default: by language]"),
        click.option(
            "--languages",
            metavar="CODES",
            callback=lambda _context, _option, codes: codes and [code.strip() for code in codes.split(",")],
            help="Other languages that customers write in, such as de,es.",
        ),
        click.option("--language", metavar="CODE", help="The FAQ's ISO 639 code. [default: detected]"),
    ):
        command = option(command)
    return command


def given(settings: dict[str, Any]) -> dict[str, Any]:
    chosen = {name: value for name, value in settings.items() if value is not None}
    return chosen | {"verifier": None} if chosen.get("verifier") == _NO_VERIFIER else chosen


def say(text: str, *, err: bool = False) -> None:
    """Print text without its control characters, so that a file cannot steer the terminal."""
    click.echo(_CONTROLS.sub("", text), err=err)


def echo_file(data: bytes) -> None:
    """Print a file as it is, but show a terminal its control characters as the escapes that JSON has for them."""
    if sys.stdout.isatty():
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
        data = _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()
    click.echo(data, nl=False)


def say_rows(rows: Iterable[tuple[str, str]]) -> None:
    for name, value in rows:
        click.echo(f"{name:<36}{value}")


def say_columns(tables: Iterable[dict[str, Any]]) -> None:
    for table in tables:
        roles = ", ".join(
            f"{column['heading'] or column['number']!r} as {column['role']}" for column in table["columns"]
        )
        say(f"Columns{f' of {sheet!r}' if (sheet := table['sheet']) else ''}: {roles}.", err=True)


def warn(problems: Sequence["Problem"], most: int | None = _WARNINGS_SHOWN) -> None:
    """Print the warnings by kind: each kind's count, its first `most` warnings, and each remedy once."""
    from faqmatch.formats import Place
    from faqmatch.sync.warnings import group_warnings

    for group in group_warnings(problems):
        say(f"Warning: {group.title} ({group.count:,})", err=True)
        shown = [problem for problem in problems if problem.code == group.code][:most]
        for problem in shown:
            place = Place(problem.sheet, problem.row, problem.column)
            say(f"  {f'{place}: ' if any(place) else ''}{problem.message}", err=True)
        if group.count > len(shown):
            say(f"  and {group.count - len(shown):,} more", err=True)
        for remedy in dict.fromkeys(problem.remedy for problem in shown):
            say(f"  {remedy}", err=True)


def read_faq(place: str | Path, columns: dict[str, str], language: str | None = None) -> "Reading":
    """For a command that uses a FAQ at once. Of the file's warnings it prints only the urgent ones."""
    from faqmatch.service import files

    reading = files.read_faq(place, columns, language=language)
    warn(files.urgent_warnings(reading))
    return reading


def write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError as error:
        raise click.ClickException(f"{path} cannot be written: {error.strerror}. Choose another place.") from error


def in_a_folder(_context: click.Context, _option: click.Parameter, file: Path | None) -> Path | None:
    """Refuse a mistyped destination before the work, not after it."""
    if file and not file.parent.is_dir():
        raise click.BadParameter(f"There is no folder {file.parent}.")
    return file
