"""What customers have asked: the inbox and its actions, the review, the counts and the report."""

from typing import Annotated, Literal, Self

from fastapi import Depends, Query
from pydantic import ConfigDict, Field, model_validator

from faqmatch.curation import inbox, inbox_actions, report, review, traffic
from faqmatch.curation.undo import Receipt
from faqmatch.entries import EntryId, Metadata
from faqmatch.store.counts import LONGEST_PERIOD_DAYS
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, Caller, Kb, Limit, Offset, TheService, WriteReceipt, write_notes
from faqmatch_api.http.policy import ADMIN, VIEWER, declare, keyed_router
from faqmatch_api.http.routes.entries import NewEntry

router = keyed_router("inbox", ADMIN, prefix="/kbs/{kb}", dependencies=[Depends(write_notes)])

Days = Annotated[int, Query(ge=1, le=LONGEST_PERIOD_DAYS)]


class Verdict(Body):
    request_id: Annotated[FilledText, Field(max_length=64, examples=["0" * 32])]
    right: Annotated[bool, Field(strict=True)]


class InboxAction(Body):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"action": "phrasings", "queries": ["my card is gone"], "id": "card-lost"}]}
    )

    action: Literal["phrasings", "entry", "counter_examples", "label", "dismiss", "erase"]
    queries: Annotated[list[FilledText], Field(min_length=1, max_length=1_000)]
    id: EntryId | None = Field(None, description="The entry to add them to. With `label`, null says that none fits.")
    entry: NewEntry | None = Field(None, description="With `entry`, the new entry and all its questions.")
    filters: Metadata | None = Field(
        None, description="Act only for these filters, or with `{}` for none. By default, for all who asked."
    )
    include_untagged: bool = False
    learned: bool = Field(True, description="Whether customers wrote the queries. Send false for an admin's own.")
    take: bool = Field(False, description="Take the queries away from entries that have them, in place of a 409.")
    undoable: bool = Field(False, description="Also answer with `changed` and `undo`.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.action == "entry") != (self.entry is not None):
            raise ValueError("`entry` goes with the action entry, and with no other")
        if self.action != "label" and (self.action in ("phrasings", "counter_examples")) != (self.id is not None):
            raise ValueError("phrasings and counter_examples need `id`, label may have it, and no other action")
        return self


@router.get("/inbox")
def read_inbox(
    kb: Kb, service: TheService, offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=100)] = 20
) -> inbox.Inbox:
    """List the queries that got no answer or got feedback, grouped by meaning."""
    return inbox.read_inbox(service.kbs.store, service.kbs.latest(kb), offset, limit)


@router.post("/inbox")
def act_on_queries(kb: Kb, asked: InboxAction, service: TheService, caller: Caller) -> WriteReceipt:
    """Settle queries, in at most one revision. Feedback that this accepts becomes labelled queries."""
    for query in asked.queries:
        service.limits.check_query(query)
    service.limits.check_filters(asked.filters)
    audience = None if asked.filters is None else asked.model_dump(include={"filters", "include_untagged"})
    actions = inbox_actions.Actions(
        service.kbs, service.limits, kb, caller.name, asked.queries, asked.learned, asked.take, audience
    )
    receipt = _applied(asked, actions)
    return WriteReceipt(**dict(receipt)) if asked.undoable else WriteReceipt(revision=receipt.revision)


def _applied(asked: InboxAction, actions: inbox_actions.Actions) -> Receipt:
    match asked:
        case InboxAction(entry=NewEntry() as new):
            return actions.add_entry(new.given())
        case InboxAction(action="phrasings", id=str(entry_id)):
            return actions.add_phrasings(entry_id)
        case InboxAction(action="counter_examples", id=str(entry_id)):
            return actions.add_counter_examples(entry_id)
        case InboxAction(action="label"):
            return actions.label(asked.id)
        case InboxAction(action="erase"):
            return actions.erase()
        case _:
            return actions.dismiss()


@router.delete("/inbox", status_code=204)
def erase_queries(kb: Kb, service: TheService) -> None:
    """Erase all kept query text and all pending feedback. Entries, labelled queries and counts stay."""
    inbox_actions.erase(service.kbs, kb)


@router.get("/traffic")
def read_traffic(kb: Kb, service: TheService, days: Days = 7, limit: Limit = 20) -> traffic.Traffic:
    """Count the outcomes by hour, and list the entries most and never given as the answer."""
    return traffic.read_traffic(service.kbs.store, service.kbs.latest(kb), days, limit)


@router.get("/review")
def read_review(
    kb: Kb,
    service: TheService,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    max_wrong: Annotated[float, Query(ge=0.0001, lt=1, description="The share of answers that may be wrong.")] = 0.05,
) -> review.Review:
    """Sample the recent answers at random, and give the measured share that is right and a threshold for a goal."""
    return review.read_review(service.kbs.store, service.kbs.latest(kb), limit, max_wrong)


@router.post("/review")
def judge_answer(kb: Kb, verdict: Verdict, service: TheService) -> Receipt:
    """Call an answer of the review right or wrong. It becomes a labelled query, and a wrong one goes to the inbox."""
    return review.judge(service.kbs.store, kb, verdict.request_id, is_right=verdict.right)


@router.get("/report")
@declare(VIEWER)
def read_report(kb: Kb, service: TheService, days: Days = 7) -> report.Report:
    """Report on a period: outcomes against the period before, measured quality, gaps, and entries voted down."""
    return report.read_report(service.kbs.store, service.kbs.latest(kb), days)
