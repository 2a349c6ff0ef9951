"""The one text type that every input goes through, and what makes two questions the same."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# Signs that are part of a name or a number: "3.0" is not "30", and "C++" is neither "C#" nor "C".
_MEANINGFUL_SIGNS = re.compile(r"(?<=\d)[.,:/-](?=\d)|(?<=\w)[+#]+(?!\w)|[%$€£¥₹]")
_LETTER_OR_SIGN = re.compile(rf"{_MEANINGFUL_SIGNS.pattern}|[^\W_]+|[\u0300-\u1dff]")
_MAY_BE_MEANINGFUL = re.compile(r"[-.,:/+#%$](?:\d|(?<=[+#%$]))")
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


def _storable(text: str) -> str:
    if found := _UNSTORABLE.search(text):
        raise ValueError(f"holds U+{ord(found.group()):04X}, a NUL or a lone surrogate, which is not text")
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Text = Annotated[str, AfterValidator(_storable)]
FilledText = Annotated[Text, AfterValidator(_filled)]


def question_key(question: str) -> str:
    """The question without its case, spacing and punctuation: questions with one key are the same question.

    Entry ids are derived from it, so a change here changes the ids of files that have none.
    """
    folded = unicodedata.normalize("NFKC", question).casefold()
    if folded.isascii() and not _MAY_BE_MEANINGFUL.search(folded):
        kept = folded.encode().translate(None, _ASCII_SIGNS).decode()  # This gives the same, several times faster.
    else:
        kept = "".join(_LETTER_OR_SIGN.findall(folded))
    if not kept.isascii():
        kept = "".join(char for char in kept if char.isascii() or unicodedata.category(char)[0] != "P")
    return kept or "".join(folded.split())
