"""The columns and the language of an upload."""

import io

from openpyxl import Workbook
from tests.http.uploads import codes, counts, edit, entry, upload

OWN_HEADINGS = """Alpha,Beta,Gamma
Where can I park?,Ask Bob first as the lease on the yard ends soon.,Behind the shop.
Do you sell gold?,Never mention the margin on coins to anyone.,Only coins.
"""
CHOSEN = ["question=Alpha", "answer=Gamma", "ignore=Beta"]
ENGLISH = "id,question,answer\n1,Where can I park?,Behind the shop.\n2,Do you sell gold?,Only coins.\n"
GERMAN = """id,question,answer
1,Wo kann ich mein Auto parken?,Hinter dem Geschäft gibt es einen großen Parkplatz.
9,Sind Hunde bei Ihnen willkommen?,"Ja, aber bitte nur an der Leine."
"""


def roles(report):
    return {column["heading"]: column["role"] for column in report["tables"][0]["columns"]}


def test_strict_refuses_a_guess_and_offers_the_columns(start):
    client = start()
    refused = upload(client, OWN_HEADINGS, strict=True).json()
    assert (refused["code"], refused["tables"][0]["sheet"], "field" in refused) == ("ambiguous_columns", None, False)
    assert refused["tables"][0]["columns"][2]["samples"][-2:] == ["Behind the shop.", "Only coins."]
    assert client.get("/kbs").json() == {"kbs": []}
    assert roles(upload(client, ENGLISH, strict=True).json()) == {
        "id": "id",
        "question": "question",
        "answer": "answer",
    }


def test_chosen_columns_are_remembered_for_that_kb_on_every_replica(start, database_url):
    one, other = start(database_url), start(database_url)
    upload(one, OWN_HEADINGS, column=CHOSEN, dry_run=True)
    assert upload(one, OWN_HEADINGS, strict=True).status_code == 422
    upload(one, OWN_HEADINGS, column=CHOSEN)
    assert not upload(one, ENGLISH.replace("?", " today?")).json()["columns_remembered"]

    moved = "Gamma,Beta,Alpha\nIt is free.,The password is on the wall in the back office.,Is there wifi?\n"
    report = upload(other, moved, strict=True).json()
    assert report["columns_remembered"] and roles(report) == {"Gamma": "answer", "Beta": "ignore", "Alpha": "question"}
    assert entry(other, "is-there-wifi")["metadata"] == {}
    assert upload(other, OWN_HEADINGS, kb="second", strict=True).status_code == 422


def test_a_choice_overrides_clear_headings_next_time_but_not_those_of_an_export(start):
    client, sheet = start(), "id,question,answer,Final\n7,Where can I park?,Draft.,Behind the shop.\n"
    upload(client, sheet, column=["answer=Final", "ignore=answer|id"])
    assert counts(upload(client, sheet).json()) == [0, 0, 0, 1, 1]
    exported = client.get("/kbs/default/export", params={"format": "csv"}).content
    assert counts(upload(client, exported).json()) == [0, 0, 0, 1, 1]


def test_a_new_kb_takes_its_language_from_its_file_and_a_wrong_one_can_be_corrected(start):
    client = start()
    assert upload(client, GERMAN, kb="detected").json()["warnings"] == []
    assert client.get("/kbs/detected").json()["settings"]["language"] == "de"

    upload(client, GERMAN, language="en")
    report = upload(client, GERMAN).json()
    assert (report["file_language"], codes(report)) == ("de", ["unsuitable_encoder"])
    report = upload(client, GERMAN, language="de").json()
    assert (report["file_language"], report["translated_into"], report["changed"]) == (None, None, 0)
    assert client.get("/kbs/default").json()["settings"]["language"] == "de"

    assert upload(client, GERMAN, kb="new", language="de").json()["warnings"] == []
    assert client.get("/kbs/new").json()["settings"]["language"] == "de"
    assert upload(client, GERMAN, language="German").status_code == 422


def test_a_file_in_a_second_language_holds_translations(start):
    client = start()
    upload(client, ENGLISH)
    edit(client, 2, translations={"de": {"questions": ["Gibt es Gold?"], "answer": "Nur Münzen."}})
    report = upload(client, GERMAN, language="de").json()
    assert (counts(report), report["translated_into"], codes(report)) == ([0, 1, 0, 0, 3], "de", ["no_original"])
    assert entry(client, 1)["answer"] == "Behind the shop."
    assert entry(client, 1)["translations"]["de"]["questions"] == ["Wo kann ich mein Auto parken?"]
    settings = client.get("/kbs/default").json()["settings"]
    assert (settings["language"], settings["languages"]) == ("en", ["de"])

    assert upload(client, ENGLISH, mode="replace").json()["unchanged"] == 2
    assert upload(client, GERMAN, language="de", mode="replace").json()["changed"] == 0  # Row 9 may be entry 2's.
    assert counts(upload(client, GERMAN.partition("9,")[0], language="de", mode="replace").json()) == [0, 1, 0, 1, 4]
    assert entry(client, 2)["translations"] == {}


def test_a_translation_whose_language_is_not_stated_does_not_replace_its_original(start):
    client = start()
    upload(client, ENGLISH)
    upload(client, GERMAN, language="de")
    assert counts(upload(client, GERMAN, mode="replace").json()) == [0, 0, 0, 1, 2]

    both = "id,question,answer,question_de,answer_de\n1,Where may I park?,In the yard.,Wo parke ich?,Im Hof.\n"
    upload(client, both, language="de")
    assert (entry(client, 1)["answer"], entry(client, 1)["translations"]["de"]["answer"]) == ("In the yard.", "Im Hof.")


def test_leaving_a_column_out_removes_what_it_brought(start):
    client = start()
    report = upload(client, OWN_HEADINGS, column=[*CHOSEN[:2], "ignore=Betta"]).json()
    assert codes(report) == ["missing_column"]
    assert "beta" in entry(client, "do-you-sell-gold")["private_metadata"]
    upload(client, OWN_HEADINGS, column=[*CHOSEN, "ignore=Delta"])
    assert entry(client, "do-you-sell-gold")["private_metadata"] == {}


def test_columns_chosen_by_number_are_not_used_for_a_file_with_other_headings(start):
    client = start()
    same_headings = OWN_HEADINGS.replace("Alpha,Beta,Gamma", "Delta,Delta,Delta")
    upload(client, same_headings, column=["question=1", "answer=2"])
    assert upload(client, same_headings, strict=True).json()["columns_remembered"]
    assert upload(client, OWN_HEADINGS, strict=True).json()["code"] == "ambiguous_columns"


def test_a_sheet_that_was_left_out_stays_out(start):
    client, book, data = start(), Workbook(), io.BytesIO()
    for name, row in (("Public", ["Where can I park?", "Behind."]), ("Drafts", ["Do you sell gold?", "Maybe."])):
        sheet = book.create_sheet(name)
        sheet.append(["question", "answer"])
        sheet.append(row)
    book.save(data)
    upload(client, data.getvalue(), "faq.xlsx", column=["Drafts!ignore=*"])
    report = upload(client, data.getvalue(), "faq.xlsx").json()
    assert counts(report) == [0, 0, 0, 1, 1]
    assert [table["sheet"] for table in report["tables"]] == ["Public", "Drafts"]
