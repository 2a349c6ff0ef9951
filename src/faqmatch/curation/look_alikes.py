"""What an admin should know about a new entry: that it looks like others."""

from collections.abc import Sequence

from pydantic import BaseModel

from faqmatch.kb.search import close_rows
from faqmatch.kb.state import KbState


class LookAlike(BaseModel):
    """A stored phrasing that is very close to `question`."""

    question: str
    id: str
    phrasing: str
    similarity: float


def look_alikes(state: KbState, questions: Sequence[str], own_id: str | None) -> list[LookAlike]:
    """Find the other entries that have a phrasing very close to one of these questions."""
    snapshot, found = state.snapshot, {}
    for question in questions:
        for row, cosine in close_rows(snapshot, snapshot.models.encoder.encode(question)):
            if (entry_id := snapshot.owner_id(row)) != own_id and entry_id not in found:
                found[entry_id] = LookAlike(
                    question=question, id=entry_id, phrasing=snapshot.question(row), similarity=cosine
                )
    return list(found.values())
