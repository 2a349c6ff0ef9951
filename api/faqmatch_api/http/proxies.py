"""Tells a caller on this machine from one that a proxy has passed on, as both connect from a loopback address."""

import re
from collections.abc import Mapping

from starlette.types import Scope

_FORWARDING_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def shows_proxy(scope: Scope, headers: Mapping[str, str]) -> bool:
    """A foreign host also gives away a web page that has pointed its own name at this machine."""
    return (
        not _LOOPBACK_HOST.fullmatch(headers.get("host", ""))
        or any(name.startswith(_FORWARDING_HEADERS) for name in headers)
        or bool(scope.get("root_path"))
        # Unless it is told otherwise, nginx adds no header, but speaks HTTP/1.0, which hardly any client does.
        or scope["http_version"] == "1.0"
    )
