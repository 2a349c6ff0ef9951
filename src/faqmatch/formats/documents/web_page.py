"""A web page: its schema.org markup if it has any, and otherwise its main text, read as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from bs4 import BeautifulSoup, Tag

from faqmatch.documents import kind_by_name
from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats.documents.html_text import parse_html, to_markdown
from faqmatch.formats.documents.json_text import parse_json
from faqmatch.formats.documents.markdown import Page, read_page, without_rows
from faqmatch.formats.documents.markdown.front_matter import FrontMatter, split_front_matter
from faqmatch.formats.documents.schema_org import question_records
from faqmatch.formats.problems import StandInPageError, check_parts, no_entries
from faqmatch.formats.questions import ANSWER_LABEL, asks, bare_question
from faqmatch.formats.records import Parsed, ReadOptions, Record, web_address
from faqmatch.text import question_key

_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_FURNITURE_ROLES = ("navigation", "banner", "contentinfo", "complementary", "search", "dialog")
_FURNITURE_NAME = re.compile(
    r"""(?:(?:site|page|main|top|article|docs?)[-_]+)?
    (?:nav(?:bar|igation|header|footer)?|menu|sidebar|footer|breadcrumbs?|toc|pagination|share|votes|comments)|(?:cookie|skip)-.*""",
    re.IGNORECASE | re.VERBOSE,
)
_NOTE_NAME = re.compile("note|admonition|callout|warning|alert|tip", re.IGNORECASE)
_STAND_IN = re.compile(
    r"""(?:please\ )?(?:(?:sign|log)[ -]?(?:in|on)|anmelden|access\ denied|just\ a\ moment|(?:[45]\d\d\W+)?
    (?:(?:page\ )?not\ found|forbidden|unauthori[sz]ed|bad\ gateway|service\ unavailable)
    |(?:(?:under|down\ for)\ maintenance))
    (?:\W*|\ to\ continue\W*|\ required|\ [-–|·].*)""",
    re.IGNORECASE | re.VERBOSE,
)
_STAND_IN_CHARS = 600
_SCRIPT_WRAPPING = re.compile(r"\A[/* ]*(?:<!\[CDATA\[|<!--)[/* ]*|(?://|/\*)? ?(?:\]\]>|-->)[/* ]*\Z|;\Z")
_QUESTION_TYPE = re.compile(r"(?:^|[/: ])Question/?(?: |$)", re.IGNORECASE)
_ANSWERS = ("acceptedAnswer", "suggestedAnswer")


def read_web_page(text: str, options: ReadOptions) -> Iterator[Parsed]:
    check_parts(text.count("<"), "tags", options.limits, per_row=1)
    front, text = split_front_matter(text, options)
    page = parse_html(text)
    if canonical := page.find("link", rel="canonical"):
        options = options._replace(url=options.url or web_address(str(canonical.get("href"))))
    documents, faults = _linked_data(page, options)
    records = question_records(documents, options)
    # Pages often say it twice, with the answers formatted in two ways.
    seen = {question_key(question) for record in records if record.answer for question in record.questions}
    records += [record for record in _microdata(page, options) if seen.isdisjoint(map(question_key, record.questions))]
    for record in records:
        record.url = options.url
    if not (parsed := records or _read_main_text(page, front, options)):
        raise next(iter(faults), None) or no_entries(
            "The file is a web page with no questions and no article.",
            "If it should be another kind of file, download it again: this may be a sign-in or an error page.",
        )
    yield from front.applied_to([*parsed], options)
    for fault in faults:
        yield options.at().problem("text_skipped", f"{fault.cause} The script was skipped.", fault.remedy)
    # The standard lets a page leave these out, but not a page that closes its head.
    if "</head" in text and "</body" not in text and "</html" not in text:
        message = "The page stops before its closing tags, so it may be cut short."
        yield options.at().problem("maybe_cut_short", message, "Check its last entry, or save the page again.")


def _linked_data(page: BeautifulSoup, options: ReadOptions) -> tuple[list[object], list[InvalidInputError]]:
    """The JSON-LD scripts that can be parsed, and what is wrong with the others."""
    documents, faults = [], []
    for script in page.find_all("script", type=re.compile(r"^application/ld\+json", re.IGNORECASE)):
        source = script.get_text()
        if "question" in source.lower():  # A fault in the page's other data does not matter.
            try:
                documents.append(parse_json(_SCRIPT_WRAPPING.sub("", source.strip()), options)[0])
            except TooLargeError:
                raise
            except InvalidInputError as error:
                cause = f"In the page's JSON-LD script: {error.cause}"
                faults.append(InvalidInputError(cause, error.remedy, code=error.code))
    return documents, faults


def _microdata(page: BeautifulSoup, options: ReadOptions) -> Iterator[Record]:
    """Read microdata, or RDFa, which differs only in the names of its attributes."""
    questions = page.find_all(itemtype=_QUESTION_TYPE) or page.find_all(typeof=_QUESTION_TYPE)
    for number, question in enumerate(questions, 1):
        found = _properties(question)
        titles = [bare_question(_content(tag) or tag.get_text()) for tag in found.get("name", found.get("text", []))]
        answers = [text for name in _ANSWERS for tag in found.get(name, []) if (text := _answer(tag, options.url))]
        yield Record(
            options.at(number), list(filter(None, titles[:1])), "".join(answers[:1]), other_answers=answers[1:]
        )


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


def _answer(item: Tag, url: str | None) -> str:
    parts = _properties(item).get("text", [item])
    # A list that was written within a <p> ends it, and its end tag then makes an empty one.
    if any(tag.name == "p" and not one.contents for tag in parts for one in tag.find_next_siblings("p")):
        parts = [item]
    return ANSWER_LABEL.sub("", "\n\n".join(_content(tag) or to_markdown(tag, url) for tag in parts).strip())


def _content(tag: Tag) -> str:
    return str(tag.get("content") or "").strip()


def _read_main_text(page: BeautifulSoup, front: FrontMatter, options: ReadOptions) -> list[Parsed]:
    content = _main_part(page)
    heading = _take_title(content, page)
    names = [*filter(None, [front.title, *(_text(tag) for tag in (heading, page.title) if tag)])]
    has_password = bool(content.find("input", type="password"))
    for form in content.find_all("form"):
        if not form.find(_HEADINGS):
            form.extract()
    _mark_questions(content)
    text = to_markdown(content, options.url)
    if len(text) < _STAND_IN_CHARS and (has_password or any(map(_STAND_IN.fullmatch, names[:1]))):
        cause = "The file is a web page that asks to sign in or reports an error."
        raise StandInPageError(cause, "Use a page that is public, or save it after signing in.")
    # A page that comes under the name of another format is what a failed download leaves.
    title = "".join(names[:1]) if kind_by_name(options.name) in ("html", None) else ""
    parsed = without_rows(read_page(Page(text, title, about=" ".join(names)), options, front, must_ask=True))
    if sum(isinstance(item, Record) for item in parsed) > 1 and not options.file:
        message = "The page has no usable FAQPage markup, so its questions were found by their layout."
        parsed.append(options.at().problem("guessed_layout", message, "Check the entries in the preview."))
    return parsed


def _take_title(content: Tag, page: BeautifulSoup) -> Tag | None:
    """Take the page's own heading out of its content. Some sites put their name in the <h1> above it."""
    parts = re.split(r" [-–—|·] ", _text(page.title).casefold()) if page.title else []
    first, headings = content.find_all(_HEADINGS, limit=2), content.find_all("h1")
    if len({_text(tag).casefold() for tag in first}.intersection(parts)) == 2:
        first[0].extract()
        return first[1].extract()
    if not headings and first and _text(first[0]).casefold() in parts:
        return first[0].extract()
    return headings[0].extract() if len(headings) == 1 else None if headings else page.h1


def _main_part(page: BeautifulSoup) -> Tag:
    """The page's own content, without navigation, banners and footers."""
    content = page.find("main") or page.find(role="main") or page.body or page
    titled = [article for article in content.find_all("article") if article.h1]
    content = titled[0] if len(titled) == 1 else content
    titles = content.find_all("h1")
    # A wrapper may have a name such as "sidebar" and still hold the whole page.
    wrappers = {id(parent) for title in titles[-1:] for parent in title.parents}
    for tag in content.find_all(_is_furniture):
        if id(tag) not in wrappers:
            tag.extract()
        elif tag.name == "header":
            tag.replace_with(titles[-1])
    return content


def _is_furniture(tag: Tag) -> bool:
    names = [*tag.get_attribute_list("class"), str(tag.get("id", ""))]
    if tag.name == "header":
        heads_an_answer = asks(_text(tag)) and len(tag.find_all("a")) < 2
        return not heads_an_answer and not tag.find_parent(["main", "article", "section"])
    if tag.name == "aside":
        return not any(map(_NOTE_NAME.search, names))
    if tag.name in ("script", "nav", "footer", "dialog") or tag.get("role") in _FURNITURE_ROLES:
        return True
    # A section or a heading is often named after its subject, which may be "menu" or "comments".
    return tag.name in ("div", "ul", "ol", "table", "a") and any(map(_FURNITURE_NAME.fullmatch, names))


def _mark_questions(content: Tag) -> None:
    """An accordion's questions are buttons and the like, which Markdown has no word for."""
    for tag in content.select('summary, dt, button, label, [class*="question" i], [class*="title" i]'):
        text = _text(tag)
        is_question = asks(text) and text.count("?") < 3 and len(text) < 300
        if tag.find_parent(_HEADINGS):
            continue
        if tag.name in ("summary", "dt") or is_question:
            tag.name, tag.string = "h6", text
        elif tag.name == "button" and not (tag.has_attr("aria-expanded") or tag.find_parent(["p", "li"])):
            tag.extract()  # This is a control, such as "Copy" beside code.
    for tag in content.find_all("dd"):
        tag.name = "div"


def _text(tag: Tag) -> str:
    return " ".join(tag.get_text().split()).rstrip(" ¶#\u200b") if tag.a else " ".join(tag.get_text().split())
