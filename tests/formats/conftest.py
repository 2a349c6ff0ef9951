import io

import openpyxl
import pytest
from tests.formats import samples

from faqmatch.errors import InvalidInputError
from faqmatch.formats import read_file


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


@pytest.fixture
def read():
    return lambda content, name="faq.csv", **options: read_file(_bytes(content), name, **options)


@pytest.fixture
def pairs(read):
    """Each entry's first question and its answer."""
    return lambda *file, **options: [(entry.questions[0], entry.answer) for entry in read(*file, **options).entries]


@pytest.fixture
def refusal(read):
    def refused(*file, **options):
        with pytest.raises(InvalidInputError) as caught:
            read(*file, **options)
        return caught.value

    return refused


@pytest.fixture
def xlsx():
    def build(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(book)
        book.save(out := io.BytesIO())
        return out.getvalue()

    return build


@pytest.fixture
def zipped():
    return samples.zipped
