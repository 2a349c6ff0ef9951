"""Text to sentences, in any script."""

import re
from collections.abc import Iterable, Iterator

# A full stop after one or two digits numbers a step, and ends nothing. A very long run is cut at a space, or anywhere.
_SENTENCE = re.compile(
    r"\S.{0,600}?(?:(?:(?<!\d)[.!?]|\d{3}\.|\d[!?])[\"'”’)*_]*(?=\s)|[。！？؟।]|$)|\S.{0,400}(?=\s)|\S{1,400}",
    re.MULTILINE,
)


def sentences_of(text: str) -> list[str]:
    """The end of a line also ends a sentence."""
    return [sentence.rstrip() for sentence in _SENTENCE.findall(text)]


def grouped(pieces: Iterable[str], longest: int, separator: str = " ") -> Iterator[str]:
    """The pieces in runs of up to `longest` bytes. Bytes are a fairer measure than letters across scripts."""
    run: list[str] = []
    size = 0
    for piece in pieces:
        length = len(piece.encode()) + len(separator)
        # A few words alone say too little, so they stay with what follows them.
        if size > longest // 8 and size + length > longest:
            yield separator.join(run)
            run, size = [], 0
        run.append(piece)
        size += length
    if run:
        yield separator.join(run)
