"""An answer's passages: the parts of it that are indexed, each about one point."""

import html
import re
from collections.abc import Iterator

_LONGEST_CHARS = 300
_SHORTEST_CHARS = 25
_SHORTEST_ANSWER_CHARS = 12
_HEADING_CHARS = 60
_OPENING_CHARS = 250

# A piece is a sentence, a line or a list item. A very long one is cut at a space, or failing that anywhere.
_PIECE = re.compile(
    r"\S.{0,600}?(?:(?<!\d)[.!?](?=\s)|\d{3}\.(?=\s)|[。！？]|</(?:p|li|div|tr|h\d)>|<br ?/?>|$)"
    r"|\S.{0,400}(?=\s)|\S{1,400}",
    re.MULTILINE,
)
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|</(?:p|div|h\d)>\s*$")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>|\]\([^()\s]{0,2000}\)|https?://\S+|[*`\[]+")


def plain(text: str) -> str:
    """The text without its HTML tags, Markdown marks and addresses, which would only distract the encoder."""
    return " ".join(html.unescape(_MARKUP.sub(" ", text)).split())


def passages_of(answer: str) -> list[str]:
    """Each is an unchanged part of the answer. An answer such as "Yes." names no subject, so it has none."""
    passages = [answer[start:end] for start, end in _spans(answer)]
    shortest = _SHORTEST_CHARS if len(passages) > 1 else _SHORTEST_ANSWER_CHARS
    return [passage for passage in passages if len(plain(passage).encode()) >= shortest]


def summary_of(question: str, answer: str) -> str:
    """The question with the opening of its answer. Together they say best what an entry is about."""
    return f"{question} {plain(answer[: 8 * _OPENING_CHARS])[:_OPENING_CHARS]}"


def _spans(answer: str) -> Iterator[tuple[int, int]]:
    """Whole pieces, up to the end of a paragraph or the longest size. A heading stays with what follows it."""
    start = end = size = 0
    last = ""
    for piece in _PIECE.finditer(answer):
        length = len(plain(piece[0]).encode())
        is_heading = size < _HEADING_CHARS and not plain(last).endswith((".", "!", "。"))
        ends_paragraph = _PARAGRAPH_BREAK.search(last + answer[end : piece.start()]) and not is_heading
        if size >= _SHORTEST_CHARS and (ends_paragraph or size + length > _LONGEST_CHARS):
            yield start, end
            size = 0
        start, end, size, last = start if size else piece.start(), piece.end(), size + length, piece[0]
    yield start, end
