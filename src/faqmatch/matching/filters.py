"""The entries that a request may be answered with."""

from faqmatch.matching.readings import Previous, prompts_after
from faqmatch.results import MatchOptions
from faqmatch.snapshot.snapshot import Selection, Snapshot


def selection_of(snapshot: Snapshot, options: MatchOptions, previous: Previous | None) -> Selection:
    """A context-only entry is selected only if the previous answer has a prompt to it."""
    prompted = [slot for _, slot in prompts_after(snapshot, previous)]
    selection = snapshot.standalone.including(prompted) if prompted else snapshot.standalone
    for tags in options.required_tags():
        selection = snapshot.with_any_tag(selection, tags)
    return snapshot.filtered(selection, options.filters, options.include_untagged) if options.filters else selection


def filter_hint(snapshot: Snapshot, options: MatchOptions, selection: Selection) -> str | None:
    """What is probably wrong with the filters, if anything."""
    if not options.filters:
        return None
    for key in options.filters:
        if not snapshot.has_metadata_key(key):
            alike = sorted(known for known in snapshot.metadata_keys if known.casefold() == key.casefold())
            remedy = f" Did you mean {alike[0]!r}? Upper and lower case differ." if alike else ""
            return f"No entry has the metadata key {key!r}.{remedy}"
    return None if selection.slots.any() else "No entry has these metadata values. Upper and lower case differ."
