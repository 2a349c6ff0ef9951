"""Finds the questions that 0.1.0 took from customers' messages, and marks them as learned.

0.1.0 kept no mark, but its history shows their origin: accepting messages from the inbox made a revision with a
summary of its own. A new entry made in the inbox has the usual summary, so its questions are recognised by the kept
messages instead.
"""

import json
import re
from collections import defaultdict
from itertools import groupby

from sqlalchemy import Connection, text

_ACCEPTED = re.compile(r"Added [\d,]+ phrasings? to ")

_VERSIONS = text("""
    SELECT v.entry_id, v.since, v.entry, r.summary, r.time
    FROM entry_versions v JOIN revisions r ON r.kb_id = v.kb_id AND r.number = v.since
    WHERE v.kb_id = :kb ORDER BY v.entry_id, v.since
""")
_MESSAGES = text("SELECT query, min(time) AS time FROM kept_queries WHERE kb_id = :kb GROUP BY query")
_MARK = text("UPDATE entry_versions SET extension = :extension WHERE kb_id = :kb AND entry_id = :id AND since = :since")


def mark_learned(connection: Connection) -> None:
    for kb in connection.scalars(text("SELECT id FROM kbs")).all():
        versions = connection.execute(_VERSIONS, {"kb": kb}).all()
        first_asked = {row.query: row.time for row in connection.execute(_MESSAGES, {"kb": kb})}
        # A message stays marked in later versions, and in any entry that it was moved to.
        learned_since: dict[str, int] = defaultdict(lambda: 2**31)
        for entry_id, own in groupby(versions, lambda version: version.entry_id):
            before: set[str] = set()
            for version in own:
                questions = set(json.loads(version.entry)["questions"])
                is_new_entry = version.summary == f"Added {entry_id}"
                for question in questions - before:
                    was_asked = is_new_entry and first_asked.get(question, version.time) < version.time
                    if was_asked or (not is_new_entry and _ACCEPTED.match(version.summary)):
                        learned_since[question] = min(learned_since[question], version.since)
                before = questions
        for version in versions if learned_since else ():
            questions_in_order = list(dict.fromkeys(json.loads(version.entry)["questions"]))
            learned = [
                one for one in questions_in_order if one in learned_since and learned_since[one] <= version.since
            ]
            # An entry needs one question to show. If customers wrote them all, the admin chose the first as its title.
            if learned := learned[learned == questions_in_order :]:
                key = {"kb": kb, "id": version.entry_id, "since": version.since}
                connection.execute(_MARK, {**key, "extension": json.dumps({"learned": learned})})
