"""A real disk of a few megabytes, filled to the last block."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import pytest
from tests.faults.traffic import entry, replace_all, stored
from tests.servers import Faqmatch

BEFORE = dict.fromkeys("abc", "Before.")
ASKED = {"query": entry("a", "")["questions"][0]}
# The answers are the same, so that their passages are encoded only once.
LARGE = dict.fromkeys(map(str, range(100)), os.urandom(2_000).hex())


@pytest.fixture
def disk():
    with TemporaryDirectory() as folder:
        mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs", folder], check=False)
        if mounted.returncode:
            pytest.skip("Mounting a small disk needs root.")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(params=["sqlite", "postgresql"])
def url_on_disk(request, disk):
    if request.param == "sqlite":
        yield f"sqlite:///{disk}/faq.db"
        return
    # Only its tables go there: with no room for its log, PostgreSQL stops, which test_crashes.py covers.
    server_url = request.getfixturevalue("postgres").new_database()
    shutil.chown(disk, "postgres")
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE TABLESPACE small LOCATION '{disk}'")
        connection.execute("CREATE DATABASE small TABLESPACE small")
        yield server_url.rpartition("/")[0] + "/small"
        connection.execute("DROP DATABASE small WITH (FORCE)")
        connection.execute("DROP TABLESPACE small")


def fill(disk):
    with suppress(OSError):
        (disk / "filler").write_bytes(bytes(32 << 20))


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(disk, url_on_disk):
    with Faqmatch(database_url=url_on_disk) as server:
        client = server.client
        replace_all(client, "default", BEFORE).raise_for_status()
        # With its vectors stored already, the import fails in the transaction that holds its entries.
        replace_all(client, "encoded", LARGE).raise_for_status()
        fill(disk)
        refused = replace_all(client, "default", LARGE)
        assert (refused.status_code, refused.json()["code"]) == (503, "disk_full")
        assert "Free some space" in refused.json()["remedy"]
        assert client.post("/match", json=ASKED).json()["match"]["id"] == "a"
        server.stop(signal.SIGKILL)
        if not url_on_disk.startswith("sqlite"):
            (disk / "filler").unlink()  # PostgreSQL may need room to open a connection
        server.start()
        assert stored(client, "default") == (1, BEFORE)
        assert client.post("/match", json=ASKED).json()["match"]["id"] == "a"
        (disk / "filler").unlink(missing_ok=True)
        replace_all(client, "default", LARGE).raise_for_status()
        assert stored(client, "default") == (2, LARGE)


def test_an_upload_that_the_temporary_folder_has_no_room_for_says_so(start, disk, monkeypatch):
    client = start()
    monkeypatch.setattr("tempfile.tempdir", str(disk))
    fill(disk)
    refused = client.post("/kbs/default/import", files={"file": ("faq.csv", b"a,b\n" * 1_000_000)})
    assert refused.status_code == 503
    assert "temporary folder: No space left" in refused.json()["cause"]
