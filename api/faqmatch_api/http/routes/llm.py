"""What a knowledge base does with the service's LLM: generated text, verdicts to accept, and the count of calls."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from faqmatch.curation import preparation, verdicts
from faqmatch.curation.llm_calls import LlmCalls, read_llm_calls
from faqmatch.curation.undo import Receipt
from faqmatch.service.jobs import Job
from faqmatch.service.preparing import Generation
from faqmatch.text import FilledText
from faqmatch_api.http.parameters import Body, Caller, Kb, TheService, WriteReceipt, write_notes
from faqmatch_api.http.policy import ADMIN, keyed_router

router = keyed_router("LLM", ADMIN, prefix="/kbs/{kb}")


class Settled(Body):
    accept: list[FilledText] = Field([], description="The ids of the queries whose verdicts are right.")
    dismiss: list[FilledText] = Field([], description="The ids of those whose verdicts are dropped.")


@router.get("/generate")
def read_generation(kb: Kb, service: TheService) -> Generation:
    """Show how many entries have generated text, and estimate the tokens that the others would take."""
    return service.preparer.status(kb)


@router.post("/generate", status_code=202)
def generate(
    kb: Kb,
    service: TheService,
    caller: Caller,
    dry_run: Annotated[bool, Query(description="Only estimate the calls and their tokens.")] = False,
) -> Job:
    """Have the LLM write questions for the entries that lack them, in a job, and from then on as entries change."""
    if dry_run:
        return service.preparer.estimate(kb, caller.key_id)
    return service.preparer.generate(kb, caller.key_id, caller.name)


@router.delete("/generate")
def stop_generating(
    kb: Kb,
    service: TheService,
    caller: Caller,
    keep_text: Annotated[bool, Query(description="Leave the text that the entries have.")] = False,
) -> WriteReceipt:
    """Turn generating off, and delete the generated text of all entries."""
    service.preparer.turn_off(kb)
    live = service.kbs.latest(kb) if keep_text else service.kbs.write(kb, preparation.remove_text, caller.name).after
    return WriteReceipt(revision=live.head.revision)


@router.get("/inbox/verdicts", dependencies=[Depends(write_notes)])
def read_verdicts(kb: Kb, service: TheService) -> verdicts.Verdicts:
    """List the LLM's clear verdicts on kept queries, by entry."""
    return verdicts.read(service.kbs.store, service.kbs.latest(kb))


@router.post("/inbox/verdicts")
def settle_verdicts(kb: Kb, asked: Settled, service: TheService, caller: Caller) -> Receipt:
    """Accept verdicts as learned questions and counter-examples, in one revision, or dismiss them."""
    return verdicts.settle(service.kbs, kb, set(asked.accept), set(asked.dismiss), service.limits, caller.name)


@router.get("/llm-calls", dependencies=[Depends(write_notes)])
def read_calls(kb: Kb, service: TheService, days: Annotated[int, Query(ge=1, le=90)] = 7) -> LlmCalls:
    """Count the calls that were made in doubt, their tokens and their share of the traffic, up to and with today."""
    return read_llm_calls(service.kbs.store, service.llm_usage, kb, days)
