"""Azure QnA Maker and custom question answering, in their tables and their JSON."""

from collections.abc import Iterator, Sequence
from typing import Any

from faqmatch.formats.headings import plain
from faqmatch.formats.problems import Place, Problem, link_not_followed, quoted
from faqmatch.formats.records import Record
from faqmatch.formats.tables.grid import Grid
from faqmatch.formats.values import as_list, get, json_cell, texts, verbatim

PUBLIC = "source|sourcedisplayname"
_OWN_KEYS = {"qnaid", "iscontextonly", "suggestedquestions", "sourcedisplayname"}
_CONTEXT_KEYS = ("context", "dialog")
_SUGGESTION_KEYS = ("alternatequestionclusters", "activelearningsuggestions")
_SETTINGS = {"enableactivelearning", "enablemultiturnextraction", "defaultanswerforkb", "defaultanswerformultiturn"}


def is_export(headings: Sequence[str], grid: Grid) -> bool:
    names = [name for name in map(plain, headings) if name]
    if _OWN_KEYS.intersection(names) or names[:4] == ["question", "answer", "source", "metadata"]:
        return True
    sources = (cell for row in grid.head for cell in row.cells)
    return "source" in names and any(source == "Editorial" or source.endswith("-KB.tsv") for source in sources)


def from_table(record: Record) -> Record:
    """Azure's tables write a line break as a backslash and an n."""
    record.answer = record.answer.replace("\\r\\n", "\n").replace("\\n", "\n").strip()
    return with_dialogue_metadata(record)


def with_dialogue_metadata(record: Record) -> Record:
    """Add the metadata keys that clients may rely on. Customers wrote the suggested questions, so those are private."""
    private = record.private_metadata
    cells = [cell for key in list(private) if plain(key) == "suggestedquestions" for cell in private.pop(key)]
    suggested = [item for cell in cells for item in as_list(json_cell(cell))]
    if questions := [text for item in suggested for text in verbatim(get(item, "clusterhead") or item)]:
        private["suggested_questions"] = questions
    found = {
        "prompts": [link.text for link in record.prompts],
        "prompt_ids": [link.id for link in record.prompts if link.id],
        "context_only": ["true"] if record.context_only else [],
    }
    record.metadata |= {key: values for key, values in found.items() if values}
    return record


def is_object(item: dict[str, Any]) -> bool:
    if "questions" not in (keys := set(map(str.lower, item))):
        return False
    return any(isinstance(get(item, key), dict) for key in _CONTEXT_KEYS) or {"source", "metadata"} <= keys


def as_row(item: dict[str, Any]) -> dict[str, Any]:
    """Give a JSON object the columns that its row in a table would have."""
    context = get(item, "context") or get(item, "dialog")
    used = {*_SUGGESTION_KEYS, *(() if isinstance(context, str | list) else _CONTEXT_KEYS)}
    if get(item, "id") == "0":  # This asks the service to choose an id.
        used.add("id")
    row = {key: value for key, value in item.items() if plain(key) not in used}
    if isinstance(context, dict):
        row |= {"prompts": get(context, "prompts") or [], "isContextOnly": get(context, "iscontextonly")}
    return row | {"suggestedQuestions": [one for key in _SUGGESTION_KEYS for one in as_list(get(item, key))]}


def synonym_groups(document: object) -> list[list[str]]:
    """QnA Maker has them at the top of the document, and a project's export has them under "assets"."""
    found = (
        get(part, key)
        for part in (document, get(document, "assets"))
        for key in ("wordalterations", "synonyms", "alterations")
    )
    groups = next(filter(None, found), None)
    return [texts(get(group, "alterations") or group) for group in groups] if isinstance(groups, list) else []


def skipped_links(document: object, place: Place) -> Iterator[Problem]:
    """A request to create a KB may list pages and files for the service to fetch."""
    if get(document, "qnalist") is not None:
        files = [get(file, "fileuri") for file in as_list(get(document, "files"))]
        yield from (link_not_followed(place, address) for address in texts([get(document, "urls"), files]))


def is_settings(grid: Grid) -> bool:
    return (
        [plain(cell) for cell in grid.rows[0].cells if cell] == ["key", "value"]
        and all(len(row.cell(0).split()) <= 1 for row in grid.head)
        and ("settings" in plain(grid.sheet or "") or any(plain(row.cell(0)) in _SETTINGS for row in grid.head))
    )


def skipped_settings(grid: Grid) -> Problem:
    message = f"The project's settings were not imported ({', '.join(quoted(row.cell(0)) for row in grid.rows[1:11])})."
    remedy = "If the entries are not in English, set the knowledge base's language."
    return Place(grid.sheet).problem("settings_skipped", message, remedy)
