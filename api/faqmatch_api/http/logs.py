"""Logs as JSON lines on stderr. They hold no key, and no query text unless that is asked for."""

import json
import logging
import sys
from contextlib import suppress
from datetime import UTC, datetime

_requests = logging.getLogger("faqmatch.requests")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        return _line(record.levelname.lower(), record.getMessage(), fields)


def log_as_json(level: str) -> None:
    """`level` applies to faqmatch's own lines. Libraries log only warnings and errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("faqmatch", "faqmatch_api"):
        logging.getLogger(package).setLevel(level.upper())


def log_request(method: str, route: str, status: int, seconds: float, fields: dict[str, object]) -> None:
    """Write the line directly, because `logging` would triple what it costs each match."""
    if _requests.isEnabledFor(logging.INFO):
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2), **fields}
        with suppress(OSError):
            sys.stderr.write(_line("info", "request", fields) + "\n")


def _line(level: str, message: str, fields: dict[str, object]) -> str:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    return json.dumps({"time": time, "level": level, "message": message, **fields})
