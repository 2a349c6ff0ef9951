"""Preparing a knowledge base with text that an LLM writes."""

import json
import time
from threading import Event

import pytest
from click.testing import CliRunner
from tests.servers import ADMIN_KEY, EXAMPLES, Faqmatch

from faqmatch.matching import judge
from faqmatch.service import generating, preparing
from faqmatch_api.cli import main

FAQ = """id,question,answer,notes
card,I lost my card,Freeze your card in the app.,secret
hours,What are your opening hours?,Our branches are open from 9 to 5.,
loan,How do I apply for a loan?,Apply for a loan online.,
"""
WRITTEN = {
    "I lost my card": ["my card has gone missing", "what are the opening hours of your branches"],
    "What are your opening hours?": ["when do the branches open"],
    "How do I apply for a loan?": ["loan application"],
}
CARD, GENERATE = "/kbs/default/entries/card", "/kbs/default/generate"
NO_TEXT = {"questions": [], "near_misses": []}


def asked_in(request):
    return json.loads(request["messages"][1]["content"])


def writing(request):
    asked = asked_in(request)
    questions = WRITTEN[asked["entry"]["questions"][0]] if asked["language"] == "en" else []
    return json.dumps({"questions": questions, "near_misses": ["do you sell birthday cakes"]})


def eventually(read):
    deadline = time.monotonic() + 60
    while not (found := read()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def refusing_the_card(request):
    return 400 if asked_in(request)["entry"]["questions"] == ["I lost my card"] else writing(request)


def ended(client, job):
    path = f"/kbs/default/jobs/{job.json()['id']}"
    return eventually(lambda: (now := client.get(path).json())["status"] != "running" and now)


def upload(client, text=FAQ, name="faq.csv", kb="default"):
    return client.post(f"/kbs/{kb}/import", files={"file": (name, text)}).json()


def generated(client, path=CARD):
    return client.get(path).json()["generated"]


def with_answer(client, answer):
    return client.put(CARD, json=client.get(CARD).json() | {"answer": answer}).json()


@pytest.fixture
def client(endpoint, start, monkeypatch):
    monkeypatch.setattr(preparing, "_POLL_SECONDS", 0.02)
    endpoint.reply, client = writing, start()
    client.put("/kbs/default", json={"verifier": None})
    upload(client)
    return client


def test_a_job_stores_what_passes_the_checks_and_customers_never_see_it(endpoint, client):
    entry = client.get(CARD).json()
    client.put(CARD, json=entry | {"questions": ["I lost my card", "Jo lost it"], "learned": ["Jo lost it"]})
    estimate = ended(client, client.post(f"{GENERATE}?dry_run=true"))["generation_report"]
    assert (estimate["calls"], estimate["input_tokens"] > 0, endpoint.requests) == (3, True, [])

    report = ended(client, client.post(GENERATE))["generation_report"]
    assert [report[name] for name in ("entries", "calls", "input_tokens", "dropped")] == [3, 3, 300, 1]
    assert generated(client)["questions"] == ["my card has gone missing"]
    assert {len(asked_in(request)["other_entries"]) for _, request in endpoint.requests} == {2}
    assert not any(word in str(endpoint.requests) for word in ("Jo lost", "secret"))
    result = client.post("/match", json={"query": "my card has gone missing"}).json()
    assert (result["candidates"][0]["question"], result["reason"] == "exact_match") == ("I lost my card", False)
    again = ended(client, client.post(GENERATE))["generation_report"]
    assert (again["calls"], again["revision"]) == (0, report["revision"])


def test_a_cancelled_job_changes_nothing_and_the_next_pays_for_nothing_twice(endpoint, client):
    may_reply = Event()
    endpoint.reply = lambda request: may_reply.wait(60) and writing(request)
    job = client.post(GENERATE).json()
    eventually(lambda: len(endpoint.requests) == 3)
    assert client.post(GENERATE).json()["id"] == job["id"]
    assert client.delete(f"/kbs/default/jobs/{job['id']}").json()["error"]["code"] == "cancelled"
    assert (generated(client), client.get(GENERATE).json()["is_on"]) == (NO_TEXT, False)
    resumed = client.post(GENERATE)
    may_reply.set()
    assert (ended(client, resumed)["generation_report"]["entries"], len(endpoint.requests)) == (3, 3)


def test_a_refusing_endpoint_fails_the_job_and_one_bad_reply_does_not(endpoint, client):
    endpoint.reply = 401
    assert "401" in ended(client, client.post(GENERATE))["error"]["cause"]
    endpoint.reply = lambda request: "No." if "card" in asked_in(request)["entry"]["answer"] else writing(request)
    report = ended(client, client.post(GENERATE))["generation_report"]
    assert (report["entries"], report["failed"], client.get(GENERATE).json()["estimate"]["calls"]) == (2, 1, 1)


def test_a_wrong_key_fails_a_job_that_has_stored_replies_too(endpoint, client):
    endpoint.reply = refusing_the_card
    ended(client, client.post(GENERATE))
    client.delete(GENERATE)
    endpoint.reply = 401
    assert "401" in ended(client, client.post(GENERATE))["error"]["cause"]


def test_an_entry_that_is_always_refused_keeps_no_stored_reply_from_being_used(endpoint, client):
    endpoint.reply = refusing_the_card
    for calls in 3, 1:
        report = ended(client, client.post(GENERATE))["generation_report"]
        assert (report["entries"], report["failed"], report["calls"]) == (2, 1, calls)
        client.delete(GENERATE)


def test_an_entry_that_is_refused_does_not_hold_up_the_next_edit(endpoint, client, monkeypatch):
    monkeypatch.setattr(preparing, "_FIRST_PAUSE_SECONDS", 3600)
    ended(client, client.post(GENERATE))
    endpoint.reply, loan = refusing_the_card, "/kbs/default/entries/loan"
    with_answer(client, "Call us to block your card.")
    eventually(lambda: client.get(GENERATE).json()["job"]["error"])
    client.put(loan, json=client.get(loan).json() | {"answer": "Apply for a loan in a branch."})
    assert eventually(lambda: generated(client, loan)["questions"]) == ["loan application"]
    assert len(endpoint.requests) == 6


def test_an_entry_whose_text_was_all_dropped_is_not_offered_again_until_it_changes(endpoint, client):
    endpoint.reply = json.dumps({"questions": WRITTEN["I lost my card"][1:], "near_misses": []})
    ended(client, client.post(GENERATE))
    assert (generated(client), client.get(GENERATE).json()["estimate"]["entries"]) == (NO_TEXT, 0)
    client.delete(f"{GENERATE}?keep_text=true")
    with_answer(client, "Call us to block your card.")
    assert client.get(GENERATE).json()["estimate"]["entries"] == 1


def test_cancelling_a_later_job_shows_at_once_that_generating_is_off(endpoint, client):
    endpoint.reply = refusing_the_card
    ended(client, client.post(GENERATE))
    endpoint.reply = writing
    endpoint.may_finish.clear()
    client.delete(f"/kbs/default/jobs/{client.post(GENERATE).json()['id']}")
    assert client.get(GENERATE).json()["is_on"] is False
    endpoint.may_finish.set()


def test_a_changed_entry_is_written_again_and_deleted_text_stays_deleted(endpoint, client):
    ended(client, client.post(GENERATE))
    text, loan = generated(client), "/kbs/default/entries/loan"
    client.put(loan, json=client.get(loan).json() | {"generated": NO_TEXT})
    changed = with_answer(client, "Call us to block your card.")
    assert changed["entry"]["generated"] == NO_TEXT
    eventually(lambda: generated(client) == text)
    assert client.post("/kbs/default/undo", json={"revision": changed["revision"]}).is_success
    with_answer(client, "Call us to block your card.")
    eventually(lambda: generated(client) == text)
    assert (generated(client, loan), len(endpoint.requests)) == (NO_TEXT, 4)

    client.delete(GENERATE)
    assert [client.get(GENERATE).json()[name] for name in ("is_on", "prepared")] == [False, 0]


def test_a_new_language_is_added_to_our_text_alone(endpoint, client):
    client.put(CARD, json=client.get(CARD).json() | {"generated": {"questions": ["card lost"]}})
    ended(client, client.post(GENERATE))
    client.patch("/kbs/default", json={"languages": ["de"]})
    eventually(lambda: not client.get(GENERATE).json()["estimate"]["entries"])
    assert [asked_in(request)["language"] for _, request in endpoint.requests] == ["en", "en", "de", "de"]


def test_another_model_leaves_the_text_alone_and_writes_anew_what_was_deleted(endpoint, client, start, monkeypatch):
    ended(client, client.post(GENERATE))
    client.put(CARD, json=client.get(CARD).json() | {"generated": NO_TEXT})
    assert client.get(GENERATE).json()["estimate"]["calls"] == 0

    monkeypatch.setenv("FAQMATCH_LLM_MODEL", "better")
    second = start()
    report = ended(second, second.post(GENERATE))["generation_report"]
    assert (report["entries"], report["calls"], endpoint.requests[-1][1]["model"]) == (1, 1, "better")


def test_text_from_a_put_is_checked_and_survives_export_upload_and_rollback(client):
    brought = {"questions": WRITTEN["I lost my card"], "near_misses": ["I lost my umbrella"]}
    written = client.put(CARD, json=client.get(CARD).json() | {"generated": brought}).json()
    text = brought | {"questions": ["my card has gone missing"]}
    assert written["entry"]["generated"] == generated(client) == text
    for kind in "json", "csv", "xlsx":
        client.put(f"/kbs/{kind}", json={"verifier": None})
        upload(client, client.get(f"/kbs/default/export?format={kind}").content, f"faq.{kind}", kind)
        assert generated(client, f"/kbs/{kind}/entries/card") == text
    assert (upload(client)["changed"], generated(client)) == (0, text)
    assert upload(client, FAQ.replace("Freeze", "Block"))["changed"] == 1
    assert generated(client) == NO_TEXT
    assert "overwritten" not in json.dumps(client.get("/kbs/default/health").json()["findings"])
    client.post("/kbs/default/rollback", json={"revision": written["revision"]})
    assert generated(client) == text


def test_the_verifier_drops_what_a_weak_llm_writes_beside_the_point(start):
    client, good = start(), "my card has gone missing"
    upload(client)
    questions = [good, "What is the best way to get to the airport?", "How do I apply for a loan?"]
    client.put(CARD, json=client.get(CARD).json() | {"generated": {"questions": questions}})
    assert generated(client)["questions"] == [good]


def test_a_question_is_dropped_only_if_a_sibling_fits_it_clearly_better(start):
    client, hard = start(), "my card still hasn't come"
    siblings = (
        "track,How do I track my card?,Use the link in our e-mail.\nwait,When will my card arrive?,Within a week."
    )
    upload(client, f"id,question,answer\n{siblings}")
    path, questions = "/kbs/default/entries/track", [hard, "when does my card arrive"]
    client.put(path, json=client.get(path).json() | {"generated": {"questions": questions}})
    assert generated(client, path)["questions"] == [hard]


def test_a_copy_of_another_entrys_question_is_dropped(start):
    client, path = start(), "/kbs/default/entries/card-lost"
    upload(client, (EXAMPLES / "bank.csv").read_bytes())
    questions = ["my wallet and card have gone missing", "A cash machine kept my card", "how can I freeze my card"]
    client.put(path, json=client.get(path).json() | {"generated": {"questions": questions}})
    assert generated(client, path)["questions"] == questions[:1]


def test_without_an_endpoint_it_says_so(start):
    client = start()
    client.put("/kbs/default", json={"verifier": None})
    assert client.post(GENERATE).json()["code"] == "llm_not_configured"


def test_the_commands_without_a_server_pay_once(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_REPLIES", tmp_path / "generated")
    endpoint.reply, faq, queries = writing, tmp_path / "faq.csv", tmp_path / "queries.csv"
    faq.write_text(FAQ)
    queries.write_text("query,id\ncard missing,card\n")
    for command in ("ask", faq, "my card has gone missing", "--explain"), ("evaluate", faq, queries):
        result = CliRunner().invoke(main, [*map(str, command), "--generate", "--verifier", "none"])
        assert (result.exit_code, len(endpoint.requests)) == (0, 3)
        assert '"generated": 0.125' in result.output or command[0] == "evaluate"


def test_evaluate_says_what_the_llm_did_not_deliver(endpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "_REPLIES", tmp_path / "generated")
    monkeypatch.setattr(judge, "is_in_doubt", lambda *_: True)
    endpoint.reply, faq, queries = json.dumps(NO_TEXT), tmp_path / "faq.csv", tmp_path / "queries.csv"
    faq.write_text(FAQ)
    queries.write_text("query,id\nmy card has gone missing,card\n")
    said = CliRunner().invoke(main, ["evaluate", str(faq), str(queries), "--generate", "--verifier", "llm"]).stderr
    assert "no usable question for 3 of the entries" in said
    assert "The LLM decided 0 of the 1 queries" in said
    assert "no verdict on 1 of the queries" in said


def test_serve_prepares_its_file_and_the_command_finds_nothing_left_to_pay(endpoint, tmp_path):
    endpoint.reply, faq = writing, tmp_path / "faq.csv"
    faq.write_text(FAQ)
    with Faqmatch(faq, "--generate", "--verifier", "none") as server:
        eventually(lambda: server.client.get(GENERATE).json()["prepared"] == 3)
        server.client.delete(GENERATE)
        result = CliRunner().invoke(main, ["generate", "--url", server.url, "--admin-key", ADMIN_KEY])
    assert "Done. Entries: 3. Calls: 0." in result.output
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(("count", "signal"), [(1, 0.125), (8, 1), (16, 1)])
def test_an_entry_with_few_generated_questions_is_not_scored_as_one_with_many(client, count, signal):
    questions = ["I lost my card" + " again" * number for number in range(1, count + 1)]
    client.put(CARD, json=client.get(CARD).json() | {"generated": {"questions": questions}})
    assert f'"generated":{float(signal)}' in client.post("/match", json={"query": "card gone", "explain": True}).text
