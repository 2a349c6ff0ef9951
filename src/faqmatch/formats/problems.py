"""Warnings and errors about a file, with their place in it."""

from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from faqmatch.errors import InvalidInputError, TooLargeError, invalid
from faqmatch.limits import Limits

MAX_DEPTH = 64
MAX_COLUMNS = 2_000
MAX_CELL_CHARS = 1_000_000

WARNING_TITLES = {
    "guessed_layout": "Questions and answers that were found by a guess",
    "date_column": "Columns that were taken for the dates of entries",
    "missing_column": "Chosen columns that are not there",
    "notes_column": "Internal notes, left out",
    "hidden_row": "Hidden rows, skipped",
    "hidden_column": "Hidden columns, left out",
    "struck_out": "Struck-out rows and words, skipped",
    "missing_question": "Answers with no question, skipped",
    "missing_answer": "Questions with no answer, skipped",
    "repeated_question": "Questions with more than one answer",
    "conflicting_answers": "Rows that belong together but have different answers",
    "repeated_key": "Names that stand twice",
    "other_answers": "Questions with several replies",
    "template": "Answers with placeholders",
    "broken_prompt": "Follow-up prompts that could not be used",
    "incomplete_translation": "Incomplete translations",
    "row_skipped": "Rows that were skipped",
    "text_skipped": "Text that was skipped",
    "sheet_skipped": "Sheets that were skipped",
    "file_skipped": "Files that were skipped",
    "settings_skipped": "Settings that were skipped",
    "synonyms_skipped": "Synonyms that were skipped",
    "link_not_followed": "Links to other files",
    "link_not_kept": "Links behind cells",
    "extra_cells": "Rows with too many cells",
    "stray_quote": "Rows with stray quotes",
    "unclear_value": "Cells that could not be understood",
    "mislabelled": "A file whose name does not fit its content",
    "maybe_cut_short": "A file that may be cut short",
    "switched_off": "Drafts and restricted content, switched off",
    "picture_left_out": "Embedded pictures, left out",
}


class Problem(BaseModel):
    """Something in a file that was skipped or guessed, or that deserves a look. The rest of the file is usable."""

    model_config = ConfigDict(frozen=True)

    code: str
    message: str
    remedy: str
    sheet: str | None = Field(default=None, description="The sheet of a workbook, or the file within a zip.")
    row: int | None = Field(default=None, description="From 1: a table's row, a text's line or a list's item.")
    column: str | None = None


class StandInPageError(InvalidInputError):
    """A web page asks to sign in or reports an error, where the wanted page should be."""

    code = "no_entries"


class Place(NamedTuple):
    sheet: str | None = None
    row: int | None = None
    column: str | None = None

    def problem(self, code: str, message: str, remedy: str) -> Problem:
        sheet, column = (name and printable(name) for name in (self.sheet, self.column))
        return Problem(code=code, message=message, remedy=remedy, sheet=sheet, row=self.row, column=column)

    def error(self, code: str, cause: str, remedy: str) -> InvalidInputError:
        return InvalidInputError(f"{self}: {cause}" if any(self) else cause, remedy, code=code)

    def refusal(self, subject: str, error: ValidationError | InvalidInputError) -> InvalidInputError:
        fault = invalid(subject, error) if isinstance(error, ValidationError) else error
        return self.error(fault.code, fault.cause, fault.remedy)

    def __str__(self) -> str:
        parts = [self.sheet and quoted(self.sheet), self.row and f"row {self.row}"]
        parts.append(self.column and f"column {quoted(self.column)}")
        return "In " + ", ".join(part for part in parts if part)


def printable(text: str) -> str:
    """Replace lone surrogates, which JSON and xlsx can hold but no response can carry."""
    return text.encode(errors="replace").decode()


def quoted(text: str) -> str:
    """A user's text for a message: short, on one line and free of control characters."""
    return repr(text if len(text) <= 60 else text[:59] + "…")


def check_rows(count: int, limits: Limits) -> None:
    if count > limits.upload_rows:
        raise TooLargeError(
            f"The file has more than {limits.upload_rows:,} rows.", "Split it, or raise FAQMATCH_MAX_UPLOAD_ROWS."
        )


def check_parts(count: int, parts: str, limits: Limits, *, per_row: int) -> None:
    """Bound what a parser would allocate or visit, since a file of few rows can still have countless parts."""
    allowed = per_row * max(limits.upload_rows, 10_000)
    if count > allowed:
        raise TooLargeError(
            f"The file has more than {allowed:,} {parts}.", "Split it, or raise FAQMATCH_MAX_UPLOAD_ROWS."
        )


def check_unpacked(size: int, limits: Limits) -> None:
    if size > limits.unpacked_bytes:
        raise TooLargeError(
            f"The file unpacks to more than {limits.unpacked_bytes:,} bytes.",
            "Split it, or raise FAQMATCH_MAX_UNPACKED_BYTES.",
        )


def check_cell(length: int, place: Place, limits: Limits) -> None:
    """Refuse an enormous text before any work is done on it. The limits on an entry's texts come later."""
    if length > (allowed := max(MAX_CELL_CHARS, limits.answer_chars, limits.phrasing_chars)):
        remedy = "Shorten it. If a quote opens it, see that one closes it."
        raise place.error("text_too_long", f"A cell or a paragraph has more than {allowed:,} characters.", remedy)


def too_deep() -> TooLargeError:
    return TooLargeError("The file is nested too deeply.", f"Keep it within {MAX_DEPTH} levels.")


def damaged(cause: str) -> InvalidInputError:
    return InvalidInputError(cause, "Save or download the file again, and upload all of it.", code="damaged_file")


def empty_export() -> InvalidInputError:
    return no_entries(
        "The file is the export of an empty knowledge base, so there is nothing to import.",
        "An import never empties a knowledge base. To empty one, delete its entries.",
    )


def link_not_followed(place: Place, address: str) -> Problem:
    message = f"The link to {quoted(address)} was not followed."
    return place.problem("link_not_followed", message, "Upload that file too, on its own or in one zip.")


def no_entries(cause: str, remedy: str) -> InvalidInputError:
    return InvalidInputError(cause, remedy, code="no_entries")
