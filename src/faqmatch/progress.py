"""How long work says how far it is."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from tqdm import tqdm

_log = logging.getLogger(__name__)

_LOG_SECONDS = 5

Progress = Callable[[int, int], object]  # It is told how many are done, and of how many.


def no_progress(_done: int, _total: int) -> None:
    pass


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress]:
    """A bar on stderr, which appears only on a terminal, and if the work takes more than a second."""
    with tqdm(desc=description, unit=f" {unit}", delay=1, mininterval=0.5, leave=False, disable=None) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


@contextmanager
def progress_log(description: str, unit: str) -> Iterator[Progress]:
    """A log line now and then, for a stream that a bar would garble."""
    shown = monotonic()

    def show(done: int, total: int) -> None:
        nonlocal shown
        if monotonic() - shown >= _LOG_SECONDS:
            shown = monotonic()
            _log.info("%s: %d of %d %s", description, done, total, unit)

    yield show
