"""Logs as JSON lines on stderr. They hold no key, and no query text unless that is asked for."""

import json
import logging
from datetime import UTC, datetime

_requests = logging.getLogger("faqmatch.requests")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_as_json(level: str) -> None:
    """`level` is for our own lines. Libraries are heard from warnings up."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("faqmatch", "faqmatch_api"):
        logging.getLogger(package).setLevel(level.upper())


def log_request(method: str, route: str, status: int, seconds: float, fields: dict[str, object]) -> None:
    if _requests.isEnabledFor(logging.INFO):
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2), **fields}
        _requests.info("request", extra={"fields": fields})
