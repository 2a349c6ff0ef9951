"""Rows in Redis, shared by the replicas. Every failure is a miss, and no query waits for Redis twice."""

import hashlib
import logging
import threading
from typing import Any

import numpy as np
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from faqmatch.errors import InvalidInputError
from faqmatch.soft_cardinality.corpus import Row

_log = logging.getLogger(__name__)

_PREFIX = "faqmatch:row:1:"  # the number changes with the layout or the formulas
_EXPIRY_SECONDS = 24 * 3600
# Computing a row takes well under this, so there is no gain in waiting longer.
_TIMEOUT_SECONDS = 0.02
_PROBE_SECONDS = 1.0
_SEAL_BYTES = 8


class SharedRows:
    """After a failure it is left alone, until a probe in the background finds it well again."""

    def __init__(self, url: str) -> None:
        self.is_up = True
        self._closed = threading.Event()
        try:
            self._redis: Any = redis.Redis.from_url(
                url.strip(),
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=5 * _TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            self._probe()  # an unknown option in the URL is found only now
        except (ValueError, TypeError) as error:
            raise InvalidInputError("The Redis URL is not valid.", "Write redis://host:6379/0.") from error
        threading.Thread(target=self._keep_probing, name="redis-probe", daemon=True).start()

    def fetch(self, keys: list[str]) -> dict[str, Row]:
        try:
            values = self._redis.mget([_PREFIX + key for key in keys]) if self.is_up else []
        except redis.RedisError as error:
            self._give_up(error)
            return {}
        sealed = ((key, value) for key, value in zip(keys, values, strict=False) if isinstance(value, bytes))
        return {key: _unpacked(value) for key, value in sealed if value == _sealed(key, value[_SEAL_BYTES:])}

    def store(self, rows: dict[str, Row]) -> None:
        if not self.is_up:
            return
        pipeline = self._redis.pipeline(transaction=False)
        for key, row in rows.items():
            packed = row.stems.astype("<i4").tobytes() + row.similarities.astype("<f4").tobytes()
            pipeline.set(_PREFIX + key, _sealed(key, packed), ex=_EXPIRY_SECONDS)
        try:
            pipeline.execute(raise_on_error=False)  # a full or read-only Redis can still be read
        except redis.RedisError as error:
            self._give_up(error)

    def close(self) -> None:
        self._closed.set()
        self._redis.close()

    def _keep_probing(self) -> None:
        while not self._closed.wait(_PROBE_SECONDS):
            if not self.is_up:
                self._probe()

    def _probe(self) -> None:
        try:
            self._redis.ping()
        except redis.RedisError as error:
            self._give_up(error)
        else:
            if not self.is_up:
                _log.info("Redis answers again.")
            self.is_up = True

    def _give_up(self, error: redis.RedisError) -> None:
        if self.is_up:
            _log.warning("Redis is not used until it answers again: %s", error)
        self.is_up = False


def _sealed(key: str, packed: bytes) -> bytes:
    """With a checksum that covers the key, so that neither rubbish nor another key's row is taken for this one."""
    return hashlib.blake2b(key.encode() + packed, digest_size=_SEAL_BYTES).digest() + packed


def _unpacked(value: bytes) -> Row:
    table = np.frombuffer(value, "<i4", offset=_SEAL_BYTES).reshape(3, -1)
    return Row(table[0], table[1:].view("<f4"))
