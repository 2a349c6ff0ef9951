"""QnABot on AWS, in its JSON and its workbooks."""

from typing import Any

from faqmatch.formats.columns import Columns
from faqmatch.formats.problems import Place, Problem, quoted
from faqmatch.formats.records import Fields, PromptLink, Record
from faqmatch.formats.values import get, json_cell, text_of

PUBLIC = r"(?:alt|r)(?:\..+)?|t|topic|markdown|ssml|card(?:sub)?title|imageurl|(?:displaytext|buttonvalue)\d*"
FIELDS = Fields(["prompts"])


def is_export(columns: Columns) -> bool:
    return any(columns.heading(at).lower() == "qid" for at in columns.of("id"))


def is_other_item(item: dict[str, Any]) -> bool:
    """An export also holds quiz questions, slot types and passages, which are no entries."""
    return "qid" in item and item.get("type") in ("quiz", "slottype", "text")


def skipped(item: dict[str, Any], place: Place) -> Problem:
    message = (
        f"{quoted(text_of(item['qid']))} is a {item['type']} item, not a question with an answer, and was skipped."
    )
    return place.problem("row_skipped", message, "If customers ask it, add it as a question with an answer.")


def with_prompts(record: Record) -> Record:
    """A button of the response card sends "QID::" and an id, or else a question."""
    metadata = record.metadata | record.private_metadata
    buttons = [(get(one, "text"), get(one, "value")) for one in map(json_cell, metadata.get("r.buttons", ()))]
    buttons += [
        (text, metadata.get(key.replace("displaytext", "buttonvalue")))
        for key, text in metadata.items()
        if key.startswith("displaytext")
    ]
    links = [(text_of(text).strip(), text_of(value).strip()) for text, value in buttons]
    record.prompts = record.prompts or [
        PromptLink(text, id=value[5:].strip())
        if value.upper().startswith("QID::")
        else PromptLink(text, question=value)
        for text, value in links
        if text and value
    ]
    return record
