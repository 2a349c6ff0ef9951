"""What an admin should know while editing an entry, and that the entry itself does not say."""

from pydantic import BaseModel, Field

from faqmatch.formats import Problem
from faqmatch.kb.editing import entry_of
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import KbState
from faqmatch.store.kbs import KbStore


class EntryNotes(BaseModel):
    outdated_translations: list[str] = Field(description="The languages whose original answer has changed since.")
    prompted_by: list[NamedEntry] = Field(description="The entries with a prompt that leads to this one.")
    prompt_targets: list[NamedEntry] = Field(description="The enabled entries that its own prompts lead to.")


def notes_on(store: KbStore, live: KbState, entry_id: str) -> EntryNotes:
    entry = entry_of(live, entry_id)
    targets = (live.entries.get(prompt.id) for prompt in entry.prompts)
    return EntryNotes(
        outdated_translations=list(entry.outdated_translations),
        prompted_by=prompted_by(store, live.head.name, entry_id),
        prompt_targets=[named(target) for target in targets if target and target.enabled],
    )


def prompted_by(store: KbStore, kb: str, entry_id: str) -> list[NamedEntry]:
    with store.reading(kb) as stored:
        others = [entry for entry in stored.entries_with_prompts() if entry.id != entry_id]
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
