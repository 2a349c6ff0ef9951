"""An answer's passages: the parts of it that are indexed, each about one point."""

import html
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdownify import markdownify

from faqmatch.language.sentences import grouped, sentences_of

# These sizes are in bytes.
PASSAGE_SIZE = 300
_LONGEST_PARAGRAPH = 600
_LONGEST_LIST = 2_500
_SHORTEST_PASSAGE = 25
_SHORTEST_ANSWER = 12
_LONGEST_HEADING = 100
_OPENING = 250

_BLOCKS = MarkdownIt().enable("table").disable(["inline", "code", "html_block"])
_HTML_BLOCK = re.compile(r"\s*<(?:p|div|h\d|ul|ol|table)\b|.*?</(?:p|div|li|td)>\s*$", re.IGNORECASE | re.DOTALL)
_ESCAPE = re.compile(r"\\(?=[^\w\s])")
_MARKUP = re.compile(
    r"</?[a-zA-Z][^<>]{0,2000}>|\]\([^()\s]{0,2000}\)|https?://\S+|!?\[|^[ |:-]+$|[*`|]+|^[ \t]*[#+>-]+(?=\s)"
    r"|(?:^[ \t]*|(?<=[.:] ))\d{1,2}[.)](?=\s)",
    re.MULTILINE,
)


class Passage(NamedTuple):
    """`text` is matched: a few plain sentences under their heading. `excerpt` is the Markdown around them, to show."""

    text: str
    excerpt: str


def plain(text: str) -> str:
    """The text without its tags, Markdown marks, step numbers and addresses, which would only distract a model."""
    return " ".join(html.unescape(_MARKUP.sub(" ", _ESCAPE.sub("", text))).split())


def passages_of(answer: str, size: int = PASSAGE_SIZE) -> list[Passage]:
    """An answer such as "Yes." names no subject, so it has none."""
    passages = [
        Passage(f"{heading}: {text}" if heading else text, excerpt)
        for heading, excerpt in _excerpts(answer)
        for text in grouped(filter(None, map(plain, sentences_of(excerpt))), size)
    ]
    shortest = _SHORTEST_PASSAGE if len(passages) > 1 else _SHORTEST_ANSWER
    return [passage for passage in passages if len(passage.text.encode()) >= shortest]


def summary_of(question: str, answer: str) -> str:
    """The question with the opening of its answer. Together they say best what an entry is about."""
    return f"{question} {plain(answer[: 8 * _OPENING])[:_OPENING]}"


def _excerpts(answer: str) -> Iterator[tuple[str, str]]:
    """Each paragraph, list or table with its heading. A lead-in stays with what it introduces."""
    if _HTML_BLOCK.match(answer):
        try:
            answer = markdownify(answer, heading_style="atx", escape_misc=True)
        except RecursionError:
            answer = html.escape(plain(answer), quote=False)
    blocks = list(_blocks(answer))
    heading = lead_in = ""
    for (kind, pieces), (following, _) in pairwise([*blocks, ("heading", [])]):
        if kind == "heading":
            heading = plain(pieces[0].strip("=\n"))[:_LONGEST_HEADING].rstrip(":")
            continue
        header = "\n".join([*pieces[:2], ""]) if kind == "table" and len(pieces) > 2 else ""
        if kind == "paragraph":
            parts = list(grouped(_whole_sentences(pieces[0]), _LONGEST_PARAGRAPH))
            parts = pieces if len(parts) == 1 else parts
        else:
            parts = list(grouped(pieces[2:] if header else pieces, _LONGEST_LIST, "\n"))
        excerpts = [f"{lead_in}{header}{part}".strip() for part in parts]
        is_lead_in = kind == "paragraph" and len(lead_in) < _LONGEST_PARAGRAPH and _introduces(parts[-1], following)
        lead_in = f"{excerpts.pop()}\n\n" if is_lead_in else ""
        yield from ((heading, excerpt) for excerpt in excerpts)
    if blocks and all(kind == "heading" for kind, _ in blocks):
        yield "", answer


def _blocks(markdown: str) -> Iterator[tuple[str, list[str]]]:
    """The kind of each block, and its source in pieces: a list's items, a table's rows, or else the whole."""
    lines = markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(lines) == 1 and markdown.strip():
        yield "paragraph", [markdown.strip()]
        return
    tokens = [(token.type.removesuffix("_open"), token.level, token.map) for token in _BLOCKS.parse(markdown)]
    starts = [at for at, (kind, level, span) in enumerate(tokens) if span and not level]
    for at, end in pairwise([*starts, len(tokens)]):
        kind, _, span = tokens[at]
        items = [one for name, level, one in tokens[at:end] if (name, level) == ("list_item", 1)]
        pieces = ["\n".join(lines[slice(*one)]).rstrip() for one in items or [span] if one]
        if kind != "hr" and pieces[0].strip():
            yield kind, pieces[0].split("\n") if kind == "table" else pieces


def _introduces(paragraph: str, following: str) -> bool:
    if following == "heading":
        return False
    text = plain(paragraph)
    is_title = len(text) < _LONGEST_HEADING and not text.endswith((".", "!", "。", "！"))
    return following != "paragraph" or is_title or text.endswith((":", "："))


def _whole_sentences(paragraph: str) -> Iterator[str]:
    """Sentences are joined while a link, bold text or code runs on through them."""
    run = ""
    for sentence in sentences_of(paragraph.replace("\n", " ")):
        run = f"{run} {sentence}".lstrip()
        is_open = run.count("[") > run.count("]") or run.count("**") % 2 or run.count("`") % 2
        if not is_open or len(run) > _LONGEST_LIST:
            yield run
            run = ""
    if run:
        yield run
