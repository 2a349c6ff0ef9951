"""A check of the entries themselves, which needs no traffic and no labelled queries."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal, get_args

from pydantic import BaseModel, Field

from faqmatch.curation.answer_sections import Section, sections_of
from faqmatch.curation.overwritten import Restorable, restorable_edits
from faqmatch.curation.similar_entries import Pair, similar_entries
from faqmatch.entries import Entry, Prompt
from faqmatch.formats import date_column, placeholder_in
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import KbState
from faqmatch.store.kbs import KbStore
from faqmatch.variants import are_variants

# The gravest kind comes first.
Kind = Literal[
    "old_threshold",
    "overwritten_edit",
    "conflict",
    "placeholder",
    "unread_date",
    "dead_prompt",
    "unreachable",
    "outdated_translation",
    "expired",
    "duplicate",
    "confused",
    "several_questions",
]


class Finding(BaseModel):
    kind: Kind
    entries: list[NamedEntry] = Field(
        description="The entry, and the other one of a pair or a prompt's disabled target."
    )
    questions: list[str] = Field([], description="For a pair, the closest phrasing of each entry.")
    movable: bool = Field(False, description="The first of `questions` can be moved to the other entry.")
    separating_tag: str | None = Field(None, description="A metadata key by which a filter tells a pair apart.")
    prompt: Prompt | None = Field(None, description="With `dead_prompt`, the prompt.")
    languages: list[str] = Field([], description="With `outdated_translation`, those of the translations.")
    parts: list[Section] = Field([], description="With `several_questions`, the sections of the answer.")
    placeholder: str | None = Field(None, description="With `placeholder`, the first one in the answer.")
    valid_until: str | None = Field(None, description="With `expired`, the entry's end.")
    tag: str | None = Field(None, description="With `unread_date`, the metadata key that does not limit the entry.")
    edit: Restorable | None = Field(None, description="With `overwritten_edit`, what can be restored.")


class Health(BaseModel):
    findings: list[Finding] = Field(description="The gravest first.")
    total: int
    counts: dict[Kind, int]
    unchecked: int = Field(description="Phrasings that were not checked, to keep the check quick.")
    revision: int


def check_health(store: KbStore, live: KbState, offset: int, limit: int) -> Health:
    entries = dict(live.entries)
    # Finding the pairs takes seconds in a large KB, and each page of the findings needs them again.
    if "similar_entries" not in live.memo:
        live.memo["similar_entries"] = similar_entries(live.snapshot)
    pairs, unchecked = live.memo["similar_entries"]
    findings = [_of_pair(pair, entries) for pair in pairs if not are_variants(*(entries[one] for one in pair.ids))]
    findings += [*_of_prompts(entries), *_of_answers(entries), *_of_dates(entries)]
    for edit in restorable_edits(store, live):
        entry = edit.restored if edit.restored and edit.fields == ["removed"] else entries[edit.id]
        findings.append(Finding(kind="overwritten_edit", entries=[named(entry)], edit=edit))
    if live.head.has_old_threshold:
        findings.append(Finding(kind="old_threshold", entries=[]))
    findings.sort(key=lambda finding: get_args(Kind).index(finding.kind))
    return Health(
        findings=findings[offset : offset + limit],
        total=len(findings),
        counts=Counter(finding.kind for finding in findings),
        unchecked=unchecked,
        revision=live.head.revision,
    )


def _of_pair(pair: Pair, entries: Mapping[str, Entry]) -> Finding:
    one, other = (entries[entry_id] for entry_id in pair.ids)
    shared_keys = (key for key in one.tags if key in other.tags)
    return Finding(
        kind=pair.kind,
        entries=[named(one), named(other)],
        questions=list(pair.questions),
        movable=pair.questions[0] in one.questions and pair.questions[0] != one.title,
        separating_tag=next((key for key in shared_keys if set(one.tags[key]).isdisjoint(other.tags[key])), None),
    )


def _of_prompts(entries: Mapping[str, Entry]) -> Iterator[Finding]:
    enabled = [entry for entry in entries.values() if entry.enabled]
    prompted = {prompt.id for entry in enabled for prompt in entry.prompts if prompt.id != entry.id}
    for entry in enabled:
        if entry.context_only and entry.id not in prompted:
            yield Finding(kind="unreachable", entries=[named(entry)])
        for prompt in entry.prompts:
            target = entries.get(prompt.id)
            if target is None or not target.enabled:
                yield Finding(kind="dead_prompt", entries=[named(one) for one in (entry, target) if one], prompt=prompt)


def _of_answers(entries: Mapping[str, Entry]) -> Iterator[Finding]:
    for entry in (entry for entry in entries.values() if entry.enabled):
        if found := placeholder_in(entry):
            yield Finding(kind="placeholder", entries=[named(entry)], placeholder=found)
        if languages := list(entry.outdated_translations):
            yield Finding(kind="outdated_translation", entries=[named(entry)], languages=languages)
        if parts := sections_of(entry.title, entry.answer):
            yield Finding(kind="several_questions", entries=[named(entry)], parts=parts)


def _of_dates(entries: Mapping[str, Entry]) -> Iterator[Finding]:
    now = time.time()
    for entry in (entry for entry in entries.values() if entry.enabled):
        if entry.period[1] <= now:
            yield Finding(kind="expired", entries=[named(entry)], valid_until=entry.valid_until)
        for key, values in entry.tags.items():
            if values and (column := date_column(key)) and column.is_sure:
                yield Finding(kind="unread_date", entries=[named(entry)], tag=key)
