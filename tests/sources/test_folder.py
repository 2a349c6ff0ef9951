import os

import pytest

from faqmatch.errors import TooLargeError
from faqmatch.formats import read_documents
from faqmatch.limits import Limits
from faqmatch.sources import Access, SourceUnavailableError, fetch_source
from faqmatch.sources.access import NotAllowedError


@pytest.fixture
def folder(tmp_path):
    files = ["help/returns.md", "help/shop/hours.md", "help/.git/a.md", "help/logo.png", "help-internal/margins.md"]
    for name in files:
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {path.stem}\nAll about it.")
    return tmp_path / "help"


def fetch(folder, earlier=(), **limits):
    return fetch_source(str(folder), Access().allowing(str(folder)), Limits(**limits), earlier)


def test_a_folder_follows_its_files(folder):
    first = fetch(folder)
    assert [entry.id for entry in read_documents(first.documents).entries] == ["returns", "hours"]
    assert not fetch(folder, first.documents).differs_from(first.documents)
    (folder / "returns.md").unlink()
    second = fetch(folder, first.documents)
    assert ([one.id for one in second.documents], second.complete) == (["shop/hours.md"], True)


@pytest.mark.parametrize("path", ["{}-internal", "{}/../help-internal", "{}/link", "{}-absent", "{}/..", "help"])
def test_only_an_allowed_folder_is_read(folder, path, monkeypatch):
    monkeypatch.chdir(folder.parent)
    (folder / "link").symlink_to(f"{folder}-internal")
    with pytest.raises(NotAllowedError):
        fetch_source(path.format(folder), Access().allowing(str(folder)), Limits())


def test_no_folder_is_read_by_default(folder):
    with pytest.raises(NotAllowedError):
        fetch_source(str(folder), Access(), Limits())


def test_a_link_out_of_the_folder_and_a_pipe_are_not_read(folder):
    (folder / "margins.md").symlink_to(f"{folder}-internal/margins.md")
    (folder / "inner").symlink_to(f"{folder}-internal")
    os.mkfifo(folder / "pipe.md")
    listing = fetch(folder)
    assert [one.id for one in listing.documents] == ["returns.md", "shop/hours.md"]
    assert [failure.location for failure in listing.failures] == ["inner", "margins.md", "pipe.md"]


def test_a_file_that_cannot_be_opened_keeps_its_earlier_copy(folder):
    first = fetch(folder)
    (folder / "returns.md").unlink()
    (folder / "returns.md").symlink_to(folder / "absent")
    second = fetch(folder, first.documents)
    assert (second.documents, second.complete) == (first.documents, False)


def test_an_empty_or_absent_folder_removes_nothing(folder):
    earlier = fetch(folder).documents
    (folder / "mount").mkdir()
    for name in "mount", "absent":
        with pytest.raises(SourceUnavailableError):
            fetch(folder / name, earlier)


@pytest.mark.parametrize("limit", [{"source_pages": 1}, {"source_bytes": 30}])
def test_a_folder_past_a_limit_is_refused(folder, limit):
    with pytest.raises(TooLargeError, match=next(iter(limit)).upper()):
        fetch(folder, **limit)


def test_a_link_to_a_folder_is_followed_once_unless_it_leads_out(folder):
    (folder / "shop").rename(folder / "..data")
    for name, target in {"shop": "..data", "again": ".", "staff": f"{folder}-internal"}.items():
        (folder / name).symlink_to(target)
    listing = fetch(folder)
    assert [one.id for one in listing.documents] == ["returns.md", "shop/hours.md"]
    assert [one.location for one in listing.failures] == ["staff"]
