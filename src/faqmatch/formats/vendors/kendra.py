"""Amazon Kendra's JSON. Its CSV is an ordinary table."""

from typing import Any

from faqmatch.formats.values import as_list, texts, verbatim


def is_object(item: dict[str, Any]) -> bool:
    return "Question" in item and ("Attributes" in item or "AccessControlList" in item)


def as_row(item: dict[str, Any]) -> dict[str, Any]:
    """Give an object the columns that its row in Kendra's CSV would have, access lists included."""
    fields = dict(item)
    if isinstance(fields.get("Attributes"), dict):
        fields["metadata"] = fields.pop("Attributes")
    for rule in as_list(fields.pop("AccessControlList", None)):
        if isinstance(rule, dict) and {"Name", "Type", "Access"} <= rule.keys():
            key, names = f"_acl_{rule['Type']}_{rule['Access']}".lower(), verbatim(rule["Name"])
        else:
            key, names = "_acl_other", verbatim(rule)
        fields[key] = texts(fields.get(key)) + names
    return fields
