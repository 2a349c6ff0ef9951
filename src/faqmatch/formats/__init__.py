"""Files in and out: FAQs, labelled queries and text pairs. Nothing here touches the disk, the network or a model."""

from faqmatch.formats.columns import AmbiguousColumnsError
from faqmatch.formats.export import ExportFormat, write_file, write_queries
from faqmatch.formats.labelled import Pair, read_pairs, read_queries
from faqmatch.formats.reader import Reading, read_file
from faqmatch.formats.report import Problem

__all__ = [
    "AmbiguousColumnsError",
    "ExportFormat",
    "Pair",
    "Problem",
    "Reading",
    "read_file",
    "read_pairs",
    "read_queries",
    "write_file",
    "write_queries",
]
