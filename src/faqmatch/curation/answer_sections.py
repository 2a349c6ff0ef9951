"""Answers that are several questions and answers in one."""

import re

from pydantic import BaseModel

_END = "?？؟"
# A line that is a Markdown heading, all bold, or one question.
_HEADING = re.compile(
    rf"^ *(?:#+ +(.+)|\*\*([^*\n]+)\*\*:?|(?:Q[:.] *)?([^\n.!{_END}]{{8,200}}[{_END}])) *$", re.MULTILINE
)
# A sentence that is a question, and that a statement follows.
_INLINE = re.compile(rf"(?:^|(?<=[.!。] )|(?<=[。\n]))([^\n.!。{_END}]{{8,200}}[{_END}])(?=\s|[^\x00-\x7f])")
_SHORTEST_ANSWER = 20


class Section(BaseModel):
    question: str
    answer: str


def sections_of(question: str, answer: str) -> list[Section]:
    """Split an answer where it asks and answers a new question. The first section is the entry's own.

    One question inside a paragraph is usually rhetorical, as in "Need more help? Ring us.", so that takes two.
    """
    for pattern, fewest_questions in ((_HEADING, 1), (_INLINE, 2)):
        marks = list(pattern.finditer(answer))
        ends = [mark.start() for mark in marks] + [len(answer)]
        lead = Section(question=question, answer=answer[: ends[0]].strip())
        rest = [
            Section(question=next(filter(None, mark.groups())).strip(), answer=answer[mark.end() : end].strip())
            for mark, end in zip(marks, ends[1:], strict=True)
        ]
        asked = sum(section.question.endswith(tuple(_END)) for section in rest)
        sections = [lead, *rest] if lead.answer else rest
        is_filled = all(len(section.answer) >= _SHORTEST_ANSWER for section in rest)
        if asked >= fewest_questions and len(sections) > 1 and is_filled:
            return sections
    return []
