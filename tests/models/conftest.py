"""An OpenAI-compatible endpoint on loopback whose replies a test chooses."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest


class Completions(BaseHTTPRequestHandler):
    """The server's `reply` is a message's text, a whole body as bytes, an HTTP status, or a function of the request.

    A status may come in a tuple with the response's headers and its `error`.
    """

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        self.server.path, reply = self.path, self.server.reply
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, int | tuple):
            status, headers, error = (reply, {}, {}) if isinstance(reply, int) else reply
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps({"error": error}).encode())
            return
        if not isinstance(reply, bytes):
            usage = {"prompt_tokens": 100, "completion_tokens": 7}
            reply = json.dumps({"choices": [{"message": {"content": reply}}], "usage": usage}).encode()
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
        server.reply, server.requests, server.may_finish = '{"choice": 1, "probability": 0.9}', [], Event()
        server.may_finish.set()
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("FAQMATCH_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("FAQMATCH_LLM_MODEL", "any")
        monkeypatch.setenv("FAQMATCH_LLM_TIMEOUT", "30")
        monkeypatch.setenv("NO_PROXY", "*")
        yield server
        server.may_finish.set()
        server.shutdown()
