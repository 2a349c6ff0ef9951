"""Evaluates a model on a knowledge base, by matching its held-out questions as the service would."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.evaluation.figures import Evaluation, Trial, evaluate
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb_settings import KbSettings
from faqmatch.snapshot.models import Models
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.card import Change
from faqmatch.training.metrics import bootstrap
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder, StoredVectors

# The weight 0 is among them, so that a model that only misleads is switched off.
WEIGHTS = (0.0, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)

_NEGLIGIBLE_LOSS = 0.001
_SHOWN = ("top_1", "precision", "coverage", "no_entry_answered", "calibration_error")


def vector_source(encoder: Encoder) -> Callable[[Sequence[str]], StoredVectors]:
    """A source of vectors that uses every core and encodes each text only once."""
    known: dict[str, StoredVectors] = {}

    def vectors(texts: Sequence[str]) -> StoredVectors:
        new = [text for text in dict.fromkeys(texts) if text not in known]
        known.update(zip(new, vectors_of(encoder, new), strict=True))
        return np.array([known[text] for text in texts])

    return vectors


def snapshot_of(entries: Sequence[Entry], settings: KbSettings, encoder: Encoder) -> Snapshot:
    verifier = _remembering_verifier(settings.verifier_name) if settings.verifier_name else None
    return Snapshot.build(entries, settings, Models(encoder, verifier=verifier), vectors_of)


@cache
def _remembering_verifier(name: str) -> CrossEncoder:
    """The same queries are evaluated several times, so the verifier meets the same pairs again."""
    model = CrossEncoder(locate(name, "cross-encoder"))
    model.logits = cache(model.logits)  # type: ignore[method-assign]
    return model


def choose_cross_encoder_weight(
    snapshot: Snapshot, folder: Path, queries: Sequence[LabelledQuery]
) -> tuple[float, Evaluation]:
    """The model's best weight in the ranking, and its evaluation.

    The evaluation is cross-validated: each half of the queries is scored with the weight that is best on the other.
    """
    model = CrossEncoder(folder)
    model.logit = cache(model.logit)  # type: ignore[method-assign]  # Every weight scores the same pairs.
    rescoring = replace(snapshot, models=snapshot.models._replace(cross_encoder=model))
    trials = {}
    for weight in WEIGHTS:
        model.spec = replace(model.spec, weight=weight)
        trials[weight] = evaluate(rescoring, queries).trials
    even, odd = slice(0, None, 2), slice(1, None, 2)
    crossed = list(trials[_best_weight(trials, odd)])
    crossed[odd] = trials[_best_weight(trials, even)][odd]
    return _best_weight(trials, slice(None)), Evaluation(crossed, snapshot.settings.threshold_in_use)


def shown_figures(evaluation: Evaluation) -> dict[str, float]:
    """Precision and coverage are those at the threshold in use, and 0 if nothing is answered."""
    figures = evaluation.figures()
    names = [name for name in _SHOWN if name != "no_entry_answered" or figures.no_entry_answered is not None]
    return {name: getattr(figures, name) or 0.0 for name in names}


def change_in_top_1(before: Evaluation, after: Evaluation) -> Change:
    both = zip(before.trials, after.trials, strict=True)
    gains = np.array([new.is_right - old.is_right for old, new in both if old.query.ids], dtype=float)
    return Change("top-1", float(gains.mean()), bootstrap(lambda at: float(gains[at].mean()), np.zeros(len(gains))))


def wrong_answers(evaluation: Evaluation) -> int:
    return sum(trial.result.outcome == "answer" and not trial.is_right for trial in evaluation.trials)


def _best_weight(trials: Mapping[float, list[Trial]], part: slice) -> float:
    losses = {weight: np.mean([_brier_loss(trial) for trial in found[part]]) for weight, found in trials.items()}
    return min(weight for weight, loss in losses.items() if loss < min(losses.values()) + _NEGLIGIBLE_LOSS)


def _brier_loss(trial: Trial) -> float:
    """The Brier score, less a constant. It reacts to every confidence, so it needs far fewer queries than top-1."""
    confidences = {candidate.answer: candidate.confidence for candidate in reversed(trial.result.candidates)}
    right = max((one.confidence for one in trial.result.candidates if one.id in trial.query.ids), default=0)
    return sum(confidence**2 for confidence in confidences.values()) - 2 * right
