"""Files in and out: FAQs, labelled queries and text pairs. Nothing here touches the disk, the network or a model.

A FAQ goes one way. `detection` chooses the format, one parser in `tables`, `documents` or `vendors` yields records and
warnings, and `grouping` makes entries of the records. `bounded` limits the memory and the time of all that.
"""

from faqmatch.formats.checks import placeholder_in
from faqmatch.formats.columns import AmbiguousColumnsError, Column, Table
from faqmatch.formats.date_columns import date_column
from faqmatch.formats.export import ExportFormat, write_file, write_queries
from faqmatch.formats.ids import question_id, unused_id
from faqmatch.formats.problems import WARNING_TITLES, Place, Problem
from faqmatch.formats.reader import Reading, read_documents, read_file
from faqmatch.formats.records import SkippedRow
from faqmatch.formats.tables.labelled import Pair, read_pairs, read_queries
from faqmatch.formats.unpacking import check_upload

__all__ = [
    "WARNING_TITLES",
    "AmbiguousColumnsError",
    "Column",
    "ExportFormat",
    "Pair",
    "Place",
    "Problem",
    "Reading",
    "SkippedRow",
    "Table",
    "check_upload",
    "date_column",
    "placeholder_in",
    "question_id",
    "read_documents",
    "read_file",
    "read_pairs",
    "read_queries",
    "unused_id",
    "write_file",
    "write_queries",
]
