"""The labelled queries that a knowledge base fails on, and why."""

from pydantic import BaseModel, Field

from faqmatch.curation.labelled import entries_named
from faqmatch.entries import LabelledQuery
from faqmatch.evaluation.figures import Fault, Trial
from faqmatch.kb.search import NamedEntry
from faqmatch.kb.state import KbState
from faqmatch.results import Candidate, Outcome


class Failure(BaseModel):
    labelled: LabelledQuery
    entries: list[NamedEntry] = Field(description="The entries that it names.")
    fault: Fault = Field(
        description="Where there is no answer, the right entry is first (`held_back`), behind another (`outranked`), "
        "or not among the candidates (`not_found`)."
    )
    outcome: Outcome
    reason: str
    hint: str | None
    best: Candidate | None


def failure_of(trial: Trial, live: KbState) -> Failure:
    result = trial.result
    return Failure(
        labelled=trial.query,
        entries=entries_named(trial.query, live),
        fault=trial.fault,
        outcome=result.outcome,
        reason=result.reason,
        hint=result.hint,
        best=next(iter(result.candidates), None),
    )
