"""Within one piece of work, such as a match, a model runs only once for each input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

Outputs = dict[tuple[str, ...], Any]

_Method = TypeVar("_Method", bound=Callable[..., Any])

_outputs = ContextVar[Outputs | None]("outputs", default=None)


@contextmanager
def each_input_once(kept: Outputs | None = None) -> Iterator[None]:
    """The outputs are forgotten when the outermost block ends, unless they go into `kept`."""
    outputs = _outputs.get() if kept is None else kept
    token = _outputs.set({} if outputs is None else outputs)
    try:
        yield
    finally:
        _outputs.reset(token)


def memoised(method: _Method) -> _Method:
    """For a model's method that takes only texts. Its callers share a result, so they must not change it."""

    @wraps(method)
    def recalled(model: Any, *texts: str) -> Any:
        if (outputs := _outputs.get()) is None:
            return method(model, *texts)
        key = model.fingerprint, *texts
        if (output := outputs.get(key)) is None:
            output = outputs[key] = method(model, *texts)
        return output

    return cast(_Method, recalled)
