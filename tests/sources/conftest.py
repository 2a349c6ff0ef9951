"""Web sites on loopback, whose answers a test sets."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from faqmatch.limits import Limits
from faqmatch.sources import Access, fetch_source


class Site(ThreadingHTTPServer):
    """An answer is a body, a status with headers and a body, or a function of the handler that returns one of those."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.answers, self.requests, self.statuses = {}, [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A client that hangs up is the subject of several tests."""

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def publish(self, *names):
        self.answers["/sitemap.xml"] = self.sitemap(f"/{name}" for name in names)
        self.answers |= {f"/{name}": f"<h1>On {name}</h1><p>All about {name}." for name in names}

    def sitemap(self, paths, root="urlset"):
        listed = "".join(f"<url><loc>{self.url if path[0] == '/' else ''}{path}</loc></url>" for path in paths)
        return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{listed}</{root}>'

    def fetch(self, path="/sitemap.xml", earlier=(), access=None, **limits):
        return fetch_source(self.url + path, access or Access().allowing(self.url), Limits(**limits), earlier)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((unquote(self.path), self.headers))
        answer = self.server.answers.get(self.path.partition("?")[0], (404, {}, ""))
        answer = answer(self) if callable(answer) else answer
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        body = body.encode() if isinstance(body, str) else body
        tag = f'"{hashlib.sha256(body).hexdigest()}"'
        if status == 200 and self.headers["If-None-Match"] == tag:
            status, body = 304, b""
        self.server.statuses.append(status)
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html", "ETag": tag, "Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection = "Content-Length" in headers

    def log_message(self, *_):
        pass


@pytest.fixture
def start_site():
    sites = []
    yield lambda *options: sites.append(Site(*options)) or sites[-1]
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(start_site):
    return start_site()
