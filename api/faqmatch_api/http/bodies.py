"""Reads a request's body within the limits on its size, its speed and its number of JSON values."""

import asyncio
import json
from time import monotonic

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from faqmatch.errors import FaqmatchError, InvalidInputError, TooLargeError
from faqmatch.limits import MEGABYTE, Limits, setting_name
from faqmatch_api.http.quotas import HeldBytes

_MULTIPART_FRAMING = 4_096


class SlowSenderError(FaqmatchError):
    code = "request_timeout"


class BodyReader:
    """`limit` names the field of `Limits` that bounds the body."""

    def __init__(self, receive: Receive, declared_bytes: int, limits: Limits, limit: str, held: HeldBytes) -> None:
        self._receive = receive
        self._limits = limits
        self._limit = limit
        self._held = held
        self._received = 0
        self._seconds_left = float(limits.stall_seconds)
        self._check_size(declared_bytes)

    async def read_all(self) -> bytes:
        parts = [await self.read_part()]
        while parts[-1].get("more_body"):
            parts.append(await self.read_part())
        return b"".join([part.get("body", b"") for part in parts])

    async def read_part(self) -> Message:
        """Waiting uses up the sender's time, and each byte earns some back, so a trickle ends as a stall does."""
        limits, started = self._limits, monotonic()
        try:
            async with asyncio.timeout(self._seconds_left):
                message = await self._receive()
        except TimeoutError:
            raise SlowSenderError(
                f"The request's body stopped or slowed to a trickle after {self._received:,} bytes.",
                f"Send it again, or raise {setting_name('stall_seconds')} and {setting_name('seconds_per_megabyte')}.",
            ) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        size = len(message.get("body", b""))
        earned = size / MEGABYTE * limits.seconds_per_megabyte
        self._seconds_left = min(self._seconds_left - (monotonic() - started) + earned, limits.stall_seconds)
        self._received += size
        self._check_size(self._received)
        self._held.add(size)
        return message

    def _check_size(self, size: int) -> None:
        most = getattr(self._limits, self._limit)
        if size > most + (0 if self._limit == "body_bytes" else _MULTIPART_FRAMING):
            cause = f"The request's body is larger than the limit of {most:,} bytes."
            raise TooLargeError(cause, f"Send less, or raise {setting_name(self._limit)}.")


def check_json_values(body: bytes, most: int, limit: str) -> None:
    """Refuse a body by its number of values without parsing it, because each value costs time to validate."""
    if len(body) > most and _has_more_values(body.decode(json.detect_encoding(body), "replace"), most):
        raise InvalidInputError(
            f"The request's body has more than {most:,} JSON values.",
            f"Send less at a time, or raise {setting_name(limit)}.",
            code="too_many_values",
        )


def _has_more_values(text: str, most: int) -> bool:
    """Outside of strings, each value but the outermost is followed by a comma or a closing bracket."""
    most_pieces = 4 * most + 3  # A value and its key have four quotes.
    pieces = text.replace("\\\\", "").replace('\\"', "").split('"', most_pieces)
    structure = "".join(pieces[::2])
    if "'" in structure or "/" in structure:  # In Azure's JSON5, single quotes and comments can hide where strings are.
        structure = text
    return len(pieces) > most_pieces or sum(map(structure.count, ",]}")) > most
