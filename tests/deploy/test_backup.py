"""`faqmatch backup` and `faqmatch restore`."""

import gzip
import json
import subprocess
from contextlib import closing

import pytest
from click.testing import CliRunner
from sqlalchemy import select
from tests.faults.traffic import entry, repeating
from tests.release.databases import FOLDER
from tests.release.databases import restore as restore_release
from tests.servers import FAQMATCH, wait_until

from faqmatch.kb_settings import SMALL_ENCODER
from faqmatch.store import tables
from faqmatch.store.database import Database
from faqmatch_api.cli import main
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import MODEL_FILES

KB, LOST = "/kbs/default", "I have lost my card"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def fill(client):
    """Returns the header of a key."""
    client.put(KB, json={"keep_queries": True, "verifier": None}).raise_for_status()
    client.post(f"{KB}/import", files={"file": ("faq.csv", f"id,question,answer\ncard,{LOST},Gefrier sie ❄")})
    key = {"Authorization": "Bearer " + client.post("/keys", json={"name": "chat", "role": "match"}).json()["key"]}
    request_id = client.post("/match", json={"query": LOST}).json()["request_id"]
    client.post("/feedback", json={"request_id": request_id, "helpful": False}).raise_for_status()
    client.post(f"{KB}/review", json={"request_id": request_id, "right": True}).raise_for_status()
    for path in (f"{KB}/inbox", "/audit"):  # Reading these writes what still waits in memory.
        client.get(path).raise_for_status()
    return key


def rows_of(url):
    """Every row of every table, but for the KBs' ids."""
    with closing(Database(url)) as database, database.reading() as connection:
        return {
            table.name: sorted(map(repr, connection.execute(select(*(one for one in table.c if not is_kb_id(one))))))
            for table in tables.metadata.sorted_tables
        }


def is_kb_id(column):
    return column.name == "kb_id" or column is tables.kbs.c.id


def answer(client, key=None):
    found = client.post("/match", json={"query": LOST}, headers={"X-Record": "false", **(key or {})}).json()
    return (found.get("match") or {}).get("answer")


def test_everything_moves_from_sqlite_to_postgresql_and_back(start, postgres, tmp_path):
    urls = [f"sqlite:///{tmp_path / 'faqmatch.db'}", postgres.new_database(), f"sqlite:///{tmp_path / 'back.db'}"]
    client, file = start(urls[0]), tmp_path / "faq.backup"
    folder = locate(SMALL_ENCODER, "encoder")
    client.post("/models", files=[("files", (name, (folder / name).read_bytes())) for name in MODEL_FILES])
    key = fill(client)
    assert run("backup", file, "--data-dir", tmp_path).exit_code == 0
    assert file.stat().st_mode & 0o777 == 0o600
    assert run("restore", file, "--database-url", urls[1]).exit_code == 0
    piped = subprocess.run([*FAQMATCH, "backup", "-", "--database-url", urls[1]], capture_output=True, check=True)
    subprocess.run([*FAQMATCH, "restore", "-", "--database-url", urls[2]], input=piped.stdout, check=True)
    assert rows_of(urls[0]) == rows_of(urls[1]) == rows_of(urls[2])

    moved = start(urls[1])
    assert answer(moved, key) == "Gefrier sie ❄"
    assert moved.delete(f"{KB}/entries/card").json() == {"revision": 3}


def test_a_running_service_is_backed_up_and_takes_up_a_restore(start, database_url, tmp_path):
    client, file, where = start(database_url), tmp_path / "faq.backup", ("--database-url", database_url)
    fill(client)
    client.put("/kbs/busy", json={"verifier": None})
    answers = map(str, range(10**9))
    with repeating(lambda: client.put("/kbs/busy/entries/a", json=entry("a", next(answers))).raise_for_status()):
        assert run("backup", file, *where).exit_code == 0
    client.put(f"{KB}/entries/card", json={"questions": [LOST], "answer": "Later."})

    refused = run("restore", file, *where)
    assert (refused.exit_code, answer(client)) == (1, "Later.") and "--overwrite" in refused.stderr
    assert run("restore", file, "--overwrite", *where).exit_code == 0
    wait_until(lambda: answer(client) == "Gefrier sie ❄")
    assert client.put(f"{KB}/entries/card", json={"questions": [LOST], "answer": "Again."}).json()["revision"] == 3
    assert answer(client) == "Again."


def test_a_damaged_backup_is_refused_and_nothing_else_is_overwritten(start, tmp_path):
    url, file = f"sqlite:///{tmp_path / 'faq.db'}", tmp_path / "faq.backup"
    fill(start(url))
    run("backup", file, "--database-url", url)
    whole, before = file.read_bytes(), rows_of(url)
    lines = gzip.decompress(whole).splitlines(keepends=True)
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (40, len(whole) // 2, len(whole) - 6)]
    repacked = map(
        gzip.compress, (b"".join(lines[:5]), b"".join(lines[:-1]), b"".join([lines[0], b"[1]\n"]), b"{}", b"[]")
    )
    for damaged in (b"", b"id,question", whole[: len(whole) // 2], whole[:-1], *flipped, *repacked):
        file.write_bytes(damaged)
        result = run("restore", file, "--overwrite", "--database-url", url)
        assert result.exit_code == 1 and "damaged" in result.stderr
    file.write_bytes(gzip.compress(b'{"faqmatch_backup": "9999"}'))
    assert "later version" in run("restore", file, "--overwrite", "--database-url", url).stderr
    assert "not a backup" in run("backup", tmp_path / "faq.db", "--database-url", url).stderr
    assert run("backup", file, "--database-url", url).exit_code == 0
    file.write_bytes(gzip.compress(b"-- PostgreSQL database dump"))
    assert "not a backup" in run("backup", file, "--database-url", url).stderr
    assert "no database" in run("backup", file, "--data-dir", tmp_path / "mistyped").stderr
    assert rows_of(url) == before


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.db")))
def test_the_database_of_an_earlier_release_is_backed_up_as_it_is_and_restored(name, tmp_path):
    old, new = (f"sqlite:///{tmp_path / file}" for file in ("old.db", "new.db"))
    restore_release(name, old)
    run("backup", tmp_path / "faq.backup", "--database-url", old)
    header = json.loads(gzip.decompress((tmp_path / "faq.backup").read_bytes()).splitlines()[0])
    assert header["faqmatch_backup"] == {"0.1.0": "0001", "0.2.0": "0002", "0.3.0": "0003"}[name]
    run("restore", tmp_path / "faq.backup", "--database-url", new)
    with closing(Database(old)) as database:
        database.migrate()
    assert rows_of(new) == rows_of(old)
