"""A phrasing that was learned from the inbox is masked, and the message that it came from must still match it."""

from faqmatch.language.masking import KEPT_CHARS, is_masked, masked, masked_parts
from faqmatch.snapshot.snapshot import Selection, Snapshot

_NEIGHBOURS = 10


def as_stored(snapshot: Snapshot, message: str, selection: Selection) -> str:
    """Return the masked message if an entry stores that, and else the message itself."""
    hidden = masked(message)
    # What was cut off the end of a long message may be the very thing that it asks.
    if hidden == message.strip() or len(hidden) == KEPT_CHARS or snapshot.rows_asking(message, selection):
        return message
    if not any(is_masked(snapshot.question(row)) for row in snapshot.rows_asking(hidden, selection)):
        return message
    # A number that a similar phrasing spells out, such as an error code, is the subject and not a personal detail.
    near = snapshot.nearest(snapshot.models.encoder.encode(message), _NEIGHBOURS, selection).tolist()
    spelled_out = set[str]().union(*(masked_parts(snapshot.question(row)) for row in near))
    return message if spelled_out & masked_parts(message) else hidden
