"""HTTP on bare sockets, for what a well-behaved client library will not send."""

import json
import socket
from contextlib import suppress

from tests.servers import ADMIN_KEY

MULTIPART = "multipart/form-data; boundary=x"
FILE_START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="faq.csv"\r\n\r\n'


def head(path, length, content_type="application/json", method="POST", extra=""):
    return (
        f"{method} {path} HTTP/1.1\r\nHost: faq\r\nAuthorization: Bearer {ADMIN_KEY}\r\n{extra}"
        f"Content-Type: {content_type}\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


CHUNKED = head("/match", 0).replace(b"Content-Length: 0", b"Transfer-Encoding: chunked")


def request(path, fields, **details):
    body = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()
    return head(path, len(body), **details) + body


def sent(port, data):
    """Open a connection and send the data, as far as the server takes it."""
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    with suppress(ConnectionError):
        connection.sendall(data)
    return connection


def until_closed(connection):
    """Return all that the server sends before it closes the connection."""
    received = bytearray()
    with connection, suppress(ConnectionError):
        while part := connection.recv(1 << 16):
            received += part
    return bytes(received)
