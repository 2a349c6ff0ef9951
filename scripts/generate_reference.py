"""Writes docs/reference.md from the code. A test checks that it is current."""

import json
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import click

from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits
from faqmatch.models.llm import LlmSettings
from faqmatch_api.cli import main
from faqmatch_api.http.app import create_app
from faqmatch_api.http.error_codes import error_table

REFERENCE = Path(__file__).parents[1] / "docs/reference.md"

_HEAD = """# Reference

`make docs` generates this page from the code. A running service describes every route and field at `/docs`.
"""
_OTHER_VARIABLES = f"""Each option that shows an `env var` above is also that variable. These are variables only:

| variable | default |
|---|---|
| `FAQMATCH_MODEL_DIR` | `~/.cache/faqmatch/models`, where downloaded and converted models are kept |
| `FAQMATCH_AZURE_DEFAULT_ANSWER` | Azure's own text for no match |
| `FAQMATCH_SOURCE_ALLOW`, `FAQMATCH_SOURCE_CREDENTIALS` | none; see [File formats](formats.md#folders-and-addresses) |
| `FAQMATCH_LLM_URL`, `FAQMATCH_LLM_MODEL`, `FAQMATCH_LLM_KEY` | none; see [Using an LLM](llm.md) |
| `FAQMATCH_LLM_TIMEOUT` | {LlmSettings.timeout:g} seconds |"""


def commands(command: click.Command = main, parent: click.Context | None = None) -> Iterator[click.Context]:
    context = click.Context(command, parent, command.name, terminal_width=110, **command.context_settings)
    if isinstance(command, click.Group):
        for own in command.commands.values():
            yield from commands(own, context)
    else:
        yield context


def openapi() -> dict[str, Any]:
    return create_app(service=MagicMock(), workers=MagicMock()).openapi()  # it depends on neither


def reference() -> str:
    lines = [_HEAD, "## Commands\n"]
    for context in commands():
        lines.append(f"### {context.command_path}\n\n```\n{context.get_help()}\n```\n")
    lines += ["## Settings of the service\n", _OTHER_VARIABLES]
    lines += [f"| `FAQMATCH_MAX_{limit.name.upper()}` | {limit.default:,} |" for limit in fields(Limits)]
    lines += ["\n## Settings of a knowledge base\n", "| setting | default | |", "|---|---|---|"]
    for name, value in KbSettings().model_dump(mode="json").items():
        default = "as published" if isinstance(value, dict) else f"`{json.dumps(value)}`"
        lines.append(f"| `{name}` | {default} | {KbSettings.model_fields[name].description} |")
    lines += ["\n## Routes\n", "| route | |", "|---|---|"]
    for path, operations in openapi()["paths"].items():
        for method, operation in operations.items():
            purpose = operation.get("description", f"{operation['summary'].capitalize()}.").split("\n\n")[0]
            lines.append(f"| `{method.upper()} {path}` | {' '.join(purpose.split())} |")
    lines += ["\n## Error codes\n", error_table()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
