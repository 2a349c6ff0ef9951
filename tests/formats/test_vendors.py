"""Prompts, context-only entries and the other things that the exports of chatbots hold."""

import json

import pytest

from faqmatch.entries import Prompt

AZURE = "Question\tAnswer\tSource\tMetadata\tSuggestedQuestions\tIsContextOnly\tPrompts\tQnaId\n"
PROMPTS = [
    {"displayOrder": 1, "qnaId": 3, "displayText": "Terms"},
    {"displayOrder": 0, "qnaId": 2, "displayText": "Cost"},
]


def dialogue(reading):
    return [(entry.prompts, entry.context_only) for entry in reading.entries]


def codes(reading):
    return [problem.code for problem in reading.problems]


def test_azure_tsv(read):
    rows = f"Loans\tWe lend.\t\t\t[]\tfalse\t{json.dumps(PROMPTS)}\t1\nHow much?\t50.\t\t\t[]\tTrue\t[]\t2\n"
    reading = read(AZURE + rows, "kb.tsv")
    assert dialogue(reading) == [((Prompt("Cost", "2"), Prompt("Terms", "3")), False), ((), True)]
    assert [entry.metadata for entry in reading.entries] == [
        {"prompts": ["Cost", "Terms"], "prompt_ids": ["2", "3"]},
        {"context_only": ["true"]},
    ]


@pytest.mark.parametrize(
    ("cells", "column"), [('\t[]\tfalse\t[{"qnaId":', "Prompts"), ('[{"name":\t[]\t\t', "Metadata")]
)
def test_broken_json_in_a_cell_is_reported_and_not_stored(read, cells, column):
    reading = read(f"{AZURE}Loans\tWe lend.\t\t{cells}\t1\n", "kb.tsv")
    assert (reading.entries[0].metadata, reading.entries[0].prompts) == ({}, ())
    assert [(problem.row, problem.column) for problem in reading.problems] == [(2, column)]


def test_an_azure_project_as_json(read):
    qna = {"id": 1, "answer": "We lend.", "questions": ["Loans"], "dialog": {"isContextOnly": True, "prompts": PROMPTS}}
    assets = {"synonyms": [{"alterations": ["loan", "credit"]}], "qnas": [qna]}
    reading = read(json.dumps({"metadata": {"language": "en"}, "assets": assets}), "project.json")
    assert dialogue(reading) == [((Prompt("Cost", "2"), Prompt("Terms", "3")), True)]
    assert reading.synonyms == [("loan", "credit")]


def test_qna_prompts_lead_to_an_id_or_a_question(read):
    text = (
        "# ? Drinks?\n```\nWhich?\n```\n**Prompts:**\n- [Tea](#?Is-there-tea) `context-only`\n- [Milk](#7)\n"
        '# ? Is there tea?\n```\nYes.\n```\n<a id = "7"></a>\n# ? Milk?\n```\nNo.\n```\n'
    )
    prompts = Prompt("Tea", "is-there-tea"), Prompt("Milk", "7")
    assert dialogue(read(text, "a.qna")) == [(prompts, False), ((), True), ((), False)]


def test_qnabot(read):
    buttons = [{"text": "Cost", "value": "QID::cost"}, {"text": "Hours", "value": "when are you open"}]
    items = [
        {"qid": "quiz.1", "type": "quiz", "question": "2+2?", "correctAnswers": ["4"], "incorrectAnswers": ["5"]},
        {"qid": "menu", "q": ["Menu"], "a": "Choose.", "r": {"title": "Menu", "buttons": buttons}},
        {"qid": "cost", "q": ["Cost?"], "a": "Hello {{UserInfo.GivenName}}."},
        {"qid": "open", "q": ["When are you open?"], "a": "At 9."},
    ]
    reading = read(json.dumps({"qna": items}), "qna.json")
    assert reading.entries[0].prompts == (Prompt("Cost", "cost"), Prompt("Hours", "open"))
    assert [(problem.code, problem.row) for problem in reading.problems] == [("row_skipped", 1), ("template", 3)]


def test_qnabot_workbook(read, xlsx):
    rows = [["qid", "question1", "answer", "displaytext1", "buttonvalue1"], ["a", "Menu", "Choose.", "Cost", "QID::b"]]
    assert read(xlsx(Sheet=rows), "").entries[0].prompts == (Prompt("Cost", "b"),)


def agent(name, phrases, speech, language="en", **fields):
    messages = [{"type": 0, "lang": language, "speech": speech}]
    spoken = [{"data": [{"text": part, "alias": "day"} for part in parts], "isTemplate": False} for parts in phrases]
    intent = {"name": name, "responses": [{"messages": messages, "affectedContexts": [{"name": f"after-{name}"}]}]}
    return {
        f"intents/{name}.json": json.dumps(intent | fields),
        f"intents/{name}_usersays_{language}.json": json.dumps(spoken),
    }


def test_a_dialogflow_agent(read, refusal, zipped):
    files = {"agent.json": '{"language": "en"}', "entities/day_entries_en.json": '[{"value": "Monday"}]'}
    files |= agent("hours", [["When are you open?"], ["Open on ", "Monday"]], ["From 9.", "At nine."])
    files |= agent("late", [["And at night?"]], "No.", contexts=["After-Hours"])
    files |= agent("old", [["Cheques?"]], "Yes.", priority=-1)
    reading = read(zipped(files), "agent.zip")
    assert [(entry.id, entry.questions, entry.answer, entry.enabled) for entry in reading.entries] == [
        ("hours", ("When are you open?", "Open on Monday"), "From 9.", True),
        ("late", ("And at night?",), "No.", True),
        ("old", ("Cheques?",), "Yes.", False),
    ]
    assert dialogue(reading)[:2] == [((Prompt("And at night?", "late"),), False), ((), True)]
    assert "Dialogflow" in refusal(files["intents/hours_usersays_en.json"], "a.json").cause
    assert "Dialogflow CX" in refusal(zipped({"agent.json": "{}", "intents/a/trainingPhrases/en.json": "{}"}), "").cause


def test_intercom_articles_with_their_published_translations(read):
    translated = {
        "type": "article_translated_content",
        "de": {"title": "Erstattung?", "body": "<p>Schreiben Sie <b>uns</b>.</p>", "state": "published"},
        "fr": {"title": "Remboursement ?", "body": "<p>Brouillon</p>", "state": "draft"},
    }
    article = {"id": "1", "type": "article", "title": "Refunds?", "description": "On refunds", "state": "published"}
    article |= {"body": '<p>Use <a href="/form">this</a>.</p>', "url": "https://example.com/1"}
    (entry,) = read(json.dumps({"type": "list", "data": [article | {"translated_content": translated}]}), "").entries
    assert (entry.answer, entry.url) == ("Use [this](https://example.com/form).", "https://example.com/1")
    assert {code: one.answer for code, one in entry.translations.items()} == {"de": "Schreiben Sie **uns**."}


def test_rasa_buttons_and_variants(read):
    text = """
nlu:
- {intent: menu, examples: "- menu"}
- {intent: faq/cost, examples: "- cost"}
responses:
  utter_menu:
  - text: Choose, {name}.
    buttons: [{title: Cost, payload: '/faq/cost{"a": 1}'}, {title: Quit, payload: /quit}]
  utter_faq/cost: [{text: Five.}, {text: A fiver.}]
"""
    reading = read(text, "bot.yml")
    assert dialogue(reading) == [((Prompt("Cost", "faq/cost"),), False), ((), False)]
    assert sorted(codes(reading)) == ["broken_prompt", "other_answers", "template"]


@pytest.mark.parametrize("answer", ["Call `GET /users/{id}`.", "```\n{name}\n```", 'Send {"a": 1}.', "The set {1, 2}."])
def test_braces_that_are_no_template(read, answer):
    assert codes(read(json.dumps([{"q": "How?", "a": answer}]), "")) == []


def test_a_prompts_column_of_plain_text_stays_metadata(read):
    (entry,) = read("question,answer,prompts\nPay?,Yes,Ask about cards\n").entries
    assert (entry.prompts, entry.private_metadata) == ((), {"prompts": ["Ask about cards"]})
