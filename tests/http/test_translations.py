"""A translation lands on the entry that it translates, and is served only while it fits the answer."""

import pytest
from tests.http.uploads import codes, edit, entry, upload

ROWS = [
    ("Where can I park my car?,Behind the shop.", "Wo kann ich mein Auto parken?,Hinter dem Geschäft."),
    ("What does delivery cost?,It costs 5 euros.", "Was kostet die Lieferung?,Sie kostet 5 Euro."),
    ("Are dogs welcome?,Yes if they are on a lead.", "Sind Hunde willkommen?,Ja wenn sie an der Leine sind."),
    ("How do I reset my password?,Use the link.", "Wie setze ich mein Passwort zurück?,Nutzen Sie den Link."),
    ("When are you open?,From nine to five.", "Wann haben Sie geöffnet?,Von neun bis fünf Uhr."),
]
ENGLISH, GERMAN = map(list, zip(*ROWS, strict=True))
STRAY = "Verkaufen Sie auch Gold?,Wir verkaufen nur Münzen."


def sheet(rows, *, ids=True):
    lines = [f"{number},{row}" for number, row in enumerate(rows, 1)] if ids else rows
    return "\n".join(["id," * ids + "question,answer", *lines])


def translated(client):
    entries = client.get("/kbs/default/entries").json()["entries"]
    rows = [(one, one["translations"].get("de")) for one in entries]
    return {tuple(one and f"{one['questions'][0]},{one['answer']}" for one in pair) for pair in rows}


def german_answer(client):
    return client.post("/match", json={"query": "Was kostet die Lieferung?"}).json()["match"]["answer"]


@pytest.fixture
def client(start):
    client = start()
    client.put("/kbs/default", json={"languages": ["de"], "verifier": None})
    return client


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("options", [{"language": "de"}, {}, {"mode": "replace"}])
def test_a_row_that_is_missing_shifts_nothing_and_one_with_no_original_is_left_out(client, ids, options):
    upload(client, sheet(ENGLISH, ids=ids))
    report = upload(client, sheet([*GERMAN[1:], STRAY], ids=ids), **options).json()
    assert translated(client) == {(ENGLISH[0], None), *ROWS[1:]}
    assert (report["translated_into"], codes(report)) == ("de", ["no_original"])
    shown = report["pairs"][0]
    assert (shown["entry"]["answer"], shown["row"]["answer"]) == ("It costs 5 euros.", "Sie kostet 5 Euro.")


def test_ids_or_the_order_break_a_tie_and_otherwise_the_row_is_left_out(client):
    def paired(text):
        report = upload(client, text, language="de", dry_run=True).json()
        return [int(one["entry"]["id"]) for one in report["pairs"]]

    upload(client, sheet([*ENGLISH[:2], *ENGLISH[1:]]))
    whole = sheet([*GERMAN[:2], *GERMAN[1:]])
    assert paired(whole.replace("\n", "\n10")) == [1, 2, 3, 4, 5, 6]
    assert paired(whole.replace(f"\n2,{GERMAN[1]}", "")) == [1, 3, 4, 5, 6]
    assert paired(sheet(GERMAN)) == [1, 4, 5, 6]


@pytest.mark.parametrize(("source", "expected"), [("default", "1"), ("north", "north:1")])
def test_ids_name_the_entries_of_the_file_s_own_source(client, source, expected):
    upload(client, sheet(ENGLISH[:2]))
    upload(client, sheet(ENGLISH[2:]), source="north")
    report = upload(client, sheet(GERMAN[:1]), language="de", match_by="id", source=source).json()
    assert [one["entry"]["id"] for one in report["pairs"]] == [expected]


def test_a_translation_is_not_served_while_its_row_is_a_draft(client):
    upload(client, sheet(ENGLISH))
    for status, expected in ("Draft", None), ("Published", GERMAN[1]), ("Draft", None):
        rows = [f"{row},{status if row == GERMAN[1] else 'Published'}" for row in GERMAN]
        upload(client, sheet(rows).replace("answer", "answer,Status"), language="de")
        assert translated(client) == {ROWS[0], (ENGLISH[1], expected), *ROWS[2:]}


def test_a_file_of_translations_and_the_main_file_leave_each_other_alone(client):
    upload(client, sheet(ENGLISH))
    upload(client, sheet(GERMAN), language="de")
    with_columns = sheet([f"{row},," for row in ENGLISH]).replace("answer", "answer,question_de,answer_de")
    for text in (sheet(ENGLISH), with_columns):
        assert upload(client, text, mode="replace").json()["changed"] == 0
    edit(client, 1, translations={"de": {"questions": ["Wo parke ich?"], "answer": "Im Hof."}})
    assert upload(client, sheet(GERMAN), language="de").json()["changed"] == 0


def test_a_translation_is_not_served_after_its_answer_changes_until_it_is_replaced_or_confirmed(client):
    upload(client, sheet(ENGLISH))
    upload(client, sheet(GERMAN), language="de")
    assert german_answer(client) == "Sie kostet 5 Euro."
    assert codes(upload(client, sheet(ENGLISH).replace("5 euros", "7 euros")).json()) == ["outdated_translation"]
    upload(client, sheet(GERMAN), language="de")
    assert german_answer(client) == "It costs 7 euros."
    exported = client.get("/kbs/default/export", params={"format": "csv"}).content
    upload(client, exported, kb="copy")
    assert entry(client, 2, "copy")["outdated_translations"] == ["de"]
    upload(client, sheet(GERMAN).replace("5 Euro", "7 Euro"), language="de")
    assert german_answer(client) == "Sie kostet 7 Euro."

    edit(client, 2, answer="It is 7 euros.")
    assert german_answer(client) == "It is 7 euros."
    assert client.get("/kbs/default/health").json()["counts"] == {"outdated_translation": 1}
    edit(client, 2, confirmed_translations=["de"])
    assert german_answer(client) == "Sie kostet 7 Euro."
