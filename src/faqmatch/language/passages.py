"""The parts of an answer that are encoded."""

_OPENING_CHARS = 400
_SHORTEST_CHARS = 25


def passages_of(answer: str) -> list[str]:
    """An answer such as "Yes." says nothing about its subject, so it has no passage."""
    return [answer[:_OPENING_CHARS]] if len(answer) >= _SHORTEST_CHARS else []
