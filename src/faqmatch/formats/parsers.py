"""The parser of each text format. A parser's library is imported only when a file needs it."""

import re
from collections.abc import Iterable
from itertools import chain

from faqmatch.errors import InvalidInputError
from faqmatch.formats.detection import Kind
from faqmatch.formats.documents import schema_org
from faqmatch.formats.documents.json_text import parse_json
from faqmatch.formats.documents.objects import read_objects
from faqmatch.formats.problems import Problem, no_entries
from faqmatch.formats.records import Parsed, ReadOptions
from faqmatch.formats.tables.delimited import read_delimited
from faqmatch.formats.tables.sheets import read_sheets
from faqmatch.formats.vendors import qna, rasa


def parse_text(kind: Kind, text: str, options: ReadOptions, *, is_faq: bool = True) -> tuple[str, Iterable[Parsed]]:
    """Return the format's name and what the text holds. Unless `is_faq`, the text has to show that it is one."""
    match kind:
        case "json" | "yaml":
            document, problems = parse_document(kind, text, options)
            name, parsed = read_document(document, options, is_faq=is_faq)
            return name or kind, chain(problems, parsed)
        case "qna":
            return kind, qna.read_qna(text, options)
        case "html":
            from faqmatch.formats.documents.web_page import read_page

            return kind, read_page(text, options)
        case "markdown" | "text":
            from faqmatch.formats.documents.markdown import read_markdown

            if found := read_markdown(text, options, must_ask=not is_faq, plain_text=kind == "text"):
                return "markdown", found
            remedy = "Make each question a heading, such as `## How do I pay?`, with its answer below it."
            raise no_entries("No questions were found in the text.", remedy)
        case _:
            grid = read_delimited(text, options)
            return "tsv" if grid.separator == "\t" else "csv", read_sheets([grid], options)


def parse_document(kind: Kind, text: str, options: ReadOptions) -> tuple[object, list[Problem]]:
    try:
        if kind == "json":
            return parse_json(text, options)
        from faqmatch.formats.documents.yaml_text import parse_yaml

        return parse_yaml(text, options)
    except InvalidInputError as error:
        if error.code != f"invalid_{kind}" or not (fence := re.search("^(?:```|~~~)", text, re.MULTILINE)):
            raise
        line = text.count("\n", 0, fence.start()) + 1
        cause = f"{error.cause} Line {line} has a Markdown fence."
        raise InvalidInputError(cause, "Delete the fences and any text round them.", code=error.code) from error


def read_document(document: object, options: ReadOptions, *, is_faq: bool) -> tuple[str | None, Iterable[Parsed]]:
    """The format has a name here only if that says more than JSON or YAML."""
    if rasa.is_rasa(document):
        return "rasa", rasa.read_rasa([(options.file, document)])
    if schema_org.is_linked_data(document) and (records := schema_org.question_records(document, options)):
        return "json-ld", records
    return None, read_objects(document, options, is_faq=is_faq)
