"""The job that prepares a stored knowledge base with generated text, and what it would cost."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pydantic import BaseModel, Field

from faqmatch.curation.generating import Wanted, Writer, has_text, joined, subject_of, wanted_for
from faqmatch.entries import Generated
from faqmatch.kb.generated_text import NO_TEXT, basis_of
from faqmatch.kb.knowledge_bases import KnowledgeBases, Watcher, Written, check_same_kb
from faqmatch.kb.state import Edit, KbState
from faqmatch.models.llm import Llm
from faqmatch.models.llm_tasks import estimated_tokens
from faqmatch.store import generated as stored_texts
from faqmatch.store.kbs import Action, Head, KbStore, StoredKb


class Cost(BaseModel):
    entries: int = Field(description="The entries that get text.")
    calls: int = Field(description="One for each entry and language, less those whose reply is stored already.")
    input_tokens: int
    output_tokens: int


class GenerationReport(Cost):
    revision: int
    is_estimate: bool = Field(False, description="It is a dry run, so the figures are estimates and nothing changed.")
    dropped: int = Field(0, description="The questions and near misses that did not pass the checks.")
    failed: int = Field(0, description="The calls that gave no usable reply. The next run tries them again.")


@dataclass(frozen=True)
class _StoredReplies:
    store: KbStore
    head: Head

    def get(self, digest: str) -> Generated | None:
        with self.store.reading(self.head.name) as stored:
            return stored_texts.read_text(stored, digest)

    def put(self, digest: str, generated: Generated) -> None:
        with self.store.writing(self.head.name) as stored:
            check_same_kb(self.head, stored.head)
            stored_texts.put_text(self.store.database, stored, digest, generated)


def estimate(store: KbStore, live: KbState, llm: Llm | None) -> GenerationReport:
    with store.reading(live.head.name) as stored:
        uses = stored_texts.read_uses(stored)
    wanted = _wanted(live, uses, None, llm.settings.model if llm else "")
    tokens = {one.digest: estimated_tokens(one.entry) for one in wanted if one.digest not in uses}.values()
    return GenerationReport(
        entries=len({one.entry.id for one in wanted if one.rejection not in uses}),
        calls=len(tokens),
        input_tokens=sum(sent for sent, _ in tokens),
        output_tokens=sum(got for _, got in tokens),
        revision=live.head.revision,
        is_estimate=True,
    )


def due_since(stored: StoredKb, revision: int) -> set[str] | None:
    """The entries that a change has left without text, or None for all. Text that an admin deleted stays deleted."""
    old, new = stored.settings_at(revision), stored.head.settings
    if not revision or {new.language, *new.languages} - {old.language, *old.languages}:
        return None
    return {
        after.id
        for number in range(revision, stored.head.revision)
        for before, after in stored.changes(number, number + 1).values()
        if after and after.enabled and not has_text(after)
        if not (before and before.enabled and basis_of(before) == basis_of(after))
    }


def prepare(kbs: KnowledgeBases, kb: str, llm: Llm, key_name: str, since: int, watcher: Watcher) -> GenerationReport:
    """Write what is due since a revision, as one new revision, and turn generating on."""
    with kbs.store.reading(kb) as stored:
        revision, due, uses = stored.head.revision, due_since(stored, since), stored_texts.read_uses(stored)
    live = kbs.latest(kb)
    wanted = _wanted(live, uses, due, llm.settings.model)
    writer = Writer(llm, live.snapshot, _StoredReplies(kbs.store, live.head), watcher.step)
    texts, counts = writer.texts(wanted), writer.counts

    def plan(now: KbState) -> Edit:
        check_same_kb(live.head, now.head)
        current = (one for one in map(now.entries.get, texts) if one)
        entries = (one for one in current if basis_of(one) == basis_of(live.entries[one.id]))
        pairs = ((one, replace(one, generated=joined([one.generated, texts[one.id]]))) for one in entries)
        return Edit(Action("generate", "Generated questions"), {new.id: new for old, new in pairs if new != old})

    def report(written: Written) -> GenerationReport:
        return GenerationReport(
            entries=len(written.edit.changes),
            input_tokens=counts["input"],
            output_tokens=counts["output"],
            revision=written.after.head.revision,
            **{name: counts[name] for name in ("calls", "dropped", "failed")},
        )

    def finish(stored: StoredKb, written: Written) -> None:
        for one in wanted:
            if texts.get(one.entry.id) == NO_TEXT:
                stored_texts.put_text(kbs.store.database, stored, one.rejection, NO_TEXT)
        stored_texts.mark_used(stored, [one.digest for one in wanted])
        stored_texts.put_preparation(kbs.store.database, stored, revision=revision)
        watcher.finish(stored, report(written))

    return report(kbs.commit(kbs.preview(kb, plan, progress=watcher.progress), key_name, finish))


def remove_text(live: KbState) -> Edit:
    entries = {one.id: replace(one, generated=NO_TEXT) for one in live.entries.values() if has_text(one)}
    return Edit(Action("generate", "Deleted the generated questions"), entries)


def _wanted(live: KbState, uses: dict[str, bool], ids: Collection[str] | None, model: str) -> Sequence[Wanted]:
    """An entry that has our text lacks only the languages that were added since. One with its owner's is left alone."""
    entries = live.entries.values() if ids is None else filter(None, map(live.entries.get, sorted(ids)))
    by_entry, used = defaultdict(list), {subject_of(digest) for digest, is_used in uses.items() if is_used}
    for one in wanted_for(entries, live.head.settings, model):
        by_entry[one.entry.id].append(one)
    return [
        one
        for own in by_entry.values()
        for is_ours in [any(one.subject in used for one in own)]
        for one in own
        if not has_text(one.entry) or (is_ours and one.subject not in used)
    ]
