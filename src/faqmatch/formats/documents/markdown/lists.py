"""A page that is a list of questions, in sections or in tables."""

import re
from collections.abc import Iterator

from faqmatch.formats.columns import mapping_for
from faqmatch.formats.documents.markdown.answers import answer_in
from faqmatch.formats.documents.markdown.marks import LOOSE_STYLES, Mark, Outline
from faqmatch.formats.documents.markdown.sections import Role, is_title
from faqmatch.formats.problems import quoted
from faqmatch.formats.records import Parsed, ReadOptions, Record
from faqmatch.formats.tables.grid import Grid, Row
from faqmatch.formats.tables.layout import named_header
from faqmatch.formats.tables.sheets import read_sheets

_CONTENTS_LINE = re.compile(r"^\W*(?:\d+\.\W*)?\[.*\]\([^()]*#.*$", re.MULTILINE)


def read_tables(outline: Outline, marks: list[Mark], options: ReadOptions) -> list[Parsed]:
    """Return nothing unless tables hold most of the questions."""
    asking = [mark for mark in marks if mark.asks and mark.style not in LOOSE_STYLES]
    mapping = mapping_for(options.file, options.columns)
    tables = [grid for grid in _grids(outline, options.file) if named_header(grid, mapping, options.language)]
    # A table that is a small part of its page, such as one headed "Problem" and "Solution", belongs to an article.
    size = sum(len(cell) for grid in tables for row in grid.rows for cell in row.cells)
    is_minor = len(re.sub(r"(?m)^\|.*", "", outline.text).strip()) > max(300, size)
    if sum(len(grid.head) - 1 for grid in tables) <= len(asking) or is_minor:
        return []
    parsed = list(read_sheets(tables, options))
    for mark in asking:
        message = f"{quoted(mark.text)} stands outside the tables of questions, and was skipped."
        parsed.append(options.at(mark.line).problem("text_skipped", message, "Move it into a table."))
    for record in (item for item in parsed if isinstance(item, Record)):
        record.url = record.url or options.url
    return parsed


def read_list(sections: list[tuple[Mark, Role]], outline: Outline, options: ReadOptions) -> list[Parsed]:
    parsed = list(_read_sections(sections, outline, options))
    records = [item for item in parsed if isinstance(item, Record)]
    if len({"".join(record.private_metadata.get("section", ())) for record in records}) == 1:
        for record in records:
            record.private_metadata = {}
    return parsed


def _read_sections(sections: list[tuple[Mark, Role]], outline: Outline, options: ReadOptions) -> Iterator[Parsed]:
    links = outline.link_definitions()
    definitions = set(links.values())
    ends = [mark.start for mark, _ in sections[1:]] + [len(outline.text)]
    groups: list[Mark] = []
    has_chapters = sum(mark.rank == 1 for mark, _ in sections) > 1
    in_preamble = True
    for (mark, role), end in zip(sections, ends, strict=True):
        if mark.style == "heading":
            groups = [group for group in groups if group.rank < mark.rank]
        body, unused = _split_at_closing_tag(outline.text[mark.end : end], mark)
        answer = answer_in(body, definitions, labelled=mark.labelled)
        place = options.at(mark.line)
        if role == "question":
            in_preamble = False
            metadata = {"section": [groups[-1].text]} if groups else {}
            yield Record(place, [mark.text], _with_links(answer, links), private_metadata=metadata)
        elif not (in_preamble and (mark.rank == 1 or is_title(mark))):
            groups.append(mark)
            unused = answer
        elif has_chapters and not is_title(mark):
            groups.append(mark)
        if re.search(r"\w", _CONTENTS_LINE.sub("", answer_in(unused, definitions))):
            where = "after" if role == "question" else "under"
            message = f"Text {where} {quoted(mark.text)} answers no question, and was skipped."
            yield place.problem("text_skipped", message, "If it is an answer, mark its question like the others.")


def _with_links(answer: str, links: dict[str, str]) -> str:
    """A `[label]` is a link only beside its definition, which is usually at the foot of the page."""
    labels = re.findall(r"\[([^\[\]]+)\]", answer.lower())
    used = dict.fromkeys(links[label] for label in labels if label in links)
    return "\n\n".join([answer, "\n".join(used)]) if used else answer


def _split_at_closing_tag(body: str, mark: Mark) -> tuple[str, str]:
    depth = 1
    for tag in re.finditer(r"<(/?)(?:details|dl)\b[^<>]*>", body) if mark.style == "summary" else ():
        depth += -1 if tag[1] else 1
        if not depth:
            return body[: tag.start()], body[tag.end() :]
    return body, ""


def _grids(outline: Outline, sheet: str | None) -> Iterator[Grid]:
    rows: list[Row] | None = None
    for token in outline.tokens:
        if token.type == "table_open":
            rows = []
        elif rows is None:
            continue
        elif token.type == "tr_open" and token.map:
            rows.append(Row(token.map[0] + 1, []))
        elif token.type == "inline":
            cell = re.sub(r"<br ?/?>", "\n", token.content)
            rows[-1].cells.append(re.sub(r"^\*\*([^*]+)\*\*$", r"\1", cell))
        elif token.type == "table_close":
            yield Grid(rows, sheet)
            rows = None
