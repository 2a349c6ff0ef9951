"""The earlier mail that a reply carries. Mail programs mark it by the same shapes in any language."""

import re

_DATED = r"(?=.{0,80}(?:(?<!\d)20\d\d(?!\d)|\d[./-]\d\d?[./-]\d).{1,40}\d:\d\d)"
# A line with a date, a time and a colon, which may be wrapped once, opens the lines that start with ">".
_MARKED = rf"{_DATED}[^?？؟\n]{{0,200}}(?:\n(?!.{{0,80}}\d:\d\d)[^?？؟\n]{{0,80}})?[:：]\s{{1,10}}(?:^>.*\s*)+"
# Outlook marks no lines, and puts the mail last, under its sender, date, recipient and subject.
_FIELD = r"[^:：\n]{1,20}[:：]"
_UNDER_HEADERS = (
    rf"(?:[-_]{{5}}.{{0,80}}\s{{1,10}})?{_FIELD}[^<\[\n]{{0,80}}+[<\[][^\s@]{{1,80}}+@.{{1,80}}\n"
    rf"{_FIELD}{_DATED}.*\n(?:{_FIELD}.*\n){{2}}(?s:.*)"
)
_QUOTE = re.compile(rf"^(?:{_MARKED}|{_UNDER_HEADERS})", re.MULTILINE)


def without_quoted_mail(message: str) -> str:
    """A quote that stands alone is the message."""
    own = _QUOTE.sub("", message)
    return own if own.strip() else message
