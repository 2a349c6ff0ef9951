"""The bound on the memory and the time of a reading, and the quick refusals in front of it."""

import io
import os
import signal
import subprocess
import sys
import threading
import zipfile
from functools import partial

import psutil
import pytest

from faqmatch.errors import InvalidInputError
from faqmatch.formats.bounded import not_cancelled, run_bounded
from faqmatch.limits import MEGABYTE, Limits

# A browser opens each of these bold tags again in every paragraph, so 50 KB become gigabytes.
SWELLING = "<p>" + "".join(f"<b a{n}>" for n in range(3_000)) + "<p>x" * 6_000
ENDLESS = partial(exec, "while True: pass")


def in_child(work, limits=Limits(), check_cancelled=not_cancelled):  # noqa: B008
    return run_bounded(work, [b"<"], limits, check_cancelled)


def test_a_file_that_swells_is_refused_and_the_next_one_is_read(refusal, pairs):
    error = refusal(SWELLING, "a.html", limits=Limits(reading_bytes=1_600 * MEGABYTE))
    assert (error.code, "READING_BYTES" in error.remedy) == ("too_large", True)
    assert pairs("<h1>Returns</h1>Send it.", "a.html") == [("Returns", "Send it.")]


def test_a_reading_that_does_not_end_is_refused():
    with pytest.raises(InvalidInputError, match="READING_SECONDS"):
        in_child(ENDLESS, Limits(reading_seconds=6))


def test_a_child_is_reused_and_ends_with_its_request():
    def leave():
        raise ConnectionResetError

    child = in_child(os.getpid)
    assert in_child(os.getpid) != os.getpid()
    with pytest.raises(ConnectionResetError):
        in_child(ENDLESS, check_cancelled=leave)
    assert not psutil.pid_exists(child)


def test_a_child_ends_with_its_parent():
    script = """from functools import partial
from faqmatch.formats.bounded import *
run_bounded(partial(exec, "import os; print(os.getpid(), flush=True)\\nwhile True: pass"), [b"<"], Limits(), int)"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stderr.readline()))
        parent.kill()
        (timer := threading.Timer(20, child.kill)).start()
        parent.stderr.read()  # The child holds this pipe open for as long as it lives.
        assert timer.is_alive()
        timer.cancel()


def test_a_parser_that_crashes_refuses_the_file():
    with pytest.raises(InvalidInputError, match="stopped the program"):
        in_child(partial(signal.raise_signal, signal.SIGTERM))


def test_a_small_table_needs_no_child():
    assert run_bounded(os.getpid, [b"question,answer"], Limits(), not_cancelled) == os.getpid()


@pytest.mark.parametrize(
    ("row", "cause"),
    [(b"<c/>" * 1_000_000, "far more cells"), (b"<c><v>" + b"1" * 7_000_000 + b"</v></c>", "1,000,000 characters")],
    ids=["empty cells", "one cell"],
)
def test_a_workbook_that_swells_is_refused_before_it_is_parsed(refusal, xlsx, zipped, row, cause):
    book = zipfile.ZipFile(io.BytesIO(xlsx(FAQ=[["q", "a"]])))
    parts = {
        name: book.read(name).replace(b"</sheetData>", b"<row>%s</row></sheetData>" % row) for name in book.namelist()
    }
    assert cause in refusal(zipped(parts), "a.xlsx").cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [("question,answer" + ",c" * 50_000, "2,000 columns"), (f"q,a\n{'é ' * 600_000},x", "1,000,000 characters")],
    ids=["columns", "cell"],
)
def test_an_enormous_row_is_refused(refusal, content, cause):
    assert cause in refusal(content).cause
