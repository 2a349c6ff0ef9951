"""Ways to score how alike the two texts of each pair are. Higher is more alike, and none of them reads a label."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher

import numpy as np
from tqdm import tqdm

from faqmatch.arrays import Floats
from faqmatch.formats import Pair
from faqmatch.kb_settings import SoftParameters
from faqmatch.language.words import Analyser
from faqmatch.soft_cardinality.measures import MEASURES, paper_average
from faqmatch.soft_cardinality.pairs import TextPairs
from faqmatch_index.cpus import usable_cpus
from faqmatch_index.models import CrossEncoder, Encoder

# This gives the cosine about the spread of a trained logit. It is fixed, so that no score depends on other pairs.
_COSINE_IN_LOGITS = 15.0
_QUIET_SECONDS = 3


def ratcliff_obershelp(pairs: Sequence[Pair], analyser: Analyser) -> Floats:
    """The share of matching characters, once each text is its stems in alphabetical order."""

    def sorted_stems(text: str) -> str:
        return " ".join(sorted(map(analyser.term, analyser.words(text))))

    matchers = (SequenceMatcher(None, sorted_stems(a), sorted_stems(b), autojunk=False) for _, a, b in pairs)
    return np.array([matcher.ratio() for matcher in matchers])


def soft_cardinality(
    pairs: Sequence[Pair], analyser: Analyser, parameters: SoftParameters, corpus: Iterable[str] | None
) -> dict[str, Floats]:
    """The three scores of Jimenez et al. (2013) and their average."""
    scores = TextPairs([(pair.first, pair.second) for pair in pairs], analyser, corpus).scores(parameters)
    return dict(zip(MEASURES, scores, strict=True)) | {"soft-cardinality": paper_average(scores)}


def cosines(encoder: Encoder, pairs: Sequence[Pair]) -> Floats:
    rows = {text: row for row, text in enumerate(dict.fromkeys(text for _, *both in pairs for text in both))}
    with tqdm(desc="encoder", total=len(rows), unit="text", delay=_QUIET_SECONDS, mininterval=2) as progress:
        vectors = encoder.encode_many(list(rows), usable_cpus(), progress.update).astype(float)
    return np.array([vectors[rows[pair.first]] @ vectors[rows[pair.second]] for pair in pairs])


def angular(cosine: Floats) -> Floats:
    """One minus the angular distance. It orders pairs as the cosine does, so only Pearson r can differ."""
    similarity: Floats = 1 - np.arccos(np.clip(cosine, -1, 1)) / np.pi
    return similarity


def logits(model: CrossEncoder, pairs: Sequence[Pair]) -> Floats:
    with ThreadPoolExecutor(usable_cpus()) as pool:
        found = pool.map(lambda pair: model.logit(pair.first, pair.second), pairs)
        shown = tqdm(found, "cross-encoder", len(pairs), unit="pair", delay=_QUIET_SECONDS, mininterval=2)
        return np.array(list(shown))


def blend(logit: Floats, cosine: Floats) -> Floats:
    return logit + _COSINE_IN_LOGITS * cosine
