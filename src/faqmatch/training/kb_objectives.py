"""Training on a knowledge base: hard negatives for a cross-encoder, and a prototype loss for an encoder."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.formats import Pair
from faqmatch.training.kb_split import KbSplit
from faqmatch.training.loop import Objective
from faqmatch.training.networks import Network
from faqmatch_index.models import StoredVectors
from faqmatch_index.neighbours import VectorIndex

POSITIVES, NEGATIVES = 3, 3

_NEIGHBOURS = 64
_SCALE = 10.0
_WORD_DROPOUT = 0.15
_NO_ENTRY_COSINE = 0.4


def phrasings_of(entries: Sequence[Entry]) -> list[LabelledQuery]:
    return [LabelledQuery(text, (entry.id,)) for entry in entries for text in entry.questions]


def mine_pairs(
    entries: Sequence[Entry], queries: Sequence[LabelledQuery], vectors: Callable[[Sequence[str]], StoredVectors]
) -> list[Pair]:
    """Mine pairs like those that a cross-encoder sees in a match: a query, and an entry's closest phrasing.

    The positives are other phrasings of the right entry. The negatives are the nearest entries with another answer.
    """
    texts, owners = zip(*((text, entry.id) for entry in entries for text in entry.questions), strict=True)
    index, owner_of = VectorIndex.of(vectors(texts)), np.array(owners)
    answers = {entry.id: hash(entry.answer.strip()) for entry in entries}
    answer_of = np.array([answers[owner] for owner in owners])
    pairs = []
    for query, vector in zip(queries, vectors([query.query for query in queries]).astype(np.float32), strict=True):
        right = np.isin(owner_of, query.ids)
        own = [texts[row] for row in index.nearest(vector, POSITIVES + 1, right)[1] if texts[row] != query.query]
        negatives: dict[str, str] = {}
        for row in index.nearest(vector, _NEIGHBOURS, ~np.isin(answer_of, answer_of[right]))[1]:
            if texts[row] != query.query:
                negatives.setdefault(owners[row], texts[row])
        pairs += [Pair(1.0, query.query, text) for text in own[:POSITIVES]]
        pairs += [Pair(0.0, query.query, text) for text in list(negatives.values())[:NEGATIVES]]
    return pairs


def counter_example_pairs(entries: Sequence[Entry]) -> list[Pair]:
    return [Pair(0.0, text, entry.questions[0]) for entry in entries for text in entry.counter_examples]


def word_dropout(text: str) -> str:
    """Drop a few words at random, so that the model does not overfit a handful of phrasings."""
    words = text.split()
    return " ".join(compress(words, torch.rand(len(words)) >= _WORD_DROPOUT)) or text


class PrototypeLoss:
    """A softmax loss over prototypes: each question should be nearest to the centroid of its entry's other phrasings.

    The centroids come from a memory bank of each phrasing's latest vector, so only the batch needs to be encoded.
    A query that no entry fits has to stay below a fixed cosine to all of them.
    """

    def __init__(self, network: Network, split: KbSplit) -> None:
        self._network = network
        self._held_out = split.held_out
        self._columns = {entry.id: column for column, entry in enumerate(split.entries)}
        self._phrasings = phrasings_of(split.entries)
        self._examples = self._phrasings + split.queries
        self._owners = self._tensor([self._columns[phrasing.ids[0]] for phrasing in self._phrasings])
        self._vectors = self._encode(self._phrasings)

    def objective(self) -> Objective:
        return Objective([len(example.query) for example in self._examples], self._loss, self._score)

    def _loss(self, batch: list[int]) -> Tensor:
        examples = [self._examples[place] for place in batch]
        vectors = self._network.run([word_dropout(example.query) for example in examples])
        rows = [row for row, place in enumerate(batch) if place < len(self._phrasings)]
        places = [batch[row] for row in rows]
        with torch.autocast(vectors.device.type, enabled=False):
            sums = self._sums()
            cosines = vectors @ torch.nn.functional.normalize(sums).T
            # A phrasing is left out of its own centroid, unless it is the only one of its entry.
            owners = self._owners[places]
            shared = torch.bincount(self._owners)[owners, None] > 1
            cosines[rows, owners] = torch.cosine_similarity(
                vectors[rows], sums[owners] - shared * self._vectors[places]
            )
            self._vectors[places] = vectors[rows].detach()
            return -self._log_probabilities(cosines, examples).mean()

    def _score(self) -> float:
        """The mean probability that a held-out question gets its entry."""
        self._vectors = self._encode(self._phrasings)
        cosines = self._encode(self._held_out) @ torch.nn.functional.normalize(self._sums()).T
        return float(self._log_probabilities(cosines, self._held_out).exp().mean())

    def _log_probabilities(self, cosines: Tensor, examples: Sequence[LabelledQuery]) -> Tensor:
        logits = _SCALE * torch.nn.functional.pad(cosines, (0, 1), value=_NO_ENTRY_COSINE)
        right = np.zeros(logits.shape, dtype=bool)
        for row, example in enumerate(examples):
            right[row, [self._columns[entry_id] for entry_id in example.ids if entry_id in self._columns] or -1] = True
        return logits.log_softmax(dim=1).masked_fill(~self._tensor(right), -torch.inf).logsumexp(dim=1)

    def _sums(self) -> Tensor:
        sums = self._vectors.new_zeros(len(self._columns), self._vectors.shape[1])
        return sums.index_add(0, self._owners, self._vectors)

    def _encode(self, examples: Sequence[LabelledQuery]) -> Tensor:
        return self._tensor(self._network.predict([example.query for example in examples]))

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self._network.transformer.device)
