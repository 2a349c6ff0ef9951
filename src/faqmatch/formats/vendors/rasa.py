"""Rasa's training data: intents give the questions, and responses, often in another file, give the answers."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from faqmatch.formats.problems import Place, no_entries, quoted
from faqmatch.formats.records import Fields, Parsed, PromptLink, Record, synonym_group, tidy
from faqmatch.formats.values import objects_in, text_of, texts

_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]*\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\])")


class RasaFile(NamedTuple):
    name: str | None
    document: Any


def is_rasa(document: object) -> bool:
    if isinstance(document, list):
        return bool(document) and all(map(is_rasa, document))
    if not isinstance(document, dict):
        return False
    responses = document.get("responses")
    has_responses = isinstance(responses, dict) and any(name.startswith("utter_") for name in responses)
    return has_responses or "nlu" in document or any("steps" in flow for flow in _flows(document))


def read_rasa(files: Sequence[RasaFile]) -> Iterator[Parsed]:
    parts = [(name, part) for name, document in files for part in objects_in(document)]
    responses = {
        name: (file, variants)
        for file, part in parts
        for found in objects_in(part.get("responses"))
        for name, variants in found.items()
    }
    intents = [(file, item) for file, part in parts for item in objects_in(part.get("nlu")) if "intent" in item]
    if not intents or not responses:
        present, absent = ("intents", "responses") if intents else ("responses", "intents (nlu)")
        raise no_entries(
            f"The Rasa data has {present} but no {absent}.",
            "Upload a zip of the nlu and responses files, or one YAML file with both parts.",
        )
    yield Fields(["prompts", "metadata.buttons"])
    follow_ups = _follow_ups([part for _, part in parts])
    unused = dict(responses)
    known = {text_of(item["intent"]).strip() for _, item in intents}
    for file, item in intents:
        intent = text_of(item["intent"]).strip()
        names = [f"utter_{intent}"] if f"utter_{intent}" in responses else follow_ups.get(intent, [])
        variants = [responses[name][1] for name in names if name in responses]
        yield _record(Place(file), intent, _examples(item), variants, known)
        for name in names:
            unused.pop(name, None)
    for name, (file, _) in unused.items():
        message = f"No intent leads to the response {quoted(name)}, so it was skipped."
        yield Place(file).problem("missing_question", message, "Add the file that holds its intent's examples.")
    for file, part in parts:
        for item in objects_in(part.get("nlu")):
            if "synonym" in item:
                yield synonym_group(Place(file), texts(item["synonym"]) + _examples(item))


def _record(place: Place, intent: str, examples: list[str], responses: list[Any], intents: set[str]) -> Record:
    """Responses that follow each other make one answer. Of a response's variants, the first plain one is used."""
    paragraphs, others, prompts = [], [], []
    metadata: dict[str, list[str]] = {}
    for response in responses:
        variants = objects_in(response) or [{"text": text} for text in texts(response)]
        spoken = [variant for variant in variants if text_of(variant.get("text")).strip()]
        spoken.sort(key=lambda variant: "condition" in variant or "channel" in variant)
        paragraphs += [tidy(text_of(variant["text"])) for variant in spoken[:1]]
        others += [tidy(text_of(variant["text"])) for variant in spoken[1:]]
        prompts += [button for variant in spoken[:1] for button in objects_in(variant.get("buttons"))]
        extras = [item for variant in spoken[:1] for item in variant.items() if item[0] != "text" and item[1]]
        for key, value in extras:
            text = tidy(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            metadata.setdefault(key, []).append(text)
    links = [_prompt(button, intents) for button in prompts if text_of(button.get("title")).strip()]
    return Record(place, examples, "\n\n".join(paragraphs), intent, metadata, other_answers=others, prompts=links)


def _prompt(button: dict[str, Any], intents: set[str]) -> PromptLink:
    """A button's payload is a slash and an intent, perhaps with entities after it, or else a message."""
    title, payload = text_of(button["title"]).strip(), text_of(button.get("payload")).strip()
    intent = payload.partition("{")[0].removeprefix("/")
    return PromptLink(title, id=intent) if intent in intents else PromptLink(title, question=payload or title)


def _examples(item: dict[str, Any]) -> list[str]:
    examples = item.get("examples")
    # As in Rasa, a line of the block that starts with no dash is a comment.
    lines = re.findall(r"(?m)^[ \t]*-(.*)", examples) if isinstance(examples, str) else texts(examples)
    return [" ".join(_ENTITY.sub(r"\1", line).split()) for line in lines if line.strip()]


def _follow_ups(parts: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The responses that rules and stories give to an intent, where they all agree."""
    found: dict[str, set[tuple[str, ...]]] = {}
    for flow in (flow for part in parts for flow in _flows(part)):
        steps = objects_in(flow.get("steps"))
        turns = [at for at, step in enumerate(steps) if "intent" in step or "or" in step]
        for start, end in pairwise([*turns, len(steps)]):
            actions = tuple(action for step in steps[start:end] for action in texts(step.get("action")))
            for intent in texts([step.get("intent") for step in [steps[start], *objects_in(steps[start].get("or"))]]):
                found.setdefault(intent, set()).add(actions)
    return {intent: list(*choices) for intent, choices in found.items() if len(choices) == 1}


def _flows(part: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for key in "rules", "stories":
        yield from objects_in(part.get(key))
