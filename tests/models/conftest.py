"""An OpenAI-compatible endpoint on loopback whose replies a test chooses."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest


class Completions(BaseHTTPRequestHandler):
    """The server's `reply` is a message's text, a whole body as bytes, an HTTP status, or a function of the input."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        reply = self.server.reply
        if callable(reply):
            reply = reply(json.loads(request["messages"][-1]["content"]))
        if isinstance(reply, int):
            self.send_error(reply)
            return
        if not isinstance(reply, bytes):
            reply = json.dumps({"choices": [{"message": {"role": "assistant", "content": reply}}]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        with suppress(ConnectionError):
            while not self.server.may_finish.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    """Clearing `may_finish` makes it send spaces without end, which defeats a timeout that holds for each read."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.reply, server.requests, server.may_finish = '{"choice": 1}', [], Event()
        server.may_finish.set()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("FAQMATCH_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("FAQMATCH_LLM_MODEL", "any")
        monkeypatch.setenv("FAQMATCH_LLM_TIMEOUT", "30")
        monkeypatch.setenv("NO_PROXY", "*")
        yield server
        server.may_finish.set()
        server.shutdown()
