import contextlib
import random
import subprocess
import sys

import pytest

from faqmatch.errors import InvalidInputError, TooLargeError
from faqmatch.formats import write_file
from faqmatch.limits import Limits

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))
BAD = [
    (b"", "a.csv", "empty_file", "empty"),
    ("\ufeff \n", "a.csv", "empty_file", "empty"),
    ("question,answer\n", "a.csv", "no_entries", "header"),
    ("question,answer\nHow?,\n", "a.csv", "no_entries", "row 2"),
    ("[]", "a.json", "no_entries", "no questions"),
    ('question,answer\nHow?,"Like th', "a.csv", "damaged_file", "cut short"),
    ("question,answer\nOù?,Café".encode()[:-1], "a.csv", "damaged_file", "cut short"),
    ('[{"question": "How?", "ans', "a.json", "damaged_file", "cut short"),
    ("# ? How\n```\nLike th", "a.qna", "damaged_file", "cut short"),
    (b"PK\x03\x04" + bytes(50), "a.xlsx", "damaged_file", "cut short"),
    ("[{'question': 1}]", "a.json", "invalid_json", "line 1"),
    ('[{"q": "How?", "a": NaN}]', "a.json", "invalid_json", "NaN"),
    ("- q: How?\n  a: So: and so\n- q: Why?\n  a: So", "a.yml", "invalid_yaml", "line 2"),
    ('[{"q": "How?", "a": "\\ud800"}]', "a.json", "invalid_input", "surrogate"),
    ('[{"q": "How?", "a": "\\u0000"}]', "a.json", "invalid_input", "NUL"),
    (f"q,a\nHow?,{'x' * 200_000}", "a.csv", "text_too_long", "row 2"),
    (b"%PDF-1.7", "a.csv", "damaged_file", "PDF"),
    (b"\xd0\xcf\x11\xe0", "a.xlsx", "unsupported_format", ".xls"),
    ("<!DOCTYPE html><h1>Sign in</h1>", "a.csv", "no_entries", "web page"),
    ("[" * 100_000, "a.json", "too_large", "nested"),
    ("[" * 100 + "]" * 100, "a.json", "too_large", "nested"),
    ("a: " + "[" * 100_000, "a.yml", "too_large", "nested"),
    ("<div>Why?" * 50_000, "a.html", "too_large", "nested"),
    ("- q: Why?\n  a: *so", "a.yml", "invalid_yaml", "no anchor"),
    (ALIASES, "a.yml", "too_large", "aliases"),
    ("a: &a [*a]", "a.yml", "too_large", "aliases"),
]


@pytest.mark.parametrize(
    ("content", "name", "code", "cause"), BAD, ids=[f"{name}-{cause}" for _, name, _, cause in BAD]
)
def test_a_bad_file_gets_its_cause(refusal, content, name, code, cause):
    error = refusal(content, name)
    assert error.code == code
    assert cause in error.cause


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_the_limits_on_size_and_rows(read, refusal, format):
    data = write_file(read("q,a\n" + "".join(f"Why {n}?,So\n" for n in range(10))).entries, format)
    assert len(read(data, "", limits=Limits(upload_rows=10, upload_bytes=len(data))).entries) == 10
    assert "UPLOAD_ROWS" in refusal(data, "", limits=Limits(upload_rows=9)).remedy
    assert "UPLOAD_BYTES" in refusal(data, "", limits=Limits(upload_bytes=len(data) - 1)).remedy


def test_a_table_that_would_mostly_be_skipped_is_refused_until_its_columns_are_chosen(read, refusal):
    content = "question,answer\nPay?,Yes\n" + "".join(f"Why {n}?,\n" for n in range(20))
    error = refusal(content)
    assert (error.code, "20 of its 21 rows" in error.cause) == ("mostly_skipped", True)
    assert len(read(content, columns=error.tables[0].mapping).entries) == 1


def test_the_limit_on_unpacked_size(refusal, zipped):
    error = refusal(zipped({"a.csv": " " * 2_000_000}), "a.zip", limits=Limits(unpacked_bytes=1_000_000))
    assert isinstance(error, TooLargeError)


def test_a_damaged_word_document_is_named(refusal, zipped):
    assert "Word" in refusal(zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a.xlsx").cause


@pytest.mark.parametrize(
    ("format", "name"), [("xlsx", "a.csv"), ("csv", "a.xlsx"), ("json", "a.csv"), ("csv", "a.json")]
)
def test_a_mislabelled_file_is_read_and_reported(read, format, name):
    entries = read("q,a\nHow?,So").entries
    reading = read(write_file(entries, format), name)
    assert (reading.format, reading.entries, reading.problems[0].code) == (format, entries, "mislabelled")


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_damage_is_read_or_refused_but_never_a_crash(read, format):
    whole = write_file(read("q,a,topic\nHow?,So,x\nWhy?,Thus,y").entries, format)
    choices = random.Random(0)
    for _ in range(100):
        data = bytearray(whole)
        data[choices.randrange(len(data))] = choices.randrange(256)
        with contextlib.suppress(InvalidInputError):
            assert read(bytes(data), f"a.{format}").entries


def test_reading_a_csv_imports_no_other_parser():
    script = (
        "import sys; from faqmatch.formats import read_file; read_file(b'q,a\\nHow?,So', 'a.csv');"
        "print({'openpyxl', 'yaml', 'bs4', 'markdown_it'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
