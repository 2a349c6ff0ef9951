"""Which row of a table is its header, and which columns hold the questions and the answers."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from statistics import mean

from faqmatch.formats.columns import Columns, Table, find_columns, is_by_number, mapping_for
from faqmatch.formats.escapes import EXPORT_MARKS
from faqmatch.formats.headings import CERTAIN, HINTED, hint, is_notes, meaning
from faqmatch.formats.questions import asks
from faqmatch.formats.records import CARRIED_FIELDS, ReadOptions
from faqmatch.formats.tables.grid import Grid, Row
from faqmatch.formats.vendors import azure, qnabot

TITLE_ROWS = 30
_LABEL = re.compile(r"(?!\d)[^\s?？!.:@]{1,30}(?: [^\s?？!.:@]{1,20}){0,2}|Unnamed: \d+|\w+\.\w*")
_URL_OR_BLANK = re.compile(r"\s*+(?:(?:(?:https?|s3)://|www\.)\S+\s*)?")


@dataclass(eq=False)
class Layout:
    grid: Grid
    columns: Columns
    header_row: int  # This is 0 if there is no header.
    body: list[Row]  # These are the first rows below the header that an admin can see.
    named: bool = False  # Whether the headings themselves name a question and an answer.
    guessed: bool = False
    ignored: bool = False  # Whether the mapping leaves the whole sheet out.

    def table(self) -> Table:
        rows = [[row.struck.get(at, cell) for at, cell in enumerate(row.cells)] for row in self.body]
        rows = [cells for cells in rows if any(cells)]
        carried = () if set(EXPORT_MARKS).isdisjoint(self.columns.headings) else CARRIED_FIELDS
        return self.columns.table(self.grid.sheet, self.header_row or None, rows, guessed=self.guessed, carried=carried)


def find_layout(grid: Grid, options: ReadOptions) -> Layout:
    """If nothing tells which columns to use, the layout's columns are not complete."""
    mapping = mapping_for(grid.sheet, options.columns)
    named = None
    if "header" in mapping:
        header = next((row for row in grid.rows if str(row.number) == mapping["header"].lstrip("0")), None)
    else:
        named = named_header(grid, mapping, options.language)
        header = named or _likely_header([row for row in grid.head if len(row.filled()) > 1])
    below = [row for row in grid.head if not row.hidden and (not header or row.number > header.number)]
    body = [row for row in below if len(row.filled()) > 1] or below
    width = max((len(row.cells) for row in body), default=0)
    numbers = [int(number) for value in mapping.values() for number in re.findall(r"\b[0-9]{1,5}\b", value)]
    headings = list(header.cells) if header else [""] * width
    headings += [""] * (min(width, max(numbers, default=0)) - len(headings))
    columns = find_columns(headings, mapping, options.language, hints=True)
    layout = Layout(
        grid, columns, header.number if header else 0, body, named is not None, ignored=mapping.get("ignore") == "*"
    )
    is_half_named = bool(columns.of("question", "phrasings", "answer"))
    if columns.complete:
        layout.guessed = _is_guess(layout)
    elif body and not columns.missing and (mapping or is_half_named or not (header and _all_labels(header))):
        _guess_from_cells(layout)
    if layout.guessed:
        columns.rivals = columns.rivals or _rivals(layout)
    if layout.guessed or not columns.complete:
        columns.roles = {at: "ignore" for at, name in enumerate(headings) if is_notes(name)} | columns.roles
    columns.roles = dict.fromkeys(grid.hidden_columns, "ignore") | columns.roles
    if (from_azure := azure.is_export(columns.headings, grid)) or qnabot.is_export(columns):
        columns.publish(azure.PUBLIC if from_azure else qnabot.PUBLIC)
    return layout


def named_header(grid: Grid, mapping: Mapping[str, str], language: str) -> Row | None:
    """The row that names a question and an answer column, below any title."""
    widest_above = 0
    for row in grid.head[:TITLE_ROWS]:
        columns = find_columns(row.cells, {} if is_by_number(mapping) else mapping, language, hints=True)
        # Doubtful names such as "Title" and "Text" could also be a row of data.
        could_head = len(row.filled()) > widest_above and not any(map(asks, row.cells))
        if columns.complete and (columns.doubt == CERTAIN or could_head):
            return row
        widest_above = max(widest_above, len(row.filled()))
    return None


def mostly_asks(rows: Sequence[Row], column: int) -> bool:
    return sum(asks(row.cell(column)) for row in rows) * 2 > len(rows)


def rival_answers(columns: Columns, rows: Sequence[Row], hidden: Container[int] = ()) -> list[int]:
    """The answer column and the others that could hold the answers as well, or nothing if there are no others."""
    answer = columns.of("answer")[0]
    length = sum(len(row.cell(answer)) for row in rows)
    others = [
        at
        for at in _unused(columns, rows, hidden)
        if _is_prose(cells := [row.cell(at) for row in rows])
        and (_are_sentences(cells) or 2 * len("".join(cells)) > length)
    ]
    return [answer, *others] if others else []


def _rivals(layout: Layout) -> list[int]:
    """The columns that could take one role. Only a plain heading or the caller's choice settles a role."""
    columns, rows, hidden = layout.columns, layout.body, layout.grid.hidden_columns

    def is_settled(at: int) -> bool:
        sense, is_qualified = meaning(columns.heading(at)), columns.heading(at).endswith((")", "]"))
        return at in columns.mapped or bool(sense and sense.doubt == CERTAIN and not is_qualified and at not in hidden)

    question = columns.of("question", "phrasings")[0]
    if not is_settled(question) and (asking := [at for at in _unused(columns, rows, hidden) if mostly_asks(rows, at)]):
        return [question, *asking]
    return [] if is_settled(columns.of("answer")[0]) else rival_answers(columns, rows, hidden)


def _unused(columns: Columns, rows: Sequence[Row], hidden: Container[int]) -> list[int]:
    """The filled columns that have no role, and that customers might be meant to see."""
    filled = sorted({at for row in rows for at in row.filled()})
    return [at for at in filled if at not in columns.roles and at not in hidden and not is_notes(columns.heading(at))]


def _likely_header(rows: list[Row]) -> Row | None:
    """Find a header in the author's own words: the first row, or the first of the table's width below a title."""
    width = Counter(len(row.filled()) for row in rows).most_common(1)[0][0] if rows else 0
    for at, row in enumerate(rows[:TITLE_ROWS]):
        is_title = len(row.filled()) < width
        if not is_title and (_all_labels(row) or _stands_apart(row, rows[at + 1 :])):
            return row
        if not is_title or any(map(asks, row.cells)):
            break
    return rows[0] if rows and _all_labels(rows[0]) else None


def _all_labels(row: Row) -> bool:
    return all(_LABEL.fullmatch(row.cells[column].strip()) for column in row.filled())


def _stands_apart(row: Row, below: list[Row]) -> bool:
    """Whether a short row is unlike the rows below it, or has words that headings have."""
    cells = [row.cells[column].strip() for column in row.filled()]
    if any(len(cell) > 60 or (_ending(cell) == "." and len(cell.split()) > 2) for cell in cells):
        return False
    differences = 0
    for column in row.filled():
        endings = Counter(_ending(other.cell(column)) for other in below if other.cell(column).strip())
        usual, count = next(iter(endings.most_common(1)), ("", 0))
        differences += usual not in ("", _ending(row.cells[column])) and count >= endings.total() * 0.6
    senses = [meaning(cell) or hint(cell) for cell in cells]
    words = min(2, len({sense.role for sense in senses if sense}) + any(map(is_notes, cells)))
    # A row with one question in it is most likely an entry, unless another of its cells is plainly a heading.
    if sum(map(asks, cells)) == 1 and not (words == 2 and any(meaning(cell) or is_notes(cell) for cell in cells)):
        return differences > 2
    return differences + words >= 2 or sum(cell.endswith(":") for cell in cells) * 2 > len(cells)


def _ending(cell: str) -> str:
    """Tell a question, a sentence and a number from other text."""
    cell = cell.strip()
    if asks(cell):
        return "?"
    return "." if cell.endswith((".", "!", "。")) else "0" if re.fullmatch(r"[\d.,/-]+", cell) else ""


def _is_guess(layout: Layout) -> bool:
    """Whether the headings leave doubt, or leave a little while another column could hold the answers."""
    columns, hidden = layout.columns, layout.grid.hidden_columns
    if columns.doubt == HINTED or columns.has_doubtful_answer(hidden):
        return True
    answer = columns.of("answer")[0]
    # Words in brackets can turn a heading's meaning round, as in "Answer (old)".
    is_qualified = answer not in columns.mapped and columns.heading(answer).endswith((")", "]"))
    others = (at for at, name in enumerate(columns.headings) if at not in columns.roles and not is_notes(name))
    return (columns.doubt > CERTAIN or is_qualified) and any(
        _is_prose([row.cell(at) for row in layout.body]) for at in others
    )


def _is_prose(cells: list[str]) -> bool:
    """Most cells end as sentences do, or they have more words than a tag has."""
    return _are_sentences(cells) or sum(cell.count(" ") for cell in cells) > 2 * len(cells)


def _are_sentences(cells: list[str]) -> bool:
    return 2 * sum(_ending(cell) in (".", "?") for cell in cells) > len(cells)


def _guess_from_cells(layout: Layout) -> None:
    """Give the missing roles to columns by what they hold, if that leaves little doubt."""
    rows, columns = layout.body, layout.columns
    filled = sorted({column for row in rows for column in row.filled()})
    if len(rows) > 1 and all(meaning(row.cell(filled[0])) for row in rows):
        return  # The headings run down the side.
    free = _unused(columns, rows, layout.grid.hidden_columns)
    width = max(filled[-1] + 1, len(columns.headings) if layout.header_row else 0)
    headings = [columns.heading(at) for at in range(width)]
    if not layout.header_row and len(free) == 3 and all(_URL_OR_BLANK.fullmatch(row.cell(free[2])) for row in rows):
        link = free.pop()
        headings[link], columns.roles[link] = "_source_uri", "metadata"  # This is Kendra's basic CSV.
    asking = [at for at in free if mostly_asks(rows, at)]
    is_pair = len(free) == 2 and not columns.of("question", "phrasings", "answer")
    if len(free) > 2 and asking == free[:1] and Counter(len(row.filled()) for row in rows).most_common(1)[0][0] == 2:
        is_pair, free = True, free[:2]  # The few further cells come from commas that were not quoted.
        headings = headings if layout.header_row else headings[: free[1] + 1]

    prose = [at for at in free if _is_prose([row.cell(at) for row in rows])]
    candidates = asking or (free[:1] if is_pair else prose if columns.of("answer") else [])
    found = columns.of("question", "phrasings") or (candidates if len(candidates) == 1 else [])
    others = [at for at in free if at not in found]
    # Beside a heading that names the questions, a category or a link is not taken for want of an answer.
    are_named = layout.header_row and _all_labels(Row(0, headings)) and not columns.mapped
    answers = columns.of("answer") or _longest(rows, [at for at in others if at in prose or not are_named])
    if not found or not answers:
        return
    columns.headings = headings
    columns.roles = {found[0]: "question", answers[0]: "answer"} | columns.roles
    if not (is_pair or are_named or filled[0] in columns.roles or columns.of("id")) and _are_ids(
        rows, filled[0], answers[0]
    ):
        columns.roles[filled[0]] = "id"
    layout.guessed = bool(layout.header_row) or not is_pair or not asks(rows[0].cell(found[0]))


def _longest(rows: list[Row], candidates: list[int]) -> list[int]:
    """The column whose cells are much longer than those of the others, if there is one."""
    lengths = sorted(((mean(len(row.cell(at)) for row in rows), at) for at in candidates), reverse=True)
    return [at for length, at in lengths[:1] if all(length >= 1.5 * other for other, _ in lengths[1:2])]


def _are_ids(rows: list[Row], column: int, answer: int) -> bool:
    """An id is one word and has one answer, whereas a category has many."""
    pairs = {(row.cell(column).strip(), row.cell(answer)) for row in rows}
    return len(dict(pairs)) == len(pairs) and all(len(name.split()) == 1 for name, _ in pairs)
