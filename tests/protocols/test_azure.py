"""Microsoft's own clients, unchanged, and the requests that its examples show."""

import asyncio
import json

import httpx
import pytest
import requests
from azure.ai.language.questionanswering import QuestionAnsweringClient, models
from azure.ai.language.questionanswering.authoring import AuthoringClient
from azure.core.credentials import AzureKeyCredential
from azure.core.exceptions import HttpResponseError
from botbuilder.ai.qna import QnAMaker, QnAMakerEndpoint, QnAMakerOptions
from botbuilder.ai.qna.dialogs import QnAMakerDialog
from botbuilder.ai.qna.models import FeedbackRecord, JoinOperator, Metadata, QnARequestContext
from botbuilder.core import ConversationState, MemoryStorage, TurnContext, adapters
from botbuilder.dialogs import DialogExtensions
from botbuilder.schema import Activity, ChannelAccount

from faqmatch.entries import Entry, entry_number
from faqmatch.limits import Limits
from faqmatch.snapshot.entry_table import Entries, EntryTable

GENERATE = "/qnamaker/knowledgebases/shop/generateAnswer"
QUERY = "/language/:query-knowledgebases?projectName=shop"
OPEN = "When are you open?"
NUMBER = 1830312637  # That of "card-lost". Clients store these, so it must never change.


@pytest.fixture
def ask(server):
    def ask(question=None, kb="shop", key=server.key, **options):
        with QuestionAnsweringClient(server.url, AzureKeyCredential(key)) as client:
            asked = models.AnswersOptions(question=question, **options)
            return client.get_answers(asked, project_name=kb, deployment_name="production").answers

    return ask


def qna_maker(server, kb):
    return QnAMaker(QnAMakerEndpoint(kb, server.key, f"{server.url}/qnamaker"), http_client=requests)


@pytest.fixture
def bot(server):
    def bot(text, kb="shop", **options):
        turn = TurnContext(adapters.TestAdapter(), Activity(type="message", text=text, from_property=ChannelAccount()))
        return asyncio.run(qna_maker(server, kb).get_answers(turn, QnAMakerOptions(**options)))

    return bot


@pytest.fixture
def post(server):
    def post(path, body, headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {"Authorization": f"EndpointKey {server.key}"})
        return httpx.post(server.url + path, content=body, headers=headers, timeout=60)

    return post


def test_the_question_answering_client_gets_an_exports_own_fields_back(ask):
    (found,) = ask("how can I reset my password")
    assert (found.qna_id, found.questions, found.source) == (5, ["How do I reset my password?"], "Editorial")
    assert found.metadata == {"kind": "online"} and 0.5 < found.confidence <= 1


def test_the_question_answering_client_follows_a_prompt(ask):
    (prompt,) = ask("Do you offer loans?")[0].dialog.prompts
    assert (prompt.qna_id, prompt.display_text) == (2, "Price")
    after_loans = models.KnowledgeBaseAnswerContext(previous_qna_id=1, previous_question="Do you offer loans?")
    for found in (ask(qna_id=2), ask("What does it cost?", answer_context=after_loans)):
        assert (found[0].answer, found[0].dialog.is_context_only) == ("A loan costs 50 to set up.", True)
    assert ask("What does it cost?")[0].qna_id == -1


def test_the_bot_framework_follows_a_prompt_between_entries_whose_ids_are_strings(bot):
    (lost,) = bot("i lost my card", "default")
    (prompt,) = lost.context.prompts
    assert lost.answer.startswith("Freeze the card") and 0.5 < lost.score <= 1
    context = QnARequestContext(previous_qna_id=lost.id, previous_user_query="i lost my card")
    for found in (bot("click", "default", qna_id=prompt.qna_id), bot("Is there a charge?", "default", context=context)):
        assert (found[0].id, found[0].answer) == (prompt.qna_id, "A replacement is free.")


def test_the_bot_frameworks_own_dialog_holds_a_conversation(server):
    async def converse():
        state = ConversationState(MemoryStorage())
        dialog = QnAMakerDialog("shop", server.key, f"{server.url}/qnamaker")

        async def reply(turn):
            await DialogExtensions.run_dialog(dialog, turn, state.create_property("dialog"))
            await state.save_changes(turn)

        adapter = adapters.TestAdapter(reply)
        for text in ("Do you offer loans?", "Price", "who painted the Mona Lisa?"):
            await adapter.receive_activity(text)
        return [activity for activity in adapter.activity_buffer if activity.type == "message"]

    loans, price, no_answer = asyncio.run(converse())
    assert (loans.text, loans.attachments[0].content.buttons[0].title) == ("We offer loans.", "Price")
    assert (price.text, no_answer.text) == ("A loan costs 50 to set up.", "No QnAMaker answers found.")


def test_two_questions_get_an_answer_each_and_small_talk_gets_none(ask):
    assert [one.qna_id for one in ask("Do you offer loans? How do I reset my password?", top=3)] == [1, 5]
    assert [one.qna_id for one in ask("thanks, bye", top=3)] == [-1]


def test_an_entry_that_is_gone_is_no_error(ask, bot):
    context = models.KnowledgeBaseAnswerContext(previous_qna_id=77)
    assert ask("Do you offer loans?", answer_context=context)[0].qna_id == 1
    assert bot("Do you offer loans?", qna_id=78)[0].id == 1
    assert ask(qna_id=78)[0].qna_id == -1


def test_a_learned_question_is_matched_and_never_listed(server, ask, post):
    (found,) = ask(server.learned, "default")
    assert found.answer.startswith("Freeze the card") and found.questions and server.learned not in found.questions
    by_id = post("/qnamaker/knowledgebases/default/generateAnswer", f'{{"qnaId": {found.qna_id}}}')
    assert "Freeze the card" in by_id.text and server.learned not in by_id.text


@pytest.mark.parametrize("question", ["who painted the Mona Lisa?", OPEN])
def test_a_low_threshold_does_not_turn_refusal_off(ask, bot, post, question):
    (found,) = ask(question, top=3, confidence_threshold=0.0)
    assert (found.qna_id, found.confidence, found.answer) == (-1, 0, "No good match found in KB")
    assert bot(question, top=3, score_threshold=0.01) == []
    no_match = {"id": -1, "questions": [], "answer": "No good match found in KB.", "score": 0, "metadata": []}
    assert post(GENERATE, f'{{"question": "{question}", "scoreThreshold": 0.3}}').json()["answers"] == [no_match]


def test_a_high_threshold_holds_on_either_scale(post):
    def found(threshold):
        body = f'{{"question": "how can I reset my password", "scoreThreshold": {threshold}}}'
        return post(GENERATE, body).json()["answers"][0]

    score = found(0)["score"]
    thresholds = score - 0.01, score + 0.01, (score - 0.01) / 100, (score + 0.01) / 100
    assert [found(threshold)["id"] for threshold in thresholds] == [5, -1, 5, -1]


@pytest.mark.parametrize(
    ("pairs", "operator", "sources", "joined", "expected"),
    [
        ([("City", "London")], "AND", [], "AND", 3),
        ([("city", "dublin"), ("kind", "branch")], "AND", [], "AND", 4),
        ([("CITY", "DUBLIN")], "AND", ["editorial"], "AND", 4),
        ([("city", "dublin"), ("city", "london")], "AND", [], "AND", -1),
        ([("city", "dublin"), ("kind", "online")], "AND", [], "AND", -1),
        ([("city", "dublin"), ("kind", "online")], "OR", [], "AND", 4),
        ([], "AND", ["branches.docx"], "OR", 3),
        ([("kind", "branch")], "AND", ["Editorial"], "AND", 4),
        ([("kind", "online"), ("city", "dublin")], "AND", ["branches.docx"], "OR", 3),
    ],
)
def test_filters(ask, bot, pairs, operator, sources, joined, expected):
    by_metadata = models.MetadataFilter(metadata=pairs, logical_operation=operator)
    filters = models.QueryFilters(metadata_filter=by_metadata, source_filter=sources, logical_operation=joined)
    assert ask(OPEN, filters=filters)[0].qna_id == expected
    if not sources:
        strict = [Metadata(name=name, value=value) for name, value in pairs]
        found = bot(OPEN, strict_filters=strict, strict_filters_join_operator=JoinOperator[operator])
        assert [one.id for one in found] == [expected] * (expected > 0)


def test_feedback_from_either_client_reaches_the_inbox(server, feedback_on, post):
    number = entry_number("card-lost")
    record = FeedbackRecord(user_id="u", user_question="plastic gone walkabout", qna_id=number)
    asyncio.run(qna_maker(server, "default").call_train([record]))
    with AuthoringClient(server.url, AzureKeyCredential(server.key)) as client:
        client.add_feedback("default", {"records": [{"userQuestion": "wallet vanished", "qnaId": number}]})
    assert feedback_on("plastic gone walkabout") == feedback_on("wallet vanished") == ["card-lost"]

    body = f"{{feedbackRecords: [{{userQuestion: 'half', qnaId: {number}}}, {{userQuestion: 'b', qnaId: 9}}]}}"
    assert post("/qnamaker/knowledgebases/default/train", body).status_code == 400
    assert feedback_on("half") == []


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (GENERATE, "{'question': 'Do you offer loans?', 'top': 1, 'scoreThreshold': '20', 'isTest': true,}"),
        (GENERATE.lower(), '{"Question": "Do you offer loans?", "qnaId": 0, "context": null, "strictFilters": null}'),
        ("/qnamaker/v5.0-preview.1/knowledgebases/shop/generateAnswer", '{"qnaId": "1"}'),
        ("/qnamaker//knowledgebases/shop/generateAnswer", '{"qnaId": 1}'),
        (f"/{QUERY}", '{"question": "Do you offer loans?", "top": 500, "answerSpanRequest": {"enable": true}}'),
    ],
)
def test_requests_as_microsofts_examples_and_other_sdks_write_them(server, post, path, body):
    assert post(path, body, {"Ocp-Apim-Subscription-Key": server.key}).json()["answers"][0]["id"] == 1


@pytest.mark.parametrize(
    ("filters", "operator", "expected"),
    [
        ({"city": "dublin", "kind": "branch"}, 0, 4),
        ({"city": "dublin", "kind": "online"}, 0, -1),
        ({"city": "dublin", "kind": "online"}, 1, 4),
        ({"source_name_metadata": "branches.docx"}, 0, 3),
    ],
)
def test_filters_as_the_bot_framework_for_c_sharp_sends_them(post, filters, operator, expected):
    strict = [{"name": name, "value": value} for name, value in filters.items()]
    body = {"question": OPEN, "strictFilters": strict, "StrictFiltersCompoundOperationType": operator}
    assert post(GENERATE, json.dumps(body)).json()["answers"][0]["id"] == expected


@pytest.mark.parametrize(
    ("options", "status", "code"),
    [
        ({"key": "wrong"}, 401, "Unauthorized"),
        ({"kb": "nowhere"}, 404, "ProjectNotFound"),
        ({"confidence_threshold": 30}, 400, "InvalidArgument"),
        ({"question": "a" * 20_001}, 400, "InvalidArgument"),
    ],
)
def test_the_client_understands_an_error(ask, options, status, code):
    with pytest.raises(HttpResponseError) as raised:
        ask(**{"question": OPEN} | options)
    assert (raised.value.status_code, raised.value.error.code) == (status, code)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[]",
        b"{}",
        b"\xff",
        b"[" * 1_000,
        b'{"question": "\\u0000"}',
        b'{"question": "\\ud800"}',
        b'{"qnaId": NaN}',
    ],
    ids=lambda body: repr(body[:24]),
)
def test_a_bad_body_is_a_400_in_azures_shape(post, body):
    for path, code in ((GENERATE, "BadArgument"), (QUERY, "InvalidArgument")):
        response = post(path, body)
        assert (response.status_code, response.json()["error"]["code"]) == (400, code)


@pytest.mark.parametrize(
    ("operation", "body"),
    [("generateAnswer", f"{{qnaId: {entry_number('card-lost')}}}"), ("train", "{feedbackRecords: []}")],
)
def test_a_key_for_one_kb_opens_no_other(server, post, operation, body):
    response = post(
        f"/qnamaker/knowledgebases/default/{operation}", body, {"Authorization": f"Bearer {server.shop_key}"}
    )
    assert (response.status_code, response.json()["code"]) == (403, "Forbidden")


def test_the_no_match_text_can_be_changed(start, monkeypatch):
    monkeypatch.setenv("FAQMATCH_AZURE_DEFAULT_ANSWER", "Sorry.")
    client = start()
    client.put("/kbs/shop")
    answers = [client.post(path, json={"question": OPEN}).json()["answers"][0] for path in (GENERATE, QUERY)]
    assert [(one["id"], one["answer"]) for one in answers] == [(-1, "Sorry.")] * 2


def test_a_keys_rate_limit_holds_across_protocols(start):
    client = start(limits=Limits(key_queries_per_second=1))
    client.put("/kbs/shop")
    client.post("/match/batch", json={"kb": "shop", "queries": [OPEN] * 200}).raise_for_status()
    refused = [client.post(path, json={"question": OPEN}) for path in (GENERATE, QUERY, "/mcp")]
    assert all(one.status_code == 429 and one.headers["Retry-After"] for one in refused)
    assert [one.json()["error"]["code"] for one in refused] == ["QuotaExceeded", "TooManyRequests", -32600]


def test_numbers_are_stable_follow_edits_and_never_lead_to_the_wrong_entry():
    def entry(entry_id):
        return Entry(entry_id, ["Why?"], "Because.")

    assert [entry_number(one) for one in ("7", "card-lost")] == [7, NUMBER]
    assert all(2**30 <= entry_number(one) < 2**31 for one in ("0", "07", "-1", "٣", str(2**31), "9" * 200))
    entries = Entries(EntryTable.of(map(entry, ["7", "card-lost", "gone"]))).changed(
        {"gone": None, "new": entry("new")}
    )
    found = [entries.by_number(entry_number(one)) for one in ("7", "card-lost", "gone", "new")]
    assert found == [entry("7"), entry("card-lost"), None, entry("new")]
    assert entries.changed({str(NUMBER): entry(str(NUMBER))}).by_number(NUMBER) is None
