import pytest

from faqmatch import Entry, Matcher


@pytest.fixture(scope="session")
def matcher_of():
    """From questions by id, or whole entries. Each id is its own answer."""

    def matcher_of(questions, *entries, **settings):
        return Matcher([*(Entry(name, (text,), name) for name, text in questions.items()), *entries], **settings)

    return matcher_of
