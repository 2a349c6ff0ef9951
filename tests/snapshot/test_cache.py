"""Snapshots on disk, and knowledge bases that leave memory and come back."""

import shutil

import pytest
from tests import servers

from faqmatch.kb import snapshot_cache, state
from faqmatch.snapshot import files
from faqmatch.snapshot.segment import Base

BANK = {"file": ("bank.csv", (servers.FIXTURES / "bank.csv").read_bytes())}
GOLD = {"questions": ["Do you sell gold?"], "answer": "No."}


def answer(client, query="i lost my card", kb="default"):
    return {**client.post("/match", json={"query": query, "kb": kb}).raise_for_status().json(), "request_id": None}


def loaded(client):
    return set(client.app.state.service.kbs.loaded.all())


@pytest.mark.parametrize("smallest_mapped", [0, 2**40], ids=["mapped", "read"])
def test_a_restart_builds_nothing(bank, start, monkeypatch, smallest_mapped):
    monkeypatch.setattr(files, "_SMALLEST_MAPPED_BYTES", smallest_mapped)
    monkeypatch.delattr(Base, "of")
    assert answer(start()) == answer(bank)


DAMAGES = {
    "missing": lambda data: None,
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "cut in its header": lambda data: data[:40],
    "a changed byte": lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
    "another header": lambda data: b'\x02\0\0\0\0\0\0\0""',
    "another program's": lambda data: b"\x02\0\0\0\0\0\0\0[]",
}


def test_a_damaged_file_is_built_again(bank, start, tmp_path):
    (file,) = (tmp_path / "cache").rglob("*.safetensors")
    whole = file.read_bytes()
    for name, damage in DAMAGES.items():
        file.unlink()
        if (data := damage(whole)) is not None:
            file.write_bytes(data)
        assert answer(start()) == answer(bank), name
        assert len(file.read_bytes()) == len(whole), name
        assert file.read_bytes() != data, name


def test_a_mapped_file_may_be_cut_short_while_it_is_served(bank, start, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SMALLEST_MAPPED_BYTES", 0)
    client = start()
    (file,) = (tmp_path / "cache").rglob("*.safetensors")
    file.write_bytes(b"")
    assert answer(client) == answer(bank)


def test_stray_files_in_the_folder_do_no_harm(bank, start, tmp_path):
    (folder,) = (tmp_path / "cache").iterdir()
    for path in (folder / "1 (copy)-a.safetensors", folder / ".DS_Store", folder.with_name("kb-notes.txt")):
        path.write_text("stray")
    (folder / "0-folder.safetensors").mkdir()
    bank.put("/kbs/default/entries/gold", json=GOLD).raise_for_status()
    assert answer(start(), "do you sell gold")["match"]["id"] == "gold"


def test_a_file_of_another_version_is_built_again(bank, start, tmp_path, monkeypatch):
    monkeypatch.setattr(snapshot_cache, "_format_version", lambda: "the next release")
    assert answer(start()) == answer(bank)
    (file,) = (tmp_path / "cache").rglob("*.safetensors")
    assert b"the next release" in file.read_bytes()


def test_a_folder_that_cannot_be_written_costs_only_time(bank, start, tmp_path, caplog):
    (tmp_path / "file").touch()  # Permissions would not stop root, but nobody can make a folder inside a file.
    client = start(cache_dir=tmp_path / "file/cache")
    assert answer(client) == answer(bank)
    client.put("/kbs/default/entries/gold", json=GOLD).raise_for_status()
    assert answer(client, "do you sell gold")["match"]["id"] == "gold"
    assert caplog.text.count("Snapshots cannot be saved") == 1


def test_the_folder_may_be_deleted_while_the_service_runs(bank, tmp_path):
    before = answer(bank)
    shutil.rmtree(tmp_path / "cache")
    assert answer(bank) == before
    bank.put("/kbs/default/entries/gold", json=GOLD).raise_for_status()
    assert answer(bank, "do you sell gold")["match"]["id"] == "gold"


def test_a_deleted_kb_leaves_no_file(bank, tmp_path):
    bank.delete("/kbs/default")
    assert list((tmp_path / "cache").iterdir()) == []


def test_the_least_used_kb_leaves_memory(bank, start):
    size = files.size_of(bank.app.state.service.kbs.served("default").snapshot.base)
    client = start(memory_budget=int(2.5 * size))
    client.post("/kbs/second/import", files=BANK)
    before = answer(client, kb="second")
    answer(client)
    client.post("/kbs/third/import", files=BANK)
    assert loaded(client) == {"default", "third"}
    assert answer(client, kb="second") == before
    assert loaded(client) == {"third", "second"}


@pytest.mark.server
def test_a_kb_comes_back_from_its_cache_with_the_database_down(start, monkeypatch):
    monkeypatch.setattr(state, "REBUILT_UP_TO", 10)
    with servers.postgres() as server:
        client = start(server.new_database(), memory_budget=1)
        client.post("/kbs/default/import", files=BANK)
        client.put("/kbs/default/entries/gold", json=GOLD)
        before = answer(client, "can I buy gold from you")
        client.post("/kbs/second/import", files=BANK)
        assert loaded(client) == {"second"}
        server.stop()
        assert answer(client, "can I buy gold from you") == before
        assert answer(client, kb="second")["match"]["id"] == "card-lost"
        assert client.get("/readyz").status_code == 200
