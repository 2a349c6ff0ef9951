"""Gives the rows of 0.1.0 the fields of 0.2.0. This is part of migration 0003, and must not follow later changes.

0.1.0 could also write to a database of 0.2.0. It knew nothing of the newer fields, so its version of an entry inherits
them from the version before.

0.1.0 kept no mark on the questions that it took from customers' messages, but its history shows their origin.
Accepting messages from the inbox made a revision with a summary of its own. A new entry made in the inbox has the
usual summary, so its questions are recognised by the kept messages instead.
"""

import json
import re
from typing import Any

from sqlalchemy import Connection, Row, text

from faqmatch.store.migrations.imported_prompts import ImportedPrompts

_ACCEPTED = re.compile(r"Added [\d,]+ phrasings? to ")

_NEW_VERSIONS = text("""
    SELECT v.entry_id, v.since, v.entry, r.summary, r.time
    FROM entry_versions v JOIN revisions r ON r.kb_id = v.kb_id AND r.number = v.since
    WHERE v.kb_id = :kb AND v.since > :extended ORDER BY v.since
""")
_EARLIER_VERSIONS = text("""
    SELECT entry_id, entry, extension FROM entry_versions
    WHERE kb_id = :kb AND since <= :extended AND (
        extension LIKE '%"learned"%'
        OR entry_id IN (SELECT entry_id FROM entry_versions WHERE kb_id = :kb AND since > :extended)
    ) ORDER BY since
""")
_MESSAGES = text("SELECT query, min(time) AS time FROM kept_queries WHERE kb_id = :kb GROUP BY query")
_EXTEND_VERSION = text(
    "UPDATE entry_versions SET extension = :extension WHERE kb_id = :kb AND entry_id = :id AND since = :since"
)
_EXTEND_SETTINGS = text(
    "UPDATE revisions SET extension = :extension WHERE kb_id = :kb AND number > :extended AND settings IS NOT NULL"
)


class _History:
    """One KB's entry versions, replayed in the order of their revisions."""

    def __init__(self, first_asked: dict[str, float], prompts: ImportedPrompts) -> None:
        self._prompts = prompts
        self._stored: dict[str, str] = {}
        self._first_asked = first_asked
        # A message stays marked in later versions, and in any entry that it is moved to.
        self._learned: set[str] = set()
        self._latest: dict[str, tuple[list[str], dict[str, Any]]] = {}

    def replay(self, version: Row[Any]) -> None:
        """Take in a version that has its extension."""
        extension = json.loads(version.extension or "{}")
        questions = extension.pop("questions", None) or json.loads(version.entry)["questions"]
        self._learned.difference_update(questions)
        self._learned.update(extension.get("learned", ()))
        self._latest[version.entry_id] = questions, extension
        self._stored[version.entry_id] = version.entry

    def extension_of(self, version: Row[Any], *, may_restore_title: bool) -> dict[str, Any]:
        """Take in a version that 0.1.0 wrote, and work out its extension."""
        questions = list(dict.fromkeys(json.loads(version.entry)["questions"]))
        is_new = version.summary == f"Added {version.entry_id}"
        before, inherited = ([], {}) if is_new else self._latest.get(version.entry_id, ([], {}))
        earlier = json.loads(self._stored[version.entry_id]) if before else {}
        inherited = inherited | self._prompts.changed_fields(json.loads(version.entry), earlier)
        self._stored[version.entry_id] = version.entry
        added = set(questions).difference(before)
        if is_new:
            self._learned.update(one for one in added if self._first_asked.get(one, version.time) < version.time)
        elif _ACCEPTED.match(version.summary):
            self._learned.update(added)

        learned, restored = [one for one in questions if one in self._learned], {}
        if learned == questions:
            # An entry needs one question to show. If an old replica removed the last such question, it comes back,
            # so that no customer's message takes its place. Otherwise the admin chose the first as the title.
            shown_before = [one for one in before if one not in inherited.get("learned", ())]
            title = shown_before[0] if shown_before and may_restore_title else questions[0]
            if title in learned:
                learned.remove(title)
            else:
                restored["questions"] = questions = [title, *questions]
        extension = {name: value for name, value in (inherited | {"learned": learned}).items() if value}
        self._latest[version.entry_id] = questions, extension
        return extension | restored


def complete_extensions(connection: Connection, kb: Row[Any]) -> None:
    """Extend every revision after `kb.extended`."""
    scope = {"kb": kb.id, "extended": kb.extended or 0}
    first_asked = {row.query: row.time for row in connection.execute(_MESSAGES, scope)}
    history = _History(first_asked, ImportedPrompts(connection, scope))
    for version in connection.execute(_EARLIER_VERSIONS, scope):
        history.replay(version)
    extended = [
        {"kb": kb.id, "id": version.entry_id, "since": version.since, "extension": json.dumps(extension)}
        for version in connection.execute(_NEW_VERSIONS, scope)
        if (extension := history.extension_of(version, may_restore_title=bool(kb.extended)))
    ]
    if extended:
        connection.execute(_EXTEND_VERSION, extended)
    connection.execute(_EXTEND_SETTINGS, {**scope, "extension": kb.extension})
