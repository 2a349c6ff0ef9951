"""HTML to Markdown, which keeps an answer's links and lists and is safe to show as text."""

import re
from copy import copy
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from faqmatch.formats.problems import too_deep

_LIST_ITEMS = ("li", "dt", "dd")
_MAX_OPEN_TAGS = 1_000  # The cost of parsing a tag grows with the number of tags that are open.
_CONVERTER = MarkdownConverter(
    heading_style="atx", bullets="-", escape_asterisks=False, escape_underscores=False, table_infer_header=True
)


class _Page(BeautifulSoup):
    def handle_starttag(self, name: str, *args: Any, **options: Any) -> Tag | None:
        """An item ends where the next begins, which html.parser does not know."""
        if name in _LIST_ITEMS and self.tagStack[-1].name in _LIST_ITEMS:
            self.handle_endtag(self.tagStack[-1].name)
        if len(self.tagStack) > _MAX_OPEN_TAGS:
            raise too_deep()
        return super().handle_starttag(name, *args, **options)


def parse_html(text: str) -> BeautifulSoup:
    return _Page(f"<div>{text}", "html.parser")  # Without the tag, it warns that a short text may be a URL.


def to_markdown(element: Tag) -> str:
    """The element's content, without the element itself."""
    holder = BeautifulSoup("", "html.parser")
    holder.extend([copy(child) for child in element.children])
    return re.sub(r"\n{3,}", "\n\n", _CONVERTER.convert_soup(holder)).strip()
