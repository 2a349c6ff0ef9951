"""Hands a text to the reader of its format. The heavier parsers are imported only when a file needs them."""

from faqmatch.formats import rasa, schema_org
from faqmatch.formats.harvest import Harvest
from faqmatch.formats.json_text import parse_json
from faqmatch.formats.qna import read_qna
from faqmatch.formats.recognition import Kind
from faqmatch.formats.records import read_records
from faqmatch.formats.table import read_tables, text_grid


def read_text(kind: Kind, text: str, sheet: str | None, harvest: Harvest, *, expected: bool = True) -> str:
    """Returns the format's name. Any text is valid Markdown, so one that is not `expected` to be must ask questions."""
    match kind:
        case "json" | "yaml":
            return read_document(parse_document(kind, text, sheet, harvest), sheet, harvest) or kind
        case "qna":
            read_qna(text, sheet, harvest)
        case "markdown":
            from faqmatch.formats.markdown import read_markdown

            read_markdown(text, sheet, harvest, must_ask=not expected)
        case "html":
            from faqmatch.formats.web_page import read_page

            read_page(text, sheet, harvest)
        case _:
            grid = text_grid(text, sheet, harvest)
            read_tables([grid], harvest)
            return "tsv" if grid.separator == "\t" else "csv"
    return kind


def parse_document(kind: Kind, text: str, sheet: str | None, harvest: Harvest) -> object:
    if kind == "json":
        return parse_json(text, sheet, harvest)
    from faqmatch.formats.yaml_text import parse_yaml

    return parse_yaml(text, sheet, harvest)


def read_document(document: object, sheet: str | None, harvest: Harvest) -> str | None:
    """Returns the format's name, where that says more than JSON or YAML."""
    if rasa.is_rasa(document):
        rasa.read_rasa([(sheet, document)], harvest)
        return "rasa"
    if schema_org.is_linked_data(document) and (drafts := schema_org.question_drafts(document, sheet)):
        for draft in drafts:
            harvest.add(draft)
        return "json-ld"
    read_records(document, sheet, harvest)
    return None
