"""The export of a Dialogflow ES agent: a file for each intent, and one for its training phrases in each language."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from faqmatch.documents import Document
from faqmatch.errors import InvalidInputError
from faqmatch.formats.documents.json_text import parse_json
from faqmatch.formats.problems import Place, no_entries
from faqmatch.formats.records import Fields, Parsed, PromptLink, ReadOptions, Record, Unread, tidy
from faqmatch.formats.unpacking import decode, unsupported
from faqmatch.formats.values import get, objects_in, text_of, texts

_AGENT = re.compile(r"(?:[^/]+/)?agent\.json")
_INTENT = re.compile(r"(?:[^/]+/)?intents/([^/]+?)(?:_usersays_([a-zA-Z-]+))?\.json")
_TEXT_MESSAGES = ("0", "message")


def is_agent(names: list[str]) -> bool:
    if not any(map(_AGENT.fullmatch, names)):
        return False
    if any("/trainingPhrases/" in name for name in names):
        raise unsupported("the export of a Dialogflow CX agent")
    return any(map(_INTENT.fullmatch, names))


def refuse_part(document: object) -> None:
    """Read alone, the words of a training phrase would look like questions and answers."""
    if any({"data", "isTemplate"} <= item.keys() for item in objects_in(document)[:1]):
        raise no_entries("The file holds only the training phrases of a Dialogflow intent.", "Upload the agent's zip.")


def read_agent(documents: Iterable[Document], options: ReadOptions) -> Iterator[Parsed]:
    language, intents = options.language, []
    phrases: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for document in documents:
        if not ((found := _INTENT.fullmatch(document.name)) or _AGENT.fullmatch(document.name)):
            continue
        try:
            content = parse_json(decode(document.data), options)[0]
        except InvalidInputError as error:
            yield Unread(document.name, error)
            continue
        if not found:
            language = text_of(get(content, "language")).lower() or language
        elif found[2]:
            spoken = (text_of(phrase.get("data")) for phrase in objects_in(content))
            phrases[found[1]][found[2].lower()] = [tidy(text) for text in spoken if text.strip()]
        elif isinstance(content, dict):
            intents.append((Place(document.name), found[1], content))
    read = [(intent, _record(place, name, intent, phrases[name], language)) for place, name, intent in intents]
    _link_follow_ups(read, options)
    yield Fields(["prompts", "context_only", "enabled"])
    yield from (record for _, record in read)


def _record(place: Place, name: str, intent: dict[str, Any], phrases: dict[str, list[str]], language: str) -> Record:
    answer, others = _reply(intent, language)
    record = Record(place, phrases.get(language, []), answer, text_of(intent.get("name")) or name, other_answers=others)
    record.context_only = bool(intent.get("contexts"))
    record.enabled = intent.get("priority") != "-1"
    translated = {code: asked for code, asked in phrases.items() if code[:2] != language[:2] and answer}
    record.translations = [
        (code.partition("-")[0], asked, _reply(intent, code)[0]) for code, asked in translated.items()
    ]
    return record


def _reply(intent: dict[str, Any], language: str) -> tuple[str, list[str]]:
    """Messages follow each other, and each lists variants. One platform's are used if the default has none."""
    platforms: dict[str, list[list[str]]] = defaultdict(list)
    for response in objects_in(intent.get("responses")):
        for message in objects_in(response.get("messages")):
            variants = [tidy(text) for text in texts(message.get("speech")) if text.strip()]
            is_text = message.get("type", "0") in _TEXT_MESSAGES
            if variants and is_text and text_of(message.get("lang")).lower() in (language, ""):
                platforms[text_of(message.get("platform"))].append(variants)
    messages = platforms[min(platforms, default="")]
    return "\n\n".join(variants[0] for variants in messages), [text for variants in messages for text in variants[1:]]


def _link_follow_ups(read: list[tuple[dict[str, Any], Record]], options: ReadOptions) -> None:
    """An intent that needs a context is a prompt of each intent that sets it."""
    needing: dict[str, list[PromptLink]] = defaultdict(list)
    for intent, record in read:
        for context in texts(intent.get("contexts")) if record.questions and record.answer else ():
            needing[context.lower()].append(PromptLink(record.questions[0], record.id))
    for intent, record in read:
        contexts = (
            one for part in objects_in(intent.get("responses")) for one in objects_in(part.get("affectedContexts"))
        )
        links = (
            link for one in contexts if one.get("lifespan") != "0" for link in needing[text_of(one.get("name")).lower()]
        )
        record.prompts = [link for link in dict.fromkeys(links) if link.id != record.id][: options.limits.entry_prompts]
