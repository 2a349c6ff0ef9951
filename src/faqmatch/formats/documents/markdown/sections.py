"""Which of a document's marks start a question, which name a group of questions, and which are part of an answer."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal

from faqmatch.formats.documents.markdown.marks import BELOW_HEADINGS, LOOSE_STYLES, Mark, Style
from faqmatch.formats.questions import may_ask

Role = Literal["question", "group"]

_FIRM_STYLES: tuple[Style, ...] = ("heading", "summary", "label")
_TITLE = re.compile(
    r"""\W*(?:(?:\S+[ ]){0,2}(?:faqs?|frequently[ ]asked[ ]questions|common[ ]questions|q[ ]?&[ ]?a)
    |troubleshooting|(?:table[ ]of[ ])?contents|常见问题)\W*(?:faqs?\W*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_README_HEADING = re.compile(r"\W*(?:install(?:ation|ing)?|usage|features|contributing|licen[cs]e|credits)", re.I)
_ASIDE = re.compile(r"(?:note|warning|important|caution|tip|example|solution|update|step \d+)s?\W*", re.IGNORECASE)


def find_sections(marks: list[Mark]) -> list[tuple[Mark, Role]]:
    """The marks that start something, in order."""
    marks = _without_answer_parts(marks)
    faq = _faq_part(marks)
    roles = _QuestionStyle(faq).roles()
    # Round the FAQ part of a README, headings only end the answer before them.
    within = {mark.start for mark in faq}
    roles += [(mark, "group") for mark in marks if mark.style == "heading" and mark.start not in within]
    return sorted(roles, key=lambda found: found[0].start)


def has_faq_part(marks: list[Mark]) -> bool:
    return _faq_part(marks) is not marks


def is_title(mark: Mark) -> bool:
    return mark.style == "heading" and not mark.asks and bool(_TITLE.fullmatch(mark.text))


class _QuestionStyle:
    """How one document marks its questions, learnt from those that end in a question mark or have a label."""

    def __init__(self, marks: list[Mark]) -> None:
        self._marks = marks
        self._style = _usual_style(marks)
        styled = [mark for mark in marks if mark.style == self._style]
        asking = [mark for mark in styled if mark.asks]
        self._rank = _usual_rank(styled)
        self._any_ask = bool(asking)
        self._most_ask = len(asking) * 2 > len(styled)
        self._bullets = {mark.bullet for mark in asking if self._style != "heading"} - {""}
        self._lone_title = sum(mark.rank == 1 for mark in marks) == 1

    def roles(self) -> list[tuple[Mark, Role]]:
        found: list[tuple[Mark, Role]] = []
        style = self._style
        question: Mark | None = None  # This is the question whose answer is being read.
        for at, mark in enumerate(self._marks):
            role: Role | None
            if mark.style != "heading":
                role = self._line_role(mark, style, question)
            elif question and mark.rank > question.rank and not mark.asks:
                role = None
            else:
                children = list(_children(self._marks, at))
                style = "bold" if _heads_bold_questions(mark, children) else self._style
                role = self._heading_role(mark, children, style)
            if role:
                question = mark if role == "question" else None
                found.append((mark, role))
        return found

    def _heading_role(self, mark: Mark, children: list[Mark], style: Style) -> Role:
        subheadings = any(child.style == "heading" for child in children)
        holds_questions = any(_plainly_asks(child, style) for child in children)
        if is_title(mark) or (mark.rank == 1 and self._lone_title and holds_questions):
            is_question = False
        elif mark.asks:
            is_question = mark.answered or not holds_questions
        elif style != "heading":
            is_question = False
        elif mark.rank < self._rank:
            is_topic = self._any_ask and len(mark.text.split()) < 4  # An example is a closing "Licence".
            is_question = mark.rank > 1 and not (subheadings or holds_questions or is_topic)
        else:
            is_question = mark.answered or not holds_questions
        return "question" if is_question else "group"

    def _line_role(self, mark: Mark, style: Style, question: Mark | None) -> Role | None:
        if _plainly_asks(mark, style) or mark.bullet in self._bullets:
            return "question"
        if (mark.style == "summary" or (mark.style == "bold" and style != "heading")) and _names_a_group(
            mark, question
        ):
            return "group"
        if mark.style != style or mark.text.endswith(":") or _ASIDE.fullmatch(mark.text):
            return None
        # "**Note**" in an answer looks just like a question in bold, and a step like a question in a list.
        in_doubt = style in LOOSE_STYLES or (style == "bold" and self._most_ask)
        return "question" if not in_doubt or may_ask(mark.text) else None


def _without_answer_parts(marks: list[Mark]) -> list[Mark]:
    """A subheading that recurs, such as "Symptoms" or "Solution", is no question."""
    top = min((mark.rank for mark in marks if mark.rank > 1), default=BELOW_HEADINGS)
    parts = [mark for mark in marks if top < mark.rank < BELOW_HEADINGS and mark.answered and not may_ask(mark.text)]
    uses = Counter(mark.text.casefold() for mark in parts if not mark.asks)
    recurring = {mark.start for mark in parts if uses[mark.text.casefold()] > 1}
    kept: list[Mark] = []
    for mark in marks:
        if mark.start in recurring and kept:
            kept[-1].answered = True
        else:
            kept.append(mark)
    return kept


def _faq_part(marks: list[Mark]) -> list[Mark]:
    """Of a README, the marks under its heading "FAQ". Of any other document, all of them."""
    if sum(bool(_README_HEADING.fullmatch(mark.text)) for mark in marks) < 2 or is_title(marks[0]):
        return marks
    part = {child.start: child for at, mark in enumerate(marks) if is_title(mark) for child in _children(marks, at)}
    elsewhere = sum(mark.asks for mark in marks if mark.start not in part and mark.style not in LOOSE_STYLES)
    if sum(mark.asks for mark in part.values()) <= elsewhere * 3:
        return marks
    return [mark for mark in marks if mark.start in part or (mark.asks and mark.style == "heading")]


def _usual_style(marks: list[Mark]) -> Style:
    """The style that most of the answered questions have."""
    votes: Counter[Style] = Counter()
    for mark in marks:
        if mark.asks and (mark.answered or mark.style not in LOOSE_STYLES):
            votes[mark.style] += 1 if mark.style in LOOSE_STYLES else 3
    present = Counter(mark.style for mark in marks if mark.rank > 1)
    styles: tuple[Style, ...] = (*_FIRM_STYLES, "bold")
    best = max((*styles, *LOOSE_STYLES), key=votes.__getitem__)
    # A stray "**Why?**" in an answer does not outweigh the headings.
    if votes and (best in _FIRM_STYLES or votes[best] * (2 if best in LOOSE_STYLES else 1) > present["heading"]):
        return best
    return max(styles, key=lambda style: present[style] if style != "bold" or present["heading"] < 2 else 0)


def _usual_rank(styled: list[Mark]) -> int:
    """The heading level of the questions. Titles, empty headings and the parts of an answer have no say."""
    votes: Counter[int] = Counter()
    question_rank = BELOW_HEADINGS
    for mark in styled[1:] if len(styled) > 1 and styled[0].rank == 1 < styled[1].rank else styled:
        if mark.asks:
            votes[mark.rank] += 3
        if mark.rank <= question_rank:
            question_rank = mark.rank if mark.asks else BELOW_HEADINGS
            votes[mark.rank] += mark.answered and not mark.asks and not is_title(mark)
    return max(votes, key=lambda rank: (votes[rank], rank), default=BELOW_HEADINGS)


def _plainly_asks(mark: Mark, style: Style) -> bool:
    return mark.asks and (mark.style == style or mark.style in _FIRM_STYLES)


def _heads_bold_questions(heading: Mark, children: list[Mark]) -> bool:
    """A topic with questions in bold under it, in a document whose other questions may be headings."""
    opening = [child.asks for child in children[:2] if child.style == "bold"]
    return opening == [True, True] and not (heading.answered or heading.asks or may_ask(heading.text))


def _names_a_group(mark: Mark, question: Mark | None) -> bool:
    """A line with nothing under it, such as "**Billing**", unless it is the answer itself or a sentence."""
    is_answer = question is not None and not question.answered
    return not (mark.answered or is_answer or may_ask(mark.text)) and mark.text[-1].isalpha()


def _children(marks: list[Mark], at: int) -> Iterator[Mark]:
    for following in range(at + 1, len(marks)):
        if marks[following].rank <= marks[at].rank:
            return
        yield marks[following]
