"""Markdown, which every document of prose is turned into. A page is one article, or a list of questions.

`marks` finds where questions may start, `sections` decides which do, and `lists` reads them.
"""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from faqmatch.formats.documents.markdown.articles import article_text
from faqmatch.formats.documents.markdown.front_matter import FrontMatter, split_front_matter
from faqmatch.formats.documents.markdown.lists import read_list, read_tables
from faqmatch.formats.documents.markdown.marks import Mark, Outline, plain_text
from faqmatch.formats.documents.markdown.sections import Role, find_sections, has_faq_part, is_title
from faqmatch.formats.problems import Problem, check_parts, no_entries
from faqmatch.formats.questions import QUESTION_LABEL, asks
from faqmatch.formats.records import Parsed, ReadOptions, Record

_NAMES_A_FAQ = re.compile(r"(?<![a-z])(?:faqs?|(?:asked|common) questions|q ?& ?a)(?![a-z])", re.IGNORECASE)
_MANY_QUESTIONS = 5
_GREETING_CHARS = 200


class Page(NamedTuple):
    text: str
    title: str = ""  # This is a title from outside the text. Without one, a heading at the top is the title.
    about: str = ""  # This holds the other names that the page goes by.


def read_markdown(text: str, options: ReadOptions, *, is_plain: bool = False) -> list[Parsed]:
    """Any text is valid Markdown, so one that `is_plain` needs two questions, or one with a label."""
    check_parts(text.count("\n"), "lines", options.limits, per_row=1)
    if re.search(r"^## intent:", text, re.MULTILINE):
        remedy = "Convert it with `rasa data convert nlu`, and upload that."
        raise no_entries("The file is Rasa 1 training data.", remedy)
    front, body = split_front_matter(text, options)
    parsed: list[Parsed] = [*front.questions(options)]
    if not parsed or len(body.strip()) > _GREETING_CHARS or "?" in body:
        parsed += read_page(Page(body, front.title), options, front, must_ask=not options.is_faq, is_plain=is_plain)
    if not parsed:
        raise _no_questions()
    return front.applied_to(parsed, options)


def read_converted(text: str, options: ReadOptions) -> list[Parsed]:
    """Read the Markdown of a document, whose title is often only its first line, or its file's name."""
    first, _, rest = text.partition("\n\n")
    title = plain_text(first) if len(first) < 120 and "\n" not in first and rest else ""
    if title and not (first.startswith("#") or asks(title) or title.endswith(".") or QUESTION_LABEL.match(title)):
        pages = [Page(rest, title)]
    else:
        pages = [Page(text), Page(text, PurePosixPath(options.name).stem)]
    # If most of the text answers no question, it is an article under whichever title there is.
    for page in pages:
        if parsed := read_page(page, options, must_ask=not options.is_faq):
            return without_rows(parsed)
    raise _no_questions()


def read_page(
    page: Page, options: ReadOptions, front: FrontMatter | None = None, *, must_ask: bool, is_plain: bool = False
) -> list[Parsed]:
    """Return nothing if the page is neither. With `must_ask`, two questions of a list need a question mark or label."""
    front, outline = front or FrontMatter({}), Outline(page.text)
    marks = outline.marks()
    if parsed := read_tables(outline, marks, options):
        return parsed
    sections = find_sections(marks)
    questions = [mark for mark, role in sections if role == "question"]
    heading = None if is_plain else _top_heading(outline, marks, any_rank=must_ask)
    if heading and page.title and heading.rank > 1 and heading.text != page.title:
        heading = None
    title = page.title or (heading.text if heading else "")
    has_evidence = sum(mark.asks for mark in questions) > 1 if must_ask else bool(questions)
    if is_plain and len(questions) == 1:
        has_evidence = questions[0].labelled
    is_readme = options.is_faq and has_faq_part(marks)
    if has_evidence and (is_readme or _is_list(page._replace(text=outline.text), heading, sections, options.name)):
        parsed = read_list(sections, outline, options)
        for record in (item for item in parsed if isinstance(item, Record)):
            record.answer, record.url = front.rendered(record.answer), options.url
        return parsed
    answer = article_text(front.rendered(outline.text[heading.end if heading else 0 :]), options.url) if title else ""
    if not re.search(r"\w", answer):
        return []
    return [Record(options.at(), [title], answer, private_metadata=front.metadata(), url=options.url)]


def without_rows(parsed: list[Parsed]) -> list[Parsed]:
    """The line numbers of a converted text would mean nothing to an admin."""
    for at, item in enumerate(parsed):
        if isinstance(item, Record):
            item.place = item.place._replace(row=None)
        elif isinstance(item, Problem):
            parsed[at] = item.model_copy(update={"row": None})
    return parsed


def _is_list(page: Page, heading: Mark | None, sections: list[tuple[Mark, Role]], name: str) -> bool:
    """A page is a list if it has only a greeting beside its questions. One that is plainly a FAQ may have more."""
    sections = [(mark, role) for mark, role in sections if mark is not heading]
    questions = [mark for mark, role in sections if role == "question"]
    if not questions:
        return False
    starts = [mark.start for mark, _ in sections] + [len(page.text)]
    others = [page.text[heading.end if heading else 0 : starts[0]]]
    others += [
        page.text[mark.end : end] for (mark, role), end in zip(sections, starts[1:], strict=True) if role == "group"
    ]
    other_text = sum(len(text.strip()) for text in others)
    title, asking = page.title or (heading.text if heading else ""), sum(mark.asks for mark in questions)
    names = f"{'' if asks(title) else title} {page.about} {PurePosixPath(name).stem if asking > 1 else ''}"
    if not title or _NAMES_A_FAQ.search(names) or asking >= _MANY_QUESTIONS or (heading and is_title(heading)):
        return other_text <= max(5 * _GREETING_CHARS, len(page.text) / 2)
    if asking > 1 and 2 * asking >= len(questions):
        return other_text <= _GREETING_CHARS / (10 if asks(title) else 1)  # Text under a title that asks answers it.
    # Headings that do not ask are questions only on a page that is nothing else.
    return not (other_text or page.title or asks(title))


def _top_heading(outline: Outline, marks: list[Mark], *, any_rank: bool) -> Mark | None:
    """The heading that stands first and above all others, if there is one."""
    if not marks or marks[0].style != "heading" or not (any_rank or marks[0].rank == 1):
        return None
    before = re.sub(r"<[^<>]*>|^import .*", "", outline.text[: marks[0].start], flags=re.MULTILINE)
    return None if before.strip() or any(mark.rank <= marks[0].rank for mark in marks[1:]) else marks[0]


def _no_questions() -> Exception:
    remedy = "Give an article a title, or make each question a heading with its answer below it."
    return no_entries("The text has no title, and most of it answers no question.", remedy)
