"""Labelled queries, and what they say about a knowledge base."""

from typing import Annotated, Self

from fastapi import Query
from pydantic import BaseModel, Field, model_validator

from faqmatch.curation import labelled
from faqmatch.curation.failures import Failure, failure_of
from faqmatch.curation.undo import Labels, Receipt, expanded
from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.evaluation.calibration import Calibration, calibrate
from faqmatch.evaluation.figures import Evaluation, Figures, Point, evaluate
from faqmatch.kb import editing
from faqmatch.kb.state import KbState
from faqmatch.progress import Progress
from faqmatch.service.service import Service
from faqmatch.store.queries import labelled_queries_of
from faqmatch_api.http.parameters import Body, Caller, Kb, Limit, Offset, TheService, WhileCallerWaits
from faqmatch_api.http.policy import ADMIN, keyed_router

router = keyed_router("quality", ADMIN, prefix="/kbs/{kb}")

_CURVE_POINTS = 200
_FAILURES = 200

Untaught = Annotated[bool, Query(description="Only those that are scored: no entry holds them, and theirs is enabled.")]


class Queries(Body):
    queries: list[LabelledQuery] = Field(examples=[[{"query": "my card is gone", "ids": ["card-lost"]}]])


class QueryChanges(Body):
    labels: Labels = Field(
        {},
        examples=[{"my card is gone": ["card-lost"]}],
        description="The right ids of queries that have no filters and no context. Null deletes the query.",
    )
    expected: Labels = Field(
        {}, description="Refuse with 409 unless these are the stored ids. Null means that the query is not stored."
    )
    remove: list[LabelledQuery] = Field([], description="Delete these. It is a 409 unless they are stored just so.")
    add: list[LabelledQuery] = Field([], description="Store these. It is a 409 if one is stored and not removed.")


class QueryCount(BaseModel):
    total: int


class EvaluationRequest(Body):
    queries: list[LabelledQuery] | None = Field(None, description="By default, the stored ones that no entry holds.")
    ask_llm: bool = Field(True, description="With the verifier `llm`, ask it in doubt, within the daily budget.")


class CalibrationRequest(EvaluationRequest):
    max_wrong: Annotated[float, Field(ge=0.0001, lt=1, strict=True)] | None = Field(
        None, examples=[0.05], description="The share of answers that may be wrong."
    )
    youden: bool = Field(False, description="Maximise Youden's index instead.")
    dry_run: bool = Field(False, description="Do not store the threshold.")

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        if self.youden == (self.max_wrong is not None):
            raise ValueError("give either max_wrong or youden")
        return self


class EvaluationResult(Figures):
    curve: list[Point] = Field(description=f"About {_CURVE_POINTS} thresholds at most, the highest first.")
    failed: int = Field(description="The queries that get a wrong answer, or not their right one.")
    failures: list[Failure] = Field(description=f"The first {_FAILURES} of those. Wrong answers come first.")


class CalibrationResult(Calibration):
    revision: int


@router.get("/queries")
def list_queries(kb: Kb, service: TheService, untaught: Untaught = False) -> Queries:
    """List the labelled queries. Calibration and import previews use them."""
    store = service.kbs.store
    return Queries(
        queries=labelled.untaught(store, service.kbs.latest(kb)) if untaught else labelled_queries_of(store, kb)
    )


@router.post("/queries")
def add_queries(kb: Kb, given: Queries, service: TheService) -> QueryCount:
    """Store labelled queries. No ids means that no entry fits."""
    labelled.check(given.queries, service.kbs.latest(kb).entries, service.limits)
    return QueryCount(total=labelled.add(service.kbs.store, kb, given.queries))


@router.get("/queries/page", include_in_schema=False)
def search_queries(
    kb: Kb,
    service: TheService,
    search: Annotated[str, Query(max_length=200)] = "",
    offset: Offset = 0,
    limit: Limit = 100,
) -> labelled.QueryPage:
    """List some of the labelled queries, with their entries, and say which of them the figures leave out."""
    return labelled.page(service.kbs.store, service.kbs.latest(kb), search, offset, limit)


@router.patch("/queries")
def change_queries(kb: Kb, given: QueryChanges, service: TheService) -> Receipt:
    """Add, relabel and delete labelled queries, in one step."""
    live, (kept, deleted), (present, absent) = service.kbs.latest(kb), expanded(given.labels), expanded(given.expected)
    labelled.check([*kept, *given.add], live.entries, service.limits)
    removed = {one.key for one in given.remove}
    absent += [one for one in given.add if one.key not in removed]
    undo = labelled.change(
        service.kbs.store, kb, kept + given.add, [*deleted, *given.remove], present + given.remove, absent
    )
    return Receipt(revision=live.head.revision, changed=undo.relabelled, undo=undo)


@router.delete("/queries", status_code=204)
def clear_queries(kb: Kb, service: TheService) -> None:
    """Delete all the labelled queries."""
    labelled.clear(service.kbs.store, kb)


@router.post("/evaluate")
def evaluate_kb(kb: Kb, asked: EvaluationRequest, service: TheService, progress: WhileCallerWaits) -> EvaluationResult:
    """Score the knowledge base on labelled queries, and say which of them fail."""
    live = service.kbs.latest(kb)
    evaluation = _evaluated(service, live, asked, progress)
    curve, failed = evaluation.curve(), evaluation.failures()
    return EvaluationResult(
        **dict(evaluation.figures()),
        curve=curve[:: -(len(curve) // _CURVE_POINTS + 1)][::-1],
        failed=len(failed),
        failures=[failure_of(trial, live) for trial in failed[:_FAILURES]],
    )


@router.post("/calibrate")
def calibrate_kb(
    kb: Kb, asked: CalibrationRequest, service: TheService, caller: Caller, progress: WhileCallerWaits
) -> CalibrationResult:
    """Find the threshold that meets a goal, and store it. It holds until the models or the ranker change."""
    live = service.kbs.latest(kb)
    found = calibrate(_evaluated(service, live, asked, progress), asked.max_wrong)
    if not asked.dry_run:
        live = service.kbs.write(kb, editing.set_threshold(found.threshold, live.head.settings), caller.name).after
    return CalibrationResult(**dict(found), revision=live.head.revision)


def _evaluated(service: Service, live: KbState, asked: EvaluationRequest, progress: Progress) -> Evaluation:
    if asked.queries is not None:
        labelled.check(asked.queries, live.entries, service.limits)
    queries = labelled.untaught(service.kbs.store, live) if asked.queries is None else asked.queries
    if not queries:
        remedy = "Send some, store some with POST /kbs/{kb}/queries, or accept feedback."
        cause = "There are no labelled queries, other than those that entries hold."
        raise InvalidInputError(cause, remedy, code="too_few_queries")
    return evaluate(live.snapshot, queries, progress, may_ask_llm=asked.ask_llm)
