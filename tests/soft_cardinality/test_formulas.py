"""The vectorised scores, held equal to the paper's formulas read one word at a time."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import RegexpTokenizer

from faqmatch.kb_settings import SoftParameters, Tversky
from faqmatch.language.words import WORD_PATTERN, analyser_for
from faqmatch.soft_cardinality.corpus import Corpus
from faqmatch.soft_cardinality.formulas import qgrams, symmetric_tversky
from faqmatch.soft_cardinality.lexicon import Lexicon, QueryTerms
from faqmatch.soft_cardinality.pairs import TextPairs

ENGLISH = analyser_for("en")
PUBLISHED = SoftParameters()
WORDS = "card cards cart lost lose the my a in pin spin bank banking transfer fee fees x 3.0 e104 é 卡".split()  # noqa: SIM905
texts = st.lists(st.sampled_from(WORDS), max_size=14).map(" ".join)
parameters = st.sampled_from([PUBLISHED, SoftParameters(q1=2, q2=3), SoftParameters(q1=0, q2=0)])
seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def lexicon_scores(query, stored, corpus, analyser):
    terms = QueryTerms.of(query, analyser, corpus)
    return Lexicon.of(stored, analyser, corpus).compare(terms, np.arange(len(stored))).scores.T


def strm(size_a, size_b, common, alpha, beta, bias):
    a, b = sorted([size_a - common, size_b - common])
    c = common + bias
    denominator = beta * (alpha * a + (1 - alpha) * b) + c
    return min(c / denominator, 1) if c > 0 and denominator > 0 else 0


def naive_scores(first, second, sentences, weight, given):
    def sf(*words):
        return sum(all(word in sentence for word in words) for sentence in sentences)

    def by_qgrams(x, y):
        x, y = qgrams(x, given.q1, given.q2), qgrams(y, given.q1, given.q2)
        return strm(len(x), len(y), len(x & y), **given.qgram_words.model_dump())

    def by_csds(x, y):
        return strm(sf(x), sf(y), sf(x, y), **given.csds_words.model_dump())

    def by_npmi(x, y):
        if sf(x, y) in (0, len(sentences)):
            return float(sf(x, y) > 0)
        p_x, p_y, p_both = (count / len(sentences) for count in (sf(x), sf(y), sf(x, y)))
        return max(math.log2(p_both / (p_x * p_y)) / -math.log2(p_both), 0)

    def score(a, b, sim, measure):
        def size(words):
            return sum(weight(x) / sum((1 if x == y else sim(x, y)) ** measure.p for y in words) for x in words)

        if a and a == b:
            return 1
        return strm(size(a), size(b), size(a) + size(b) - size(a | b), measure.alpha, measure.beta, measure.bias)

    a, b = set(ENGLISH.stems(first)), set(ENGLISH.stems(second))
    return [
        score(a, b, by_qgrams, given.qgrams),
        score(a, b, by_csds, given.csds),
        score(a, b, by_npmi, given.npmi),
    ]


def weight_in(documents):
    def weight(word):
        frequency = sum(word in document for document in documents)
        return math.log((len(documents) + 1) / (frequency + 0.5))

    return weight


def sentences_of(corpus):
    return [sentence for text in corpus for sentence in ENGLISH.sentences(text)]


@seeded
@given(st.lists(texts, max_size=30), st.lists(texts, min_size=2, max_size=5), texts, parameters)
def test_a_lexicon_follows_the_formulas(corpus, stored, query, given):
    scores = lexicon_scores(query, stored, Corpus.of(corpus, [], ENGLISH, given), ENGLISH)
    sentences = sentences_of(corpus)
    expected = [naive_scores(query, text, sentences, weight_in(sentences), given) for text in stored]
    assert pytest.approx(np.array(expected), abs=1e-4) == scores.T


@seeded
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=8), st.lists(texts, max_size=30), parameters)
def test_text_pairs_follow_the_formulas(pairs, corpus, given):
    scores = TextPairs(pairs, ENGLISH, iter(corpus)).scores(given)
    weight = weight_in([ENGLISH.stems(text) for pair in pairs for text in pair])
    expected = [naive_scores(*pair, sentences_of(corpus), weight, given) for pair in pairs]
    assert pytest.approx(np.array(expected), abs=1e-6) == scores.T


@seeded
@given(st.text(max_size=60), st.text(max_size=60), st.sampled_from(["en", "de", "ar", "zh"]))
def test_any_text_scores_between_0_and_1(first, second, language):
    analyser = analyser_for(language)
    for scores in (
        TextPairs([(first, second)], analyser).scores(PUBLISHED),
        lexicon_scores(first, [second], Corpus.of([second], [], analyser, PUBLISHED), analyser),
    ):
        assert ((scores >= 0) & (scores <= 1)).all()


def test_qgrams_are_those_of_the_papers_example():
    assert qgrams("sing", 0, 2) == {"sing", "s", "i", "n", "g", "#s", "si", "in", "ng", "g#"}
    assert qgrams("sing", 3, 3) == {"#si", "sin", "ing", "ng#"}
    assert qgrams("sing", 6, 6) == {"sing"}


@pytest.mark.parametrize(("beta", "expected"), [(1, 2 * 2 / (3 + 5)), (2, 2 / (3 + 5 - 2))], ids=["dice", "jaccard"])
def test_eq_1_includes_dice_and_jaccard(beta, expected):
    assert symmetric_tversky(3.0, 5.0, 2.0, Tversky(alpha=0.5, beta=beta, bias=0)) == pytest.approx(expected)


def test_terms_are_stemmed_and_codes_stay_whole():
    assert ENGLISH.stems("The bank’s Saver 3.0 cards aren't working: E104!") == [
        "bank", "saver", "3.0", "card", "work", "e104",
    ]  # fmt: skip


@settings(seeded, max_examples=500)
@given(st.text("""ab1'".,()!- """, max_size=12))
def test_the_shortcut_for_plain_words_splits_as_nltk_does(text):
    assert ENGLISH.words(text) == RegexpTokenizer(WORD_PATTERN).tokenize(text)
