"""Training on labelled pairs: the held-out split, and the loss for each kind of model."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from faqmatch.arrays import Floats
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair
from faqmatch.text import question_key
from faqmatch.training.labels import is_graded, labels_of
from faqmatch.training.networks import Input, Network

MIN_PAIRS_PER_LABEL = 10

_HELD_OUT_SHARE = 0.1
_HELD_OUT_PER_LABEL = (3, 500)
_COSINE_SCALE = 20.0


def split_pairs(pairs: Sequence[Pair], seed: int) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on and those held out, labelled 0 and 1. Pairs with one first text stay together."""
    labels = labels_of(pairs)
    if is_graded(labels):
        raise InvalidInputError(
            f"The labels have {len(np.unique(labels))} different values, and training needs two.",
            "Label the pairs that mean the same 1, and the others 0.",
        )
    counts = Counter(labels.tolist())
    if min(counts.values()) < MIN_PAIRS_PER_LABEL:
        raise InvalidInputError(
            f"There are too few pairs: {counts[1]:,} alike and {counts[0]:,} unlike.",
            f"Give at least {MIN_PAIRS_PER_LABEL} of each. It takes some hundreds to gain much.",
        )
    by_first: dict[str, list[Pair]] = defaultdict(list)
    for label, pair in zip(labels.tolist(), pairs, strict=True):
        by_first[question_key(pair.first)].append(pair._replace(label=label))
    groups = list(by_first.values())
    wanted = {label: np.clip(_HELD_OUT_SHARE * count, *_HELD_OUT_PER_LABEL) for label, count in counts.items()}
    training: list[Pair] = []
    held_out: list[Pair] = []
    taken: Counter[float] = Counter()
    for place in np.random.default_rng(seed).permutation(len(groups)):
        offered = Counter(pair.label for pair in groups[place])
        needed = any(taken[label] < wanted[label] for label in offered)
        if needed and all(taken[label] + offered[label] <= counts[label] / 2 for label in offered):
            held_out += groups[place]
            taken += offered
        else:
            training += groups[place]
    if len(taken) < 2:
        raise InvalidInputError(
            "Too few first texts differ to hold some pairs out.", "Give pairs about more different questions."
        )
    return training, held_out


def pair_loss(network: Network, pairs: Sequence[Pair]) -> Tensor:
    labels = torch.tensor([pair.label for pair in pairs], device=network.transformer.device)
    if network.kind == "encoder":
        firsts, seconds = network.run(inputs_of(pairs, network)).chunk(2)
        return cosent_loss((firsts * seconds).sum(dim=1), labels)
    return torch.nn.functional.binary_cross_entropy_with_logits(network.run(inputs_of(pairs, network))[:, 0], labels)


def cosent_loss(cosines: Tensor, labels: Tensor) -> Tensor:
    """CoSENT: a pair should have a higher cosine than every pair with a lower label."""
    excesses = _COSINE_SCALE * (cosines[None, :] - cosines[:, None])[labels[:, None] > labels[None, :]]
    return torch.logsumexp(torch.cat([excesses, excesses.new_zeros(1)]), dim=0)


def inputs_of(pairs: Sequence[Pair], network: Network) -> Sequence[Input]:
    if network.kind == "encoder":
        return [pair.first for pair in pairs] + [pair.second for pair in pairs]
    return [(pair.first, pair.second) for pair in pairs]


def pair_scores(
    pairs: Sequence[Pair], network: Network, run: Callable[[Sequence[Input]], Floats] | None = None
) -> Floats:
    """Cosines or logits, computed by `run` if it is given and otherwise by the network."""
    outputs = (run or network.predict)(inputs_of(pairs, network))
    if network.kind == "encoder":
        cosines: Floats = (outputs[: len(pairs)] * outputs[len(pairs) :]).sum(axis=1)
        return cosines
    return outputs[:, 0]
