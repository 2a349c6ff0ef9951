"""The places in a Markdown text where a question may start: headings, bold lines, "Q:" labels and the rest."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from faqmatch.formats.questions import (
    FOLD_LABEL,
    LABEL_ALONE,
    NUMBERING,
    PAIRED_ANSWER_LABEL,
    QUESTION_LABEL,
    asks,
    bare_question,
    may_ask,
)

Style = Literal["label", "summary", "heading", "bold", "item", "quote", "line"]
LOOSE_STYLES: tuple[Style, ...] = ("item", "quote", "line")  # Answers are full of these too.
BELOW_HEADINGS = 7

# Past its own limit on nesting the parser would skip the rest of the text. Recursion now ends it with an error.
_BLOCKS = MarkdownIt("commonmark", {"maxNesting": 10_000}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_MAX_MARK_CHARS = 2_500
_TAGGED = re.compile(r"<(summary|dt|h[1-6])(?:\s[^<>]*)?>((?:(?!<\1).){1,2500}?)</\1>", re.DOTALL | re.IGNORECASE)
# These stand for <summary> in MkDocs, VuePress, Docusaurus, Obsidian, Hugo, GitBook and MDX.
_FOLDED = re.compile(
    r"""^[ \t]*(?:(?:\?{3}\+?|!{3}(?=[ ](?:question|faq)))[ ]*[\w -]*"(.+)"|:{3,}[ ]?details[ \[]+(.+?)\]?
    |>[ ]?\[!(?i:faq|question)\][-+]?[ ]+(.+)
    |\{\{?[<%][ ]*(?:details|expand|faq|accordion|collapse)[\w-]*[ ]+(?:\w+=)?"([^"\n]+)".*\}
    |<[A-Z]\w*\s[^<>\n]*?\b(?:title|question|summary)="([^"\n]+)"[^<>\n]*>)[ \t]*$""",
    re.MULTILINE | re.VERBOSE,
)
_COLON_TITLE = re.compile(r"(?:\A\n?|(?<=\n\n))(\w[^\n:]{1,100}):[ \t]*$", re.MULTILINE)
_UNSPACED_HEADING = re.compile(r"(#{2,6}|#(?=.*\?))([^#].*)")  # Older renderers needed no space.
_BOLD = re.compile(
    r"[^\w*<\[]{0,4}(?:\d+[.)\\]+ *)?(?:(\*{2,3}|_{2,3})(?!\s).+?\1|<(b|strong)>.+?</\2>)[?？:]?", re.DOTALL
)
_SET_OFF = re.compile(r"([*_])[^*_]+\1")
_INLINE_ANSWER = re.compile(r"(?<=[?？])[*_]*\s*(?:<br\s*/?>\s*)?(?=[*_]*(?:A|Answer)[*_]*:)|(?<=[?？])<br\s*/?>")
_OWN_PAGE_LINK = re.compile(r"[\W\d]*\[.*\]\([^()\s]*#[^()]*\)\W*")
_HEADING_ATTRIBUTES = re.compile(r"\s*\{[:#/ ][^{}]*\}\s*$|\s*(?:[¶🔗]|\[#[\w-]+\]|<su[bp]>.*#.*</su[bp]>)\s*$")
KNOWN_TAG = re.compile(r"</?(?:a|b|i|u|p|em|strong|span|div|code|kbd|br|img|font|sup|small|h[1-6])[\s/>]|<!--")
CODE = re.compile(r"(?P<code>(?P<ticks>`+|~{3,})(?s:.*?)(?P=ticks))")
_LABEL_ABOVE_ITS_QUESTION = re.compile(r"^(?:#+ |\*\*)[*_]*Question ?\d*[:*_ ]*(\n+)(?=\w)", re.MULTILINE)
_NO_TEXT = re.compile(r"(?:\s|</?details[^<>]*>)*+")
_DECORATION = re.compile(r"^(?:[\u2190-\u2bff\U0001f000-\U0001faff\ufe0f\u200d]|:[a-z_]+:|[>»•]+\s|\s)+")


@dataclass
class Mark:
    style: Style
    start: int  # These are offsets in the text. The answer would begin at `end`.
    end: int
    line: int
    text: str
    labelled: bool
    rank: int = BELOW_HEADINGS
    bullet: str = ""  # This is the marker of a list item that also holds its answer, or "1" for a number in bold.
    answered: bool = False  # Whether any text stands between it and the next mark.

    @cached_property
    def asks(self) -> bool:
        return self.labelled or asks(self.text)


class Outline:
    """A parsed text. Offsets refer to `text`, whose lines end in a line feed alone."""

    def __init__(self, text: str) -> None:
        self.text = text = _LABEL_ABOVE_ITS_QUESTION.sub(r"\1Q: ", text)  # Every line keeps its number.
        self._starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._env: dict[str, Any] = {}
        self.tokens = _BLOCKS.parse(text, self._env)

    def span(self, lines: list[int] | None) -> tuple[int, int]:
        first, last = lines or (0, 0)
        return self._starts[first], self._starts[last] - 1

    def link_definitions(self) -> dict[str, str]:
        """Each `[label]: url` line as it was written, by its lower-case label."""
        references = self._env.get("references", {})
        return {
            label.lower(): self.text[slice(*self.span(found["map"]))].strip() for label, found in references.items()
        }

    def marks(self) -> list[Mark]:
        """Return the marks in order. They never overlap."""
        found, titles = [*self._tagged(), *self._written()], list(self._colon_titles())
        is_unmarked = all(mark.style in LOOSE_STYLES or (mark.rank == 1 and not mark.asks) for mark in found)
        if is_unmarked and len(titles) > max(1, sum(mark.asks for mark in found)):
            found = titles
        kept: list[Mark] = []
        for mark in sorted(found, key=lambda mark: (mark.start, -mark.end)):
            if mark.text and not _is_label(mark) and (not kept or mark.start >= kept[-1].end):
                kept.append(mark)
        end = len(self.text)
        for mark in reversed(kept):
            mark.answered, end = not _NO_TEXT.fullmatch(self.text, mark.end, end), mark.start
        return kept

    def _colon_titles(self) -> Iterator[Mark]:
        """Find titles such as "How to pay:". If several are worded as questions, the others lead into lists."""
        titles = list(_COLON_TITLE.finditer(self.text))
        worded = [title for title in titles if may_ask(title[1])]
        for title in worded if len(worded) > max(1, len(titles) / 2) else titles:
            yield self._mark("heading", title.span(), title[1], 2)

    def _tagged(self) -> Iterator[Mark]:
        parts, done = [], 0
        for start, end in (self.span(token.map) for token in self.tokens if token.type == "fence"):
            parts += [self.text[done:start], re.sub(".", " ", self.text[start:end])]
            done = end
        visible = "".join(parts) + self.text[done:]
        visible = re.sub(
            r"`[^`\n]*`|<!--.*?(?:-->|\Z)", lambda found: found[0].replace("<", " "), visible, flags=re.DOTALL
        )
        for found in _TAGGED.finditer(visible):
            source, tag = self.text[slice(*found.span(2))].strip().lstrip("# "), found[1].lower()
            if tag.startswith("h"):
                yield self._mark("heading", found.span(), source, int(tag[1]))
            else:
                yield self._mark("summary", found.span(), source)
        for found in _FOLDED.finditer(visible):
            yield self._mark("summary", found.span(), self.text[slice(*found.span(found.lastindex or 0))])

    def _written(self) -> Iterator[Mark]:
        for at, token in enumerate(self.tokens):
            if token.type == "heading_open" and token.map:
                source = _HEADING_ATTRIBUTES.sub("", self.tokens[at + 1].content[:_MAX_MARK_CHARS])
                yield self._mark("heading", self.span(token.map), source, int(token.tag[1]))
            elif token.type == "paragraph_open" and token.level <= 4:
                inline, style = self.tokens[at + 1], _style_within(self.tokens[at - 1], token)
                marks = list(self._in_paragraph(inline, style))
                heads_its_item = style == "item" and self.tokens[at + 3].type != "list_item_close"
                if not marks and heads_its_item and not _OWN_PAGE_LINK.fullmatch(inline.content[:500]):
                    marks = [self._mark("item", self.span(token.map), inline.content[:_MAX_MARK_CHARS])]
                item = self.tokens[at - 1]
                if marks and style == "item" and self.text[marks[0].end : self.span(item.map)[1]].strip():
                    marks[0].bullet = item.markup
                yield from marks

    def _in_paragraph(self, inline: Token, style: Style | None) -> Iterator[Mark]:
        lines = inline.content.split("\n")
        first = inline.map[0] if inline.map else 0
        for at, line in enumerate(lines):
            if len(line) > _MAX_MARK_CHARS and not _BOLD.match(line[:_MAX_MARK_CHARS]):
                continue
            found = _leading_question(lines[at : at + 4], style if at == 0 else None)
            if heading := _UNSPACED_HEADING.fullmatch(line):
                span = self.span([first + at, first + at + 1])
                yield self._mark("heading", span, heading[2].strip("#"), len(heading[1]))
            elif found and (at == 0 or found[0] == "label" or asks(found[1])):
                kind, source = found
                last = first + at + source.count("\n")
                tail = source.rsplit("\n", 1)[-1].strip()
                end = self.text.find(tail, *self.span([last, last + 1]))
                end = end + len(tail) if end >= 0 else self._starts[last + 1] - 1
                yield self._mark(kind, (self._starts[first + at], end), source)

    def _mark(self, style: Style, span: tuple[int, int], source: str, rank: int = BELOW_HEADINGS) -> Mark:
        text = _DECORATION.sub("", plain_text(source, self._env))
        line = bisect(self._starts, span[0])
        bullet = "1" if style == "bold" and NUMBERING.match(text) else ""
        return Mark(style, *span, line, bare_question(text), bool(QUESTION_LABEL.match(text)), rank, bullet)


def _is_label(mark: Mark) -> bool:
    if mark.style == "summary" and FOLD_LABEL.fullmatch(mark.text):
        return True
    return bool(LABEL_ALONE.fullmatch(mark.text) or re.match(r"(?:A|Answer)\d* ?:", mark.text))


def _style_within(before: Token, paragraph: Token) -> Style | None:
    if before.type == "list_item_open":
        return "item" if before.level == 1 else None
    if before.type == "blockquote_open":
        return "quote"
    return "line" if paragraph.level == 0 else None


def _leading_question(lines: list[str], style: Style | None) -> tuple[Style, str] | None:
    """The question that these lines of a paragraph start with, as it is written there."""
    lines = [line.strip()[:_MAX_MARK_CHARS] for line in lines]
    if _OWN_PAGE_LINK.fullmatch(lines[0][:500]) or PAIRED_ANSWER_LABEL.match(lines[0]):
        return None
    if (glued := _INLINE_ANSWER.search(lines[0])) is not None:
        lines = [lines[0][: glued.end()]]
    bold = _BOLD.match("\n".join(lines))
    if QUESTION_LABEL.match(re.sub(r"[*_]|</?(?:b|strong)>", "", lines[0][:60])):
        if bold and asks(bold[0]):
            return "label", bold[0]
        before_answer = next((at for at, line in enumerate(lines) if PAIRED_ANSWER_LABEL.match(line)), 0)
        return "label", "\n".join(lines[: before_answer or _lines_to_question_mark(lines) or 1])
    if bold and ("?" in bold[0] or asks(bold[0]) or bold[0] in (lines[0], "\n".join(lines))):
        return "bold", bold[0]
    length = _lines_to_question_mark(lines)
    if style and length and (length == 1 or length == len(lines)):
        return style, "\n".join(lines[:length])
    if style and _SET_OFF.fullmatch(lines[0]) and may_ask(lines[0].strip("*_")):
        return style, lines[0]
    return None


def _lines_to_question_mark(lines: list[str]) -> int:
    return next((count for count, line in enumerate(lines, 1) if asks(re.sub(r"</?\w+ ?/?>", "", line))), 0)


def plain_text(source: str, env: dict[str, Any] | None = None) -> str:
    """Without Markdown and tags. An unknown tag stays: in "What is Vec<T>?" it is the question."""
    if not re.search(r"[*_`<\[&\\]", source):
        return source
    words = []
    for token in _INLINE.parseInline(source, env or {})[0].children or ():
        if token.type in ("text", "code_inline") or (
            token.type == "html_inline" and not KNOWN_TAG.match(token.content)
        ):
            words.append(token.content)
        elif token.type.endswith("break"):
            words.append(" ")
    return "".join(words).strip().strip("*").strip()
