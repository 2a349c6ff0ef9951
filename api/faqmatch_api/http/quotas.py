"""What requests share, so that one client cannot take it all. Only the event loop calls these."""

from math import ceil
from time import monotonic

from faqmatch.errors import OverloadedError
from faqmatch.limits import setting_name

_FREE_BYTES = 64 * 1024


class ByteBudget:
    """The bytes that one kind of request has in flight: bodies as they arrive, and responses until they are sent."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0


class HeldBytes:
    """One request's share of a budget."""

    def __init__(self, budget: ByteBudget) -> None:
        self._budget = budget
        self._held = 0

    def add(self, count: int) -> None:
        """Small requests always pass, so that ordinary matches go on while large ones have used up the budget."""
        budget = self._budget
        self._held += count
        budget.used += count
        # A request may pass the budget by itself, as a pushed model does. Its own limit has been checked.
        if budget.used > budget.limit and self._held > _FREE_BYTES and budget.used - self._held > _FREE_BYTES:
            raise OverloadedError(
                "Too many large requests are under way.",
                f"Try again in a second, or raise {setting_name('bytes_in_flight')}.",
            )

    def release(self) -> None:
        self._budget.used -= self._held
        self._held = 0


class RateLimitError(OverloadedError):
    code = "rate_limited"

    def __init__(self, rate: int, wait_seconds: int) -> None:
        super().__init__(
            f"This key may send {rate:,} queries a second.",
            f"Try again in {wait_seconds} s, or raise {setting_name('key_queries_per_second')}.",
        )
        self.wait_seconds = wait_seconds


class TokenBucket:
    """One key's rate limit. It holds a second's worth of queries, and a batch may leave it in debt."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._tokens = float(rate)
        self._filled_at = monotonic()

    def admit(self) -> None:
        now = monotonic()
        self._tokens = min(self._rate, self._tokens + (now - self._filled_at) * self._rate)
        self._filled_at = now
        if self._tokens < 1:
            raise RateLimitError(self._rate, ceil((1 - self._tokens) / self._rate))
        self.charge(1)

    def charge(self, queries: int) -> None:
        self._tokens -= queries
