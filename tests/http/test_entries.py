from urllib.parse import quote

import pytest

PARKING = {"id": "branch/car park", "questions": ["Where can I park my car?"], "answer": "Behind the branch."}
PATH = "/kbs/default/entries/branch/car%20park"


def answer(client, query, **options):
    match = client.post("/match", json={"query": query, **options}).json()["match"]
    return match and match["answer"]


def test_every_edit_is_live_on_the_next_request(bank):
    added = bank.post("/kbs/default/entries", json=PARKING)
    assert (added.status_code, added.json()["revision"]) == (201, 2)
    assert answer(bank, "where do I park") == "Behind the branch."
    assert bank.put(PATH, json={**PARKING, "answer": "In front."}).json()["revision"] == 3
    assert answer(bank, "where do I park") == "In front."
    bank.put(PATH, json={**PARKING, "enabled": False})
    assert answer(bank, "Where can I park my car?") is None
    assert bank.get(PATH).json().items() >= {**PARKING, "enabled": False, "counter_examples": []}.items()
    assert not bank.put(PATH, json=PARKING).json()["entry"]["enabled"]
    bank.put(PATH, json={**PARKING, "enabled": True})
    assert bank.delete(PATH).json() == {"revision": 6}
    assert answer(bank, "Where can I park my car?") is None
    assert bank.get(PATH).json()["code"] == bank.delete(PATH).json()["code"] == "unknown_entry"


@pytest.mark.parametrize("entry_id", ["car\npark", "park\n", "a//b/", "100% ?#"])
def test_any_id_can_be_read_changed_and_deleted(bank, entry_id):
    entry, path = {**PARKING, "id": entry_id}, f"/kbs/default/entries/{quote(entry_id, safe='')}"
    assert bank.post("/kbs/default/entries", json=entry).status_code == 201
    assert bank.get(path).json()["id"] == entry_id
    assert bank.put(path, json={**entry, "answer": "In front."}).status_code == 200
    assert bank.delete(path).status_code == 200


def test_an_entry_with_no_id_gets_one_from_its_question_and_a_taken_id_is_refused(bank):
    new = {"questions": ["Do you sell gold?"], "answer": "No."}
    assert bank.post("/kbs/default/entries", json=new).json()["entry"]["id"] == "do-you-sell-gold"
    assert bank.post("/kbs/default/entries", json=new).status_code == 409


def test_if_match_keeps_two_admins_from_overwriting_each_other(bank):
    read = {"If-Match": bank.put(PATH, json=PARKING).headers["ETag"]}
    assert bank.get(PATH).headers["ETag"] == read["If-Match"]
    assert bank.put(PATH, json={**PARKING, "answer": "First."}, headers=read).status_code == 200
    assert bank.put(PATH, json={**PARKING, "answer": "Second."}, headers=read).status_code == 412
    assert bank.delete(PATH, headers=read).status_code == 412
    assert bank.get(PATH).json()["answer"] == "First."


def test_the_list_is_paged_and_searchable(bank):
    page = bank.get("/kbs/default/entries", params={"search": "CARD freeze", "offset": 1, "limit": 2}).json()
    assert ([entry["id"] for entry in page["entries"]], page["total"]) == (["card-lost", "card-swallowed"], 5)


@pytest.mark.parametrize(
    "change",
    [{"questions": []}, {"answer": " "}, {"answer": "a" * 50_001}, {"questions": ["a" * 2_001]}, {"id": "other"}],
)
def test_a_bad_entry_leaves_the_kb_as_it_was(bank, change):
    assert bank.put(PATH, json={**PARKING, **change}).status_code == 422
    assert bank.get("/kbs/default").json()["revision"] == 1


def test_look_alikes_leave_out_the_entry_itself(bank):
    draft = {"questions": ["I've lost my card", "Where can I park?"]}
    assert [one["id"] for one in bank.post("/kbs/default/look-alikes", json=draft).json()["look_alikes"]] == [
        "card-lost"
    ]
    assert bank.post("/kbs/default/look-alikes", json={**draft, "id": "card-lost"}).json() == {"look_alikes": []}


def test_synonyms_are_live_at_once(bank):
    assert "Scheduled payments" not in (answer(bank, "how do I stop an LSV") or "")
    bank.patch("/kbs/default", json={"synonyms": [["LSV", "direct debit"]]})
    assert "Scheduled payments" in answer(bank, "how do I stop an LSV")


def test_a_threshold_goes_when_its_ranker_does(bank):
    assert bank.patch("/kbs/default", json={"threshold": 0.9}).json()["threshold"] == 0.9
    assert bank.patch("/kbs/default", json={"keep_queries": True}).json()["threshold"] == 0.9
    changed = bank.patch("/kbs/default", json={"ranker": "soft_cardinality"}).json()
    assert (changed["settings"]["threshold"], changed["calibrated"], changed["settings"]["keep_queries"]) == (
        None,
        False,
        True,
    )


def test_a_model_that_cannot_be_had_changes_nothing(bank, tmp_path):
    for name in ("sha256:" + "0" * 64, str(tmp_path)):
        refused = bank.patch("/kbs/default", json={"encoder": name})
        assert (refused.status_code, refused.json()["code"]) == (422, "invalid_model")
    assert bank.get("/kbs/default").json()["revision"] == 1


def test_kbs_are_made_listed_and_deleted(bank):
    assert bank.put("/kbs/empty").status_code == 201
    assert bank.post("/match", json={"query": "lost card", "kb": "empty"}).json()["reason"] == "no_entries"
    assert [(kb["name"], kb["entries"]) for kb in bank.get("/kbs").json()["kbs"]] == [("default", 41), ("empty", 0)]
    assert bank.delete("/kbs/empty").status_code == 204
    assert bank.post("/match", json={"query": "hello", "kb": "empty"}).status_code == 404
