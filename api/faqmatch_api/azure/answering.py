"""Finds the answers to a question from either API."""

from collections.abc import Sequence
from typing import NamedTuple

from fastapi import Request

from faqmatch.entries import Entry, Prompt
from faqmatch.kb.prompts import offered_prompts
from faqmatch.kb.state import KbState
from faqmatch.results import Candidate, Context, MatchOptions, MatchRequest, MatchResult
from faqmatch_api.azure.questions import Question, Tags
from faqmatch_api.http.matches import load_kb, run_match, run_on_thread


class Answer(NamedTuple):
    """What a customer may see of an entry."""

    id: str
    text: str
    confidence: float
    metadata: dict[str, list[str]]
    prompts: Sequence[Prompt]
    questions: list[str]
    is_context_only: bool


class _FilteredOptions(MatchOptions):
    tags: list[Tags]

    def required_tags(self) -> list[Tags]:
        return self.tags


class _FilteredRequest(_FilteredOptions, MatchRequest):
    pass


async def find_answers(request: Request, kb: str, asked: Question) -> list[Answer]:
    """The best comes first. The list is empty unless faqmatch would answer, whatever threshold the client has sent."""
    request.state.access.check_kb(kb)
    await load_kb(request, kb)

    def look_up() -> tuple[KbState, Answer | None, Entry | None]:
        state: KbState = request.app.state.service.kbs.served(kb)
        return state, _by_number(state, asked), state.entries.by_number(asked.context.previous_qna_id)

    state, chosen, previous = await run_on_thread(request, look_up)
    if chosen:
        return [chosen]
    if not asked.question.strip():
        return []
    context = Context(previous_id=previous.id if previous else None, previous_query=asked.context.previous_user_query)
    result = await run_match(
        request,
        _FilteredRequest(query=asked.question, kb=kb, top_k=asked.top, context=context, tags=asked.required_tags()),
    )
    offered = [one for one in _offered(result) if one.confidence >= asked.threshold()][: asked.top]
    return await run_on_thread(request, lambda: [_matched(state, one) for one in offered])


def _offered(result: MatchResult) -> list[Candidate]:
    """A bot shows the first answer as the answer, so mere suggestions must not be listed."""
    answers = [result.match, *(part.match for part in result.parts), *(result.candidates if result.match else ())]
    offered: dict[str, Candidate] = {}
    for answer in filter(None, answers):
        offered.setdefault(answer.id, answer)
    return list(offered.values())


def _by_number(state: KbState, asked: Question) -> Answer | None:
    """A clicked prompt names its entry, which must be within its dates. It need not pass the filters, as in Azure."""
    if not (entry := state.entries.by_number(asked.qna_id)):
        return None
    prompt, filtered = [Prompt(entry.title, entry.id)], _FilteredOptions(tags=asked.required_tags())
    if not (clicked := offered_prompts(state, prompt, filtered) or offered_prompts(state, prompt, MatchOptions())):
        return None
    entry = state.entries[clicked[0].id]
    prompts = offered_prompts(state, entry.prompts, filtered)
    return Answer(entry.id, entry.answer, 1.0, entry.metadata, prompts, _questions(entry), entry.context_only)


def _matched(state: KbState, found: Candidate) -> Answer:
    """The match may come from a later revision than `state`, which then lacks a new entry."""
    entry = state.entries.get(found.id)
    questions = _questions(entry, found.language) if entry else [found.question]
    is_context_only = bool(entry and entry.context_only)
    return Answer(found.id, found.answer, found.confidence, found.metadata, found.prompts, questions, is_context_only)


def _questions(entry: Entry, language: str | None = None) -> list[str]:
    worded, learned = entry.translations.get(language or "", entry), set(entry.learned)
    return [question for question in worded.questions if question not in learned]
