"""Phrasings that an LLM suggests for an entry."""

from faqmatch.entries import EntryId
from faqmatch.errors import ConflictError
from faqmatch.kb import editing
from faqmatch.models.llm import NO_LLM
from faqmatch.models.llm_tasks import SuggestedQuestions, suggest_questions
from faqmatch_api.http.parameters import Kb, TheService
from faqmatch_api.http.policy import ADMIN, keyed_router

router = keyed_router("entries", ADMIN, prefix="/kbs/{kb}")


@router.post("/entries/{id:text}/suggested-questions")
def suggested_questions(kb: Kb, id: EntryId, service: TheService) -> SuggestedQuestions:
    """Ask the service's LLM endpoint for more phrasings. It gets the entry's text, and nothing is stored."""
    entry = editing.entry_of(service.kbs.latest(kb), id)
    if service.llm is None:
        raise ConflictError(*NO_LLM, code="llm_not_configured")
    return suggest_questions(service.llm, entry)
