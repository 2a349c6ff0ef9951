"""The entries that a request may be answered with, given its filters and the time."""

import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from faqmatch.arrays import Mask
from faqmatch.entries import Prompt
from faqmatch.matching.readings import Previous, Reading
from faqmatch.results import MAX_TOP_K, MatchOptions
from faqmatch.snapshot.snapshot import Selection, Snapshot
from faqmatch.snapshot.variants import Choice
from faqmatch.variants import audience_of, tags_among

_KEPT_AUDIENCES = 32
_VARIANTS_COMPARED = 10


class Audience(NamedTuple):
    """What a knowledge base is to the customers with one set of filters, between two of its entries' dates."""

    valid: Mask  # By slot, whether the entry passes the filters and is within its dates.
    selection: Selection  # It leaves out the context-only entries, and each variant that another answers for.
    choice: Choice | None
    hint: str | None  # What is probably wrong with the filters.

    def after(self, snapshot: Snapshot, previous: Previous | None) -> Selection:
        """A context-only entry is selected only if the previous answer has a prompt to it."""
        prompted = [slot for _, slot in previous.prompts if not snapshot.standalone.slots[slot]] if previous else []
        return self.selection.including(prompted) if prompted else self.selection

    def prompts(self, snapshot: Snapshot, prompts: Sequence[Prompt]) -> list[tuple[str, int]]:
        """The text of each prompt that is offered, and the slot that it leads to."""
        offered = []
        for prompt in prompts:
            if (slot := snapshot.slot_of(prompt.id)) is not None and self.valid[slot]:
                heir = self.choice.heirs.item(slot) if self.choice and self.choice.overridden[slot] else slot
                offered.append((prompt.text, heir))
        return list(dict.fromkeys(offered))

    def offered(self, snapshot: Snapshot, prompts: Sequence[Prompt]) -> list[Prompt]:
        return [Prompt(text, snapshot.entry_id(slot)) for text, slot in self.prompts(snapshot, prompts)]

    def turn(self, snapshot: Snapshot, message: str, slot: int | None) -> Previous:
        return Previous(message, slot, () if slot is None else self.prompts(snapshot, snapshot.shown(slot).prompts))

    def tie(self, snapshot: Snapshot, slot: int, matched_row: int, selection: Selection) -> Reading | None:
        """If no variant of this entry is the best, the question that they share, with one entry for each answer."""
        if not (self.choice and snapshot.variants and self.choice.is_tied[slot]):
            return None
        for row, slots in snapshot.variants.tied_with(slot, matched_row, self.choice):
            slots = np.concatenate([[slot], slots[selection.slots[slots]]])
            slots = slots[np.sort(np.unique(snapshot.answer_hashes(slots), return_index=True)[1])]
            if len(slots) > 1:
                return Reading(snapshot.question(row), selection.only(slots[:MAX_TOP_K].tolist()), "variants")
        return None


def audience_for(snapshot: Snapshot, options: MatchOptions, now: float | None = None) -> Audience:
    """A bot sends the same few filters again and again, so the latest results are kept."""
    now = time.time() if now is None else now
    filters, required = options.filters or {}, options.required_tags()
    key = (
        blake2b(repr((filters, required)).encode()).digest(),
        options.include_untagged,
        bisect_right(snapshot.dates, now),
    )
    audience: Audience | None = snapshot.audiences.get(key)
    if audience is None:
        if len(snapshot.audiences) >= _KEPT_AUDIENCES:
            snapshot.audiences.clear()
        audience = snapshot.audiences[key] = _audience(snapshot, options, now)
    return audience


def _audience(snapshot: Snapshot, options: MatchOptions, now: float) -> Audience:
    filters, required = options.filters or {}, options.required_tags()
    passing = snapshot.filtered(snapshot.enabled, filters, options.include_untagged)
    for tags in required:
        passing = snapshot.with_any_tag(passing, tags)
    valid = passing.slots & snapshot.valid_at(now)
    slots = valid & snapshot.standalone.slots
    hint = next(_filter_faults(snapshot, filters, now, slots), None)
    if not snapshot.variants:
        return Audience(valid, Selection(snapshot.segments, slots), None, hint)
    # A key that is in the wrong case has filtered nothing out, so it must not make a tagged variant fit.
    keys = [*filter(snapshot.has_metadata_key, filters), *(key for tags in required for key, _ in tags)]
    choice = snapshot.variants.choose(valid, keys)
    slots &= choice.heirs == np.arange(len(slots))
    return Audience(valid, Selection(snapshot.segments, slots, choice), choice, hint)


def _filter_faults(snapshot: Snapshot, filters: Mapping[str, Sequence[str]], now: float, served: Mask) -> Iterator[str]:
    """Only the request's own values are named. Of a private key's, no more is said than the candidates show."""
    for key in filters:
        if not snapshot.has_metadata_key(key):
            alike = sorted(known for known in snapshot.metadata_keys if known.casefold() == key.casefold())
            remedy = f" Did you mean {alike[0]!r}? Upper and lower case differ." if alike else ""
            yield f"No entry has the metadata key {key!r}.{remedy}"
    for key, values in filters.items():
        if key in snapshot.metadata_keys:
            absent = [value for value in values if not snapshot.has_metadata_value(key, value)]
        else:
            tagged = snapshot.filtered(snapshot.enabled, {key: values}, False).slots
            absent = [] if (tagged & snapshot.standalone.slots & snapshot.valid_at(now)).any() else list(values)
        for value in absent:
            yield f"No entry that is served has {value[:100]!r} among its values of {key!r}."
    if filters and not served.any():
        yield "No entry that is served has these metadata values together."


def tie_hint(snapshot: Snapshot, tie: Reading) -> str:
    """It names the keys by which the variants differ, and none of their values. A private key of prose is left out."""
    slots = np.flatnonzero(tie.selection.slots)[:_VARIANTS_COMPARED].tolist()
    audiences = [audience_of(snapshot.entries[snapshot.entry_id(slot)].tags) for slot in slots]

    def is_named(key: str) -> bool:
        values = [audience.get(key, set()) for audience in audiences]
        are_tags = bool(tags_among(set[str]().union(*values)))
        return any(own != values[0] for own in values) and (are_tags or key in snapshot.metadata_keys)

    keys = " or ".join(map(repr, filter(is_named, sorted(set[str]().union(*audiences)))))
    remedy = f"Send one value of {keys} in `filters`." if keys else "Their metadata or dates should tell them apart."
    return f"Several variants of the answer fit equally well. {remedy}"
