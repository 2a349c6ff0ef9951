"""A FAQ.md: works out how the document marks its questions, and takes what follows each as its answer."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Draft, Harvest
from faqmatch.formats.layout import find_header
from faqmatch.formats.markdown_marks import BELOW_HEADINGS, Mark, Outline, Style
from faqmatch.formats.questions import ANSWER_LABEL
from faqmatch.formats.report import Place, check_parts, no_entries, quoted
from faqmatch.formats.table import read_tables

# Answers are full of these too, so they need a clear majority.
_LOOSE: tuple[Style, ...] = ("item", "quote", "line")
_STYLES: tuple[Style, ...] = ("heading", "summary", "label", "bold", *_LOOSE)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w#]).*?\n\1[ \t]*\n", re.DOTALL)
_FURNITURE = re.compile(
    r"""[ \t]*(?:[-*_][-*_ ]{2,}|(?:</?(?:details|dl|dd|p|div|br|hr|a|blockquote|ul|li)\b[^<>]*>[ \t]*)+
    |<!--.*-->|\([\w-]+\)=
    |(?:<[^<>]+>|[^\w\[<])*\[[^\]]*\b(?:top|contents|toc)\b[^\]]*\]\(\#[^)]*\)(?:<[^<>]+>|[^\w<])*|[-*>]|\d+\.)?""",
    re.IGNORECASE | re.VERBOSE,
)
_TITLE = re.compile(
    r"\W*(?:\S+ ){0,3}(?:faqs?|frequently asked questions|(?:table of )?contents|q ?& ?a)\W*", re.IGNORECASE
)
_CONTENTS_LINE = re.compile(r"^\W*(?:\d+\.\W*)?\[.*\]\([^()]*#.*$|<!--.*-->", re.MULTILINE)


def read_markdown(text: str, sheet: str | None, harvest: Harvest, *, must_ask: bool = False) -> None:
    """With `must_ask`, a document is refused unless it shows itself a FAQ by two questions or more."""
    check_parts(text.count("\n"), "lines", harvest.limits, per_row=1)
    text = re.sub(r"\r\n?", "\n", text)
    outline = Outline(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text))
    marks = outline.marks()
    tables = [grid for grid in _grids(outline, sheet) if find_header(grid, harvest.columns)]
    if sum(len(grid.head) - 1 for grid in tables) > sum(mark.asks for mark in marks if mark.style not in _LOOSE):
        read_tables(tables, harvest)
        return
    if re.search(r"^## intent:", text, re.MULTILINE):
        raise no_entries(
            "The file is Rasa 1 training data.", "Convert it with `rasa data convert nlu`, and upload that."
        )
    sections = list(_sections(marks, _style(marks, outline.text)))
    questions = [mark for mark, is_question in sections if is_question]
    if not questions or (must_ask and sum(mark.asks for mark in questions) < 2):
        raise no_entries(
            "No questions were found in the text.",
            "Make each question a heading, such as `## How do I pay?`, with its answer below it.",
        )
    _harvest_sections(sections, outline, sheet, harvest)


def _style(marks: list[Mark], text: str) -> Style:
    """The style that most of the answered questions have."""
    votes: Counter[Style] = Counter()
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        answered = text[mark.end : following.start if following else None].strip()
        if mark.asks and (answered or mark.style not in _LOOSE):
            votes[mark.style] += 1 if mark.style in _LOOSE else 3
    headings = sum(mark.style == "heading" and mark.rank > 1 for mark in marks)
    if votes:
        best = max(_STYLES, key=votes.__getitem__)
        if best not in _LOOSE or votes[best] * 2 > headings:
            return best
    present = Counter(mark.style for mark in marks if mark.rank > 1)
    return max(_STYLES[:4], key=lambda style: present[style] if style != "bold" or headings < 2 else 0)


def _sections(marks: list[Mark], style: Style) -> Iterator[tuple[Mark, bool]]:
    """The marks that start a question (True) or a group of them (False). The others are parts of an answer."""
    styled = [mark for mark in marks if mark.style == style]
    asking = [mark for mark in styled if mark.asks]
    ranks = Counter(mark.rank for mark in asking or styled if asking or not _TITLE.fullmatch(mark.text))
    usual_rank = max(ranks, key=lambda rank: (ranks[rank], rank), default=BELOW_HEADINGS)
    # "**Note**" in an answer looks just like a question in bold, unless the questions end in question marks.
    only_asking = style == "bold" and len(asking) * 2 > len(styled)

    def plainly_asks(mark: Mark) -> bool:
        return mark.asks and (mark.style == style or mark.style in ("heading", "summary", "label"))

    inside: Mark | None = None
    for at, mark in enumerate(marks):
        if mark.style == "heading" and (not plainly_asks(mark) or style != "heading"):
            if inside and mark.rank > inside.rank:
                continue
            children = list(_children(marks, at))
            if any(map(plainly_asks, children)) or (_TITLE.fullmatch(mark.text) and not mark.asks):
                is_question = False
            elif style != "heading":
                is_question = mark.asks
            elif mark.rank < usual_rank:
                is_question = not asking and mark.rank > 1 and all(child.style != "heading" for child in children)
            else:
                is_question = True
        elif plainly_asks(mark) or (mark.style == style and not only_asking and not mark.text.endswith(":")):
            is_question = True
        else:
            continue
        inside = mark if is_question else None
        yield mark, is_question


def _children(marks: list[Mark], at: int) -> Iterator[Mark]:
    for following in range(at + 1, len(marks)):
        if marks[following].rank <= marks[at].rank:
            return
        yield marks[following]


def _harvest_sections(sections: list[tuple[Mark, bool]], outline: Outline, sheet: str | None, harvest: Harvest) -> None:
    links = outline.link_definitions()
    definitions = set(links.values())
    ends = [following.start for (_, _), (following, _) in pairwise(sections)] + [len(outline.text)]
    drafts: list[tuple[str, Draft]] = []
    group = ""
    for (mark, is_question), end in zip(sections, ends, strict=True):
        body, rest = _split_at_closing_tag(outline.text[mark.end : end], mark)
        answer = _answer(body, definitions)
        place = Place(sheet, mark.line)
        if is_question:
            used = dict.fromkeys(
                links[label] for label in re.findall(r"\[([^\[\]]+)\]", answer.lower()) if label in links
            )
            answer = "\n\n".join([answer, "\n".join(used)]) if used else answer
            drafts.append((group, Draft(place, [mark.text], answer)))
        else:
            group, rest = mark.text, answer if drafts or not (mark.rank == 1 or _TITLE.fullmatch(mark.text)) else ""
        if re.search(r"\w", _CONTENTS_LINE.sub("", _answer(rest, definitions))):
            message = (
                f"Text {'after' if is_question else 'under'} {quoted(mark.text)} answers no question, and was skipped."
            )
            harvest.warn(place, "text_skipped", message, "If it is an answer, mark its question like the others.")
    grouped = len({group for group, _ in drafts}) > 1
    for group, draft in drafts:
        if grouped and group:
            draft.metadata["section"] = [group]
        harvest.add(draft)


def _split_at_closing_tag(body: str, mark: Mark) -> tuple[str, str]:
    depth = 1
    for tag in re.finditer(r"<(/?)(?:details|dl)\b[^<>]*>", body) if mark.style == "summary" else ():
        depth += -1 if tag[1] else 1
        if not depth:
            return body[: tag.start()], body[tag.end() :]
    return body, ""


def _answer(body: str, link_definitions: set[str]) -> str:
    """The Markdown as it was written, without the nesting, label, rules and anchors that the page put round it."""
    same_line, *below = body.split("\n")
    lines = [line for line in below if line.strip() not in link_definitions]
    same_line = re.sub(r"^\s*(?:[-–—:]\s|\\$|<br ?/?>)?\s*", "", same_line)
    while lines and _is_furniture(lines[-1]):
        lines.pop()
    start = next((at for at, line in enumerate(lines) if not _is_furniture(line)), 0) if not same_line else 0
    text = "\n".join([same_line, textwrap.dedent("\n".join(lines[start:]))]).strip()
    if all(line.startswith(">") for line in text.split("\n") if line.strip()):
        text = re.sub(r"^> ?", "", text, flags=re.MULTILINE).strip()
    if re.match(r"[-*+:] ", text) and not re.search(r"\n[-*+] ", text):  # a list of one item, or a definition
        first, _, others = text[2:].partition("\n")
        text = f"{first.lstrip()}\n{textwrap.dedent(others)}".strip()
    if wrapped := re.fullmatch(r"<(p|dd)>((?:(?!<\1>).)*)</\1>", text, re.DOTALL):
        text = wrapped[2].strip()
    return ANSWER_LABEL.sub("", text)


def _is_furniture(line: str) -> bool:
    return len(line) < 300 and bool(_FURNITURE.fullmatch(line.rstrip()))


def _grids(outline: Outline, sheet: str | None) -> Iterator[Grid]:
    rows: list[Row] | None = None
    for token in outline.tokens:
        if token.type == "table_open":
            rows = []
        elif rows is None:
            continue
        elif token.type == "tr_open" and token.map:
            rows.append(Row(token.map[0] + 1, []))
        elif token.type == "inline":
            cell = re.sub(r"<br ?/?>", "\n", token.content)
            rows[-1].cells.append(re.sub(r"^\*\*([^*]+)\*\*$", r"\1", cell))
        elif token.type == "table_close":
            yield Grid(rows, sheet)
            rows = None
