"""Downloads from a hub on loopback that serves one tiny model, and fails on demand."""

import hashlib
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from unittest.mock import Mock

import numpy as np
import pytest

from faqmatch_index.hub import locate
from faqmatch_index.model_folder import ModelError
from faqmatch_index.models import Encoder

NAME, PRIVATE = "someone/tiny", "someone/private"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith(f"/{PRIVATE}/"):  # Hugging Face itself answers so, and a mirror with a plain 404.
            self.send_response(401)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()
            return
        name = self.path.split("/", 5)[-1]
        file, fault = self.server.checkpoint / name, self.server.faults.get(name)
        if fault == "outage" or not (self.path.startswith(f"/{NAME}/") and file.exists()):
            self.send_error(403 if fault else 404)
            return
        data = file.read_bytes()
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.end_headers()
        if self.command == "GET":
            self.server.fetched.append((name, start))
            self.wfile.write(data[start : len(data) // 2 if fault == "cut" else None])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(make_checkpoint, add_modules, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.checkpoint = add_modules(make_checkpoint(), Pooling={"pooling_mode": ["cls", "max"]})
        server.faults, server.fetched = {}, []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "*")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("FAQMATCH_MODEL_DIR", str(tmp_path / "models"))
        yield server
        server.shutdown()


@pytest.mark.parametrize("faults", [{"1_Pooling/config.json": "outage"}, {"model.safetensors": "cut"}])
def test_a_failed_download_is_a_clear_error_and_works_on_the_next_try(hub, faults, tmp_path, capfd):
    hub.faults = faults
    capfd.readouterr()
    with pytest.raises(ModelError, match=r"could not be downloaded.*try again"):
        locate(NAME, "encoder")
    assert not capfd.readouterr().err and not list((tmp_path / "models").glob("*/"))
    hub.faults = {}
    assert Encoder(locate(NAME, "encoder")).dimensions == 64


def test_a_large_download_states_its_size_and_happens_once_for_several_users(hub, caplog, monkeypatch):
    monkeypatch.setattr("faqmatch_index.downloads._SECONDS_BETWEEN_LINES", 0)
    with (hub.checkpoint / "tokenizer.json").open("a") as file:
        file.write(" " * 20_000_000)
    monkeypatch.setattr("subprocess.Popen", children := Mock(wraps=subprocess.Popen))
    with ThreadPoolExecutor(3) as pool:
        dimensions = list(pool.map(lambda name: Encoder(locate(name, "encoder")).dimensions, [NAME] * 3))
    assert caplog.messages[0].startswith(f"Downloading the model {NAME} (20 MB)")
    assert (caplog.messages[1], caplog.messages[-1]) == ("Downloaded 0 of 20 MB.", "Downloaded 20 of 20 MB.")
    locate(NAME, "encoder")
    assert (dimensions, children.call_count) == ([64] * 3, 1)


def test_a_cut_download_goes_on_in_the_next_run_and_no_unused_file_is_fetched(hub):
    with (hub.checkpoint / "tokenizer.json").open("a") as file:
        file.write(" " * 24_000_000)
    for unused in "pytorch_model.bin", "README.md", "model.onnx":
        (hub.checkpoint / unused).write_text("unused")
    hub.faults = {"tokenizer.json": "cut"}
    with pytest.raises(ModelError, match="could not be downloaded"):
        locate(NAME, "encoder")
    hub.faults, first_run, hub.fetched = {}, hub.fetched, []
    assert Encoder(locate(NAME, "encoder")).dimensions == 64
    assert [start >= 10_000_000 for name, start in hub.fetched if name == "tokenizer.json"] == [True]
    assert {name for name, _ in hub.fetched} & {name for name, _ in first_run} == {"tokenizer.json"}
    assert not [name for name, _ in first_run + hub.fetched if (hub.checkpoint / name).read_bytes() == b"unused"]


def overwrite(file, byte):
    """It keeps the file's size and its first half."""
    with file.open("r+b") as stream:
        stream.seek(half := file.stat().st_size // 2)
        stream.write(byte * half)


def test_a_damaged_model_is_converted_again_and_never_run(hub, tmp_path, caplog):
    folder = locate(NAME, "encoder")
    healthy = Encoder(folder).encode("my card")
    for name in "model.onnx.data", "model.onnx", "tokenizer.json":
        copy = shutil.copytree(folder, tmp_path / name)
        overwrite(copy / name, b"\x01")
        with pytest.raises(ModelError, match=f"is damaged: {name} has changed"):
            Encoder(locate(str(copy), "encoder"))

    overwrite(folder / "model.onnx.data", b"\x01")
    overwrite(next((tmp_path / "hub").rglob("model.safetensors")), b"\x01")
    assert np.array_equal(Encoder(locate(NAME, "encoder")).encode("my card"), healthy)
    assert "is damaged" in caplog.text


def test_weights_in_use_may_be_deleted_but_are_not_run_once_they_are_overwritten(hub):
    deleted = Encoder(folder := locate(NAME, "encoder"))
    shutil.rmtree(folder)
    damaged = Encoder(locate(NAME, "encoder"))
    healthy = damaged.encode("my card")
    overwrite(folder / "model.onnx.data", b"\xff")
    with pytest.raises(ModelError, match="changed while in use"):
        damaged.encode("my card")
    assert np.array_equal(deleted.encode("my card"), healthy)


@pytest.mark.parametrize("name", ["someone/mistyped", PRIVATE])
def test_an_unknown_name_says_so(hub, name):
    with pytest.raises(ModelError, match="no model of that name"):
        locate(name, "encoder")
