"""Writes docs/reference.md from the code. A test checks that it is current."""

import inspect
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import click

from faqmatch.kb_settings import KbSettings
from faqmatch_api.cli import main
from faqmatch_api.http.app import create_app

REFERENCE = Path(__file__).parents[1] / "docs/reference.md"

_HEAD = """# Reference

`make docs` generates this page from the code. Each command's `--help` adds examples. A running service describes every
route, field and error code at `/docs` and in `/openapi.json`.

The variables that have no option are described with the [limits](limits.md), the [models](models.md), the
[LLM](llm.md), the [sources](formats.md#folders-and-addresses) and the [Azure routes](azure.md).
"""


def commands(command: click.Command = main, parent: click.Context | None = None) -> Iterator[click.Context]:
    context = click.Context(command, parent, command.name, **command.context_settings)
    if isinstance(command, click.Group):
        for own in command.commands.values():
            yield from commands(own, context)
    else:
        yield context


def openapi() -> dict[str, Any]:
    return create_app(service=MagicMock(), threads=MagicMock()).openapi()  # it depends on neither


def reference() -> str:
    options = {context: _options(context) for context in commands()}
    uses = Counter(item for own in options.values() for item in own.values())
    lines = [_HEAD, "## Settings of a knowledge base\n", "| setting | default | meaning |", "|---|---|---|"]
    for name, value in KbSettings().model_dump(mode="json").items():
        default = "as published" if isinstance(value, dict) else f"`{json.dumps(value)}`"
        lines.append(f"| `{name}` | {default} | {KbSettings.model_fields[name].description} |")
    # Each name has one place among the shared options, which goes to its most common meaning.
    shared: dict[str, str] = {}
    for name, item in sorted({pair for own in options.values() for pair in own.items()}):
        if uses[item] > max(1, uses[shared.get(name, "")]):
            shared[name] = item
    lines += ["\n## Options that commands share\n", *shared.values(), "\n## Commands"]
    for context, own in options.items():
        arguments = context.command.collect_usage_pieces(context)[1:]
        lines += [f"\n### {' '.join([context.command_path, *arguments])}\n", _purpose(context.command)]
        if names := [f"`{name}`" for name, item in own.items() if shared.get(name) == item]:
            lines[-1] += f" It takes {', '.join(names)}."
        if items := [item for name, item in own.items() if shared.get(name) != item]:
            lines += ["", *items]
    return "\n".join(lines) + "\n"


def _purpose(command: click.Command) -> str:
    """The help text without its examples, which come after Click's mark for text that is not wrapped."""
    return " ".join(inspect.cleandoc(command.help or "").partition("\b")[0].split())


def _options(context: click.Context) -> dict[str, str]:
    """A list item for each option, by its name."""
    options = (one for one in context.command.params if isinstance(one, click.Option))
    return {option.opts[0]: _item(option, context) for option in options}


def _item(option: click.Option, context: click.Context) -> str:
    usage = " / ".join(option.opts + option.secondary_opts)
    if not option.is_flag:
        usage += " " + option.make_metavar(context).removesuffix(" RANGE")
    variable = f" (`{option.envvar}`)" if option.envvar else ""
    meaning = re.sub(r"\[default: (.*)]", r"Default: \1.", option.help or "")
    if (default := option.get_help_extra(context).get("default", '""')) != '""':
        meaning += f" Default: `{default}`."
    return f"- `{usage}`{variable}: {meaning}{' It is required.' * option.required}"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
