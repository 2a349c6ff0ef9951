"""What is kept in Redis."""

from typing import NamedTuple


class Kind(NamedTuple):
    """`longest_wait` is the latency in seconds above which a lookup would cost more than it saves."""

    name: str
    description: str
    longest_wait: float


ROWS = Kind("row", "word similarities", 0.002)
VECTORS = Kind("vector", "query vectors", 0.005)
VERDICTS = Kind("verdict", "the local verifier's verdicts", 0.01)
LLM_VERDICTS = Kind("llm", "the LLM's verdicts", 0.25)

KINDS = (ROWS, VECTORS, VERDICTS, LLM_VERDICTS)
