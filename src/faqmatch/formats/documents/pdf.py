"""A PDF's text as Markdown. A PDF has only lines, so their size, weight and place must tell where paragraphs are."""

import ctypes
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2 as pdfium

from faqmatch.errors import InvalidInputError
from faqmatch.formats.documents.markdown import read_converted
from faqmatch.formats.documents.markup import escape_blocks, escape_inline
from faqmatch.formats.problems import damaged
from faqmatch.formats.questions import PAIRED_ANSWER_LABEL, QUESTION_LABEL, asks
from faqmatch.formats.records import Parsed, ReadOptions
from faqmatch.formats.unpacking import unsupported

_BULLET = re.compile(r"[•◦▪●■\uf0b7\uf0a7]\s*|[-*–]\s+")
_NUMBER = re.compile(r"\d{1,3}[.)]\s")
_BROKEN_WORD = "\x02\ufffe"  # PDFium puts one of these for a hyphen at the end of a line.


class _Line(NamedTuple):
    text: str
    size: int
    is_bold: bool
    left: float
    right: float
    top: float
    bottom: float


def read_pdf(data: bytes, options: ReadOptions) -> list[Parsed]:
    try:
        with pdfium.PdfDocument(data) as document:
            pages, scanned = [], []
            for number, page in enumerate(document, 1):
                pages.append(lines := list(_lines(page.get_textpage())))
                if not _is_text(lines) and (lines or any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))):
                    scanned.append(number)
                    lines.clear()
                page.close()
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise unsupported("a PDF with a password") from error
        raise damaged("The file starts as a PDF, but is cut short or damaged.") from error
    if len(scanned) > sum(map(bool, pages)) or not any(pages):
        cause = "The PDF's pages are scanned, or are pictures with no text that can be copied."
        remedy = "Upload the document that it was made from, or run text recognition (OCR) on it first."
        raise InvalidInputError(cause, remedy, code="scanned_pdf")
    parsed = read_converted(_markdown(_without_margins(pages)), options)
    for number in scanned:
        message = f"Page {number} has no text that can be copied, and was skipped."
        parsed.append(options.at().problem("text_skipped", message, "If it is a scan, run text recognition (OCR)."))
    return parsed


def _lines(page: Any) -> Iterator[_Line]:
    text = "".join(chr(min(pdfium.raw.FPDFText_GetUnicode(page, at), 0x10FFFF)) for at in range(page.count_chars()))
    for found in re.finditer(rf"\S(?:[^\r\n{_BROKEN_WORD}]*[\S{_BROKEN_WORD}])?", text):
        first, last = found.start(), found.end() - 1
        left, bottom, _, top = page.get_charbox(first, loose=True)
        right = page.get_charbox(last, loose=True)[2]
        letters = [at for at in range(first, last + 1) if text[at].isalpha()] or [first]
        samples = letters[0], letters[len(letters) // 2], letters[-1]
        size = min(_size(page, at) for at in samples)
        yield _Line(found[0], size, all(_is_bold(page, at) for at in samples), left, right, top, bottom)


def _size(page: Any, at: int) -> int:
    """Some programs write every font at size 1, and scale it."""
    matrix = pdfium.raw.FS_MATRIX()
    pdfium.raw.FPDFText_GetMatrix(page, at, matrix)
    return round(float(pdfium.raw.FPDFText_GetFontSize(page, at) * abs(complex(matrix.c, matrix.d))))


def _is_bold(page: Any, at: int) -> bool:
    name = ctypes.create_string_buffer(256)
    pdfium.raw.FPDFText_GetFontInfo(page, at, name, len(name), None)
    return b"bold" in name.value.lower() or pdfium.raw.FPDFText_GetFontWeight(page, at) >= 600


def _is_text(lines: list[_Line]) -> bool:
    """A font with no table of its characters gives control codes and private signs."""
    text = "".join(line.text for line in lines)
    return sum(unicodedata.category(char)[0] == "C" for char in text) * 4 < len(text)


def _without_margins(pages: list[list[_Line]]) -> list[_Line]:
    """Headers and footers are what recurs at the top or the foot of most pages, with any page number."""

    def margins(lines: list[_Line]) -> dict[_Line, tuple[str, int]]:
        ordered = sorted(lines, key=lambda line: line.top)
        outer = [line for line in ordered[:1] + ordered[-1:] if not (asks(line.text) or _is_labelled(line.text))]
        return {line: (re.sub(r"\d+", "", line.text), round(line.top / 5)) for line in outer if line.text[-1] != "."}

    found = [margins(lines) for lines in pages]
    uses = Counter(place for page in found for place in set(page.values()))
    return [
        line
        for lines, outer in zip(pages, found, strict=True)
        for line in lines
        if line not in outer or (uses[outer[line]] <= max(1, len(pages) / 2) and not line.text.isdecimal())
    ]


def _markdown(lines: list[_Line]) -> str:
    if not lines:
        return ""
    usual = Counter[int]()
    for line in lines:
        usual[line.size] += len(line.text) * (not asks(line.text))
    body_size = usual.most_common(1)[0][0]
    sizes = sorted((size for size in usual if size > body_size * 1.1), reverse=True)
    width = max(line.right - line.left for line in lines)
    # The smallest usual step is that between the lines of one paragraph.
    steps = sorted(step for above, line in pairwise(lines) if (step := above.top - line.top) > body_size / 2)
    step = median(steps[: len(steps) // 2 + 1]) if steps else 0
    paragraphs = [[lines[0]]]
    for above, line in pairwise(lines):
        if _continues(above, line, width, step * max(1, line.size / max(body_size, 1))):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return "\n\n".join(_paragraph(paragraph, sizes) for paragraph in paragraphs)


def _continues(above: _Line, line: _Line, width: float, step: float) -> bool:
    """Whether a line was wrapped: it looks like the one above, and there was no room for its first word there."""
    if (above.size, above.is_bold) != (line.size, line.is_bold) or asks(above.text) or _is_labelled(line.text):
        return False
    if line.text[0].islower() or above.text[-1] in _BROKEN_WORD:
        return True
    if _BULLET.match(line.text) or _NUMBER.match(line.text) or above.top - line.top > step * 1.25:
        return False
    word = (line.right - line.left) * len(line.text.split()[0]) / len(line.text)
    return above.right - above.left + word > width * 0.9 and not above.text.endswith((".", "!", "。"))


def _is_labelled(text: str) -> bool:
    return bool(QUESTION_LABEL.match(text) or PAIRED_ANSWER_LABEL.match(text))


def _paragraph(lines: list[_Line], heading_sizes: list[int]) -> str:
    text = re.sub(f"[{_BROKEN_WORD}] ?", "", " ".join(line.text for line in lines))
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    text = escape_inline("".join(char for char in text if unicodedata.category(char)[0] != "C").strip())
    if text and lines[0].size in heading_sizes:
        return f"{'#' * min(heading_sizes.index(lines[0].size) + 1, 6)} {text}"
    if text and lines[0].is_bold:
        return f"**{text}**"
    return text if _NUMBER.match(text) else "- " * bool(bullet) + escape_blocks(text)
