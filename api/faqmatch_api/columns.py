"""`--column question=Frage` and `?column=question=Frage`."""

from collections.abc import Iterable

from faqmatch.errors import InvalidInputError


def column_mapping(given: Iterable[str]) -> dict[str, str]:
    """A role that is given several times gets all of those columns."""
    mapping: dict[str, str] = {}
    for item in given:
        role, _, header = item.partition("=")
        if not header:
            raise InvalidInputError(f"{item[:60]!r} does not map a column.", "Write ROLE=HEADER, as in question=Frage.")
        mapping[role] = f"{mapping[role]}|{header}" if role in mapping else header
    return mapping
