"""The hill climbing of section 5.3 in Jimenez et al. (2013)."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair
from faqmatch.kb_settings import Measure, SoftParameters, Tversky
from faqmatch.language.words import analyser_for
from faqmatch.soft_cardinality.measures import MEASURES, text_similarities
from faqmatch.soft_cardinality.pairs import TextPairs
from faqmatch.training.labels import labels_of, pearson

MIN_PAIRS = 20

_STEP = 0.01
_LEAST_GAIN = 0.0001
_DICE = Tversky(alpha=0.5, beta=1, bias=0)
_PLAIN = Measure(p=1, **_DICE.model_dump())
PAPER_START = SoftParameters(qgrams=_PLAIN, csds=_PLAIN, npmi=_PLAIN, qgram_words=_DICE, csds_words=_DICE, q1=2, q2=3)
# The fields of SoftParameters that each measure depends on.
_FIELDS = {"qgrams": ("qgrams", "qgram_words", "q1", "q2"), "csds": ("csds", "csds_words"), "npmi": ("npmi",)}

Objective = Callable[[SoftParameters], float]


class Gain(NamedTuple):
    """One measure's Pearson r on the held-out pairs."""

    measure: str
    published: float
    tuned: float

    @property
    def helped(self) -> bool:
        return self.tuned > self.published

    def __str__(self) -> str:
        figures = f"{self.measure}: held-out r is {self.published:.3f} as published and {self.tuned:.3f} tuned."
        return figures if self.helped else f"{figures} Tuning did not help, so the published values are kept."


def tune(
    pairs: Sequence[Pair],
    language: str = "en",
    corpus: Iterable[str] | None = None,
    report: Callable[[Gain], object] = lambda gain: None,
) -> SoftParameters:
    """Climb from the paper's starting point and from its result, and keep the better optimum for each measure.

    A fifth of the pairs is held out of the climb. A measure that does not gain on them keeps its published values.
    """
    labels = labels_of(pairs)
    if len(pairs) < MIN_PAIRS:
        raise InvalidInputError(
            f"There are too few pairs: {len(pairs)}.", f"Give at least {MIN_PAIRS}, and better some hundreds."
        )
    texts = TextPairs([(pair.first, pair.second) for pair in pairs], analyser_for(language), corpus)
    cardinalities = lru_cache(maxsize=4)(texts.cardinalities)
    held_out = np.random.default_rng(0).permutation(len(pairs)) % 5 == 0

    def correlation(measure: str, rows: NDArray[np.bool_], parameters: SoftParameters) -> float:
        scores = text_similarities(cardinalities(_words_only(parameters)), parameters)
        return pearson(labels[rows], scores[MEASURES.index(measure), rows])

    published = SoftParameters()
    found: dict[str, Any] = {}
    for measure, fields in _FIELDS.items():
        objective, check = partial(correlation, measure, ~held_out), partial(correlation, measure, held_out)
        best = max((climb(objective, start, fields) for start in (PAPER_START, published)), key=objective)
        gain = Gain(measure, check(published), check(best))
        report(gain)
        if gain.helped:
            found |= {field: getattr(best, field) for field in fields}
    return SoftParameters(**found)


def climb(objective: Objective, start: SoftParameters, fields: Sequence[str]) -> SoftParameters:
    """Move one number of `fields` at a time while that helps, until a round of them all gains next to nothing.

    The step starts at the paper's size and doubles while that helps, which takes far fewer evaluations.
    """
    values = start.model_dump()
    numbers = [(field, name) for field in fields for name in (values[field] if field not in ("q1", "q2") else [None])]
    best, value = start, objective(start)
    while True:
        before = value
        for field, name in numbers:
            for direction in (1, -1):
                steps = direction
                while (trial := _moved(best, field, name, steps)) and (reached := objective(trial)) > value:
                    best, value, steps = trial, reached, 2 * steps
        if value - before < _LEAST_GAIN:
            return best


def _moved(parameters: SoftParameters, field: str, name: str | None, steps: int) -> SoftParameters | None:
    """The parameters after one move, or None if it leaves the range that a knowledge base accepts."""
    values = parameters.model_dump()
    if name is None:
        values[field] += steps
    else:
        values[field][name] = round(values[field][name] + steps * _STEP, 2)
    try:
        return SoftParameters(**values)
    except ValidationError:
        return None


def _words_only(parameters: SoftParameters) -> SoftParameters:
    """Reset the coefficients that do not affect the cardinalities, so that trying them hits the cache."""
    return parameters.model_copy(
        update={measure: _PLAIN.model_copy(update={"p": getattr(parameters, measure).p}) for measure in _FIELDS}
    )
