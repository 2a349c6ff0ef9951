"""schema.org's FAQPage, as JSON-LD or as the same objects taken from a page's microdata."""

import html
import re
from collections.abc import Iterator
from typing import Any

from faqmatch.formats.questions import ANSWER_LABEL, bare_question
from faqmatch.formats.records import ReadOptions, Record, tidy
from faqmatch.formats.values import as_list

_HTML = re.compile(r"</[a-z][a-z1-6]*>|<(?:br|p|li|hr)\s*/?>|<img\s", re.IGNORECASE)


def is_linked_data(document: object) -> bool:
    tops = document[:10] if isinstance(document, list) else [document]
    return any(
        isinstance(top, dict) and not {"@context", "@type", "@graph", "mainEntity"}.isdisjoint(top) for top in tops
    )


def question_records(document: object, options: ReadOptions) -> list[Record]:
    """Make a record of every Question, however deep it lies in the graph."""
    nodes = list(_nodes(document))
    by_id = {node["id"]: node for node in nodes if isinstance(node.get("id"), str) and len(node) > 1}
    records = []
    for number, node in enumerate(filter(_is_question, nodes), 1):
        answers = [
            ANSWER_LABEL.sub("", text)
            for answer in as_list(node.get("acceptedanswer")) + as_list(node.get("suggestedanswer"))
            if (text := _as_markdown(_text_of(answer, by_id, "text", "name", "description"), options.url))
        ]
        question = bare_question(_as_plain(_text_of(node, by_id, "name", "text", "headline")))
        records.append(Record(options.at(number), as_list(question), "".join(answers[:1]), other_answers=answers[1:]))
    return records


def _nodes(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield _terms(value)
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _nodes(inner)


def _terms(node: dict[str, Any]) -> dict[str, Any]:
    return {_term(key): value for key, value in node.items()}


def _term(name: str) -> str:
    """Reduce "schema:name" and "https://schema.org/name" to "name"."""
    return re.split("[/:@]", name.strip())[-1].lower()


def _is_question(node: dict[str, Any]) -> bool:
    types = [_term(kind) for kind in as_list(node.get("type")) if isinstance(kind, str)]
    return "question" in types or "acceptedanswer" in node


def _text_of(value: object, by_id: dict[str, dict[str, Any]], *properties: str) -> str:
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    node = _terms(value)
    if isinstance(node.get("id"), str):
        node = by_id.get(node["id"], {}) | node
    for name in (*properties, "value"):
        if text := "\n\n".join(_text_of(part, {}) for part in as_list(node.get(name))).strip():
            return text
    return ""


def _unescaped(text: str) -> str:
    """Undo only whole entities, since html.unescape would also turn the "&copy" of a URL's "&copy=1" into a sign."""
    return re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text)


def _as_markdown(text: str, url: str | None) -> str:
    if not _HTML.search(text):
        text = _unescaped(text)  # Some generators escape the tags too.
        if not _HTML.search(text):
            return tidy(text)
    from faqmatch.formats.documents.html_text import html_to_markdown

    return html_to_markdown(text, url)


def _as_plain(text: str) -> str:
    if not _HTML.search(text):
        return _unescaped(text)
    from faqmatch.formats.documents.html_text import parse_html

    return parse_html(text).get_text()
