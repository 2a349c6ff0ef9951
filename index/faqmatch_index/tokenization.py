"""Text to token ids, as the model's tokenizer.json defines them."""

from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from faqmatch_index.model_folder import TOKENIZER

# A folder in the model cache holds a Unigram tokenizer a second time, split into these two files.
UNIGRAM_VOCABULARY, UNIGRAM_PIPELINE = "unigram.model", "unigram.json"

TokenIds = tuple[list[int], list[int]]


class JsonTokenizer:
    """Any tokenizer.json, run by the tokenizers library."""

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def encode(self, text: str, other: str | None = None) -> TokenIds:
        """The token ids and the type ids of a text or a pair, with special tokens, cut to the model's length."""
        encoding = self._tokenizer.encode(text, other)
        return encoding.ids, encoding.type_ids

    def pieces(self, text: str) -> list[str]:
        tokens: list[str] = self._tokenizer.encode(text, add_special_tokens=False).tokens
        return tokens


class UnigramTokenizer:
    """Gives the same tokens as JsonTokenizer, but SentencePiece holds the vocabulary in a fraction of the memory.

    The tokenizers library still normalises the text, splits it into words and says where the special tokens go.
    """

    def __init__(self, folder: Path, max_tokens: int) -> None:
        self._vocabulary = SentencePieceProcessor(model_file=str(folder / UNIGRAM_VOCABULARY))
        pipeline = Tokenizer.from_file(str(folder / UNIGRAM_PIPELINE))
        self._normalizer, self._pre_tokenizer = pipeline.normalizer, pipeline.pre_tokenizer
        self._max_tokens = max_tokens
        # In these templates, one placeholder token stands where the tokens of each text will go.
        self._single, self._pair = (
            list(zip(sample.sequence_ids, sample.ids, sample.type_ids, strict=True))
            for sample in (pipeline.encode("a"), pipeline.encode("a", "b"))
        )

    def encode(self, text: str, other: str | None = None) -> TokenIds:
        if other is None:
            template, texts = self._single, [self._ids(text)[: self._max_tokens - len(self._single) + 1]]
        else:
            template = self._pair
            texts = _truncate_pair(self._ids(text), self._ids(other), self._max_tokens - len(template) + 2)
        ids: list[int] = []
        type_ids: list[int] = []
        for place, special_id, type_id in template:
            part = [special_id] if place is None else texts[place]
            ids += part
            type_ids += [type_id] * len(part)
        return ids, type_ids

    def pieces(self, text: str) -> list[str]:
        return [self._vocabulary.id_to_piece(token) for token in self._ids(text)]

    def _ids(self, text: str) -> list[int]:
        words = self._pre_tokenizer.pre_tokenize_str(self._normalizer.normalize_str(text))
        return [token for word, _ in words for token in self._vocabulary.encode(word)]


def load_tokenizer(folder: Path, max_tokens: int) -> JsonTokenizer | UnigramTokenizer:
    return (UnigramTokenizer if (folder / UNIGRAM_VOCABULARY).exists() else JsonTokenizer)(folder, max_tokens)


def _truncate_pair(first: list[int], second: list[int], room: int) -> list[list[int]]:
    """The shorter text keeps up to half of the room, and the longer one gets the rest."""
    kept = min(len(first), len(second), room // 2)
    return [first[: room - kept], second[:kept]] if len(first) > len(second) else [first[:kept], second[: room - kept]]
