"""A saved web page: its schema.org markup if it has any, and otherwise its headings."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, ParserRejectedMarkup, Tag

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.documents.html_text import parse_html, to_markdown
from faqmatch.formats.documents.json_text import parse_json
from faqmatch.formats.documents.markdown import read_markdown
from faqmatch.formats.documents.schema_org import question_records
from faqmatch.formats.problems import Problem, check_parts, damaged, no_entries
from faqmatch.formats.questions import ANSWER_LABEL, asks, bare_question
from faqmatch.formats.records import Parsed, ReadOptions, Record
from faqmatch.text import question_key

_NOT_CONTENT = ["script", "style", "head", "nav", "footer", "aside", "noscript", "template", "select"]
_SCRIPT_WRAPPING = re.compile(r"\A[/* ]*(?:<!\[CDATA\[|<!--)[/* ]*|(?://|/\*)? ?(?:\]\]>|-->)[/* ]*\Z|;\Z")
_ICONS = 'svg, [class*="material-icons"], [class*="material-symbols"]'  # These hold their names as text.
_QUESTION_TYPE = re.compile(r"(?:^|[/: ])Question/?(?: |$)", re.IGNORECASE)
_ANSWERS = ("acceptedAnswer", "suggestedAnswer")


def read_page(text: str, options: ReadOptions) -> Iterator[Parsed]:
    check_parts(text.count("<"), "tags", options.limits, per_row=1)
    try:
        page = parse_html(text)
    except ParserRejectedMarkup as error:
        raise damaged("The page's HTML cannot be parsed.") from error
    documents, faults = _linked_data(page, options)
    records = question_records(documents, options)
    for icon in page.select(_ICONS):
        icon.extract()
    # Pages often say it twice, with the answers formatted in two ways.
    seen = {question_key(question) for record in records if record.answer for question in record.questions}
    records += [record for record in _microdata(page, options) if seen.isdisjoint(map(question_key, record.questions))]
    if not (parsed := records or _read_visible_text(page, options)):
        raise next(iter(faults), None) or no_entries(
            "The file is a web page with no FAQPage markup and no questions as headings.",
            "If it should be another kind of file, download it again: this may be a sign-in or an error page.",
        )
    yield from parsed
    for fault in faults:
        yield options.at().problem("text_skipped", f"{fault.cause} The script was skipped.", fault.remedy)
    if "<body" in text and "</body" not in text and "</html" not in text:
        message = "The page stops before its closing tags, so it may be cut short."
        yield options.at().problem("maybe_cut_short", message, "Check its last entry, or save the page again.")


def _linked_data(page: BeautifulSoup, options: ReadOptions) -> tuple[list[object], list[InvalidInputError]]:
    """The JSON-LD scripts that can be parsed, and what is wrong with the others."""
    documents, faults = [], []
    for script in page.select('script[type^="application/ld+json" i]'):
        source = script.get_text()
        if "question" in source.lower():  # A fault in the page's other data does not matter.
            try:
                documents.append(parse_json(_SCRIPT_WRAPPING.sub("", source.strip()), options)[0])
            except TooLargeError:
                raise
            except InvalidInputError as error:
                cause = f"In the page's JSON-LD script on line {script.sourceline}: {error.cause}"
                faults.append(InvalidInputError(cause, error.remedy, code=error.code))
    return documents, faults


def _microdata(page: BeautifulSoup, options: ReadOptions) -> Iterator[Record]:
    """Read microdata, or RDFa, which differs only in the names of its attributes."""
    for question in page.find_all(itemtype=_QUESTION_TYPE) or page.find_all(typeof=_QUESTION_TYPE):
        found = _properties(question)
        titles = [bare_question(_content(tag) or tag.get_text()) for tag in found.get("name", found.get("text", []))]
        answers = [text for name in _ANSWERS for tag in found.get(name, []) if (text := _answer(tag))]
        place = options.at(question.sourceline)
        yield Record(place, list(filter(None, titles[:1])), "".join(answers[:1]), other_answers=answers[1:])


def _properties(item: Tag) -> dict[str, list[Tag]]:
    """An item's own properties, not those of the items within it."""
    found: dict[str, list[Tag]] = {}
    pending: list[Any] = list(reversed(item.contents))
    while pending:
        if isinstance(tag := pending.pop(), Tag):
            for name in str(tag.get("itemprop") or tag.get("property") or "").split():
                found.setdefault(name.rpartition(":")[2], []).append(tag)
            if not tag.has_attr("itemscope") and not tag.has_attr("typeof"):
                pending += reversed(tag.contents)
    return found


def _answer(item: Tag) -> str:
    """Without a text property the whole element is taken: a list within a <p> lies outside it for a browser."""
    parts = _properties(item).get("text", [item])
    return ANSWER_LABEL.sub("", "\n\n".join(_content(tag) or to_markdown(tag) for tag in parts).strip())


def _content(tag: Tag) -> str:
    return str(tag.get("content") or "").strip()


def _read_visible_text(page: BeautifulSoup, options: ReadOptions) -> list[Parsed]:
    content = page.find("main") or page.find("body") or page
    for tag in content.find_all(_NOT_CONTENT):
        tag.extract()
    # An accordion's questions are buttons and the like, which Markdown has no word for.
    for tag in content.select('summary, dt, button, label, [class*="question" i], [class*="title" i]'):
        text = " ".join(tag.get_text().split())
        in_heading = tag.find_parent(["h1", "h2", "h3", "h4", "h5", "h6"])
        if (
            tag.name in ("summary", "dt") or (asks(text) and text.count("?") < 3 and len(text) < 300)
        ) and not in_heading:
            tag.name, tag.string = "h6", text
    for tag in content.find_all("dd"):
        tag.name = "div"
    parsed = read_markdown(to_markdown(content), options, must_ask=True)
    # The line numbers of the converted text would mean nothing to an admin.
    for at, item in enumerate(parsed):
        if isinstance(item, Record):
            item.place = options.at()
        elif isinstance(item, Problem):
            parsed[at] = item.model_copy(update={"row": None})
    message = "The page has no usable FAQPage markup, so its questions were found by their layout."
    return parsed and [*parsed, options.at().problem("guessed_layout", message, "Check the entries in the preview.")]
