"""Code that reproduces the tables of the two papers. It is not part of the installed package."""

import faqmatch_index  # noqa: F401  # It limits the thread pools, which only works before NumPy is imported.
