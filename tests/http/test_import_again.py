"""A second upload: what follows the file, what stays, and what the preview says about it."""

import pytest
from tests.http.uploads import codes, counts, edit, entry, upload

SHEET = """id,question,answer
1,Where can I park?,Behind the shop.
1,Is there a car park?,
2,Do you sell gold?,Only coins.
3,Are dogs welcome?,On a lead.
"""
OTHER = """id,question,answer
1,How do I reset my password?,Use the link on the sign-in page.
2,When will my parcel arrive?,Within three days.
4,Can I pay by invoice?,Companies can.
"""
BUTTON = ', "r": {"buttons": [{"text": "More", "value": "QID::1"}]}'
RASA = "nlu:\n- intent: loans\n  examples: [Loans]\nresponses:\n  utter_loans:\n  - text: We lend.\n%s"
TAUGHT = ["Where can I park?", "Is there a car park?", "somewhere for my van", "im ann, where do i leave the car"]


@pytest.fixture
def shop(start):
    client = start()
    upload(client, SHEET)
    return client


def teach(client):
    edit(client, 1, questions=TAUGHT, learned=TAUGHT[3:], counter_examples=["Where is the park?"])


def overwrites(report):
    return {one["id"]: one["overwrites"] for one in report["differences"] if one["overwrites"]}


@pytest.mark.parametrize("mode", ["merge", "replace"])
def test_the_unchanged_sheet_changes_nothing(shop, mode):
    teach(shop)
    edit(shop, 2, enabled=False, metadata={"region": ["uk"]})
    edit(shop, 3, prompts=[{"text": "Parking", "id": "1"}], context_only=True)
    report = upload(shop, SHEET, mode=mode).json()
    assert (counts(report), report["kept_questions"], codes(report)) == ([0, 0, 0, 3, 4], 2, [])


def test_uploaded_questions_follow_the_file_and_the_others_stay(start, database_url):
    client = start(database_url)
    upload(client, SHEET)
    teach(client)
    for wording in ("Have you got parking?", "Can I come by car?"):
        assert overwrites(upload(client, SHEET.replace("Is there a car park?", wording)).json()) == {}
        parking = entry(client, 1)
        assert parking["questions"] == [TAUGHT[0], wording, *TAUGHT[2:]]
        assert (parking["learned"], parking["counter_examples"]) == (TAUGHT[3:], ["Where is the park?"])


def test_edits_that_the_file_overwrites_are_shown_and_can_be_kept(shop):
    edit(shop, 1, questions=["Where can I park?"])
    edit(shop, 2, answer="Coins and bars.")
    shop.delete("/kbs/default/entries/3")
    shop.put("/kbs/default/entries/own", json={"questions": ["Is there wifi?"], "answer": "It is free."})
    preview = upload(shop, SHEET, mode="replace", dry_run=True, keep_edits=False).json()
    assert list(overwrites(preview).items()) == [
        ("own", ["answer", "questions"]),
        ("1", ["questions"]),
        ("2", ["answer"]),
        ("3", ["deleted"]),
    ]
    assert preview["warning_groups"][0] | {"title": ""} == {"code": "overwritten_edit", "title": "", "count": 4}
    assert counts(upload(shop, SHEET, keep_edits=True).json()) == [0, 0, 0, 3, 5]

    assert upload(shop, SHEET).json()["kept_edits"] == 3
    upload(shop, SHEET, keep_edits=False)
    assert entry(shop, 2)["answer"] == "Only coins."
    report = upload(shop, SHEET.replace("Only coins.", "No.").replace("Is there a car park?", "Parking?")).json()
    assert (report["changed"], overwrites(report)) == (2, {})


def test_only_the_columns_of_the_file_are_touched(shop):
    sheet = "id,question,answer,topic,enabled\n2,Do you sell gold?,Only coins.,{},true\n"
    edit(shop, 2, enabled=False, metadata={"region": ["uk"]})
    assert codes(upload(shop, sheet.format("metals")).json()) == ["stays_off"]
    assert entry(shop, 2)["private_metadata"] == {"topic": ["metals"]} and not entry(shop, 2)["enabled"]

    assert codes(upload(shop, sheet.format("")).json()) == ["stays_off"]
    assert (entry(shop, 2)["metadata"], entry(shop, 2)["private_metadata"]) == ({"region": ["uk"]}, {})


def test_a_rollback_restores_where_each_question_came_from(shop):
    teach(shop)
    upload(shop, OTHER, mode="replace")
    shop.post("/kbs/default/rollback", json={"revision": 2})
    upload(shop, SHEET.replace("1,Is there a car park?,\n", ""))
    assert entry(shop, 1)["questions"] == [TAUGHT[0], *TAUGHT[2:]]


def test_an_undone_upload_leaves_no_edits_behind(shop):
    upload(shop, SHEET.replace("Is there a car park?", "Parking?"))
    shop.post("/kbs/default/undo", json={"revision": 2}).raise_for_status()
    assert overwrites(upload(shop, SHEET.replace("Is there a car park?", "Parking?")).json()) == {}
    assert entry(shop, 1)["questions"] == ["Where can I park?", "Parking?"]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "json"])
def test_an_export_restores_what_it_holds_and_later_lessons_stay(shop, kind):
    edit(shop, 3, prompts=[{"text": "Parking", "id": "1"}])
    upload(shop, shop.get("/kbs/default/export", params={"format": kind}).content, f"faq.{kind}")
    before, exported = entry(shop, 2), shop.get("/kbs/default/export", params={"format": kind}).content
    edit(shop, 2, answer="No.", enabled=False, metadata={"a": ["b"]})
    teach(shop)
    upload(shop, exported, f"faq.{kind}", keep_edits=False)
    assert entry(shop, 2) == before
    assert (entry(shop, 1)["questions"], entry(shop, 1)["learned"]) == (TAUGHT, TAUGHT[3:])


def test_a_customers_message_in_a_sheet_keeps_its_mark(shop):
    teach(shop)
    upload(shop, SHEET + f'1,"{TAUGHT[3]}",\n')
    assert entry(shop, 1)["learned"] == TAUGHT[3:]


def test_rows_that_are_matched_by_question_take_no_unrelated_entrys_id(shop):
    teach(shop)
    assert counts(upload(shop, OTHER, match_by="question", strict=True).json()) == [3, 0, 0, 0, 3]
    assert counts(upload(shop, OTHER.replace("three", "two"), match_by="question").json()) == [0, 1, 0, 2, 4]
    assert entry(shop, 1)["questions"] == TAUGHT


def test_what_was_taught_does_not_pass_to_an_unrelated_entry(shop):
    teach(shop)
    assert overwrites(upload(shop, OTHER, match_by="id").json()) == {"1": ["counter_examples", "questions"]}
    assert entry(shop, 1)["questions"] == ["How do I reset my password?"]


@pytest.mark.parametrize("others", ["", "1,How do I reset my password?,Use the link.\n3,Is there wifi?,It is free.\n"])
def test_a_short_answer_in_common_does_not_hide_a_clash(shop, others):
    edit(shop, 2, answer="Yes.")
    sheet = f"id,question,answer\n2,When my parcel is late do I get a refund?,Yes.\n{others}"
    assert upload(shop, sheet).json()["code"] == "id_clash"
    upload(shop, sheet, match_by="question")
    assert entry(shop, 2)["questions"] == ["Do you sell gold?"]


def test_a_reworded_row_is_no_clash(shop):
    sheet = SHEET.replace("On a lead.", "Only if they are kept on a lead.")
    upload(shop, sheet)
    reworded = sheet.replace("Do you sell gold?,Only coins.", "Do you sell any gold?,Bars as well as coins.")
    assert codes(upload(shop, reworded.replace("Are dogs welcome?", "Pets"), strict=True).json()) == []


def test_a_question_that_has_another_answer_already_is_reported(shop):
    report = upload(shop, "question,answer\ndo you sell GOLD,Yes.\nAre dogs welcome?,On a lead.\n").json()
    assert codes(report) == ["repeated_question"] and "Only coins." in report["warnings"][0]["message"]
    edit(shop, 1, metadata={"shop": ["north"]})
    assert codes(upload(shop, "question,answer,shop\nWhere can I park?,In front.,south\n").json()) == []


@pytest.mark.parametrize(
    ("name", "text", "prompt"),
    [
        ("a.qna", "# ? Loans\n```\nWe lend.\n```\n%s", "**Prompts:**\n- [More](#1)\n"),
        ("a.json", '[{"qid": "loans", "q": ["Loans"], "a": "We lend."%s}]', BUTTON),
        ("a.yml", RASA, "    buttons: [{title: More, payload: /loans}]\n"),
    ],
)
def test_the_last_prompt_can_be_taken_out_of_a_vendors_file(shop, name, text, prompt):
    upload(shop, text % prompt, name)
    assert [one["text"] for one in entry(shop, "loans")["prompts"]] == ["More"]
    upload(shop, text % "", name)
    assert entry(shop, "loans")["prompts"] == []


def test_a_prompt_whose_entry_is_removed_is_reported(shop):
    edit(shop, 1, prompts=[{"text": "With a dog", "id": "3"}])
    report = upload(shop, SHEET.replace("3,Are dogs welcome?,On a lead.\n", ""), mode="replace").json()
    assert codes(report) == ["broken_prompt"] and "With a dog" in report["warnings"][0]["message"]
