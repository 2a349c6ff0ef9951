"""Measurements. Each module is a command that takes the data folder: python -m benchmarks.quality DATA."""

from contextlib import suppress

# It limits the thread pools, which only works before NumPy is imported. The peers' environment does not have it.
with suppress(ImportError):
    import faqmatch_index  # noqa: F401
