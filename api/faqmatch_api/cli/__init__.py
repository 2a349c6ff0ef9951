"""The command line. A command imports its libraries only when it runs, so that --help is quick."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from faqmatch.errors import FaqmatchError
from faqmatch_api.cli import agents, backups, generating, importing, local, remote, serving, training
from faqmatch_api.cli.environment import check_variables
from faqmatch_index.model_folder import ModelError


@contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except (FaqmatchError, ModelError) as error:
        raise click.ClickException(str(error)) from error
    except click.exceptions.NoArgsIsHelpError:
        raise
    except click.UsageError as error:
        hint = f" See `{error.ctx.command_path} --help`." if error.ctx else ""
        raise click.UsageError(error.format_message() + hint) from error


class _OneLineErrors(click.Group):
    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        with _in_one_line():
            return super().parse_args(context, arguments)

    def invoke(self, context: click.Context) -> Any:
        with _in_one_line():
            return super().invoke(context)


@click.group(
    "faqmatch", cls=_OneLineErrors, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="faqmatch")
@click.pass_context
def main(context: click.Context) -> None:
    """Match a customer's question to the right FAQ answer, or say that none fits.

    \b
    faqmatch serve faq.csv
    faqmatch ask faq.csv "i lost my card"
    """
    context.meta["unknown_variables"] = check_variables(context.command)


for command in (
    serving.serve,
    local.ask,
    local.check,
    local.evaluate,
    agents.mcp,
    remote.calibrate,
    importing.import_file,
    generating.generate,
    remote.export,
    remote.model,
    backups.backup,
    backups.restore,
    training.train,
    training.export_model,
    training.compare,
    training.tune,
):
    main.add_command(command)
