"""Moving, merging, splitting and undoing, and the other routes that the admin page's fixes use."""

import time

import pytest

from faqmatch.store.counts import HOUR

KB = "/kbs/default"
LOST = {"id": "lost", "questions": ["I lost my card", "Ann here, card gone"], "answer": "Freeze it."}
STOLEN = {"id": "stolen", "questions": ["My card was stolen"], "answer": "Ring us."}


@pytest.fixture
def client(start):
    return with_cards(start())


def with_cards(client):
    client.put(KB, json={"keep_queries": True})
    client.post(f"{KB}/entries", json={**LOST, "learned": LOST["questions"][1:]})
    client.post(f"{KB}/entries", json=STOLEN)
    return client


def post(client, path, **body):
    return client.post(KB + path, json=body).raise_for_status().json()


def entry(client, entry_id):
    return client.get(f"{KB}/entry", params={"id": entry_id}).json()


def state(client):
    inbox = [one["query"] for group in client.get(f"{KB}/inbox").json()["groups"] for one in group["queries"]]
    return client.get(f"{KB}/entries").json()["entries"], client.get(f"{KB}/queries").json(), inbox


def test_a_moved_phrasing_stays_learned_and_the_only_shown_one_cannot_move(client):
    post(client, "/move", question="ann here card gone", source="lost", target="stolen")
    assert entry(client, "stolen")["learned"] == ["Ann here, card gone"]
    assert (entry(client, "lost")["questions"], entry(client, "lost")["learned"]) == (["I lost my card"], [])
    refusals = {"My card was stolen": "only_question", "Something else": "unknown_question"}
    for question, code in refusals.items():
        move = {"question": question, "source": "stolen", "target": "lost"}
        assert client.post(f"{KB}/move", json=move).json()["code"] == code


def test_a_merge_takes_prompts_and_test_questions_along_and_can_be_undone(start, database_url):
    client = with_cards(start(database_url))
    post(client, "/entries", id="cards", questions=["Cards"], answer="Which?", prompts=[{"text": "Lost", "id": "lost"}])
    post(client, "/queries", queries=[{"query": "where is my card", "ids": ["lost"]}])
    before = state(client)
    receipt = post(client, "/merge", source="lost", target="stolen")
    merged = entry(client, "stolen")
    assert (merged["questions"], merged["answer"]) == (STOLEN["questions"] + LOST["questions"], "Ring us.")
    assert merged["learned"] == ["Ann here, card gone"]
    assert entry(client, "cards")["prompts"] == [{"text": "Lost", "id": "stolen"}]
    assert client.get(f"{KB}/queries").json()["queries"][0]["ids"] == ["stolen"]
    post(client, "/undo", **receipt["undo"])
    assert state(client) == before

    [warning] = client.delete(f"{KB}/entries/lost").json()["warnings"]
    assert (warning["code"], "'cards'" in warning["message"]) == ("dead_prompt", True)


def test_a_split_makes_entries_and_refuses_an_entry_that_has_changed(client):
    split = {"id": "stolen", "answer": "Ring.", "parts": [{"question": "Is a new card free?", "answer": "Yes."}]}
    assert client.post(f"{KB}/split", json=split, headers={"If-Match": '"old"'}).status_code == 412
    assert post(client, "/split", **split)["changed"] == 2
    assert client.post("/match", json={"query": "Is a new card free?"}).json()["match"]["answer"] == "Yes."
    assert client.post(f"{KB}/split", json=split).status_code == 409


@pytest.mark.parametrize(
    "action",
    [
        {"action": "phrasings", "id": "lost"},
        {"action": "counter_examples", "id": "lost"},
        {"action": "label", "id": None},
        {"action": "entry", "entry": {"questions": ["Gold?", "do you sell gold"], "answer": "No."}},
        {"action": "dismiss"},
    ],
)
def test_an_inbox_action_is_undone_whole_and_says_when_it_changed_nothing(client, action):
    client.post("/feedback", json={"query": "do you sell gold", "id": "stolen"})
    before = state(client)
    receipt = post(client, "/inbox", queries=["do you sell gold"], undoable=True, **action)
    assert receipt["changed"] > 0
    assert state(client)[2] == []
    if "entry" not in action:
        again = post(client, "/inbox", queries=["do you sell gold"], undoable=True, **action)
        assert (again["changed"], again["undo"]["revision"]) == (0, None)
    post(client, "/undo", **receipt["undo"])
    assert state(client) == before


def test_an_undo_keeps_later_changes_and_never_overwrites_one(client):
    first = client.put(f"{KB}/entries/stolen", json={**STOLEN, "answer": "First."}).json()["revision"]
    settings = client.patch(KB, json={"threshold": 0.9}).json()["revision"]
    client.patch(KB, json={"synonyms": [["card", "plastic"]]})
    post(client, "/undo", revision=first)
    post(client, "/undo", revision=settings)
    now = client.get(KB).json()["settings"]
    assert (entry(client, "stolen")["answer"], now["threshold"], len(now["synonyms"])) == ("Ring us.", None, 1)
    for revision, code in {first: "changed_since", settings: "changed_since", 99: "unknown_revision"}.items():
        assert client.post(f"{KB}/undo", json={"revision": revision}).json()["code"] == code


def test_an_undo_keeps_a_later_change_to_another_field_of_the_entry(client):
    first = client.put(f"{KB}/entries/stolen", json={**STOLEN, "answer": "First."}).json()["revision"]
    client.put(f"{KB}/entries/stolen", json={**STOLEN, "answer": "First.", "enabled": False})
    post(client, "/undo", revision=first)
    assert (entry(client, "stolen")["answer"], entry(client, "stolen")["enabled"]) == ("Ring us.", False)


def test_a_merge_and_a_label_are_refused_if_what_they_replace_has_changed(client):
    tags = ", ".join(client.get(f"{KB}/entries/{one}").headers["ETag"] for one in ("lost", "stolen"))
    client.put(f"{KB}/entries/stolen", json={**STOLEN, "answer": "Newer."})
    merge = client.post(f"{KB}/merge", json={"source": "stolen", "target": "lost"}, headers={"If-Match": tags})
    assert (merge.status_code, entry(client, "stolen")["answer"]) == (412, "Newer.")
    for expected, code in (None, None), (None, "query_exists"), (["stolen"], "stale_query"), (["lost"], None):
        body = {"labels": {"gone": ["lost"]}, "expected": {"gone": expected}}
        assert client.patch(f"{KB}/queries", json=body).json().get("code") == code


def test_a_query_can_be_taken_from_the_entry_that_has_it(client):
    query = LOST["questions"][1]
    post(client, "/inbox", action="phrasings", queries=[query], id="stolen", take=True)
    assert [query in entry(client, one)["questions"] for one in ("lost", "stolen")] == [False, True]
    post(client, "/inbox", action="counter_examples", queries=[query], id="stolen", take=True)
    assert [entry(client, "stolen")[one] for one in ("questions", "counter_examples")] == [STOLEN["questions"], [query]]
    last = {"action": "phrasings", "queries": STOLEN["questions"], "id": "lost", "take": True}
    assert client.post(f"{KB}/inbox", json=last).json()["code"] == "only_question"


def test_a_new_entry_from_the_inbox_marks_the_customers_words(client):
    new = {"id": "gold", "questions": ["Bob wants gold", "Do you sell gold?"], "answer": "No."}
    post(client, "/inbox", action="entry", queries=["bob wants gold"], entry=new)
    assert entry(client, "gold")["learned"] == ["Bob wants gold"]


def test_test_questions_are_edited_and_those_of_a_missing_entry_are_not_scored(client):
    post(
        client, "/queries", queries=[{"query": "a thief has my card", "ids": ["stolen"]}, {"query": "typo", "ids": []}]
    )
    labels = {"typo": None, "i have lost my card": ["lost"], "My card was stolen": ["stolen"]}
    assert client.patch(f"{KB}/queries", json={"labels": labels}).json()["changed"] == 3
    assert client.patch(f"{KB}/queries", json={"labels": {"x": ["nope"]}}).json()["code"] == "unknown_entry"

    def left_out():
        return [one["left_out"] for one in client.get(f"{KB}/queries/page").json()["queries"]]

    assert left_out() == ["taught", None, None]
    client.put(f"{KB}/entries/stolen", json={**STOLEN, "enabled": False})
    assert left_out() == ["entry_disabled", "entry_disabled", None]
    client.delete(f"{KB}/entries/stolen")
    assert left_out() == ["entry_deleted", "entry_deleted", None]
    figures = post(client, "/evaluate")
    assert (figures["queries"], figures["top_1"]) == (1, 1)


@pytest.mark.parametrize(
    ("stored", "search"),
    [
        ("I can’t log in", "can't"),
        ("I can't log in", "can’t log in?"),
        ("I can't log in", "cant"),
        ("Change my e-mail", "email"),
        ("Change my email", "E‑mail"),
        ("The café’s hours", "cafes"),
    ],
)
def test_search_ignores_how_a_word_is_punctuated(client, stored, search):
    post(client, "/entries", id="it", questions=[stored], answer="So.")
    assert [one["id"] for one in client.get(f"{KB}/entries", params={"search": search}).json()["entries"]] == ["it"]


def test_a_translation_is_out_of_date_from_a_change_of_the_answer_until_it_is_rewritten(client):
    def outdated(german="Anrufen.", **fields):
        translations = {"de": {"questions": ["Karte gestohlen"], "answer": german}}
        client.put(f"{KB}/entries/stolen", json={**STOLEN, "translations": translations, **fields}).raise_for_status()
        return client.get(f"{KB}/entry-notes", params={"id": "stolen"}).json()["outdated_translations"]

    assert outdated() == []
    assert outdated(questions=[*STOLEN["questions"], "A thief!"]) == []
    assert outdated(answer="Use the app.") == ["de"]
    assert outdated(answer="Use the app.", enabled=False) == ["de"]
    assert outdated("In der App.", answer="Use the app.") == []
    assert outdated("In der App.", answer="Use the app.", questions=["Stolen credit card"]) == []


def test_most_asked_counts_the_same_hours_as_the_outcomes(client, monkeypatch):
    earlier = time.time() - 24 * HOUR
    with monkeypatch.context() as patched:
        patched.setattr("faqmatch.curation.recorder.time.time", lambda: earlier)
        client.post("/match", json={"query": "I lost my card"})
    client.post("/match", json={"query": "My card was stolen"})
    for days, ids in {1: ["stolen"], 7: ["lost", "stolen"]}.items():
        assert [one["id"] for one in client.get(f"{KB}/traffic", params={"days": days}).json()["most_asked"]] == ids


@pytest.mark.parametrize("revocation", ["key", "kb"])
def test_a_key_dies_with_its_knowledge_base_and_matching_never_opens_by_itself(start, database_url, revocation):
    client = with_cards(start(database_url, open_match=None))
    key = client.post("/keys", json={"name": "bot", "role": "match", "kb": "default"}).json()
    client.delete(f"/keys/{key['id']}" if revocation == "key" else KB).raise_for_status()
    client.put(KB)
    for replica in (client, start(database_url, open_match=None)):
        assert replica.get("/keys").json() == {"keys": [], "match_needs_key": True}
        for header in (f"Bearer {key['key']}", "", "Bearer revoked"):
            assert replica.post("/match", json={"query": "hi"}, headers={"Authorization": header}).status_code == 401
