"""A FAQ.md: works out how the document marks its questions, and takes what follows each as its answer."""

import re
from collections import Counter
from collections.abc import Iterator

from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Draft, Harvest
from faqmatch.formats.layout import find_header
from faqmatch.formats.markdown_answers import answer_in
from faqmatch.formats.markdown_marks import BELOW_HEADINGS, Mark, Outline, Style
from faqmatch.formats.questions import may_ask
from faqmatch.formats.report import Place, check_parts, no_entries, quoted
from faqmatch.formats.table import read_tables

# Answers are full of these too, so they need a clear majority.
_LOOSE: tuple[Style, ...] = ("item", "quote", "line")
_STYLES: tuple[Style, ...] = ("heading", "summary", "label", "bold", *_LOOSE)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w#]).*?\n\1[ \t]*\n", re.DOTALL)
_TITLE = re.compile(
    r"\W*(?:(?:\S+ ){0,2}(?:faqs?|frequently asked questions|q ?& ?a)|(?:table of )?contents|常见问题)\W*(?:faqs?\W*)?", re.IGNORECASE
)
_CONTENTS_LINE = re.compile(r"^\W*(?:\d+\.\W*)?\[.*\]\([^()]*#.*$", re.MULTILINE)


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
    sections = list(_sections(marks, _style(marks)))
    questions = [mark for mark, is_question in sections if is_question]
    if not questions or (must_ask and sum(mark.asks for mark in questions) < 2):
        raise no_entries(
            "No questions were found in the text.",
            "Make each question a heading, such as `## How do I pay?`, with its answer below it.",
        )
    _harvest_sections(sections, outline, sheet, harvest)


def _style(marks: list[Mark]) -> Style:
    """The style that most of the answered questions have."""
    votes: Counter[Style] = Counter()
    for mark in marks:
        if mark.asks and (mark.answered or mark.style not in _LOOSE):
            votes[mark.style] += 1 if mark.style in _LOOSE else 3
    headings = sum(mark.style == "heading" and mark.rank > 1 for mark in marks)
    if votes:
        best = max(_STYLES, key=votes.__getitem__)
        # A stray "**Why?**" in an answer does not outweigh the headings.
        if votes[best] * (2 if best in _LOOSE else 1) > headings or best not in ("bold", *_LOOSE):
            return best
    present = Counter(mark.style for mark in marks if mark.rank > 1)
    return max(_STYLES[:4], key=lambda style: present[style] if style != "bold" or headings < 2 else 0)


def _usual_rank(styled: list[Mark]) -> int:
    """The heading level of the questions. Titles, empty headings and the parts of an answer have no say."""
    votes: Counter[int] = Counter()
    question_rank = BELOW_HEADINGS
    for mark in styled:
        if mark.asks:
            votes[mark.rank] += 3
        if mark.rank <= question_rank:
            question_rank = mark.rank if mark.asks else BELOW_HEADINGS
            votes[mark.rank] += mark.answered and not mark.asks and not _TITLE.fullmatch(mark.text)
    return max(votes, key=lambda rank: (votes[rank], rank), default=BELOW_HEADINGS)


def _sections(marks: list[Mark], style: Style) -> Iterator[tuple[Mark, bool]]:
    """The marks that start a question (True) or a group of them (False). The others are parts of an answer."""
    styled = [mark for mark in marks if mark.style == style]
    asking = sum(mark.asks for mark in styled)
    usual_rank = _usual_rank(styled)
    # "**Note**" in an answer looks just like a question in bold, unless the questions end in question marks.
    only_asking = style == "bold" and asking * 2 > len(styled)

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
        elif plainly_asks(mark):
            is_question = True
        elif mark.style == "bold" and style != "heading" and _names_a_group(mark, inside):
            is_question = False
        elif mark.style == style and not mark.text.endswith(":") and (not only_asking or may_ask(mark.text)):
            is_question = True
        else:
            continue
        inside = mark if is_question else None
        yield mark, is_question


def _names_a_group(bold: Mark, question: Mark | None) -> bool:
    """A bold line with nothing under it, such as "**Billing**", unless it is the answer itself or a sentence."""
    return not bold.answered and (not question or question.answered) and bold.text[-1].isalpha() and not may_ask(bold.text)


def _children(marks: list[Mark], at: int) -> Iterator[Mark]:
    for following in range(at + 1, len(marks)):
        if marks[following].rank <= marks[at].rank:
            return
        yield marks[following]


def _harvest_sections(sections: list[tuple[Mark, bool]], outline: Outline, sheet: str | None, harvest: Harvest) -> None:
    links = outline.link_definitions()
    definitions = set(links.values())
    ends = [mark.start for mark, _ in sections[1:]] + [len(outline.text)]
    drafts: list[tuple[str, Draft]] = []
    group = ""
    for (mark, is_question), end in zip(sections, ends, strict=True):
        body, rest = _split_at_closing_tag(outline.text[mark.end : end], mark)
        answer = answer_in(body, definitions, labelled=mark.labelled)
        place = Place(sheet, mark.line)
        if is_question:
            used = dict.fromkeys(
                links[label] for label in re.findall(r"\[([^\[\]]+)\]", answer.lower()) if label in links
            )
            answer = "\n\n".join([answer, "\n".join(used)]) if used else answer
            drafts.append((group, Draft(place, [mark.text], answer)))
        else:
            group, rest = mark.text, answer if drafts or not (mark.rank == 1 or _TITLE.fullmatch(mark.text)) else ""
        if re.search(r"\w", _CONTENTS_LINE.sub("", answer_in(rest, definitions))):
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
