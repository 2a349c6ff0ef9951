"""Checks the FAQMATCH_* variables, because a misspelt one would leave its setting at the default, unnoticed."""

import os
import re
from collections.abc import Iterator
from dataclasses import fields

import click

from faqmatch.errors import InvalidInputError
from faqmatch.limits import Limits, setting_name

_PREFIX = "FAQMATCH_"
_WITHOUT_OPTION = (
    "MODEL_DIR",
    "AZURE_DEFAULT_ANSWER",
    "LLM_URL",
    "LLM_MODEL",
    "LLM_KEY",
    "LLM_TIMEOUT",
    "SOURCE_ALLOW",
    "SOURCE_CREDENTIALS",
)
# Kubernetes sets such variables for each Service. If one is named faqmatch, they put a URL in FAQMATCH_PORT.
_SERVICE_LINK = re.compile(r"FAQMATCH_(\w+_)?(SERVICE_\w+=|PORT_\w+=|PORT=(tcp|udp|sctp)://)")
_LETTERS_AN_EDIT = 3


def known_variables(command: click.Command) -> set[str]:
    limits = (setting_name(limit.name) for limit in fields(Limits))
    return {*_variables_of(command), *limits, *(_PREFIX + name for name in _WITHOUT_OPTION)}


def check_variables(command: click.Command) -> list[str]:
    """Drop those that Kubernetes has set, and refuse a near spelling of a setting. Return the other unknown ones."""
    for name, value in list(os.environ.items()):
        if _SERVICE_LINK.match(f"{name}={value}"):
            del os.environ[name]
    known = known_variables(command)
    unknown = sorted(name for name in os.environ.keys() - known if re.match("faq_?match", name, re.IGNORECASE))
    for name in unknown:
        from rapidfuzz.distance import OSA

        edits, nearest = min((OSA.distance(name.upper(), one), one) for one in known)
        if edits <= (max(len(name), len(nearest)) - len(_PREFIX)) // _LETTERS_AN_EDIT:
            raise InvalidInputError(f"{name} is not a setting, but {nearest} is.", "Rename the variable, or unset it.")
    return unknown


def _variables_of(command: click.Command) -> Iterator[str]:
    yield from (str(option.envvar) for option in command.params if option.envvar)
    for subcommand in getattr(command, "commands", {}).values():
        yield from _variables_of(subcommand)
