"""Rasa's training data: intents give the questions, and responses, often in another file, give the answers."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from faqmatch.formats.fields import as_list, texts
from faqmatch.formats.harvest import Draft, Harvest, tidy
from faqmatch.formats.report import Place, no_entries, quoted

_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\])")

_Files = Sequence[tuple[str | None, Any]]


def is_rasa(document: object) -> bool:
    if isinstance(document, list):
        return bool(document) and all(map(is_rasa, document))
    if not isinstance(document, dict):
        return False
    responses = document.get("responses")
    has_responses = isinstance(responses, dict) and any(name.startswith("utter_") for name in responses)
    return has_responses or "nlu" in document or any("steps" in flow for flow in _flows(document))


def read_rasa(files: _Files, harvest: Harvest) -> None:
    parts = [(name, part) for name, document in files for part in _objects(document)]
    responses = {
        name: (sheet, variants)
        for sheet, part in parts
        for found in _objects(part.get("responses"))
        for name, variants in found.items()
    }
    intents = [(sheet, item) for sheet, part in parts for item in _objects(part.get("nlu")) if "intent" in item]
    if not intents or not responses:
        present, absent = ("intents", "responses") if intents else ("responses", "intents (nlu)")
        raise no_entries(
            f"The Rasa data has {present} but no {absent}.",
            "Upload a zip of the nlu and responses files, or one YAML file with both parts.",
        )
    follow_ups = _follow_ups([part for _, part in parts])
    unused = dict(responses)
    for sheet, item in intents:
        intent = "".join(texts(item["intent"])).strip()
        names = [f"utter_{intent}"] if f"utter_{intent}" in responses else follow_ups.get(intent, [])
        variants = [responses[name][1] for name in names if name in responses]
        harvest.add(_draft(Place(sheet), intent, _examples(item), variants))
        for name in names:
            unused.pop(name, None)
    for name, (sheet, _) in unused.items():
        message = f"No intent leads to the response {quoted(name)}, so it was skipped."
        harvest.warn(Place(sheet), "missing_question", message, "Add the file that holds its intent's examples.")
    for sheet, part in parts:
        for item in _objects(part.get("nlu")):
            if "synonym" in item:
                harvest.add_synonyms(Place(sheet), texts(item["synonym"]) + _examples(item))


def _draft(place: Place, intent: str, examples: list[str], responses: list[Any]) -> Draft:
    """Responses that follow each other make one answer. Of a response's variants, the first plain one is used."""
    paragraphs = []
    metadata: dict[str, list[str]] = {}
    for response in responses:
        variants = _objects(response) or [{"text": text} for text in texts(response)]
        spoken = [variant for variant in variants if "".join(texts(variant.get("text"))).strip()]
        spoken.sort(key=lambda variant: "condition" in variant or "channel" in variant)
        paragraphs += [tidy("".join(texts(variant["text"]))) for variant in spoken[:1]]
        extras = [("other_answers", variant["text"]) for variant in spoken[1:]]
        extras += [item for variant in spoken[:1] for item in variant.items() if item[0] != "text" and item[1]]
        for key, value in extras:
            text = tidy(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            metadata.setdefault(key, []).append(text)
    return Draft(place, examples, "\n\n".join(paragraphs), id=intent, metadata=metadata)


def _examples(item: dict[str, Any]) -> list[str]:
    examples = item.get("examples")
    # As in Rasa, a line of the block that starts with no dash is a comment.
    lines = re.findall(r"(?m)^[ \t]*-(.*)", examples) if isinstance(examples, str) else texts(examples)
    return [" ".join(_ENTITY.sub(r"\1", line).split()) for line in lines if line.strip()]


def _follow_ups(parts: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The responses that rules and stories give to an intent, where they all agree."""
    found: dict[str, set[tuple[str, ...]]] = {}
    for flow in (flow for part in parts for flow in _flows(part)):
        steps = _objects(flow.get("steps"))
        turns = [at for at, step in enumerate(steps) if "intent" in step or "or" in step]
        for start, end in pairwise([*turns, len(steps)]):
            actions = tuple(action for step in steps[start:end] for action in texts(step.get("action")))
            for intent in texts([step.get("intent") for step in [steps[start], *_objects(steps[start].get("or"))]]):
                found.setdefault(intent, set()).add(actions)
    return {intent: list(*choices) for intent, choices in found.items() if len(choices) == 1}


def _flows(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key in "rules", "stories":
        yield from _objects(part.get(key))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]
