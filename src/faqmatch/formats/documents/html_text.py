"""HTML to Markdown, which keeps an answer's links and lists, and in which the page's text stays text."""

import re
from collections import Counter
from typing import Any
from urllib.parse import quote, urljoin

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from selectolax.lexbor import LexborHTMLParser

from faqmatch.formats.documents.markup import escape_blocks, escape_inline
from faqmatch.formats.problems import too_deep

# Icons hold their names as text.
_UNSEEN = """style, svg, noscript, template, iframe, object, video, audio, select, textarea,
    [class*="material-icons"], [class*="material-symbols"]"""
_CONTAINER = re.compile(r"<(/?)(?:div|span|section|blockquote|ul|ol|table)\b", re.IGNORECASE)
_MAX_OPEN_TAGS = 1_000  # The cost of parsing a tag grows with the number of tags that are open.
_SAFE_ADDRESS = re.compile(r"(?:https?|mailto|tel|sms|ftp):|[^:/?#]*(?:[/?#]|$)", re.IGNORECASE)


def parse_html(text: str) -> BeautifulSoup:
    """Lexbor builds the tree that a browser would. It is handed on with every tag closed, as markdownify needs it."""
    tags = Counter(_CONTAINER.findall(text))
    if tags[""] - tags["/"] > _MAX_OPEN_TAGS:
        raise too_deep()
    tree = LexborHTMLParser(text)
    for node in reversed(tree.css(_UNSEEN)):
        node.remove()
    return BeautifulSoup(tree.html or "", "html.parser")


def html_to_markdown(text: str, url: str | None = None) -> str:
    return to_markdown(parse_html(text).body or BeautifulSoup(), url)


def to_markdown(element: Tag, url: str | None = None) -> str:
    """The element's content, without the element itself. Links are resolved against `url`."""
    for numbered in element.find_all("ol"):
        start = str(numbered.get("start", ""))
        items = numbered.find_all("li", recursive=False)
        for number, item in enumerate(items, int(start) if re.fullmatch("[0-9]{1,6}", start) else 1):
            item["data-marker"] = f"{number}. "
    # A table that holds tables or headings only lays out the page, and Markdown's cells could not hold those.
    layouts = {id(table) for table in element.find_all("table") if table.find(["table", "h1", "h2", "h3", "pre"])}
    parts = element.find_all(["table", "thead", "tbody", "tr", "td", "th"]) if layouts else []
    for part in [one for one in parts if id(one if one.name == "table" else one.find_parent("table")) in layouts]:
        part.name = "div"
    name, element.name = element.name, "div"
    text = _Converter(url).process_tag(element, parent_tags=set())
    element.name = name
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _title(element: Tag) -> str:
    return " ".join(re.sub(r"[\\<]", " ", str(element.get("title", ""))).split())


class _Converter(MarkdownConverter):  # type: ignore[misc]
    def __init__(self, url: str | None) -> None:
        super().__init__(heading_style="atx", table_infer_header=True)
        self._url = url or ""

    def escape(self, text: str, parent_tags: set[str]) -> str:
        text = escape_inline(text)
        return text if parent_tags.isdisjoint(("td", "th")) else text.replace("|", "\\|")

    def process_text(self, el: Any, parent_tags: Any = None) -> str:
        text: str = super().process_text(el, parent_tags)
        return escape_blocks(text) if parent_tags.isdisjoint(("_noformat", "_inline")) else text

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        el["href"], el["title"] = self._address(el.get("href", "")), _title(el)
        if not el["href"]:
            return text
        if el["href"].startswith("#") or "headerlink" in el.get("class", ()):
            text = text.strip("#¶\u200b")  # This leaves nothing of a heading's link to itself.
        # Brackets in a link's text would end it early.
        return str(super().convert_a(el, text if el.img else re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", text), parent_tags))

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        source, alt = el.get("src", "").strip(), " ".join(re.sub(r"[\[\]]", " ", el.get("alt", "")).split())
        el["title"] = _title(el)
        el["alt"], el["src"] = escape_inline(alt), "data:," if source.startswith("data:") else self._address(source)
        return str(super().convert_img(el, text, parent_tags)) if el["src"] else ""

    def convert_hN(self, n: int, el: Any, text: str, parent_tags: set[str]) -> str:
        """Editors leave empty headings behind as spacing."""
        return str(super().convert_hN(n, el, text, parent_tags)) if text.strip() else ""

    def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """The library counts the items before each one, which takes quadratic time."""
        marker = el.get("data-marker", "- ") if el.parent.name == "ol" else "- "
        return marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), text.strip()) + "\n" if text.strip() else "\n"

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """The fence is longer than any within the code, which would otherwise end it."""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
        return f"\n\n{fence}\n{text.strip(chr(10)).rstrip()}\n{fence}\n\n" if text.strip() else ""

    def convert_code(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """A line break would let the code run out of its backticks."""
        return str(super().convert_code(el, text if "pre" in parent_tags else text.replace("\n", " "), parent_tags))

    convert_kbd = convert_samp = convert_code

    def convert_summary(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return str(self.convert_div(el, text, parent_tags))

    convert_aside = convert_header = convert_footer = convert_details = convert_figure = convert_summary

    def _address(self, written: str) -> str:
        """An address that could run a script comes back empty."""
        address = re.sub(r"[\x00-\x1f]", "", written).strip()
        try:
            address = urljoin(self._url, address) if address and not address.startswith("#") else address
        except ValueError:
            return ""
        if not _SAFE_ADDRESS.match(address) or re.match(r"[^/?#]*&", address):
            return ""
        return re.sub(r'[\s()<>"\\]', lambda found: quote(found[0]), address)
