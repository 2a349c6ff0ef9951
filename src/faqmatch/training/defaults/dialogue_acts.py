"""Fits the classifier of dialogue acts."""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import softmax

from faqmatch.arrays import Floats, bounds_of
from faqmatch.kb_settings import MULTILINGUAL_ENCODER
from faqmatch.language.dialogue_acts import ACTS, BUCKETS, N_GRAMS, WEIGHTS_FILE, buckets_of
from faqmatch.language.message import QUESTION_MARKS, SMALL_TALK
from faqmatch.language.sentences import sentences_of
from faqmatch.language.words import analyser_for
from faqmatch.training.defaults.pairs import is_held_out
from faqmatch.training.defaults.remembering import remembering_encoder
from faqmatch.training.defaults.tasks import OWN_DATA, rows_of, written

_SHRINKAGE, _VECTOR_SHRINKAGE = 0.05, 0.05
# There are many times more messages to FAQs than examples of small talk.
_WEIGHT_OF_A_MESSAGE, _WEIGHT_OF_SMALL_TALK = 0.25, 3
_KEY_WORDS_PER_FAQ = 60
_MESSAGES_ENCODED = 5_000


class Labelled(NamedTuple):
    text: str
    acts: tuple[str, ...]  # Any of these is right.
    weight: float
    language: str


def fit_dialogue_acts(encoders: Iterable[str]) -> None:
    acts, messages = list(labelled_acts()), [*labelled_messages(), *labelled_key_words()]
    weights = {N_GRAMS: _fitted(_n_grams([*acts, *messages]), [*acts, *messages], _SHRINKAGE)}
    # The vector is asked only about sentences that may be small talk, so it needs few of the others.
    examples = acts + random.Random(0).sample(messages, _MESSAGES_ENCODED)
    for name in encoders:
        encoder = remembering_encoder(name)
        own = [one for one in examples if name == MULTILINGUAL_ENCODER or one.language == "en"]
        vectors = np.array([np.append(encoder.encode(one.text), 1) for one in own])
        weights[encoder.identity] = _fitted(vectors, own, _VECTOR_SHRINKAGE)
    save_file(weights, WEIGHTS_FILE)


def labelled_acts() -> Iterator[Labelled]:
    """A request is one with or without its question mark."""
    for row in rows_of(OWN_DATA / "dialogue-acts.csv.gz"):
        texts = {row["text"], row["text"].rstrip("".join(QUESTION_MARKS))}
        weight = (_WEIGHT_OF_SMALL_TALK if row["act"] in SMALL_TALK else 1) / len(texts)
        yield from (Labelled(text, (row["act"],), weight, row["language"]) for text in sorted(texts))


def labelled_messages() -> Iterator[Labelled]:
    """What customers send to an FAQ is no small talk. A sentence that tells of a problem may be its request or not."""
    chance = random.Random(0)
    for task in filterfalse(is_held_out, written()):
        for text in (*(example.query for example in task.queries), *(entry.title for entry in task.entries)):
            sentences = [] if "\n" in text else sentences_of(text)
            is_story = len(sentences) > 1 and text.endswith(QUESTION_MARKS)
            for sentence in sentences if is_story or len(sentences) == 1 else []:
                if sentence.endswith(QUESTION_MARKS) and (len(sentences) == 1 or len(sentence.split()) > 4):
                    unmarked = sentence[: -1 if chance.random() < 0.5 else None]
                    yield Labelled(unmarked, ("request",), _WEIGHT_OF_A_MESSAGE, task.language)
                elif not is_story or len(sentence.split()) > 6:
                    acts = ("statement",) if is_story else ("request", "statement")
                    yield Labelled(sentence, acts, _WEIGHT_OF_A_MESSAGE, task.language)


def labelled_key_words() -> Iterator[Labelled]:
    """Without these, any unknown word would be small talk, since most very short examples are."""
    chance = random.Random(0)
    for task in written():
        analyser = analyser_for(task.language)
        words = [word for entry in task.entries for word in analyser.words(entry.answer) if len(word) > 3]
        words = [word for word in dict.fromkeys(words) if word not in analyser.stop_words]
        for _ in range(min(_KEY_WORDS_PER_FAQ, len(words))):
            text = " ".join(chance.choices(words, k=chance.choice([1, 1, 2])))
            yield Labelled(text, ("request", "statement"), _WEIGHT_OF_A_MESSAGE, task.language)


def _n_grams(examples: Sequence[Labelled]) -> csr_array:
    rows = [np.append(buckets_of(example.text), BUCKETS) for example in examples]
    values = np.concatenate([np.append(np.full(len(row) - 1, (len(row) - 1) ** -0.5), 1) for row in rows])
    return csr_array((values, np.concatenate(rows), bounds_of(map(len, rows))), shape=(len(rows), BUCKETS + 1))


def _fitted(table: Any, examples: Sequence[Labelled], shrinkage: float) -> Floats:
    """A multinomial logistic regression, in which an example may allow several acts."""
    is_right = np.array([[act in example.acts for act in ACTS] for example in examples])
    weight = np.array([example.weight for example in examples])

    def loss(flat: Floats) -> tuple[float, Floats]:
        chances = softmax(table @ flat.reshape(-1, len(ACTS)), axis=1)
        won = (chances * is_right).sum(axis=1, keepdims=True)
        slope = table.T @ ((chances - chances * is_right / won) * weight[:, None])
        return -weight @ np.log(won[:, 0]) + shrinkage * flat @ flat / 2, slope.ravel() + shrinkage * flat

    found = minimize(loss, np.zeros(table.shape[1] * len(ACTS)), jac=True, method="L-BFGS-B", options={"maxiter": 100})
    weights: Floats = found.x.reshape(-1, len(ACTS)).astype(np.float16)
    return weights
