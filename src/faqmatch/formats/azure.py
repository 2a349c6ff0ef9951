"""What is particular to Azure QnA Maker and custom question answering, in their tables and their JSON."""

from collections.abc import Sequence
from typing import Any

from faqmatch.formats.fields import as_list, json_cell, texts, verbatim
from faqmatch.formats.grid import Grid
from faqmatch.formats.harvest import Draft, Harvest
from faqmatch.formats.headers import plain
from faqmatch.formats.report import Place, quoted

_OWN_KEYS = {"qnaid", "iscontextonly", "suggestedquestions", "sourcedisplayname"}
_CONTEXT_KEYS = ("context", "dialog")
_SETTINGS = {"enableactivelearning", "enablemultiturnextraction", "defaultanswerforkb", "defaultanswerformultiturn"}


def is_export(headers: Sequence[str], grid: Grid) -> bool:
    """Only a table that shows it came from Azure has its escapes undone."""
    names = [name for name in map(plain, headers) if name]
    if _OWN_KEYS.intersection(names) or names[:4] == ["question", "answer", "source", "metadata"]:
        return True
    sources = (cell for row in grid.head for cell in row.cells[2:])
    return "source" in names and any(source == "Editorial" or source.endswith("-KB.tsv") for source in sources)


def restored(draft: Draft) -> Draft:
    """A table row with its line breaks back, and its JSON cells as plain metadata."""
    draft.answer = draft.answer.replace("\\r\\n", "\n").replace("\\n", "\n").strip()
    cells = {plain(key): key for key in draft.metadata}
    found = {
        name: json_cell(draft.metadata.pop(cells[name])[0])
        for name in ("prompts", "iscontextonly", "suggestedquestions")
        if name in cells
    }
    draft.filters = _filters(draft.metadata)
    draft.metadata |= _dialogue(found.get("prompts"), found.get("iscontextonly"), found.get("suggestedquestions"))
    return draft


def is_record(record: dict[str, Any]) -> bool:
    keys = set(map(plain, record))
    has_context = any(isinstance(_get(record, key), dict) for key in keys.intersection(_CONTEXT_KEYS))
    return "questions" in keys and (has_context or {"source", "metadata"} <= keys)


def plain_record(record: dict[str, Any]) -> dict[str, Any]:
    """A JSON record with the same metadata as its row in a table would have."""
    context = _get(record, "context") or _get(record, "dialog")
    suggested = _get(record, "alternatequestionclusters") or _get(record, "activelearningsuggestions")
    used = {"alternatequestionclusters", "activelearningsuggestions"}
    if not isinstance(context, str | list):
        used.update(_CONTEXT_KEYS)
    if _get(record, "id") == "0":  # asks the service to choose one
        used.add("id")
    rest = {key: value for key, value in record.items() if plain(key) not in used}
    return rest | _dialogue(_get(context, "prompts"), _get(context, "iscontextonly"), suggested)


def synonym_groups(document: object) -> list[list[str]]:
    groups = _get(document, "wordalterations") or _get(document, "synonyms") or _get(document, "alterations")
    if not isinstance(groups, list):
        return []
    return [texts(_get(group, "alterations") or group) for group in groups]


def report_links(document: object, place: Place, harvest: Harvest) -> None:
    """A request to create a KB may list pages and files for the service to fetch."""
    if _get(document, "qnalist") is not None:
        files = [_get(file, "fileuri") for file in as_list(_get(document, "files"))]
        for address in texts([_get(document, "urls"), files]):
            harvest.warn_of_link(place, address)


def is_settings(grid: Grid) -> bool:
    header = [plain(cell) for row in grid.head[:1] for cell in row.cells if cell]
    return (
        header == ["key", "value"]
        and all(len(row.cell(0).split()) <= 1 for row in grid.head)
        and ("settings" in plain(grid.sheet or "") or any(plain(row.cell(0)) in _SETTINGS for row in grid.head))
    )


def report_settings(grid: Grid, harvest: Harvest) -> None:
    names = ", ".join(quoted(row.cell(0)) for row in grid.head[1:11])
    harvest.warn(
        Place(grid.sheet),
        "settings_skipped",
        f"The project's settings were not imported ({names}).",
        "If the entries are not in English, set the knowledge base's language.",
    )


def _filters(metadata: dict[str, list[str]]) -> str:
    return "".join(sorted(repr(item) for item in metadata.items() if not item[0].startswith("source")))


def _dialogue(prompts: object, context_only: object, suggested: object) -> dict[str, list[str]]:
    """Suggested questions are unreviewed, so they are kept as metadata and never matched."""
    ordered = sorted(as_list(prompts), key=lambda prompt: "".join(texts(_get(prompt, "displayorder"))).zfill(9))
    found = {
        "prompts": ["".join(verbatim(_get(prompt, "displaytext") or prompt)) for prompt in ordered],
        "prompt_ids": [target for prompt in ordered for target in texts(_get(prompt, "qnaid"))],
        "context_only": ["true"] if "".join(texts(context_only)).lower() == "true" else [],
        "suggested_questions": [
            text for item in as_list(suggested) for text in verbatim(_get(item, "clusterhead") or item)
        ],
    }
    return {key: values for key, values in found.items() if values}


def _get(value: object, name: str) -> object:
    """Azure writes its keys in two casings."""
    return next((item for key, item in value.items() if plain(key) == name), None) if isinstance(value, dict) else None
