"""What an admin should know while editing an entry, and that the entry itself does not say."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import attrgetter

from pydantic import BaseModel, Field

from faqmatch.entries import Entry
from faqmatch.formats import Problem
from faqmatch.kb.editing import entry_of
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import KbState
from faqmatch.store.entry_versions import entries_with_prompts, versions_of, versions_of_changed
from faqmatch.store.kbs import KbStore


class EntryNotes(BaseModel):
    outdated_translations: list[str] = Field(description="The languages whose original has changed since.")
    prompted_by: list[NamedEntry] = Field(description="The entries with a prompt that leads to this one.")
    prompt_targets: list[NamedEntry] = Field(description="The enabled entries that its own prompts lead to.")


def notes_on(store: KbStore, live: KbState, entry_id: str) -> EntryNotes:
    entry = entry_of(live, entry_id)
    with store.reading(live.head.name) as stored:
        versions = list(versions_of(stored, entry_id)) if entry.translations else []
    targets = (live.entries.get(prompt.id) for prompt in entry.prompts)
    return EntryNotes(
        outdated_translations=_outdated([entry, *versions]),
        prompted_by=prompted_by(store, live.head.name, entry_id),
        prompt_targets=[named(target) for target in targets if target and target.enabled],
    )


def outdated_translations(store: KbStore, live: KbState) -> Iterator[tuple[Entry, list[str]]]:
    """Yield each enabled entry that has any, with their languages."""
    translated = {entry.id: entry for entry in live.entries.values() if entry.translations and entry.enabled}
    with store.reading(live.head.name) as stored:
        versions = versions_of_changed(stored) if translated else iter(())
    for entry_id, own in groupby(versions, attrgetter("id")):
        if (entry := translated.get(entry_id)) and (languages := _outdated([entry, *own])):
            yield entry, languages


def prompted_by(store: KbStore, kb: str, entry_id: str) -> list[NamedEntry]:
    with store.reading(kb) as stored:
        others = [entry for entry in entries_with_prompts(stored) if entry.id != entry_id]
    leading = [named(entry) for entry in others if any(prompt.id == entry_id for prompt in entry.prompts)]
    return sorted(leading, key=lambda entry: entry.id)


def dead_prompt_warnings(store: KbStore, kb: str, deleted_id: str) -> list[Problem]:
    return [
        Problem(
            code="dead_prompt",
            message=f"The entry {entry.id!r} has a prompt that leads to the deleted entry {deleted_id!r}.",
            remedy="Remove that prompt, or point it at another entry.",
        )
        for entry in prompted_by(store, kb, deleted_id)
    ]


def _outdated(versions: Sequence[Entry]) -> list[str]:
    return [language for language in versions[0].translations if _is_outdated(language, versions)]


def _is_outdated(language: str, versions: Sequence[Entry]) -> bool:
    """Compare the original title and answer with what they were when the translation was written."""
    now, answer = versions[0], versions[0].translations[language].answer
    since = takewhile(
        lambda one: language in one.translations and one.translations[language].answer == answer, versions
    )
    then = list(since)[-1]
    titles = {one.translations[language].questions[0] for one in (then, now)}
    return then.answer != now.answer or (then.title != now.title and len(titles) == 1)
