"""The text of an article, as Markdown with no HTML and no navigation in it."""

import re
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml

from faqmatch.formats.documents.markdown.marks import CODE, KNOWN_TAG

_HTML = re.compile(rf"^ {{0,3}}</?[A-Za-z][\w.]*(?:[\s/>]|$)|(?<!\\)(?:{KNOWN_TAG.pattern})", re.MULTILINE)
_RELATED = re.compile(
    r"^#+ (?:related|see also)\b.*(?:\s*\n *[-*+] +\[[^\[\]]*\]\([^()]*\))+\s*\Z", re.IGNORECASE | re.MULTILINE
)


def _inline_html(_renderer: object, tokens: Any, at: int, *_: object) -> str:
    """An unknown tag is text: in "Type <your name>" it is the point."""
    content: str = tokens[at].content
    return content if KNOWN_TAG.match(content) or re.match("</|<[A-Z][a-z]", content) else escapeHtml(content)


# As in MDX, indented text is no code here, because people indent what is within a tag.
_WITH_HTML = MarkdownIt("commonmark", {"maxNesting": 1_000}).enable(["table", "strikethrough"]).disable("code")
_WITH_HTML.add_render_rule("html_inline", _inline_html)


def article_text(text: str, url: str | None) -> str:
    if _HTML.search(CODE.sub("", text)):
        from faqmatch.formats.documents.html_text import html_to_markdown

        text = html_to_markdown(_WITH_HTML.render(text), url)
    return _RELATED.sub("", text).strip() or text.strip()
