"""How long a server asks its client to wait."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str], most: float) -> float | None:
    """The header holds seconds or a date. The result is from 0 to `most` seconds, or None if neither is there."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), most)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(value)
        return min(max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time()), most)
    return None
