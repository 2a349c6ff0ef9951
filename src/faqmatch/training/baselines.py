"""Small baselines with the architectures of USE-DAN and InferSent, trained from scratch on the user's pairs."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from faqmatch.arrays import Floats
from faqmatch.formats import Pair
from faqmatch.language.words import Analyser
from faqmatch.training.labels import pearson
from faqmatch.training.loop import Objective, Schedule, fit
from faqmatch.training.networks import configure_libraries
from faqmatch.training.pair_objectives import cosent_loss

_WIDTH = 128
_MOST_TERMS = 20_000
_MOST_WORDS = 64
_SCHEDULE = Schedule(epochs=3, learning_rate=3e-3, batch_size=64)
_PADDING, _UNKNOWN = 0, 1


class SiameseEncoder(nn.Module):
    """A siamese encoder over word vectors that it learns from scratch."""

    def __init__(self, analyser: Analyser, texts: Sequence[str]) -> None:
        super().__init__()
        self._analyser = analyser
        counts = Counter(term for text in texts for term in self._terms(text))
        self._numbers = {term: number for number, (term, _) in enumerate(counts.most_common(_MOST_TERMS), 2)}
        self.vectors = nn.Embedding(len(self._numbers) + 2, _WIDTH, _PADDING)

    def cosines(self, pairs: Sequence[Pair]) -> Tensor:
        texts = [pair.first for pair in pairs] + [pair.second for pair in pairs]
        rows = [[self._numbers.get(term, _UNKNOWN) for term in self._terms(text)] or [_UNKNOWN] for text in texts]
        numbers = nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
        firsts, seconds = self(self.vectors(numbers), (numbers != _PADDING).sum(dim=1)).float().chunk(2)
        return torch.cosine_similarity(firsts, seconds)

    def predict(self, pairs: Sequence[Pair]) -> Floats:
        with torch.no_grad():
            return torch.cat([self.cosines(pairs[start : start + 256]) for start in range(0, len(pairs), 256)]).numpy()

    def _terms(self, text: str) -> list[str]:
        return [self._analyser.term(word) for word in self._analyser.words(text)[:_MOST_WORDS]]


class DeepAveraging(SiameseEncoder):
    """The mean of words and bigrams, through a feed-forward network (Iyyer et al. 2015)."""

    def __init__(self, analyser: Analyser, texts: Sequence[str]) -> None:
        super().__init__(analyser, texts)
        self.layers = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Tanh(), nn.Linear(_WIDTH, _WIDTH))

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        vectors: Tensor = self.layers(words.sum(dim=1) / lengths[:, None])
        return vectors

    def _terms(self, text: str) -> list[str]:
        words = super()._terms(text)
        return words + [" ".join(bigram) for bigram in pairwise(words)]


class MaxPooledLstm(SiameseEncoder):
    """The maximum over a bidirectional LSTM's states (Conneau et al. 2017)."""

    def __init__(self, analyser: Analyser, texts: Sequence[str]) -> None:
        super().__init__(analyser, texts)
        self.lstm = nn.LSTM(_WIDTH, _WIDTH // 2, bidirectional=True)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        states, _ = self.lstm(nn.utils.rnn.pack_padded_sequence(words, lengths, batch_first=True, enforce_sorted=False))
        return nn.utils.rnn.pad_packed_sequence(states, batch_first=True, padding_value=-1)[0].amax(dim=1)


def train_baseline(architecture: type[SiameseEncoder], pairs: Sequence[Pair], analyser: Analyser) -> SiameseEncoder:
    """Train on nine pairs in ten, and keep the epoch that is best on the tenth."""
    configure_libraries()
    torch.manual_seed(_SCHEDULE.seed)
    training, held_out = [pair for place, pair in enumerate(pairs) if place % 10], pairs[::10]
    model = architecture(analyser, [text for pair in training for text in (pair.first, pair.second)])
    labels, held_out_labels = (torch.tensor([pair.label for pair in part]) for part in (training, held_out))
    objective = Objective(
        lengths=[max(len(pair.first), len(pair.second)) for pair in training],
        loss=lambda batch: cosent_loss(model.cosines([training[place] for place in batch]), labels[batch]),
        score=lambda: pearson(held_out_labels.numpy(), model.predict(held_out)),
    )
    fit(model, objective, _SCHEDULE)
    return model
