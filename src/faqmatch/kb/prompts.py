"""The prompts of an entry that a bot asks for by its id, without a match."""

from collections.abc import Sequence

from faqmatch.entries import Prompt
from faqmatch.kb.state import KbState
from faqmatch.matching.filters import audience_for
from faqmatch.results import MatchOptions


def offered_prompts(live: KbState, prompts: Sequence[Prompt], options: MatchOptions) -> list[Prompt]:
    """Those that the filters and the present time allow, each leading to the variant that answers."""
    return audience_for(live.snapshot, options).offered(live.snapshot, prompts)
