"""Measurements. Each module is a command that takes the data folder: python -m benchmarks.quality DATA."""

import faqmatch_index  # noqa: F401  # it limits the thread pools, which only works before NumPy is imported
