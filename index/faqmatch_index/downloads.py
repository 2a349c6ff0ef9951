"""Tells the user about a model's download: its size, and then how far it is."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from tqdm import tqdm

_log = logging.getLogger(__name__)

DownloadProgress = Callable[[int, int], object]  # It gets the bytes of a file so far, and the file's size.

# Tokenizers are smaller than this, so only the weights are announced and resumed.
LARGE_FILE = 20_000_000
_SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown_download(name: str) -> Iterator[DownloadProgress]:
    """A terminal gets a bar, and a log a line now and then. They are warnings, so that they show without any setup."""
    bar, shown_at = tqdm(disable=True), monotonic()
    with ExitStack() as bars:

        def show(done: int, total: int) -> None:
            nonlocal bar, shown_at
            if total < LARGE_FILE:
                return
            if total != bar.total:
                _log.warning("Downloading the model %s (%.0f MB). This happens once.", name, total / 1e6)
                bar = bars.enter_context(
                    tqdm(
                        total=total,
                        initial=done,
                        unit="B",
                        unit_scale=True,
                        leave=False,
                        disable=not sys.stderr.isatty(),
                    )
                )
                shown_at = monotonic()
            bar.update(done - bar.n)
            if bar.disable and monotonic() - shown_at >= _SECONDS_BETWEEN_LINES:
                _log.warning("Downloaded %.0f of %.0f MB.", done / 1e6, total / 1e6)
                shown_at = monotonic()

        yield show
