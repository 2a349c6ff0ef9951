"""How long work says how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

Progress = Callable[[int, int], object]  # how many are done, and of how many


def no_progress(_done: int, _total: int) -> None:
    pass


@contextmanager
def progress_bar(description: str, unit: str) -> Iterator[Progress]:
    """A bar on stderr, which appears only if the work takes more than a second."""
    with tqdm(desc=description, unit=f" {unit}", delay=1, mininterval=0.5, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show
