"""Measuring the share of right answers, from an admin's verdicts on a random sample of those that customers got."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256

from pydantic import BaseModel, Field

from faqmatch.curation.undo import Receipt, relabel
from faqmatch.entries import AskedQuery
from faqmatch.errors import NotFoundError
from faqmatch.evaluation.calibration import FEWEST_QUERIES, SURE, Estimate, certainty_of, estimate, within
from faqmatch.evaluation.figures import curve_of
from faqmatch.kb.search import NamedEntry, named
from faqmatch.kb.state import KbState
from faqmatch.kb_settings import same_models
from faqmatch.store.counts import start_of_period
from faqmatch.store.customer_queries import (
    CAPS,
    KEPT_DAYS,
    CustomerQuery,
    find_customer_query,
    put_customer_queries,
    read_customer_queries,
)
from faqmatch.store.kbs import KbStore, StoredKb
from faqmatch.store.queries import read_labelled
from faqmatch.store.reviews import ReviewedAnswer, put_reviewed, read_reviewed

# This is far below the cap on answered queries, past which those with feedback would be too many in the sample.
_RECENT_ANSWERS = 5_000


class GivenAnswer(BaseModel):
    """The confidence is left out, because it would sway the verdict."""

    request_id: str
    time: datetime
    asked: AskedQuery
    entry: NamedEntry | None = Field(description="The entry as it is now. It is null if it has been deleted.")


class Measured(BaseModel):
    reviewed: int
    right: int
    share_right: Estimate | None


class Offer(BaseModel):
    threshold: float
    certainty: float = Field(description="How sure the verdicts make it that the threshold keeps to `max_wrong`.")
    answers_kept: float = Field(description="The share of the reviewed answers that it would still give.")


class Review(BaseModel):
    answers: list[GivenAnswer] = Field(description="A random sample of the recent answers that have no verdict.")
    measured: Measured = Field(description=f"From the verdicts on the answers of the last {KEPT_DAYS} days.")
    threshold: float
    offer: Offer | None = Field(description="Null while more verdicts are needed, or if no threshold meets the goal.")
    verdicts_needed: int = Field(
        description="How many more an offer takes. Other models, or a lower threshold, start the count again."
    )
    keep_queries: bool


def read_review(store: KbStore, live: KbState, limit: int, max_wrong: float) -> Review:
    with store.reading(live.head.name) as stored:
        rows = [row for row in read_customer_queries(stored, CAPS.keys()) if row.confidence is not None]
        verdicts, since = read_reviewed(stored, start_of_period(KEPT_DAYS)), _comparable_since(stored)
    judged = {verdict.request_id for verdict in verdicts}
    waiting = [row for row in rows[-_RECENT_ANSWERS:] if row.id not in judged]
    # The order is random but fixed, so that loading the review again does not skip a hard case.
    waiting.sort(key=lambda row: sha256(row.id.encode()).digest())
    comparable, threshold = [one for one in verdicts if one.time >= since], live.head.settings.threshold_in_use
    # Since the threshold was raised, only surer answers have been drawn, and they would flatter a lower one.
    still_given = [one for one in comparable if one.confidence >= threshold]
    needed = max(FEWEST_QUERIES - len(comparable), 0 if still_given else 1)
    return Review(
        answers=[_given(row, live) for row in waiting[:limit]],
        measured=measured(verdicts),
        threshold=threshold,
        offer=None if needed else _offer(still_given, max_wrong, threshold),
        verdicts_needed=needed,
        keep_queries=live.head.settings.keep_queries,
    )


def measured(verdicts: Sequence[ReviewedAnswer]) -> Measured:
    right = sum(verdict.is_right for verdict in verdicts)
    return Measured(
        reviewed=len(verdicts), right=right, share_right=estimate(right, len(verdicts)) if verdicts else None
    )


def judge(store: KbStore, kb: str, request_id: str, *, is_right: bool) -> Receipt:
    """The verdict also becomes a labelled query, and a wrong answer goes to the inbox to be mended."""
    with store.writing(kb) as stored:
        row = find_customer_query(stored, request_id)
        if row is None or row.answered_id is None or row.confidence is None:
            cause = f"The knowledge base {kb!r} keeps no such answer, or keeps it no longer."
            raise NotFoundError(cause, "Read the review again.", code="unknown_request")
        put_reviewed(stored, ReviewedAnswer(row.id, row.time, row.confidence, is_right))
        asked, given = row.asked, {row.answered_id}
        old = next((one for one in read_labelled(stored) if one.key == asked.key), None)
        ids, wrong_ids = (set(old.ids), set(old.wrong_ids)) if old else (set(), set())
        if is_right:
            ids, wrong_ids = ids | given, wrong_ids - given
        elif not (old and old.fits_no_entry):
            ids, wrong_ids = ids - given, wrong_ids | given
        undo = relabel(stored, [asked.labelled(tuple(sorted(ids)), tuple(sorted(wrong_ids)))])
        undo.reviews = [row.id]
        if not is_right and row.can_wait_in_inbox and row.kind in ("settled", "confirmed"):
            put_customer_queries(store.database, stored, [row._replace(kind="unhelpful")])
            undo.inbox = {row.id: row.kind}
        return Receipt(revision=stored.head.revision, changed=1, undo=undo)


def _given(row: CustomerQuery, live: KbState) -> GivenAnswer:
    entry = live.entries.get(row.answered_id or "")
    return GivenAnswer(request_id=row.id, time=row.time, asked=row.asked, entry=named(entry) if entry else None)


def _offer(verdicts: Sequence[ReviewedAnswer], max_wrong: float, threshold: float) -> Offer | None:
    """The verdicts are a sample of what `threshold` answers, so they say nothing of a lower one."""
    curve = curve_of(((one.confidence, one.is_right) for one in verdicts), len(verdicts))
    everything, choice = curve[-1], within(curve, max_wrong)
    certainty = certainty_of(everything, max_wrong)
    # A threshold that meets the goal is raised only if the verdicts are surer of the higher one.
    if everything.precision >= 1 - max_wrong and certainty >= min(SURE, (choice and choice.certainty) or 0):
        return Offer(threshold=threshold, certainty=certainty, answers_kept=1)
    if choice is None:
        return None
    point = choice.point
    return Offer(threshold=point.threshold, certainty=choice.certainty, answers_kept=point.answered / len(verdicts))


def _comparable_since(stored: StoredKb) -> float:
    """Other models' confidences are on another scale, and a higher threshold gave none of today's doubtful answers."""
    since, now = 0.0, stored.head.settings
    for time, settings in stored.changes_of_settings():
        if not same_models(settings, now) or settings.threshold_in_use > now.threshold_in_use:
            return since
        since = time
    return 0.0
