"""Which format a text is in. This is chosen once: by its content where that is plain, and otherwise by its name."""

import re

from faqmatch.documents import Kind, kind_by_name
from faqmatch.errors import InvalidInputError
from faqmatch.formats.columns import find_columns
from faqmatch.formats.headings import CERTAIN, meaning
from faqmatch.formats.problems import Place, Problem
from faqmatch.formats.questions import asks
from faqmatch.formats.tables.delimited import SEPARATORS, sample_rows
from faqmatch.formats.tables.grid import is_tabular
from faqmatch.formats.unpacking import is_zip, opened_zip, unsupported
from faqmatch.limits import Limits

FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(?=[\w#]|\n\w+ ?[:=])(.*?)\n\1[ \t]*(?:\n|\Z)", re.DOTALL)
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{\["]|\]\s*$))')
_PAGE = re.compile(r"<!doctype\s+html|<html[\s>]", re.IGNORECASE)
_PAGE_MARKUP = re.compile(r"""<script[^<>]{0,99}ld\+json|itemtype=["']\S{0,30}/Question""")
_QNA = re.compile(r"^[ \t]*#+[^\S\r\n]?\?(?!\?)", re.MULTILINE)
_YAML_KEY = re.compile(r"""[ -]*+("[^"]++"|'[^']++'|[^:\t#*]++):(?:\s|$)""")
_MARKED_QUESTION = re.compile(r"^(?:#{1,6} |\*\*| *<summary|Q[:.]).*\?", re.MULTILINE)
_LABELLED_QUESTION = re.compile(r"^(?:Q|Question) ?\d*:", re.MULTILINE | re.IGNORECASE)
_QUESTION_CELL = re.compile(r'"[^"\n]+"[,;\t]|\w[^\n,;\t]+\?[,;\t]\S')
_MARKDOWN_TABLE = re.compile(r"\|\s*\n\|? *:?-{3,}:? *\|")
_RST = re.compile(r"^\.\. (?:_[\w -]+:|[\w-]+::)", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*```(?:json[lc5]?|ya?ml|csv|tsv)?[ \t]*\r?$", re.MULTILINE | re.IGNORECASE)
_START_CHARS = 20_000


def packed_kind(data: bytes, limits: Limits) -> Kind | None:
    """The format of a file that is not text."""
    if re.match(rb"[\s\xef\xbb\xbf]*%PDF-", data[:1_000]):
        return "pdf"
    if not is_zip(data):
        return None
    with opened_zip(data, limits) as archive:
        names = archive.namelist()
    if "[Content_Types].xml" not in names:
        return "zip"
    return "docx" if any(name.startswith("word/") for name in names) else "xlsx"


def unfenced(text: str) -> tuple[str, list[Problem]]:
    """Take the data out of a Markdown fence, in which a chat assistant hands it over with a sentence or two."""
    parts = _FENCE.split(text, maxsplit=3) if "```" in text[:1_000] else []
    if len(parts) != 3:
        return text, []
    before, inside, after = parts
    if not (around := (before + after).strip()):
        return before + inside, []
    if not _JSON.match(inside) or len(around) > 1_000 or _QNA.search(before) or any(map(asks, before.splitlines())):
        return text, []
    message = "Only the block between the ``` lines was read, and the text round it was skipped."
    return "\n" * before.count("\n") + inside, [Place().problem("text_skipped", message, "Delete that text.")]


def detect(text: str, name: str) -> Kind:
    if not text.strip():
        raise InvalidInputError("The file is empty.", "Choose a file with rows in it.", code="empty_file")
    named, start = kind_by_name(name), re.sub(r"\r\n?", "\n", text[: 2 * _START_CHARS])[:_START_CHARS]
    if named == "rst" or (not named and _RST.search(start)):
        return "rst"
    if named == "html" and FRONT_MATTER.match(start):
        return "html"
    if named in ("markdown", None) and (front := FRONT_MATTER.match(start)) and re.search(r"(?m)^title\b", front[2]):
        return "markdown"
    if _JSON.match(start):
        return "yaml" if named == "yaml" else "json"
    is_prose = named in ("markdown", "qna") or _QNA.search(start) or (not named and re.search(r"(?m)^#+ .*\?", start))
    if re.match(r"\s*<[!?a-zA-Z]", start) and not is_prose:
        if start.lstrip().startswith("<?xml") and not _PAGE.search(start):
            raise unsupported("XML")
        return "html"
    if _has_header(start) and not (named == "markdown" and _MARKED_QUESTION.search(start)):
        return "table"
    if _PAGE.match(start.lstrip()):
        return "html"
    return _by_lines(start, None if named in ("xlsx", "docx", "pdf", "zip") else named)


def _by_lines(start: str, named: Kind | None) -> Kind:
    """Tell apart the formats that have no sign of their own at the start."""
    prose: Kind = "markdown" if named == "markdown" else "text"
    is_marked = bool(_MARKED_QUESTION.search(start) or _MARKDOWN_TABLE.search(start))
    labels = len(_LABELLED_QUESTION.findall(start))
    if (named == "table" or (not named and _QUESTION_CELL.match(start))) and _is_table(start):
        return "table"
    if _QNA.search(start) and (named == "qna" or "```" in start):
        return "qna"
    if labels and "\n---" not in start and (labels > 1 or (named != "yaml" and is_marked)):
        return prose  # Read as YAML, each pair would overwrite the one before.
    if _is_yaml(start, named):
        return "yaml"
    if named == "markdown":
        return "html" if not is_marked and _PAGE_MARKUP.search(start) else prose
    if is_marked or (named != "yaml" and re.search("^#{2,6} ", start, re.MULTILINE)):
        return prose
    if not named:
        return "table" if _is_table(start) and not _has_commas_of_prose(start) else prose
    # Questions on lines that have no key show that the file is prose, whatever its name says.
    lines = [line for line in start.splitlines() if line[:1] not in " [{" and not line.startswith("- -")]
    asking = any("?" in line and not _YAML_KEY.match(line) for line in lines)
    is_data = start.lstrip().startswith(("[", "{")) or _has_keys(start) or _QUESTION_CELL.search(start[:1_000])
    return prose if asking and not is_data else named


def _has_header(start: str) -> bool:
    rows = (row for separator in SEPARATORS for row in sample_rows(start, separator)[:1])
    # A whole row stands in one cell if a spreadsheet opened the file with the wrong separator.
    found = (find_columns(row[0].split(",") if len(row) == 1 else row, {}) for row in rows)
    return not _MARKDOWN_TABLE.search(start) and any(one.complete and one.doubt == CERTAIN for one in found)


def _is_table(start: str) -> bool:
    return any(is_tabular(sample_rows(start, separator)) for separator in SEPARATORS)


def _has_commas_of_prose(start: str) -> bool:
    """Sentences have a space after each comma, and end where a question ends. A table's first cell does that."""
    lines = [line for line in start.splitlines() if line.strip()]
    spaced = sum(line.partition(",")[2].startswith(" ") and not asks(line.partition(",")[0]) for line in lines)
    return spaced * 2 > len(lines) and any(map(asks, lines)) and not re.search("[\t;|]", lines[0])


def _has_keys(start: str) -> bool:
    return any((found := _YAML_KEY.match(line)) and meaning(found[1]) for line in start.splitlines())


def _is_yaml(start: str, named: Kind | None) -> bool:
    """YAML has a key or an item on each line that is not indented. So has some prose, so the keys must fit too."""
    lines = [line for line in start.splitlines()[: -1 if len(start) == _START_CHARS else None] if line.strip()]
    if not all(line.startswith((" ", "#", "-", "%", "...")) or _YAML_KEY.match(line) for line in lines):
        return False
    keys = [found[1].strip("\"'") for line in lines if (found := _YAML_KEY.match(line))]
    roles = {sense.role for key in keys if (sense := meaning(key))}
    has_entries = "nlu" in keys or ("answer" in roles and len(roles) > 1)
    if named == "markdown":
        return bool(lines and _YAML_KEY.match(lines[0]) and lines[0][0] != "-" and (has_entries or asks(keys[0])))
    if any(line.startswith("#") and (line.startswith("##") or asks(line)) for line in lines):
        return has_entries or (named == "yaml" and bool(keys))
    if not keys:
        return any(line.startswith("- - ") for line in lines)
    # A title such as "How to pay:" may head a list, but the keys of data are single words or questions.
    return any(named == "yaml" or asks(key) or meaning(key) or re.fullmatch("[a-z_]+", key) for key in keys)
