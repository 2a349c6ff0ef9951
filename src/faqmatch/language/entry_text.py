"""A query and an entry as the verifier reads them. It is trained on texts that are put together in this same way."""

from collections.abc import Callable, Sequence

# These sizes are in bytes. Each further hundred costs about a sixth of the verifier's time.
ANSWER_SIZE = 400
_QUESTIONS_SIZE = 200
_PHRASINGS = 3


def entry_text(
    phrasings: Sequence[str], passage: Callable[[int], str], count: int, best: int, size: int = ANSWER_SIZE
) -> str:
    """The closest phrasings, and of the answer's `count` passages the best one, the opening and those that follow."""
    questions = _fitting(dict(enumerate(phrasings[:_PHRASINGS])), _QUESTIONS_SIZE)
    numbers = [number for number in (best, 0, best + 1, best - 1, best + 2) if 0 <= number < count]
    passages = _fitting({number: passage(number) for number in numbers}, size)
    return " | ".join(filter(None, [" / ".join(questions), " ".join(passages)]))


def in_context(previous: str, message: str) -> str:
    return f"{previous} >> {message}"


def _fitting(texts: dict[int, str], size: int) -> list[str]:
    """The first text, and each other one for which there is still room, in the order of their numbers."""
    kept: dict[int, str] = {}
    for number, text in texts.items():
        if not kept or len(text.encode()) <= size:
            kept[number] = text
            size -= len(text.encode())
    return [kept[number] for number in sorted(kept)]
