"""Backup and restore, by the very commands of the operator's page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from tests.faults.traffic import BANK, QUERY, entry, repeating
from tests.servers import Faqmatch, postgres_program

from faqmatch.kb_settings import SMALL_ENCODER
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import MODEL_FILES

PAGE = Path(__file__).parents[2] / "docs" / "operate.md"


def run_documented(comment, folder, **variables):
    (commands,) = re.findall(rf"```sh\n# {comment}\b(.*?)```", PAGE.read_text(), re.DOTALL)
    path = os.pathsep.join([str(Path(sys.executable).parent), str(Path(postgres_program("pg_dump")).parent)])
    variables = os.environ | {"PATH": path + os.pathsep + os.environ["PATH"]} | variables
    subprocess.run(["bash", "-ec", f"#{commands}"], cwd=folder, env=variables, check=True)


def fill(client):
    """Something of every kind that is stored. Returns the header of a key."""
    client.post("/kbs/default/import", files={"file": ("bank.csv", BANK.read_bytes())}).raise_for_status()
    folder = locate(SMALL_ENCODER, "encoder")
    model = client.post("/models", files=[("files", (name, (folder / name).read_bytes())) for name in MODEL_FILES])
    client.patch("/kbs/default", json={"encoder": model.json()["name"], "threshold": 0.6}).raise_for_status()
    client.post("/kbs/default/queries", json={"queries": [{**QUERY, "ids": ["card-lost"]}]}).raise_for_status()
    client.put("/kbs/busy").raise_for_status()
    return {"Authorization": "Bearer " + client.post("/keys", json={"name": "chat", "role": "match"}).json()["key"]}


def state(client, key):
    paths = ["/keys", "/models", *(f"/kbs/default{part}" for part in ("", "/export", "/revisions", "/queries"))]
    found = client.post("/match", json=QUERY, headers=key).raise_for_status().json()
    return found["candidates"], [client.get(path).raise_for_status().json() for path in paths]


def being_edited(client):
    answers = map(str, range(10**9))
    return repeating(lambda: client.put("/kbs/busy/entries/a", json=entry("a", next(answers))).raise_for_status())


def test_sqlite(tmp_path):
    data = tmp_path / "data"
    with Faqmatch(data_dir=data) as server:
        key = fill(server.client)
        before = state(server.client, key)
        with being_edited(server.client):
            run_documented("Back up SQLite", tmp_path, data=str(data), in_pod="")
        server.client.delete("/kbs/default").raise_for_status()
        server.client.delete(f"/keys/{before[1][0]['keys'][0]['id']}").raise_for_status()
        backup = tmp_path / "faq-backup.db"
        whole = backup.read_bytes()
        for damaged in (b"", whole[: len(whole) // 2]):
            backup.write_bytes(damaged)
            with pytest.raises(subprocess.CalledProcessError):
                run_documented("Restore SQLite", tmp_path, data=str(data), in_pod="")
            assert server.client.get("/kbs/busy/export").json()["entries"]
        run_documented("Back up SQLite", tmp_path, data=str(data), in_pod="")  # The refused restore left a copy.
        backup.write_bytes(whole)
        run_documented("Restore SQLite", tmp_path, data=str(data), in_pod="")
        server.stop()
        server.start()
        assert state(server.client, key) == before
        assert server.client.delete("/kbs/default/entries/card-lost").json() == {"revision": 3}


def test_postgresql(tmp_path, postgres):
    old, new = postgres.new_database(), postgres.new_database()
    with Faqmatch(database_url=old) as server:
        key = fill(server.client)
        before = state(server.client, key)
        with being_edited(server.client):
            run_documented("Back up PostgreSQL", tmp_path, url=old)
    run_documented("Restore PostgreSQL", tmp_path, new_url=new)
    with Faqmatch(database_url=new) as server:
        assert state(server.client, key) == before
        assert server.client.delete("/kbs/default/entries/card-lost").json() == {"revision": 3}
