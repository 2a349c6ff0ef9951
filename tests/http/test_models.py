"""A real cross-encoder, pushed to one replica and served by another."""

import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from tests.servers import ADMIN_KEY, FAQMATCH, FIXTURES, Faqmatch

from faqmatch.limits import Limits
from faqmatch_api.cli import main
from faqmatch_index.model_folder import MODEL_FILES, SPEC, cached_folder

pytestmark = pytest.mark.server

NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
UNCLEAR, CLEAR = "something is wrong with my PIN", "how much cash can I take out a day"


@pytest.fixture(scope="module")
def folder():
    if not (cached_folder(NAME) / SPEC).exists():
        subprocess.run([*FAQMATCH, "export-model", NAME, "--cross-encoder"], check=True)
    return cached_folder(NAME)


def push(client, folder, **replaced):
    files = {name: (folder / name).read_bytes() for name in MODEL_FILES} | replaced
    return client.post("/models", files=[("files", file) for file in files.items()])


def test_a_pushed_model_reaches_every_replica_drops_no_request_and_can_be_undone(start, database_url, folder, tmp_path):
    replica = start(database_url)

    def ask(query, **options):
        return replica.post("/match", json={"query": query, **options})

    with Faqmatch(FIXTURES / "bank.csv", database_url=database_url) as server, ThreadPoolExecutor(1) as pool:
        before = ask(UNCLEAR, min_revision=1).json()["candidates"]
        copy = shutil.copytree(folder, tmp_path / "model")
        (copy / "pytorch_model.bin").write_bytes(b"stays on this machine")
        arguments = ["model", "push", str(copy), "--kb", "default", "--url", server.url, "--admin-key", ADMIN_KEY]
        pushing, statuses = pool.submit(CliRunner().invoke, main, arguments), set()
        while not pushing.done() or ask(CLEAR).json()["revision"] < 2:
            statuses.add(ask(UNCLEAR).status_code)
            assert not pushing.done() or pushing.result().exit_code == 0, pushing.result().output
    assert statuses == {200}
    assert [model["name"] for model in replica.get("/models").json()["models"]] == [pushing.result().stdout.strip()]

    after = ask(UNCLEAR).json()
    assert after["calibrated"] and 0 <= after["candidates"][0]["scores"]["cross_encoder"] <= 1
    assert after["candidates"][0]["confidence"] != before[0]["confidence"]
    assert sum(candidate["confidence"] for candidate in after["candidates"]) <= 1
    assert ask(CLEAR).json()["match"]["scores"]["cross_encoder"] is None
    replica.post("/kbs/default/rollback", json={"revision": 1})
    assert ask(UNCLEAR).json()["candidates"] == before


@pytest.mark.parametrize(
    "replaced",
    [
        {"model.pkl": b"a pickle"},
        {"model.onnx": b"not a graph"},
        {"tokenizer.json": b"{"},
        {"model.json": b'{"kind": "encoder", "name": "the wrong kind"}'},
        {"model.json": b'{"kind": "cross-encoder", "name": "a", "weight": "heavy"}'},
    ],
)
def test_anything_but_a_model_that_runs_is_refused(start, folder, replaced):
    client = start()
    assert push(client, folder, **replaced).status_code == 422
    assert client.get("/models").json() == {"models": []}


def test_a_model_that_is_damaged_in_the_database_is_refused(start, folder, tmp_path):
    client = start()
    name = push(client, folder).json()["name"]
    with sqlite3.connect(tmp_path / "faq.db") as database:
        database.execute("UPDATE model_chunks SET data = zeroblob(length(data)) WHERE number = 1")
    refusal = client.put("/kbs/default", json={"cross_encoder": name}).json()
    assert refusal["code"] == "invalid_model" and "damaged" in refusal["cause"]


def test_a_model_has_its_own_limit(start, folder):
    assert push(start(limits=Limits(model_bytes=1_000_000)), folder).status_code == 413
    assert push(start(limits=Limits(upload_bytes=1_000)), folder).status_code == 201
