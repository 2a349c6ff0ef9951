"""Text to terms, as in section 5.1 of the paper: tokenise, lower the case, mark stop words, stem."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain

from icu4py.breakers import WordBreaker
from nltk.stem import PorterStemmer, SnowballStemmer
from nltk.tokenize import RegexpTokenizer

_SNOWBALL_NAMES = {
    "ar": "arabic", "da": "danish", "de": "german", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
}  # fmt: skip

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so ICU's dictionaries split them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc\u3400-\u9fff"
_VOWEL_SIGNS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[{_VOWEL_SIGNS}])+"
WORD_PATTERN = rf"[{UNSPACED}]+|{_LETTERS}(?:(?:'|(?<=\d)[.,](?=\d)){_LETTERS})*"

_TOKENIZER = RegexpTokenizer(WORD_PATTERN)
_UNSPACED_START = re.compile(f"[{UNSPACED}]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]")
_LONGEST_WORD = 40
# Word pairs grow with the square of a sentence's length, and answers often have lists with no full stop.
_LONGEST_SENTENCE = 48
_PLAIN_WORD = re.compile(r"""["(]*([a-z0-9]+(?:'[a-z]+)?)[.,:;?!)"]*""")


@lru_cache(maxsize=8_192)
def _tokens(chunk: str) -> Sequence[str]:
    """NLTK's tokeniser is slow, so a plain word does not go through it."""
    if plain := _PLAIN_WORD.fullmatch(chunk):
        return plain.groups()
    runs = _TOKENIZER.tokenize(chunk)
    return tuple(word for run in runs for word in (WordBreaker(run, "und") if _UNSPACED_START.match(run) else [run]))


class Analyser:
    """The tokeniser, stop list and stemmer of one language. One that NLTK cannot stem is left unstemmed."""

    def __init__(self, language: str) -> None:
        self.language = language
        stop_list = files(__package__) / "stop_lists" / f"{language}.txt"
        self.stop_words = frozenset(stop_list.read_text(encoding="utf-8").split() if stop_list.is_file() else ())
        if language == "en":
            self._stem = PorterStemmer(PorterStemmer.NLTK_EXTENSIONS).stem
        else:
            self._stem = SnowballStemmer(_SNOWBALL_NAMES[language]).stem if language in _SNOWBALL_NAMES else str

    @staticmethod
    def words(text: str) -> list[str]:
        """The words in order, in lower case, without punctuation."""
        chunks = unicodedata.normalize("NFKC", text).replace("’", "'").lower().split()
        return list(chain.from_iterable(map(_tokens, chunks)))

    def terms(self, text: str) -> list[str]:
        """The distinct stems, and the stop words as they are, in order of appearance."""
        return list(dict.fromkeys(map(self.term, self.words(text))))

    def stems(self, text: str) -> list[str]:
        return [term for term in self.terms(text) if term not in self.stop_words]

    def sentences(self, text: str) -> list[list[str]]:
        """The stems of each sentence."""
        return [
            stems[start : start + _LONGEST_SENTENCE]
            for stems in map(self.stems, _SENTENCE_END.split(text))
            for start in range(0, len(stems), _LONGEST_SENTENCE)
        ]

    @lru_cache(maxsize=50_000)  # noqa: B019 (There is one analyser for each language, and it is never freed.)
    def term(self, word: str) -> str:
        word = word[:_LONGEST_WORD].removesuffix("'s")
        return word if word in self.stop_words or word.isdigit() else self._stem(word) or word


@cache
def analyser_for(language: str) -> Analyser:
    return Analyser(language)


def clear_word_caches() -> None:
    _tokens.cache_clear()
    Analyser.term.cache_clear()
