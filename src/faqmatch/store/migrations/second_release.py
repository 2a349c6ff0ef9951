"""Converts a knowledge base as 0.2.0 stored it. This is part of migration 0003, and must not follow later changes.

That release said what a revision did only in its summary, so the summaries are read here, once.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, text

from faqmatch.store.migrations.typed_dates import typed_date

Json = dict[str, Any]

_LISTS = ("questions", "counter_examples", "prompts")
_GRANITE = "ibm-granite/granite-embedding-30m-english"
_ENCODERS = {
    f"sentence-transformers/all-MiniLM-L6-v2+{_GRANITE}": f"faqmatch/encoder-english+{_GRANITE}",
    "ibm-granite/granite-embedding-107m-multilingual": "faqmatch/encoder-multilingual",
}
_KINDS = {
    "import": r"Imported .(?P<file>.*).: [^:]*$",
    "rollback": r"Rolled back to revision (?P<target>\d+)$",
    "undo": r"Undid change (?P<target>\d+)$",
    "create": r"Created$",
    "settings": r"Set ",
    "phrasings": r"Added [\d,]+ phrasings? to ",
    "counter_examples": r"Added [\d,]+ counter-examples? to ",
    "move": r"Moved ",
    "merge": r"Merged ",
    "split": r"Split ",
    "add": r"Added ",
    "delete": r"Deleted ",
    "change": r"",
}
_DATES = {
    "valid_from": r"valid[\W_]*from|gültig[\W_]*(ab|von)",
    "valid_until": r"valid[\W_]*(until|till|to)|gültig[\W_]*bis",
}
# The readers of other vendors' formats made these keys for bots.
_FOR_BOTS = re.compile(
    r"prompts|prompt_ids|context_only(_prompts)?|buttons|r\.(title|subtitle|imageurl|buttons)|alt\.(markdown|ssml)"
    r"|_(category|source_uri|created_at|last_updated_at|authors|version|view_count|file_type|language_code)"
)


class _Revision(NamedTuple):
    number: int
    key_name: str
    kind: str
    file: str | None = None
    target: int | None = None


def convert(connection: Connection, kb: Row[Any]) -> None:
    def rows(table: str, order: str) -> Sequence[Row[Any]]:
        return connection.execute(
            text(f"SELECT * FROM {table} WHERE kb_id = :kb ORDER BY {order}"), {"kb": kb.id}
        ).all()

    def run(statement: str, values: list[Json]) -> None:
        if values:
            connection.execute(text(statement), [{"kb": kb.id, **one} for one in values])

    logged, settings = rows("revisions", "number"), _settings(kb)
    run(
        "UPDATE kbs SET settings = :settings, has_old_threshold = :is_old WHERE id = :kb",
        [{"settings": json.dumps(settings), "is_old": settings.get("threshold") is not None}],
    )
    run(
        "UPDATE revisions SET settings = :settings WHERE kb_id = :kb AND number = :number",
        [{"number": row.number, "settings": json.dumps(_settings(row))} for row in logged if row.settings],
    )
    run(
        "UPDATE file_layouts SET mapping = :mapping WHERE kb_id = :kb AND digest = :digest",
        [{"digest": row.digest, "mapping": json.dumps(_mapping(row.mapping))} for row in rows("file_layouts", "time")],
    )

    begun, ended = defaultdict(list), defaultdict(list)
    for row in rows("entry_versions", "since"):
        begun[row.since].append(row)
        ended[row.until].append(row.entry_id)
    history = _History()
    for row in logged:
        revision = _described(row)
        entries = [json.loads(one.entry) | json.loads(one.extension or "{}") for one in begun[row.number]]
        history.replay(revision, entries, ended[row.number])
        run(
            "UPDATE entry_versions SET entry = :entry WHERE kb_id = :kb AND entry_id = :id AND since = :since",
            [{"id": entry["id"], "since": row.number, "entry": json.dumps(entry)} for entry in entries],
        )
        run(
            "UPDATE revisions SET kind = :kind, source = :source, file = :file, target = :target"
            " WHERE kb_id = :kb AND number = :number",
            [revision._asdict() | {"source": "default" if revision.kind == "import" else None}],
        )
    run(
        "INSERT INTO origins (kb_id, entry_id, since, until, source, origin)"
        " VALUES (:kb, :id, :since, :until, 'default', :origin)",
        [
            {"id": entry_id, "since": since, "until": until, "origin": json.dumps(origin)}
            for entry_id, versions in history.origins.items()
            for (since, origin), (until, _) in pairwise([*versions, (None, None)])
            if origin
        ],
    )


def _settings(row: Row[Any]) -> Json:
    """A verifier that was its release's default is left out, and a named default encoder gets its successor."""
    settings: Json = json.loads(row.settings) | json.loads(row.extension or '{"defaults": "0.1"}')
    is_english = {settings.get("language", "en"), *settings.get("languages", ())} == {"en"}
    default = "local" if settings.pop("defaults", "0.2") == "0.2" and is_english else None
    if settings.get("encoder") in _ENCODERS:
        settings["encoder"] = _ENCODERS[settings["encoder"]]
    return {name: value for name, value in settings.items() if (name, value) != ("verifier", default)}


def _mapping(stored: str | Json) -> Json:
    """A remembered choice listed the columns that nobody had named as metadata, too."""
    mapping = {}
    for role, names in (json.loads(stored) if isinstance(stored, str) else stored).items():
        if role.rpartition("!")[2] != "metadata":
            mapping[role] = names
        elif others := [name for name in names.split("|") if name.casefold() != "metadata"]:
            mapping[role.removesuffix("metadata") + "private_metadata"] = "|".join(others)
    return mapping


def _described(row: Row[Any]) -> _Revision:
    matches = ((kind, re.match(pattern, row.summary, re.DOTALL)) for kind, pattern in _KINDS.items())
    kind, parts = next((kind, found.groupdict()) for kind, found in matches if found)
    return _Revision(
        row.number, row.key_name, kind, parts.get("file"), int(parts["target"]) if "target" in parts else None
    )


def _take_dates(entry: Json) -> None:
    """A value that is not plainly a date stays metadata, and the health check lists it."""
    metadata = entry.get("metadata", {})
    for field, heading in _DATES.items():
        for key in [key for key in metadata if re.fullmatch(heading, key.strip(), re.IGNORECASE)][:1]:
            with suppress(ValueError):
                entry[field] = typed_date(" ".join(metadata[key]))
                del metadata[key]


def _parts(entry: Json) -> Json:
    parts = {name: entry[name] for name in (*_LISTS, "answer", "context_only", *_DATES) if entry.get(name)}
    parts |= {} if entry.get("enabled", True) else {"enabled": False}
    for field in ("metadata", "private_metadata"):
        parts |= {f"{field}.{key}": values for key, values in entry.get(field, {}).items()}
    for language, translation in entry.get("translations", {}).items():
        parts |= {f"{half}.{language}": value for half, value in translation.items()}
    return parts


def _uploaded(origin: Json, before: Json, entry: Json) -> Json:
    """What the upload changed is the file's. A value of a list that was there before stays whose it was."""
    old, new, parts = _parts(before), _parts(entry), dict(origin.get("parts", {}))
    changed = [part for part in old | new if old.get(part) != new.get(part)]
    for part in changed:
        value = new.get(part)
        if value and part.partition(".")[0] in _LISTS:
            added = {*map(str, old.get(part, ()))}.difference(map(str, parts.get(part, ())))
            value = [one for one in value if str(one) not in added]
        parts[part] = value
    origin = origin | {
        "row": entry["id"],
        "parts": {part: value for part, value in parts.items() if value not in (None, [])},
    }
    if all(part.startswith(("questions.", "answer.")) for part in changed):
        origin["translated_by"] = origin.get("translated_by", {}) | {
            part.partition(".")[2]: "default" for part in changed
        }
    return origin


def _is_from_azure(revision: _Revision, entries: list[Json]) -> bool:
    """Azure's exports give every entry a number and a source, and their metadata is for bots."""
    name, tags = (revision.file or "").lower(), [entry.get("metadata", {}) for entry in entries]
    has_marks = name.endswith(".tsv") or any(one.get("source") == ["Editorial"] or "prompt_ids" in one for one in tags)
    is_export = has_marks and all("source" in one for one in tags) and all(one["id"].isdecimal() for one in entries)
    return is_export or name.endswith(".qna")


class _History:
    """One knowledge base's entries, replayed in the order of their revisions and converted in place."""

    def __init__(self) -> None:
        self.origins: dict[str, list[tuple[int, Json]]] = defaultdict(list)  # Each has the revision that began it.
        self._originals: dict[tuple[str, str, str], str] = {}  # The answer that each translation was written for.
        self._latest: dict[str, Json] = {}
        self._private: dict[tuple[str, str], set[str]] = defaultdict(set)  # These are ids, by a key and its value.
        self._customers_examples: set[str] = set()

    def replay(self, revision: _Revision, entries: list[Json], ended: list[str]) -> None:
        is_for_bots = revision.kind == "import" and _is_from_azure(revision, entries)
        earlier = {entry_id: self._latest.pop(entry_id, {}) for entry_id in ended}
        for entry in entries:
            before = earlier.get(entry["id"], {})
            _take_dates(entry)
            self._divide_metadata(entry, before, revision, is_for_bots=is_for_bots)
            self._mark(entry, before, revision)
            self._latest[entry["id"]] = entry
        for entry_id in {*ended, *(entry["id"] for entry in entries)}:
            self._note_origin(entry_id, earlier.get(entry_id, {}), revision)

    def _note_origin(self, entry_id: str, before: Json, revision: _Revision) -> None:
        versions, entry = self.origins[entry_id], self._latest.get(entry_id)
        if revision.target is not None:
            restored = revision.target - (revision.kind == "undo")
            versions.append((revision.number, next((one for since, one in versions[::-1] if since <= restored), {})))
        elif revision.kind == "import":
            origin = _uploaded(versions[-1][1] if versions and before else {}, before, entry) if entry else {}
            served = {"served_from": revision.file} if entry and revision.key_name == "serve" else {}
            versions.append((revision.number, origin | served))

    def _mark(self, entry: Json, before: Json, revision: _Revision) -> None:
        examples = entry.get("counter_examples", [])
        if revision.kind == "counter_examples":
            self._customers_examples |= set(examples).difference(before.get("counter_examples", ()))
        if learned := [one for one in examples if one in self._customers_examples]:
            entry["learned_counter_examples"] = learned
        for language, translation in entry.get("translations", {}).items():
            key = entry["id"], language, translation["answer"]
            is_kept = before.get("translations", {}).get(language, {}).get("answer") == translation["answer"]
            if key not in self._originals or not (is_kept or revision.target is not None):
                self._originals[key] = entry["answer"]
            if self._originals[key] != entry["answer"]:
                entry.setdefault("outdated_translations", []).append(language)

    def _divide_metadata(self, entry: Json, before: Json, revision: _Revision, *, is_for_bots: bool) -> None:
        """Nothing says which column a value came from, so one from a file is private unless it was made for bots."""
        public: Json = {}
        for key, values in entry.pop("metadata", {}).items():
            known = before.get("metadata", {}).get(key, []) + before.get("private_metadata", {}).get(key, [])
            for value in values:
                hiding = self._private[key, value]
                if value not in known and revision.kind not in ("rollback", "undo"):
                    is_unnamed = revision.kind == "import" and not (is_for_bots or _FOR_BOTS.fullmatch(key))
                    is_copied = revision.kind in ("merge", "split") and bool(hiding)
                    is_private = is_unnamed or is_copied or key == "suggested_questions"
                    (hiding.add if is_private else hiding.discard)(entry["id"])
                own = entry.setdefault("private_metadata", {}) if entry["id"] in hiding else public
                own.setdefault(key, []).append(value)
            if not values:
                public[key] = []
        if public:
            entry["metadata"] = public
