"""`faqmatch mcp`."""

from pathlib import Path
from typing import Any

import click

from faqmatch_api.cli import options
from faqmatch_api.cli.local import settings_for


@click.command()
@click.argument("file", type=options.FAQ)
@click.option(
    "--feedback",
    type=options.NEW_FILE,
    callback=options.in_a_folder,
    help="Offer the feedback tool, and add what it is told to this CSV file of labelled queries.",
)
@options.columns
@options.kb_settings
def mcp(file: str, feedback: Path | None, columns: dict[str, str], **settings: Any) -> None:
    """Offer a FAQ file, a folder or an address to an agent, as an MCP server on standard input and output.

    \b
    faqmatch mcp examples/bank.csv
    """
    import asyncio

    from faqmatch.service.matcher import local_service
    from faqmatch_api.mcp.stdio import serve_stdio

    reading = options.read_faq(file, columns, settings["language"])
    service = local_service(reading.entries, settings_for(reading, settings))
    asyncio.run(serve_stdio(service, {entry.id for entry in reading.entries}, feedback))
