"""HTML to Markdown, which keeps an answer's links and lists and is safe to show as text."""

import re
from copy import copy

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

_SELF_CLOSING = ("li", "dt", "dd")  # the next one ends each, which html.parser does not know
_CONVERTER = MarkdownConverter(
    heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False, table_infer_header=True
)


def parse_html(text: str) -> BeautifulSoup:
    page = BeautifulSoup(f"<div>{text}", "html.parser")  # the tag stops it from warning that a short text is a URL
    for item in page.find_all(_SELF_CLOSING):
        if item.parent and item.parent.name in _SELF_CLOSING:
            item.parent.insert_after(item)
    return page


def to_markdown(element: Tag) -> str:
    """The element's content, without the element itself."""
    holder = BeautifulSoup("", "html.parser")
    holder.extend([copy(child) for child in element.children])
    return re.sub(r"\n{3,}", "\n\n", _CONVERTER.convert_soup(holder)).strip()
