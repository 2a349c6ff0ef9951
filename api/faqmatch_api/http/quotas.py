"""What requests share, so that one client cannot take it all. The workers of a replica count together."""

from collections.abc import Hashable
from math import ceil
from time import monotonic

from faqmatch.errors import OverloadedError
from faqmatch.limits import setting_name
from faqmatch.replica import SharedNumbers

_FREE_BYTES = 64 * 1024


class HeldBytes:
    """One request's share of the bytes that its kind has in flight: bodies as they arrive, and responses until sent."""

    def __init__(self, numbers: SharedNumbers, kind: Hashable, limit: int) -> None:
        self._numbers, self._kind, self._limit = numbers, kind, limit
        self._held = self._counted = 0

    def add(self, count: int) -> None:
        """Small requests always pass, so that ordinary matches go on while large ones have used up the budget."""

        def counted(used: float) -> float:
            others = used - self._counted
            # A request may pass the budget by itself, as a pushed model does. Its own limit has been checked.
            # One that is refused gives up its share in the same step, or its rival would be refused too.
            self._counted = 0 if others and others + self._held > self._limit else self._held
            return others + self._counted

        self._held += count
        if self._held <= _FREE_BYTES:
            return
        self._numbers.change(self._kind, counted)
        if not self._counted:
            raise OverloadedError(
                "Too many large requests are under way.",
                f"Try again in a second, or raise {setting_name('bytes_in_flight')}.",
            )

    def release(self) -> None:
        if self._counted:
            self._numbers.add(self._kind, -self._counted)
        self._held = self._counted = 0


class RateLimitError(OverloadedError):
    code = "rate_limited"

    def __init__(self, rate: int, wait_seconds: int) -> None:
        super().__init__(
            f"This key may send {rate:,} queries a second.",
            f"Try again in {wait_seconds} s, or raise {setting_name('key_queries_per_second')}.",
        )
        self.wait_seconds = wait_seconds


class TokenBucket:
    """One key's rate limit. It holds a second's worth of queries, and a batch may leave it in debt.

    Its state is one number: the time at which it is full again.
    """

    def __init__(self, numbers: SharedNumbers, key: str | None, rate: int) -> None:
        self._numbers, self._name, self._rate = numbers, ("bucket", key), rate

    def admit(self) -> None:
        def taken(full_at: float) -> float:
            now = monotonic()
            if (wait := max(0, full_at - now) - (1 - 1 / self._rate)) > 0:
                raise RateLimitError(self._rate, ceil(wait))
            return max(full_at, now) + 1 / self._rate

        self._numbers.change(self._name, taken)

    def charge(self, queries: int) -> None:
        self._numbers.add(self._name, queries / self._rate)
