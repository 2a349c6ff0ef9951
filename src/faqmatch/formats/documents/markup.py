"""Keeping text and Markdown apart: text stays text, and a picture's bytes are no part of an answer."""

import re

# Only what Markdown would act on is escaped, so that a bot which shows the answer as it is shows few backslashes.
_INLINE = re.compile(
    r"""`|\\(?=[!-/:-@\[-`{-~]|\Z)|~(?=~)|\](?=[(:\[]|\Z)
    |(?<!\s)\*|\*(?!\s)|(?<![^\W_])_(?!\s)|(?<!\s)_(?![^\W_])""",
    re.VERBOSE,
)
_OPENS_A_BLOCK = re.compile(
    r"^(?=#{1,6}(?:\s|$)|#{2,6}|>|[-+*](?:\s|$)|[|: ]*[-=][-=|: \t]*$)|^\d{1,9}(?=[.)](?:\s|$))", re.M
)
_EMBEDDED = re.compile(r"""!\[[^\[\]]*\]\(\s*<?data:[^()]*\)|<img\s[^<>]*?src\s*=\s*["']?data:[^<>]*>""", re.I)
_EMBEDDED_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n]+)\]:\s*<?data:.*$", re.IGNORECASE | re.MULTILINE)


def escape_inline(text: str) -> str:
    """Tags and entities are escaped as in HTML, because some renderers know no backslash before them."""
    return _INLINE.sub(r"\\\g<0>", re.sub(r"<(?=[A-Za-z/!?]|\Z)", "&lt;", re.sub(r"&(?=#?\w+;)", "&amp;", text)))


def escape_blocks(text: str) -> str:
    """Keep a line that starts with a sign such as # from becoming a heading, a list or a quote."""
    return _OPENS_A_BLOCK.sub(r"\g<0>\\", text)


def without_embedded_pictures(answer: str) -> str:
    if "data:" not in answer:
        return answer
    labels = {label.lower() for label in _EMBEDDED_DEFINITION.findall(answer)}
    text = _EMBEDDED.sub("", _EMBEDDED_DEFINITION.sub("", answer))
    text = re.sub(r"!\[[^\[\]]*\]\[([^\[\]]+)\]", lambda found: "" if found[1].lower() in labels else found[0], text)
    return answer if text == answer else re.sub(r"\n{3,}", "\n\n", text).strip()
