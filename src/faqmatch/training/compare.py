"""The study of Prashanth (2019) on any pairs: every scorer, its figures, and the pairs that it gets wrong."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata

from faqmatch.arrays import Floats
from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.charts import line_chart
from faqmatch.formats import Pair
from faqmatch.kb_settings import KbSettings
from faqmatch.language.words import analyser_for
from faqmatch.training import metrics, scorers
from faqmatch.training.card import count_trained_pairs, pair_key
from faqmatch.training.labels import is_graded, labels_of
from faqmatch_index.hub import locate
from faqmatch_index.models import CrossEncoder, Encoder

DISTILUSE = "sentence-transformers/distiluse-base-multilingual-cased-v2"


@dataclass(frozen=True)
class ComparisonOptions:
    """Which scorers take part. `settings` gives the language, the two models and the soft-cardinality parameters."""

    settings: KbSettings = field(default_factory=KbSettings)
    other_encoders: Sequence[str] = ()
    distiluse: bool = False
    training: Sequence[Pair] = ()
    corpus: Iterable[str] | None = None


@dataclass(frozen=True)
class Comparison:
    pairs: Sequence[Pair]
    labels: Floats
    scores: dict[str, Floats]
    warnings: list[str]

    def figures(self) -> dict[str, dict[str, float]]:
        measure = metrics.correlation if is_graded(self.labels) else metrics.classification
        return {name: measure(self.labels, scores) for name, scores in self.scores.items()}

    def wrong(self, scorer: str, limit: int) -> list[dict[str, Any]]:
        """Pairs on the wrong side of the Youden cut, or with graded labels out of their rank, the furthest first."""
        scores = self.scores[scorer]
        if is_graded(self.labels):
            distances = np.abs(rankdata(scores) - rankdata(self.labels))
            places = np.flatnonzero(distances)
        else:
            cut = metrics.youden_cut(self.labels, scores)
            distances, places = np.abs(scores - cut), np.flatnonzero((scores >= cut) != self.labels)
        worst = places[np.argsort(-distances[places], kind="stable")][:limit]
        return [self.pairs[place]._asdict() | {"score": float(scores[place])} for place in worst]

    def as_json(self, wrong: int) -> str:
        report = {name: row | {"wrong": self.wrong(name, wrong)} for name, row in self.figures().items()}
        return json.dumps(report, indent=2)

    def as_text(self, wrong: int) -> str:
        lines = [metrics.percent_table(self.figures())]
        for name in self.scores:
            if mistakes := self.wrong(name, wrong):
                lines += ["", f"Most wrong by {name}:"]
                lines += ["  label {label:g}, score {score:.2f}: {first!r} / {second!r}".format(**m) for m in mistakes]
        return "\n".join(lines)

    def roc_svg(self) -> str:
        curves = {name: metrics.roc(self.labels, scores) for name, scores in self.scores.items()}
        return line_chart(curves, title="ROC", x_label="1 − specificity", y_label="sensitivity", diagonal=True)


def compare(pairs: Sequence[Pair], options: ComparisonOptions) -> Comparison:
    labels, settings = labels_of(pairs), options.settings
    analyser = analyser_for(settings.language)
    training = _unseen(options.training, pairs)
    # Every model is loaded first, so that a wrong name is reported before any scoring.
    names = {"encoder": settings.encoder_name} | {f"encoder {name}": name for name in options.other_encoders}
    folders = {scorer: locate(name, "encoder") for scorer, name in names.items()}
    encoders = {scorer: Encoder(folder) for scorer, folder in folders.items()}
    distiluse = Encoder(locate(DISTILUSE, "encoder")) if options.distiluse else None
    cross_encoder = None
    if settings.cross_encoder:
        folders["cross-encoder"] = locate(settings.cross_encoder, "cross-encoder")
        cross_encoder = CrossEncoder(folders["cross-encoder"])

    scores = {"ratcliff-obershelp": scorers.ratcliff_obershelp(pairs, analyser)}
    scores |= scorers.soft_cardinality(pairs, analyser, settings.soft_cardinality, options.corpus)
    for scorer, encoder in encoders.items():
        scores[scorer] = scorers.cosines(encoder, pairs)
        if is_graded(labels):
            scores[f"{scorer}, angular"] = scorers.angular(scores[scorer])
    if distiluse:
        scores["distiluse (stand-in for USE-Transformer)"] = scorers.angular(scorers.cosines(distiluse, pairs))
    if training:
        scores |= _trained_baselines(pairs, training, settings.language)
    if cross_encoder:
        scores["cross-encoder"] = scorers.logits(cross_encoder, pairs)
        scores["blend"] = scorers.blend(scores["cross-encoder"], scores["encoder"])

    seen = {scorer: count_trained_pairs(folder, pairs) for scorer, folder in folders.items()}
    warnings = [f"The {name} was trained on {n:,} of these pairs, which flatters it." for name, n in seen.items() if n]
    if left_out := len(options.training) - len(training):
        warnings.append(f"The stand-ins were not trained on the {left_out:,} pairs that are also scored.")
    return Comparison(pairs, labels, scores, warnings)


def _unseen(training: Sequence[Pair], scored: Sequence[Pair]) -> list[Pair]:
    if not training:
        return []
    keys = set(map(pair_key, scored))
    unseen = [pair for pair in training if pair_key(pair) not in keys]
    if len(unseen) < 20:
        raise InvalidInputError(
            f"Only {len(unseen)} of the training pairs are not among the pairs to be scored.",
            "Give --train a file of other pairs, at least 20.",
        )
    labels_of(unseen)
    return unseen


def _trained_baselines(pairs: Sequence[Pair], training: Sequence[Pair], language: str) -> dict[str, Floats]:
    # Importing torch takes seconds, so it happens only when the baselines are asked for.
    from faqmatch.training.baselines import DeepAveraging, MaxPooledLstm, train_baseline

    averaging, lstm = (
        train_baseline(kind, training, analyser_for(language)) for kind in (DeepAveraging, MaxPooledLstm)
    )
    return {
        "dan (stand-in for USE-DAN)": scorers.angular(averaging.predict(pairs)),
        "bilstm (stand-in for InferSent)": lstm.predict(pairs),
    }
