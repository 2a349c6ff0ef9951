"""A FAQ.md: `marks` finds where questions may start, `sections` decides which do, and `answers` trims what follows."""

import re
from collections.abc import Iterator

from faqmatch.formats.grid import Grid, Row
from faqmatch.formats.harvest import Draft, Harvest
from faqmatch.formats.layout import find_header
from faqmatch.formats.markdown.answers import answer_in
from faqmatch.formats.markdown.marks import LOOSE_STYLES, Mark, Outline
from faqmatch.formats.markdown.sections import Role, find_sections, is_title
from faqmatch.formats.report import Place, check_parts, no_entries, quoted
from faqmatch.formats.table import read_tables

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w#]).*?\n\1[ \t]*\n", re.DOTALL)
_LABEL_ABOVE_ITS_QUESTION = re.compile(r"^(?:#+ |\*\*)[*_]*Question ?\d*[:*_ ]*(\n+)(?=\w)", re.MULTILINE)
_CONTENTS_LINE = re.compile(r"^\W*(?:\d+\.\W*)?\[.*\]\([^()]*#.*$", re.MULTILINE)


def read_markdown(text: str, sheet: str | None, harvest: Harvest, *, must_ask: bool = False) -> None:
    """With `must_ask`, a document is refused unless it shows itself a FAQ by two questions or more."""
    check_parts(text.count("\n"), "lines", harvest.limits, per_row=1)
    if re.search(r"^## intent:", text, re.MULTILINE):
        raise no_entries(
            "The file is Rasa 1 training data.", "Convert it with `rasa data convert nlu`, and upload that."
        )
    outline = Outline(_normalised(text))
    marks = outline.marks()
    asking = [mark for mark in marks if mark.asks and mark.style not in LOOSE_STYLES]
    tables = [grid for grid in _grids(outline, sheet) if find_header(grid, harvest.columns)]
    if sum(len(grid.head) - 1 for grid in tables) > len(asking):
        read_tables(tables, harvest)
        for mark in asking:
            message = f"{quoted(mark.text)} stands outside the tables of questions, and was skipped."
            harvest.warn(Place(sheet, mark.line), "text_skipped", message, "Move it into a table.")
        return
    sections = find_sections(marks)
    questions = [mark for mark, role in sections if role == "question"]
    if not questions or (must_ask and sum(mark.asks for mark in questions) < 2):
        raise no_entries(
            "No questions were found in the text.",
            "Make each question a heading, such as `## How do I pay?`, with its answer below it.",
        )
    drafts = list(_drafts(sections, outline, sheet, harvest))
    grouped = len({group for group, _ in drafts}) > 1
    for group, draft in drafts:
        if grouped and group:
            draft.metadata["section"] = [group]
        harvest.add(draft)


def _normalised(text: str) -> str:
    """Every line keeps its number, for the report."""
    text = re.sub(r"\r\n?", "\n", text)
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    return _LABEL_ABOVE_ITS_QUESTION.sub(r"\1Q: ", text)


def _drafts(
    sections: list[tuple[Mark, Role]], outline: Outline, sheet: str | None, harvest: Harvest
) -> Iterator[tuple[str, Draft]]:
    """Each question's draft, with the name of its group."""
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
        place = Place(sheet, mark.line)
        if role == "question":
            in_preamble = False
            yield groups[-1].text if groups else "", Draft(place, [mark.text], _with_links(answer, links))
        elif not (in_preamble and (mark.rank == 1 or is_title(mark))):
            groups.append(mark)
            unused = answer
        elif has_chapters and not is_title(mark):
            groups.append(mark)
        if re.search(r"\w", _CONTENTS_LINE.sub("", answer_in(unused, definitions))):
            where = "after" if role == "question" else "under"
            message = f"Text {where} {quoted(mark.text)} answers no question, and was skipped."
            harvest.warn(place, "text_skipped", message, "If it is an answer, mark its question like the others.")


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
