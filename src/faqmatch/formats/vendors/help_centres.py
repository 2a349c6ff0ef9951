"""The articles of Freshdesk and Intercom. Those of Zendesk need nothing but their keys."""

from typing import Any

from faqmatch.formats.audience import why_withheld

_FRESHDESK_STATES = {"1": "draft", "2": "published"}


def as_row(item: dict[str, Any]) -> dict[str, Any]:
    """Give an article the keys that any other object would have. Other objects are returned as they are."""
    if "folder_id" in item or "description_text" in item:
        row = {key: value for key, value in item.items() if key != "description_text" or "description" not in item}
        return row | {"status": _FRESHDESK_STATES.get(str(item.get("status")), item.get("status"))}
    if item.get("type") != "article" and not {"title", "body", "state"} <= item.keys():
        return item
    row = {"summary" if key == "description" and "body" in item else key: value for key, value in item.items()}
    if isinstance(translated := row.pop("translated_content", None), dict):
        row["translations"] = {
            locale.partition("-")[0]: {"question": one.get("title"), "answer": one.get("body")}
            for locale, one in translated.items()
            if isinstance(one, dict) and locale != item.get("default_locale") and not why_withheld(one.items())
        }
    return row
