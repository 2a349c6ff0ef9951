"""Bot Framework's .qna: a `# ? question` line, more phrasings, filters, a fenced answer and prompts."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from faqmatch.formats.audience import audience_fields
from faqmatch.formats.problems import Place, Problem, check_parts, check_rows, damaged, link_not_followed, quoted
from faqmatch.formats.records import Fields, Parsed, PromptLink, ReadOptions, Record, synonym_group, tidy

_QUESTION = re.compile(r"#+\s*\?(.*)")
_ITEM = re.compile(r"[-*+](?!\*) *(.*)")
_BLOCK = re.compile(r"\*{2,3}\s*(filters|prompts)\s*(?::\s*)?\*{2,3}:?", re.IGNORECASE)
_ANCHOR = re.compile(r"""<a +id *= *["']([^"']*)["'] *> *</a>""")
_SOURCE = re.compile(r"> *!# *@qna\.pair\.source *=(.*)")
_LINK = re.compile(r"\[(.*?)\] ?\((.*)\)(?: *`?(context-only)`?)?")
_ALTERATIONS = re.compile(r"^\$(.+):[ \t]*qna-alterations[ \t]*=[ \t]*((?:\n[ \t]*-.*)*)", re.MULTILINE | re.IGNORECASE)
_FENCE = "```"
_FIELDS = Fields(
    ["prompts", "context_only", "metadata.prompts", "metadata.prompt_ids", "metadata.context_only_prompts"]
)

_Lines = Iterator[tuple[int, str]]


def read_qna(text: str, options: ReadOptions) -> Iterator[Parsed]:
    check_parts(text.count("\n"), "lines", options.limits, per_row=5)
    check_rows(text.count(_FENCE) // 2, options.limits)
    text = re.sub(r"\r\n?", "\n", text)
    for term, others in _ALTERATIONS.findall(text):
        yield synonym_group(options.at(), [term, *re.split(r"\n\s*-", others)])
    lines = enumerate(_ALTERATIONS.sub(lambda group: "\n" * group[0].count("\n"), text).split("\n"), 1)
    upcoming = Record(Place(), [], "")  # An id and a source stand before their question.
    pairs: list[Record] = []
    block = ""
    for number, indented in lines:
        line, place = indented.strip(), options.at(number)
        if question := _QUESTION.match(line):
            upcoming.place, upcoming.questions = place, [tidy(question[1])] if question[1].strip() else []
            pairs.append(upcoming)
            upcoming, block = Record(Place(), [], ""), "questions"
        elif anchor := _ANCHOR.fullmatch(line):
            upcoming.id = anchor[1].strip()
        elif source := _SOURCE.match(line):
            upcoming.metadata["source"] = [source[1].strip()]
        elif line.startswith(_FENCE):
            if not pairs or pairs[-1].answer:
                pairs.append(Record(place, [], ""))
            pairs[-1].answer, block = _fenced(line, number, lines), ""
        elif pairs and (heading := _BLOCK.fullmatch(line)):
            block = heading[1].lower()
        elif not (block and (item := _ITEM.match(line)) and _add_item(pairs[-1], block, item[1].strip())):
            yield from _skipped(line, place)
    yield _FIELDS
    yield from (replace(pair, audience=audience_fields(pair.metadata.items())) for pair in pairs)


def _fenced(opening: str, start: int, lines: _Lines) -> str:
    first = re.sub(r"^`+(?:markdown|md|json|text)?(?:\s+|$)|^`+", "", opening, count=1)
    if first.endswith(_FENCE):
        return first.removesuffix(_FENCE).strip()
    body = []
    inner_fence = False
    for _, line in lines:
        stripped = line.strip()
        if re.fullmatch(r"```\w+", stripped) or (inner_fence and stripped == _FENCE):
            inner_fence = stripped != _FENCE  # This fence is a code sample within the answer.
        elif stripped.endswith(_FENCE) and not stripped.endswith(f"\\{_FENCE}"):
            body.append(line.rstrip().removesuffix(_FENCE))
            answer = first + "\n" + textwrap.dedent("\n".join(body))
            return re.sub(r"^\\(?=#|```)", "", answer, flags=re.MULTILINE).strip()
        body.append(line)
    raise damaged(f"The answer that opens on line {start} has no closing {_FENCE}, so the file may be cut short.")


def _add_item(record: Record, block: str, item: str) -> bool:
    name, equals, value = (part.strip() for part in item.partition("="))
    if block == "questions":
        record.questions = [*record.questions, item] if item else record.questions
    elif block == "filters" and name and equals:
        record.metadata.setdefault(name, []).append(value)
    elif block == "prompts" and (link := _LINK.fullmatch(item)):
        record.metadata.setdefault("prompts", []).append(link[1])
        record.metadata.setdefault("prompt_ids", []).append(link[2].removeprefix("#"))
        target = link[2].strip().removeprefix("#")
        by_id, by_question = ("", target[1:]) if target.startswith("?") else (target, "")
        record.prompts = [*record.prompts, PromptLink(link[1].strip() or target, by_id, by_question, bool(link[3]))]
        if link[3]:
            record.metadata.setdefault("context_only_prompts", []).append(link[1])
    else:
        return False
    return True


def _skipped(line: str, place: Place) -> Iterator[Problem]:
    if link := _LINK.fullmatch(line[:2000]):
        yield link_not_followed(place, link[2])
    elif line and not line.startswith(">"):
        message = f"{quoted(line)} is not part of a question, a filter, an answer or a prompt, and was skipped."
        yield place.problem("text_skipped", message, f"Put an answer between {_FENCE} lines, and > before a comment.")
