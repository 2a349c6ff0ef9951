"""`faqmatch generate`: have a running service's LLM write questions for a knowledge base."""

import json

import click

from faqmatch_api.cli import options
from faqmatch_api.cli.client import Client, kb_path, with_client
from faqmatch_api.cli.jobs import finished
from faqmatch_api.cli.remote import kb_option

_COST = "Entries: {entries:,}. Calls: {calls:,}. Tokens: {input_tokens:,} in and {output_tokens:,} out."


@click.command()
@kb_option
@click.option("--dry-run", is_flag=True, help="Only estimate the calls and their tokens.")
@options.as_json
@with_client
def generate(client: Client, kb: str, dry_run: bool, as_json: bool) -> None:
    """Have the service's LLM write questions for each entry, now and whenever an entry changes.

    They help to match, and are never shown to customers. Ctrl-C cancels, and the next run goes on from there.

    \b
    faqmatch generate --dry-run
    faqmatch generate --kb cards
    """
    path = kb_path(kb, "/generate")
    report = client.send("GET", path).json()["estimate"]
    if not as_json:
        click.echo(f"Estimated. {_COST.format_map(report)}")
    if not dry_run:
        report = finished(client, client.send("POST", path).json(), "Generating")["generation_report"]
    if as_json:
        click.echo(json.dumps(report, indent=2))
    elif not dry_run:
        ending = "Dropped by the checks: {dropped:,}. Failed calls: {failed:,}. Revision: {revision}."
        click.echo(f"Done. {_COST} {ending}".format_map(report))
