"""Each entry has one owner: several files in one knowledge base, and rows that find their entries."""

import pytest
from tests.http.uploads import codes, counts, edit, entry, upload

from faqmatch.limits import Limits
from faqmatch.progress import no_progress
from faqmatch.sync.planning import Options
from faqmatch.sync.uploads import seed

SHOES = """id,question,answer
1,Where can I park?,Behind the shop or in the square.
2,Do you resole shoes?,We resole shoes within a week.
3,Are dogs welcome?,Only if they are kept on a lead.
"""
HATS = """id,question,answer
1,How do I measure my head?,Run a tape just above your ears.
2,Do you reshape hats?,We reshape hats within a week.
"""
UNNUMBERED = "".join(line.partition(",")[2] for line in SHOES.splitlines(keepends=True))
VAN = "somewhere for my van"


@pytest.fixture
def client(start):
    client = start()
    client.put("/kbs/default", json={"verifier": None})
    return client


def teach(client, entry_id):
    action = {"action": "phrasings", "queries": [VAN], "id": entry_id}
    client.post("/kbs/default/inbox", json=action).raise_for_status()


def titles(client):
    return {one["id"]: one["questions"][0] for one in client.get("/kbs/default/entries").json()["entries"]}


def pairs(report):
    return [(one["reason"], one["entry"]["id"], one["row"]["question"]) for one in report["pairs"]]


def restorable(client):
    return [one["edit"] for one in client.get("/kbs/default/health").json()["findings"] if one["edit"]]


def settle(client, found, action="restore"):
    decision = {"id": found["id"], "revision": found["revision"], "action": action}
    return client.post("/kbs/default/overwritten-edits", json=decision)


def serve(client, text, name="faq.csv"):
    kbs = client.app.state.service.kbs
    return seed(kbs, text.encode(), {}, Options("default", name, "serve"), Limits(), no_progress)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_second_file_numbered_from_one_is_refused_with_its_remedy(client, dry_run):
    upload(client, SHOES)
    refused = upload(client, HATS, dry_run=dry_run)
    assert (refused.status_code, refused.json()["code"]) == (409, "id_clash")
    assert "source=" in refused.json()["remedy"] and client.get("/kbs/default").json()["revision"] == 2


def test_a_second_file_on_a_kindred_subject_is_refused_too(client):
    sheet = "id,question,answer\n1,How do I return {0}?,Send the {0} back.\n2,How do I clean {0}?,Brush the {0}.\n"
    upload(client, sheet.format("my shoes"))
    assert upload(client, sheet.format("my boots")).json()["code"] == "id_clash"


def test_a_named_source_has_its_own_entries(start, database_url):
    client = start(database_url)
    upload(client, SHOES)
    hats = HATS + "7,Do you sell pins?,A few.\n"
    assert counts(upload(client, hats, source="hats").json()) == [3, 0, 0, 0, 2]
    assert [entry(client, one)["source"] for one in ("1", "hats:1", "7")] == [None, "hats", "hats"]
    assert counts(upload(client, SHOES + "7,Is there wifi?,Yes.\n", mode="replace").json()) == [1, 0, 0, 3, 3]
    assert counts(upload(client, HATS.replace("a week", "a day"), source="hats", mode="replace").json()) == [
        0,
        1,
        1,
        1,
        4,
    ]
    assert set(titles(client)) == {"1", "2", "3", "default:7", "hats:1", "hats:2"}
    edit(client, "hats:1", source="shoes", answer="Ask us.")
    listed = client.get("/kbs/default/sources").json()["sources"]
    assert [(one["name"], one["entries"]) for one in listed] == [("default", 4), ("hats", 2)]
    edited, uploaded = client.get("/kbs/default/revisions", params={"limit": 2}).json()["revisions"]
    assert (edited["kind"], edited["questions"]) == ("change", ["How do I measure my head?"])
    assert (uploaded["kind"], uploaded["source"], uploaded["file"]) == ("import", "hats", "faq.csv")


def test_a_named_sources_prompts_lead_to_its_own_entries(client):
    upload(client, SHOES)
    prompted = 'id,question,answer,prompts\n1,Hats?,Yes.,"[{""text"": ""Sizes"", ""id"": ""2""}]"\n2,Sizes?,All.,\n'
    upload(client, prompted, source="hats")
    assert entry(client, "hats:1")["prompts"] == [{"text": "Sizes", "id": "hats:2"}]


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_an_export_goes_back_to_every_source_and_takes_no_edit_from_its_author(client, kind):
    upload(client, SHOES)
    upload(client, HATS, source="hats")
    edit(client, 1, questions=["Where can I park?", VAN], answer="In the yard.")
    exported = client.get("/kbs/default/export", params={"format": kind}).text
    assert counts(upload(client, exported, f"a.{kind}", mode="replace").json()) == [0, 0, 0, 5, 4]
    assert counts(upload(client, exported.replace("your ears", "the ears"), f"a.{kind}").json()) == [0, 1, 0, 4, 5]
    assert entry(client, "hats:1")["source"] == "hats"
    assert [upload(client, SHOES).json()["changed"], upload(client, HATS, source="hats").json()["changed"]] == [0, 0]


@pytest.mark.parametrize("mode", ["merge", "replace"])
def test_a_renumbered_file_leaves_each_entry_what_it_was_taught(client, mode):
    upload(client, SHOES)
    teach(client, "1")
    shifted = SHOES.replace("\n3,", "\n4,").replace("\n2,", "\n3,").replace("\n1,", "\n2,") + "1,Is there wifi?,Yes.\n"
    report = upload(client, shifted.replace("the square", "the yard"), mode=mode).json()
    assert (counts(report)[:4], [one[0] for one in pairs(report)]) == ([1, 1, 0, 2], ["renumbered"] * 3)
    assert client.post("/match", json={"query": VAN}).json()["match"]["answer"] == "Behind the shop or in the yard."
    again = upload(client, shifted.replace("Yes.", "No."), mode=mode).json()
    assert (counts(again)[:4], again["pairs"], entry(client, "is-there-wifi")["answer"]) == ([0, 2, 0, 2], [], "No.")


def test_ids_that_a_replacing_file_brings_in_are_used(client):
    upload(client, UNNUMBERED)
    teach(client, "where-can-i-park")
    upload(client, SHOES, mode="replace")
    assert (list(titles(client)), entry(client, 1)["learned"], restorable(client)) == (["1", "2", "3"], [VAN], [])


def test_a_labelled_query_follows_an_entry_that_gets_a_new_id(client):
    upload(client, UNNUMBERED)
    labelled = {"query": "where can i park", "ids": ["where-can-i-park"]}
    client.post("/kbs/default/queries", json={"queries": [labelled]}).raise_for_status()
    changes = upload(client, SHOES, mode="replace", dry_run=True).json()["answers"]["changes"]
    assert {one["effect"] for one in changes} == {None}
    upload(client, SHOES, mode="replace")
    assert [one["ids"] for one in client.get("/kbs/default/queries").json()["queries"]] == [["1"]]


def test_one_rewritten_row_does_not_inherit_what_its_entry_was_taught(client):
    upload(client, SHOES)
    teach(client, "1")
    rewritten = SHOES.replace("Where can I park?,Behind the shop or in the square.", "Is there wifi?,It is free.")
    assert upload(client, rewritten, strict=True).json()["code"] == "id_clash"
    assert codes(upload(client, rewritten).json()) == ["id_clash", "overwritten_edit"]
    assert entry(client, 1)["questions"] == ["Is there wifi?"]
    settle(client, *restorable(client)).raise_for_status()
    assert entry(client, "where-can-i-park")["learned"] == [VAN]


@pytest.mark.parametrize("mode", ["merge", "replace"])
@pytest.mark.parametrize(
    "row",
    [
        "Is there somewhere to leave my car?,Behind the shop or in the square.",
        "Where can I park my car?,Behind the shop or on the square.",
    ],
)
def test_a_reworded_question_keeps_its_entry(client, mode, row):
    upload(client, UNNUMBERED)
    teach(client, "where-can-i-park")
    reworded, title = UNNUMBERED.replace(UNNUMBERED.splitlines()[1], row), row.partition(",")[0]
    assert pairs(upload(client, reworded, mode=mode).json()) == [("reworded", "where-can-i-park", title)]
    assert entry(client, "where-can-i-park")["questions"] == [title, VAN]
    assert counts(upload(client, reworded, mode=mode).json()) == [0, 0, 0, 3, 4]


def test_another_question_with_the_same_short_answer_is_another_entry(client):
    upload(client, UNNUMBERED + "Do you sell gold?,Yes.\n")
    report = upload(client, UNNUMBERED + "Is there a toilet?,Yes.\n", mode="replace").json()
    assert (counts(report)[:3], report["pairs"]) == ([1, 0, 1], [])


@pytest.mark.parametrize("answer", ["Yes.", "Yes and at no extra cost."])
def test_a_like_question_on_another_subject_takes_no_entry_with_a_common_answer(start, answer):
    def sheet(*questions):
        return UNNUMBERED + "".join(f"{question},{answer}\n" for question in questions)

    client = start()
    upload(client, sheet("Is breakfast included?", "Can I pay with PayPal?"))
    report = upload(client, sheet("Is dinner included?", "Is PayPal accepted?"), mode="replace").json()
    assert pairs(report) == [("reworded", "can-i-pay-with-paypal", "Is PayPal accepted?")]


@pytest.mark.parametrize("sheet", [SHOES, UNNUMBERED])
@pytest.mark.parametrize("blank", ["Behind the shop or in the square.", "Where can I park?"])
def test_a_skipped_row_does_not_delete_its_entry(client, sheet, blank):
    upload(client, sheet)
    assert counts(upload(client, sheet.replace(blank, ""), mode="replace").json()) == [0, 0, 0, 2, 2]


@pytest.mark.parametrize("send", [upload, serve])
def test_an_edit_stays_until_the_file_changes_too_and_can_then_be_restored(client, send):
    send(client, SHOES)
    edit(client, 1, answer="In the yard.")
    client.delete("/kbs/default/entries/3")
    send(client, SHOES.replace("a week", "a day"))
    assert (entry(client, 1)["answer"], list(titles(client)), restorable(client)) == ("In the yard.", ["1", "2"], [])

    changed = SHOES.replace("the square", "the street")
    (shown,) = [one for one in upload(client, changed, dry_run=True).json()["differences"] if one["overwrites"]]
    assert (shown["before"]["answer"], shown["after"]["answer"][-7:]) == ("In the yard.", "street.")
    send(client, changed)
    (found,) = restorable(client)
    assert (entry(client, 1)["answer"], found["fields"]) == (shown["after"]["answer"], ["answer"])
    settle(client, found).raise_for_status()
    assert settle(client, found).json()["code"] == "unknown_edit"
    send(client, changed + "4,Is there wifi?,Yes.\n")
    assert (entry(client, 1)["answer"], restorable(client)) == ("In the yard.", [])


def test_an_overwritten_edit_leaves_the_list_when_it_is_dismissed_or_rolled_back(client):
    upload(client, SHOES)
    edit(client, 1, answer="In the yard.")
    upload(client, SHOES, keep_edits=False)
    client.post("/kbs/default/rollback", json={"revision": 3})
    assert restorable(client) == []
    upload(client, SHOES, keep_edits=False)
    for found in restorable(client):
        settle(client, found, "dismiss")
    assert (entry(client, 1)["answer"][:6], restorable(client)) == ("Behind", [])


def test_what_was_taught_can_be_restored_after_its_row_has_gone_and_come_back(client):
    upload(client, SHOES)
    teach(client, "3")
    upload(client, SHOES.rpartition("3,")[0], mode="replace")
    upload(client, SHOES.replace("a lead.", "a short lead.") + "3,May I bring a dog?,\n", mode="replace")
    (found,) = restorable(client)
    settle(client, found).raise_for_status()
    dogs = entry(client, 3)
    assert (dogs["questions"], dogs["learned"]) == (["Are dogs welcome?", "May I bring a dog?", VAN], [VAN])
    assert "short lead" in dogs["answer"]


def test_a_file_that_catches_up_with_an_edit_owns_the_value_again(client):
    upload(client, SHOES)
    edit(client, 2, answer="We resole shoes within a day.")
    assert counts(upload(client, SHOES.replace("a week", "a day")).json()) == [0, 0, 0, 3, 3]
    assert codes(upload(client, SHOES).json()) == [] and "week" in entry(client, 2)["answer"]


@pytest.mark.parametrize("name", ["faq.csv", "renamed.csv"])
def test_a_row_that_leaves_the_served_file_goes_and_nothing_else_does(client, name):
    serve(client, SHOES)
    upload(client, "id,question,answer\n8,Is there wifi?,Yes.\n")
    client.put("/kbs/default/entries/own", json={"questions": ["Do you sell gold?"], "answer": "No."})
    serve(client, SHOES.rpartition("3,")[0], name)
    assert list(titles(client)) == ["1", "2", "8", "own"]


def test_another_release_reads_the_served_file_again(client, monkeypatch):
    serve(client, SHOES)
    assert serve(client, SHOES) is None
    monkeypatch.setattr("faqmatch.sync.uploads.version", lambda _: "99.0.0")
    assert serve(client, SHOES).unchanged == 3


def test_serving_another_file_that_is_numbered_from_one_overwrites_nothing(client):
    serve(client, SHOES)
    assert serve(client, HATS, "hats.csv").added == 2 and len(titles(client)) == 5


def test_a_new_entry_whose_generated_id_is_taken_gets_another(client):
    upload(client, UNNUMBERED)
    edit(client, "where-can-i-park", questions=["Is there a car park?"])
    new = {"questions": ["Where can I park?"], "answer": "For bicycles, by the door."}
    assert client.post("/kbs/default/entries", json=new).json()["entry"]["id"] == "where-can-i-park--2"
    assert client.post("/kbs/default/entries", json=new | {"id": "where-can-i-park"}).status_code == 409
