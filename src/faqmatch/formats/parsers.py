"""The parser of each format. A parser's library is imported only when a file needs it."""

import re
from collections.abc import Iterable
from itertools import chain

from faqmatch.documents import Kind
from faqmatch.errors import InvalidInputError
from faqmatch.formats.documents import schema_org
from faqmatch.formats.documents.json_text import parse_json
from faqmatch.formats.documents.objects import read_objects
from faqmatch.formats.problems import Problem
from faqmatch.formats.records import Parsed, ReadOptions
from faqmatch.formats.tables.delimited import read_delimited
from faqmatch.formats.tables.grid import Grid
from faqmatch.formats.unpacking import decode, opened_zip
from faqmatch.formats.vendors import dialogflow, qna, rasa

# A table or a file of a Rasa project is not yet records, because its meaning depends on the others beside it.
Parts = Iterable[Parsed | Grid | rasa.RasaFile]


def parse_file(kind: Kind, data: bytes, options: ReadOptions) -> tuple[str, Parts]:
    """Return the format's name and what the file holds."""
    match kind:
        case "xlsx":
            from faqmatch.formats.tables.workbook import read_workbook

            with opened_zip(data, options.limits) as archive:
                return kind, read_workbook(data, archive, options)
        case "docx":
            from faqmatch.formats.documents.converted import read_word

            return kind, read_word(data, options)
        case "pdf":
            from faqmatch.formats.documents.pdf import read_pdf

            return kind, read_pdf(data, options)
        case _:
            return parse_text(kind, decode(data), options)


def parse_text(kind: Kind, text: str, options: ReadOptions) -> tuple[str, Parts]:
    match kind:
        case "json" | "yaml":
            document, problems = _parse_data(kind, text, options)
            name, parts = _read_data(document, options)
            return name or kind, chain(problems, parts)
        case "qna":
            return kind, qna.read_qna(text, options)
        case "html":
            from faqmatch.formats.documents.web_page import read_web_page

            return kind, read_web_page(text, options)
        case "rst":
            from faqmatch.formats.documents.converted import read_rst

            return kind, read_rst(text, options)
        case "markdown" | "text":
            from faqmatch.formats.documents.markdown import read_markdown

            return "markdown", read_markdown(text, options, is_plain=kind == "text")
        case _:
            grid = read_delimited(text, options)
            return "tsv" if grid.separator == "\t" else "csv", [grid]


def _parse_data(kind: Kind, text: str, options: ReadOptions) -> tuple[object, list[Problem]]:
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


def _read_data(document: object, options: ReadOptions) -> tuple[str | None, Parts]:
    """The format has a name here only if that says more than JSON or YAML."""
    dialogflow.refuse_part(document)
    if rasa.is_rasa(document):
        return "rasa", [rasa.RasaFile(options.file, document)]
    if schema_org.is_linked_data(document) and (records := schema_org.question_records(document, options)):
        return "json-ld", records
    return None, read_objects(document, options)
