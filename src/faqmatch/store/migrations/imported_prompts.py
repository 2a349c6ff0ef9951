"""Prompts and context-only flags from the metadata in which 0.1.0 kept them when it imported Azure and .qna files."""

import json
from typing import Any
from urllib.parse import unquote

from sqlalchemy import Connection, text

_ENTRIES = text("""
    SELECT entry FROM entry_versions WHERE kb_id = :kb AND until IS NULL AND EXISTS (
        SELECT 1 FROM entry_versions WHERE kb_id = :kb AND since > :extended AND entry LIKE '%"prompt_ids"%'
    ) ORDER BY entry_id DESC
""")


class ImportedPrompts:
    """A .qna file may name a prompt's entry by its question, and marks that entry as context-only on the prompt."""

    def __init__(self, connection: Connection, scope: dict[str, Any]) -> None:
        entries = [json.loads(row.entry) for row in connection.execute(_ENTRIES, scope)]
        self._ids = {_letters(question): entry["id"] for entry in entries for question in entry["questions"]}
        self._context_only = {
            prompt["id"]
            for entry in entries
            for prompt in self._prompts(entry)
            if prompt["text"] in entry["metadata"].get("context_only_prompts", ())
        }

    def changed_fields(self, entry: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
        """The fields whose metadata differs from the version `before`. The others may have been edited since."""
        metadata, earlier = entry.get("metadata", {}), before.get("metadata", {})
        fields: dict[str, Any] = {}
        if any(metadata.get(key) != earlier.get(key) for key in ("prompts", "prompt_ids")):
            fields["prompts"] = self._prompts(entry)
        if not before or metadata.get("context_only") != earlier.get("context_only"):
            fields["context_only"] = metadata.get("context_only") == ["true"] or entry["id"] in self._context_only
        return fields

    def _prompts(self, entry: dict[str, Any]) -> list[dict[str, str]]:
        texts, targets = (entry.get("metadata", {}).get(key, []) for key in ("prompts", "prompt_ids"))
        if len(texts) != len(targets):  # Nothing tells which text goes with which entry.
            return []
        pairs = zip(texts, map(self._id, targets), strict=True)
        return [{"text": label, "id": target} for label, target in pairs if label.strip() and 0 < len(target) <= 256]

    def _id(self, target: str) -> str:
        if not target.startswith("?"):
            return target.strip()
        keys = map(_letters, (target[1:], unquote(target[1:]).replace("-", " ")))
        return next((self._ids[key] for key in keys if key in self._ids), "")


def _letters(question: str) -> str:
    return "".join(filter(str.isalnum, question.casefold()))
