"""The filters that an admin can try."""

from collections import defaultdict

from faqmatch.kb.state import KbState
from faqmatch.variants import audience_of, tags_among

_MOST_KEYS = 20
_MOST_VALUES = 300


def audiences_in(live: KbState) -> dict[str, list[str]]:
    """Each key's values, for the keys that have few and short ones."""
    if "audiences" not in live.memo:
        found: dict[str, set[str]] = defaultdict(set)
        for entry in live.entries.values():
            for key, values in audience_of(entry.tags).items():
                found[key] |= values
        tags = ((key, tags_among(values)) for key, values in sorted(found.items()))
        live.memo["audiences"] = dict([(key, own) for key, own in tags if 0 < len(own) <= _MOST_VALUES][:_MOST_KEYS])
    audiences: dict[str, list[str]] = live.memo["audiences"]
    return audiences
