"""The text between two questions of a FAQ.md, cut down to the answer."""

import re
import textwrap
from collections.abc import Container

from faqmatch.formats.questions import ANSWER_LABEL, FOLD_LABEL, LABEL_ALONE, PAIRED_ANSWER_LABEL

_PAGE_DECORATION = re.compile(
    rf"""[ \t]*(?:[-*_][-*_ ]{{2,}}|:{{3,}}|[-*>]|\d+\.|\([\w-]+\)=  # rules, empty items, and anchors
    |(?:</?(?:details|dl|dd|p|div|br|hr|a|blockquote|ul|li|accordion\w*)\b[^<>]*>[ \t]*
       |<summary>(?:<\w+>)*{FOLD_LABEL.pattern}(?:</\w+>)*</summary>)+
    |\{{\{{?[<%][ ]*(?:/|end)[\w -]+[>%]\}}\}}?  # the end of a site generator's block
    |(?:<[^<>]+>|[^\w\[<])*  # and a link back to the top
        (?:\[(?:[^\]]*\b(?:top|contents|toc)\b[^\]]*|\W+)\]\(\#[^)]*\)|<a[ ]href="\#[^<>]*>[^<>]*\btop\W*</a>)
        (?:<[^<>]+>|[^\w<])*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE_OR_COMMENT = re.compile(r"(?P<code>(`+|~{3,}).*?(?:\2|\Z)|^(?: {4}|\t)[^\n]*)|<!--.*?(?:-->|\Z)", re.S | re.M)


def answer_in(body: str, link_definitions: Container[str], *, labelled: bool = False) -> str:
    """The Markdown as it was written, without the nesting, label, rules and anchors that the page put round it.

    `body` starts on the question's own line, and `labelled` says that the question has a label such as "Q:".
    """
    if "<!--" in body:
        body = _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", body)
    same_line, *below = body.split("\n")
    same_line = re.sub(r"^\s*(?:[-–—:]\s|\\$|<br ?/?>)?\s*", "", same_line)
    lines = [line for line in below if line.strip() not in link_definitions]
    while lines and _is_decoration(lines[-1]):
        lines.pop()
    if _is_decoration(same_line):
        same_line, lines = "", lines[next((at for at, line in enumerate(lines) if not _is_decoration(line)), 0) :]
    text = _unnested("\n".join([same_line, textwrap.dedent("\n".join(lines))]).strip())
    if "<details" in text:  # Its closing tag was removed above, as if it belonged to the page.
        text += "\n</details>" * (len(re.findall("^ *<details", text, re.MULTILINE)) - text.count("</details>"))
    if not (label := (PAIRED_ANSWER_LABEL if labelled else ANSWER_LABEL).match(text)):
        return text
    first, gap, rest = text[label.end() :].partition("\n\n")
    if label["emphasis"] and label[0].count(label["emphasis"]) == 1:  # The emphasis goes on past the label.
        first = "".join(first.rsplit(label["emphasis"], 1))
    return first + gap + rest


def _unnested(text: str) -> str:
    if all(line.startswith(">") for line in text.split("\n") if line.strip()):
        text = re.sub(r"^> ?", "", text, flags=re.MULTILINE).strip()
    if re.match(r"[-*+:] ", text) and not re.search(r"\n[-*+] ", text):  # This is a one-item list or a definition.
        first, _, others = text[2:].partition("\n")
        text = f"{first.lstrip()}\n{textwrap.dedent(others)}".strip()
    if wrapped := re.fullmatch(r"<(p|dd)>((?:(?!<\1>).)*)</\1>", text, re.DOTALL):
        text = wrapped[2].strip()
    return text


def _is_decoration(line: str) -> bool:
    if len(line) > 300:
        return False
    return bool(
        _PAGE_DECORATION.fullmatch(line.rstrip()) or (line[:1] in "#*" and LABEL_ALONE.fullmatch(line.strip("#* ")))
    )
