"""Learning from a knowledge base: pairs mined from its index for a cross-encoder, and its entries for an encoder."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from faqmatch.entries import Entry, LabelledQuery
from faqmatch.formats import Pair
from faqmatch.training.kb_examples import KbSplit
from faqmatch.training.loop import Lesson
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
    """The pairs that a match would put to a cross-encoder: a query, and the closest phrasing of an entry.

    Each query gets its right entry, unless it is that entry's only phrasing, and the nearest with another answer.
    """
    texts, owners = zip(*((text, entry.id) for entry in entries for text in entry.questions), strict=True)
    index, owner_of = VectorIndex.of(vectors(texts)), np.array(owners)
    answers = {entry.id: hash(entry.answer.strip()) for entry in entries}
    answer_of = np.array([answers[owner] for owner in owners])
    pairs = []
    for query, vector in zip(queries, vectors([query.query for query in queries]).astype(np.float32), strict=True):
        right = np.isin(owner_of, query.ids)
        own = [texts[row] for row in index.nearest(vector, POSITIVES + 1, right) if texts[row] != query.query]
        rivals: dict[str, str] = {}
        for row in index.nearest(vector, _NEIGHBOURS, ~np.isin(answer_of, answer_of[right])):
            if texts[row] != query.query:
                rivals.setdefault(owners[row], texts[row])
        pairs += [Pair(1.0, query.query, text) for text in own[:POSITIVES]]
        pairs += [Pair(0.0, query.query, text) for text in list(rivals.values())[:NEGATIVES]]
    return pairs


def counter_example_pairs(entries: Sequence[Entry]) -> list[Pair]:
    return [Pair(0.0, text, entry.questions[0]) for entry in entries for text in entry.counter_examples]


def thinned(text: str) -> str:
    """Without a random few of its words, so that a handful of phrasings is not learnt by heart."""
    words = text.split()
    return " ".join(compress(words, torch.rand(len(words)) >= _WORD_DROPOUT)) or text


class Centroids:
    """Teaches an encoder to put each question nearest to the centre of its entry's other phrasings.

    The centres come from each phrasing's latest vector, so a batch meets every entry at the cost of its own texts.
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

    def lesson(self) -> Lesson:
        return Lesson([len(example.query) for example in self._examples], self._loss, self._score)

    def _loss(self, batch: list[int]) -> Tensor:
        examples = [self._examples[place] for place in batch]
        vectors = self._network.run([thinned(example.query) for example in examples])
        rows = [row for row, place in enumerate(batch) if place < len(self._phrasings)]
        places = [batch[row] for row in rows]
        with torch.autocast(vectors.device.type, enabled=False):
            sums = self._sums()
            cosines = vectors @ torch.nn.functional.normalize(sums).T
            # A phrasing is left out of its own centre. An only phrasing stays in, and is just kept from its rivals.
            owners = self._owners[places]
            shared = torch.bincount(self._owners)[owners, None] > 1
            cosines[rows, owners] = torch.cosine_similarity(
                vectors[rows], sums[owners] - shared * self._vectors[places]
            )
            self._vectors[places] = vectors[rows].detach()
            return -self._log_chances(cosines, examples).mean()

    def _score(self) -> float:
        """The mean probability that a held-out question gets its entry."""
        self._vectors = self._encode(self._phrasings)
        cosines = self._encode(self._held_out) @ torch.nn.functional.normalize(self._sums()).T
        return float(self._log_chances(cosines, self._held_out).exp().mean())

    def _log_chances(self, cosines: Tensor, examples: Sequence[LabelledQuery]) -> Tensor:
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
