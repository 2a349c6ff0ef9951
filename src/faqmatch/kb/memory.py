"""Python and glibc keep what a large build has freed, and that would count against a container's limit for good."""

import ctypes
import gc
import platform
import sys

from faqmatch.language.words import clear_word_caches
from faqmatch.soft_cardinality.formulas import qgrams


def release_freed_memory() -> None:
    """Python frees memory in blocks of a megabyte, and one cached string can keep a block, so caches are emptied."""
    clear_word_caches()
    qgrams.cache_clear()
    if sys.version_info >= (3, 13):
        sys._clear_internal_caches()
    else:
        sys._clear_type_cache()
    gc.collect()  # A full collection also empties Python's lists of objects that wait to be used again.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
