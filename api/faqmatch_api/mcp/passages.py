"""An agent gets a passage in place of a long article, because every character takes room in its context."""

from pydantic import Field

from faqmatch.results import Candidate, MatchResult
from faqmatch_api.http.routes.matching import MatchRequest

_LONGEST_WHOLE_ANSWER = 1_500


class AgentRequest(MatchRequest):
    whole_answer: bool = Field(False, description="Give long articles whole, and not only their passages.")


def for_agent(result: MatchResult, asked: AgentRequest) -> MatchResult:
    if asked.whole_answer:
        return result
    shortened = {
        "match": result.match and _shortened(result.match),
        "candidates": [*map(_shortened, result.candidates)],
        "parts": [part.model_copy(update={"match": part.match and _shortened(part.match)}) for part in result.parts],
    }
    return result.model_copy(update=shortened)


def _shortened(candidate: Candidate) -> Candidate:
    if len(candidate.answer) <= _LONGEST_WHOLE_ANSWER:
        return candidate
    passage = candidate.passage or _opening(candidate.answer)
    return candidate.model_copy(update={"answer": passage, "passage": passage})


def _opening(answer: str) -> str:
    """It ends with a paragraph if one ends in the second half of the room, and else with a sentence or a word."""
    ends = (answer.rfind(mark, _LONGEST_WHOLE_ANSWER // 2, _LONGEST_WHOLE_ANSWER) + 1 for mark in ("\n\n", ". ", " "))
    return answer[: next(filter(None, ends), _LONGEST_WHOLE_ANSWER)].rstrip()
