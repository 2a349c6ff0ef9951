"""Values in Redis, shared by the replicas. Every failure counts as a miss, and no query waits for a write."""

import hashlib
import hmac
import logging
import os
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from time import monotonic
from typing import Any

import redis
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.retry import Retry

from faqmatch.cache.kinds import KINDS, Kind
from faqmatch.errors import InvalidInputError

_log = logging.getLogger(__name__)

# The number changes whenever the layout of a value does.
_PREFIX = "faqmatch:3:"
_EXPIRY_SECONDS = 24 * 3600
_TIMEOUT_SECONDS = 0.25
_PROBE_SECONDS = 1.0
_PROBES_REMEMBERED = 5
_PENDING_WRITES = 1_000
_NONCE_BYTES = 12


class SharedCache:
    """Keys are hashed and values are encrypted under `secret`, so Redis holds nothing that shows a customer's text.

    After a failure, Redis is left alone until a probe in the background gets an answer again.
    """

    def __init__(self, url: str, secret: str) -> None:
        self.is_up = True
        self.latency = 0.0
        self.lookups: Counter[tuple[str, str]] = Counter()
        # The secret is stretched, so that a reader of Redis cannot cheaply test guesses of it.
        keys = hashlib.scrypt(secret.encode(errors="replace"), salt=_PREFIX.encode(), n=2**13, r=8, p=1)
        self._hash_key, self._cipher = keys[:32], AESGCM(keys[32:])
        self._round_trips: deque[float] = deque(maxlen=_PROBES_REMEMBERED)
        self._most_skipped = 0
        self._writes: Queue[tuple[Kind, Mapping[str, bytes]]] = Queue(_PENDING_WRITES)
        self._closed = Event()
        defaults = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
        required = {"decode_responses": False, "retry": Retry(NoBackoff(), 0)}
        try:
            options: Any = defaults | parse_url(url.strip()) | required  # type: ignore[no-untyped-call]
            self._redis: Any = redis.Redis.from_pool(redis.ConnectionPool(**options))
            self._probe()  # An unknown option in the URL raises only when a connection is made.
        except (ValueError, TypeError) as error:
            raise InvalidInputError("The Redis URL is not valid.", "Write redis://host:6379/0.") from error
        Thread(target=self._work, name="redis", daemon=True).start()

    def fetch(self, kind: Kind, keys: Sequence[str]) -> dict[str, bytes]:
        """The values that Redis has for these keys."""
        found = {}
        if is_asked := self._is_used_for(kind):
            names = [self._name(kind, key) for key in keys]
            try:
                values = map(self._decrypt, names, self._redis.mget(names))
                found = {key: value for key, value in zip(keys, values, strict=True) if value is not None}
            except redis.RedisError as error:
                self._give_up(error)
        self.lookups[kind.name, "hit"] += len(found)
        self.lookups[kind.name, "miss" if is_asked else "skipped"] += len(keys) - len(found)
        return found

    def store(self, kind: Kind, values: Mapping[str, bytes]) -> None:
        """Queue the values for writing. They are dropped if too many writes are waiting."""
        if self._is_used_for(kind):
            with suppress(Full):
                self._writes.put_nowait((kind, values))

    def flush(self) -> None:
        """Wait until the queued writes have been sent."""
        self._writes.join()

    def close(self) -> None:
        self._closed.set()

    def _is_used_for(self, kind: Kind) -> bool:
        return self.is_up and self.latency <= kind.longest_wait

    def _name(self, kind: Kind, key: str) -> bytes:
        digest = hmac.digest(self._hash_key, key.encode(errors="surrogatepass"), "sha256")
        return f"{_PREFIX}{kind.name}:{digest[:16].hex()}".encode()

    def _encrypt(self, name: bytes, value: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, value, name)

    def _decrypt(self, name: bytes, stored: bytes | None) -> bytes | None:
        """None for anything that no replica wrote under this very name."""
        try:
            return self._cipher.decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], name) if stored else None
        except (InvalidTag, ValueError):
            return None

    def _work(self) -> None:
        next_probe = monotonic() + _PROBE_SECONDS
        while not self._closed.is_set():
            with suppress(Empty):
                first = self._writes.get(timeout=_PROBE_SECONDS)
                batch = [first, *(self._writes.get_nowait() for _ in range(self._writes.qsize()))]
                if self.is_up:
                    self._write(batch)
                for _ in batch:
                    self._writes.task_done()
            if monotonic() >= next_probe and not self._closed.is_set():
                self._probe()
                next_probe = monotonic() + _PROBE_SECONDS
        self._redis.close()

    def _write(self, batch: list[tuple[Kind, Mapping[str, bytes]]]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for kind, values in batch:
            for key, value in values.items():
                name = self._name(kind, key)
                pipeline.set(name, self._encrypt(name, value), ex=_EXPIRY_SECONDS)
        try:
            pipeline.execute(raise_on_error=False)  # A full or read-only Redis can still be read.
        except redis.RedisError as error:
            self._give_up(error)

    def _probe(self) -> None:
        """Take the least of the last few round trips as the latency, because a busy process only adds to them."""
        try:
            for _ in range(1 if self._round_trips else _PROBES_REMEMBERED):
                started = monotonic()
                self._redis.ping()
                self._round_trips.append(monotonic() - started)
        except redis.RedisError as error:
            self._give_up(error)
            return
        if not self.is_up:
            _log.info("Redis answers again.")
        self.is_up, self.latency = True, min(self._round_trips)
        skipped = [kind.description for kind in KINDS if not self._is_used_for(kind)]
        if len(skipped) > self._most_skipped:
            message = "Redis takes %.0f ms to answer, so it is not asked for what is quicker to compute: %s."
            _log.warning(message, 1000 * self.latency, ", ".join(skipped))
            self._most_skipped = len(skipped)

    def _give_up(self, error: redis.RedisError) -> None:
        if self.is_up:
            _log.warning("Redis is not used until it answers again: %s", error)
        self.is_up = False
