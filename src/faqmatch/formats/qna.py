"""Bot Framework's .qna: a `# ? question` line, more phrasings, filters, a fenced answer and prompts."""

import re
import textwrap
from collections.abc import Iterator

from faqmatch.formats.harvest import Draft, Harvest, tidy
from faqmatch.formats.report import Place, check_parts, check_rows, quoted
from faqmatch.formats.unpacking import damaged

_QUESTION = re.compile(r"#+\s*\?(.*)")
_ITEM = re.compile(r"[-*+](?!\*) *(.*)")
_BLOCK = re.compile(r"\*{2,3}\s*(filters|prompts)\s*(?::\s*)?\*{2,3}:?", re.IGNORECASE)
_ANCHOR = re.compile(r"""<a +id *= *["']([^"']*)["'] *> *</a>""")
_SOURCE = re.compile(r"> *!# *@qna\.pair\.source *=(.*)")
_LINK = re.compile(r"\[(.*?)\] ?\((.*)\)(?: *`?(context-only)`?)?")
_ALTERATIONS = re.compile(r"^\$(.+):[ \t]*qna-alterations[ \t]*=[ \t]*((?:\n[ \t]*-.*)*)", re.MULTILINE | re.IGNORECASE)
_FENCE = "```"

_Lines = Iterator[tuple[int, str]]


def read_qna(text: str, sheet: str | None, harvest: Harvest) -> None:
    check_parts(text.count("\n"), "lines", harvest.limits, per_row=5)
    check_rows(text.count(_FENCE) // 2, harvest.limits)
    lines = enumerate(_without_synonyms(re.sub(r"\r\n?", "\n", text), sheet, harvest).split("\n"), 1)
    upcoming = Draft(Place(), [], "")  # an id and a source stand before their question
    pairs: list[Draft] = []
    block = ""
    for number, indented in lines:
        line, place = indented.strip(), Place(sheet, number)
        if question := _QUESTION.match(line):
            upcoming.place, upcoming.questions = place, [tidy(question[1])] if question[1].strip() else []
            pairs.append(upcoming)
            upcoming, block = Draft(Place(), [], ""), "questions"
        elif anchor := _ANCHOR.fullmatch(line):
            upcoming.id = anchor[1].strip()
        elif source := _SOURCE.match(line):
            upcoming.metadata["source"] = [source[1].strip()]
        elif line.startswith(_FENCE):
            if not pairs or pairs[-1].answer:
                pairs.append(Draft(place, [], ""))
            pairs[-1].answer, block = _fenced(line, number, lines), ""
        elif pairs and (heading := _BLOCK.fullmatch(line)):
            block = heading[1].lower()
        elif not (block and (item := _ITEM.match(line)) and _add_item(pairs[-1], block, item[1].strip())):
            _report_other(line, place, harvest)
    for draft in pairs:
        harvest.add(draft)


def _without_synonyms(text: str, sheet: str | None, harvest: Harvest) -> str:
    def taken(group: re.Match[str]) -> str:
        harvest.add_synonyms(Place(sheet), [group[1], *re.split(r"\n\s*-", group[2])])
        return "\n" * group[0].count("\n")

    return _ALTERATIONS.sub(taken, text)


def _fenced(opening: str, start: int, lines: _Lines) -> str:
    first = re.sub(r"^`+(?:markdown|md|json|text)?(?:\s+|$)|^`+", "", opening, count=1)
    if first.endswith(_FENCE):
        return first.removesuffix(_FENCE).strip()
    body = []
    inner_fence = False
    for _, line in lines:
        stripped = line.strip()
        if re.fullmatch(r"```\w+", stripped) or (inner_fence and stripped == _FENCE):
            inner_fence = stripped != _FENCE  # a code sample within the answer
        elif stripped.endswith(_FENCE) and not stripped.endswith(f"\\{_FENCE}"):
            body.append(line.rstrip().removesuffix(_FENCE))
            answer = first + "\n" + textwrap.dedent("\n".join(body))
            return re.sub(r"^\\(?=#|```)", "", answer, flags=re.MULTILINE).strip()
        body.append(line)
    raise damaged(f"The answer that opens on line {start} has no closing {_FENCE}, so the file may be cut short.")


def _add_item(draft: Draft, block: str, item: str) -> bool:
    name, equals, value = (part.strip() for part in item.partition("="))
    if block == "questions":
        draft.questions = [*draft.questions, item] if item else draft.questions
    elif block == "filters" and name and equals:
        draft.metadata.setdefault(name, []).append(value)
        draft.filters += f"{name}={value}|"
    elif block == "prompts" and (link := _LINK.fullmatch(item)):
        draft.metadata.setdefault("prompts", []).append(link[1])
        draft.metadata.setdefault("prompt_ids", []).append(link[2].removeprefix("#"))
        if link[3]:
            draft.metadata.setdefault("context_only_prompts", []).append(link[1])
    else:
        return False
    return True


def _report_other(line: str, place: Place, harvest: Harvest) -> None:
    if link := _LINK.fullmatch(line[:2000]):
        harvest.warn_of_link(place, link[2])
    elif line and not line.startswith(">"):
        message = f"{quoted(line)} is not part of a question, a filter, an answer or a prompt, and was skipped."
        harvest.warn(place, "text_skipped", message, f"Put an answer between {_FENCE} lines, and > before a comment.")
