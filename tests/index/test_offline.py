"""With the models present, nothing leaves the machine."""

import os
import socket
import subprocess
import sys
from select import select

import psutil
import pytest
from tests.browser import chromium
from tests.servers import FAQMATCH, FIXTURES, Faqmatch

from faqmatch_index.model_folder import cached_folder

SWITCHES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"
# This stops at the first import of ONNX Runtime, so that it cannot report even if the test fails.
AT_THE_IMPORT = """
import importlib, os, sys
class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(*(os.environ.get(switch) for switch in sys.argv[2:]), flush=True)
            os._exit(0)
sys.meta_path.insert(0, Watcher())
importlib.import_module(sys.argv[1])
"""


@pytest.mark.parametrize("way_in", ["faqmatch_index.models", "faqmatch.service.matcher", "faqmatch_api.http.app"])
def test_telemetry_is_off_before_the_libraries_load(way_in):
    variables = {name: value for name, value in os.environ.items() if name not in SWITCHES}
    command = [sys.executable, "-c", AT_THE_IMPORT, way_in, *SWITCHES]
    assert subprocess.check_output(command, env=variables, text=True).split() == ["1", "1"]


def test_a_start_and_a_match_open_no_connection_and_store_no_device_id(tmp_path):
    unset = ["env", *(f"-u{name}" for name in (*SWITCHES, "HF_HUB_OFFLINE", "no_proxy", "NO_PROXY", "XDG_CACHE_HOME"))]
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = [f"{name}={url}" for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")]
        command = [*unset, *proxies, f"HOME={tmp_path}", *FAQMATCH]
        with Faqmatch(FIXTURES / "bank.csv", command=command, model_dir=cached_folder("any").parent) as server:
            assert server.client.post("/match", json={"query": "my card has gone missing"}).json()["candidates"]
            assert {one.laddr.port for one in psutil.Process(server.process.pid).net_connections()} == {server.port}

            with chromium() as browser:
                page, asked = browser.new_page(), []
                page.on("request", lambda request: asked.append(request.url))
                page.route(lambda url: not url.startswith(server.url), lambda route: route.abort())
                page.goto(f"{server.url}/docs")
                page.get_by_text("/match/batch").wait_for()
            assert asked and all(url.startswith(server.url) for url in asked)
        assert not select([proxy], [], [], 0)[0]
    assert not list(tmp_path.iterdir())
