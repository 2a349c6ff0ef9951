import json

import pytest
from click.testing import CliRunner
from tests.http.uploads import counts, upload
from tests.servers import ADMIN_KEY, Faqmatch, wait_until

from faqmatch.errors import FaqmatchError
from faqmatch.limits import Limits
from faqmatch_api.cli import main
from faqmatch_api.cli.client import Client

FIRST = "question,answer\nWhere can I park?,Behind.\nDo you sell gold?,No.\nAre dogs welcome?,Yes.\n"
SECOND = "question,answer\nWhere can I park?,In front.\nAre dogs welcome?,Yes.\nIs there wifi?,It is free.\n"


def test_merge_removes_nothing_and_replace_does(start):
    client = start()
    assert counts(upload(client, FIRST).json()) == [3, 0, 0, 0, 1]
    assert counts(upload(client, SECOND).json()) == [1, 1, 0, 1, 2]
    assert counts(upload(client, SECOND, mode="replace").json()) == [0, 0, 1, 3, 3]
    assert counts(upload(client, SECOND, mode="replace").json()) == [0, 0, 0, 3, 3]


def test_a_dry_run_changes_nothing_and_foretells_the_answers(start):
    client = start()
    assert upload(client, FIRST, dry_run=True).json()["added"] == 3
    assert client.get("/kbs").json() == {"kbs": []}
    upload(client, FIRST)
    labelled = [
        {"query": "do you have gold for sale", "ids": ["do-you-sell-gold"]},
        {"query": "bake a cake", "ids": []},
    ]
    client.post("/kbs/default/queries", json={"queries": labelled})

    preview = upload(client, SECOND, mode="replace", dry_run=True).json()
    assert counts(preview) == [1, 1, 1, 1, 1]
    assert [one["change"] for one in preview["differences"]] == ["removed", "changed", "added"]
    changes = preview["answers"]["changes"]
    assert [(one["query"], one["effect"]) for one in changes] == [
        ("do you have gold for sale", "worse"),
        ("Where can I park?", None),
        ("Do you sell gold?", None),
        ("Is there wifi?", None),
    ]

    def best(query):
        return client.post("/match", json={"query": query}).json()["candidates"][0]

    assert [one["before"]["best"] for one in changes] == [best(one["query"]) for one in changes]
    upload(client, SECOND, mode="replace", base_revision=preview["revision"])
    assert [one["after"]["best"] for one in changes] == [best(one["query"]) for one in changes]
    assert upload(client, FIRST, base_revision=preview["revision"]).json()["code"] == "stale_revision"


@pytest.mark.parametrize("text", ["", "question,answer\n", '[{"question": "a", "answer": ', b"PK\x03\x04 cut"])
def test_a_file_with_nothing_to_use_leaves_the_kb_as_it_was(bank, text):
    refused = upload(bank, text, mode="replace")
    assert refused.status_code == 422 and refused.json()["remedy"]
    assert bank.get("/kbs/default").json()["entries"] == 41


def test_an_option_in_the_form_is_refused_rather_than_ignored(start):
    client, files = start(), {"file": ("faq.csv", "question,answer\nPay?,By card.\n")}
    refused = client.post("/kbs/new/import", files=files, data={"dry_run": "true"})
    assert (refused.status_code, "?dry_run=" in refused.json()["remedy"]) == (422, True)
    assert client.get("/kbs/new").status_code == 404
    assert client.post("/kbs/new/import", files=files, data={"submit": "Send"}).json()["added"] == 1


def test_an_upload_past_the_limit_is_refused(start):
    client = start(limits=Limits(upload_bytes=len(FIRST)))
    assert upload(client, FIRST).status_code == 200
    assert [upload(client, FIRST + "a" * extra).status_code for extra in (1, 10_000)] == [413, 413]


def test_unclear_columns_are_listed_and_can_be_mapped(start):
    client, text = start(), "alpha,beta,gamma\nBehind,x,Where can I park\nNo,y,Do you sell gold\n"
    assert upload(client, text).json()["headers"] == ["alpha", "beta", "gamma"]
    upload(client, text, column=["question=gamma", "answer=1"])
    assert client.post("/match", json={"query": "where can i park"}).json()["match"]["answer"] == "Behind"


def test_the_report_warns_of_skipped_rows_and_look_alikes(bank):
    report = upload(bank, "question,answer\nI've lost my card,Call us.\nNo answer here?,\n").json()
    assert [(warning["code"], warning["row"]) for warning in report["warnings"]] == [
        ("missing_answer", 3),
        ("look_alike", None),
    ]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "json"])
def test_an_export_reads_back_with_no_change(bank, kind):
    odd = {"questions": ["=1+1", "'007\\n"], "answer": "+44 20\né", "counter_examples": ["@x"], "enabled": False}
    bank.put("/kbs/default/entries/007", json=odd)
    exported = bank.get("/kbs/default/export", params={"format": kind}).content
    assert counts(upload(bank, exported, f"faq.{kind}", mode="replace").json()) == [0, 0, 0, 42, 2]


def test_history_lists_compares_and_rolls_back(start, database_url):
    client = start(database_url)
    upload(client, FIRST)
    first = client.get("/kbs/default/export").json()
    default = client.post("/match", json={"query": "where can i park"}).json()["threshold"]
    upload(client, SECOND, mode="replace")
    client.patch("/kbs/default", json={"threshold": 0.9})
    assert client.post("/kbs/default/rollback", json={"revision": 1}).json() == {"revision": 4}
    assert client.get("/kbs/default/export").json() == first
    assert client.post("/match", json={"query": "where can i park"}).json()["threshold"] == default

    listed = client.get("/kbs/default/revisions").json()["revisions"]
    assert [(one["revision"], one["key"], one["summary"]) for one in listed[:3]] == [
        (4, "admin", "Rolled back to revision 1"),
        (3, "admin", "Set threshold"),
        (2, "admin", "Imported 'faq.csv': 1 added, 1 changed, 1 removed"),
    ]
    assert [(one["added"], one["changed"], one["removed"]) for one in listed] == [
        (1, 1, 1),
        (0, 0, 0),
        (1, 1, 1),
        (3, 0, 0),
    ]
    back = client.get("/kbs/default/diff", params={"from": 3, "to": 1}).json()
    assert back == client.get("/kbs/default/diff", params={"from": 3}).json()
    assert [one["id"] for one in back["differences"]] == ["is-there-wifi", "where-can-i-park", "do-you-sell-gold"]
    assert back["settings"] == [{"name": "threshold", "before": 0.9, "after": None}]
    assert client.get("/kbs/default/diff", params={"from": 1}).json()["differences"] == []
    assert client.post("/kbs/default/rollback", json={"revision": 9}).json()["code"] == "unknown_revision"


def test_any_replica_reports_a_background_import(start, database_url):
    one, other = start(database_url), start(database_url)

    def ended(response):
        assert response.status_code == 202
        wait_until(lambda: other.get(response.headers["Location"]).json()["status"] != "running")
        return other.get(response.headers["Location"]).json()

    job = ended(upload(one, FIRST, background=True))
    assert (job["status"], job["done"], job["total"], job["report"]["added"]) == ("done", 3, 3, 3)
    assert ended(upload(one, SECOND, background=True, mode="replace"))["total"] == 1  # only the new text is encoded
    assert ended(upload(one, "question,answer\n", background=True))["error"]["code"] == "no_entries"


def test_the_differences_of_a_preview_come_in_pages(start):
    client = start()
    upload(client, FIRST)
    whole = upload(client, SECOND, mode="replace", dry_run=True).json()
    pages = [upload(client, SECOND, mode="replace", dry_run=True, offset=at, limit=2).json() for at in (0, 2)]
    assert pages[0]["differences"] + pages[1]["differences"] == whole["differences"]
    assert counts(pages[1]) == counts(whole)


def with_synonyms(*groups):
    return json.dumps({"entries": [{"id": "park", "questions": ["Parking?"], "answer": "Behind."}], "synonyms": groups})


def test_replace_takes_the_synonyms_of_a_file_that_has_any(start):
    client = start()
    for text, mode, expected in (
        (with_synonyms(["car", "auto"]), "merge", [["car", "auto"]]),
        (with_synonyms(["dog", "pup"]), "merge", [["car", "auto"], ["dog", "pup"]]),
        (with_synonyms(["car", "van"]), "replace", [["car", "van"]]),
        (FIRST, "replace", [["car", "van"]]),
    ):
        upload(client, text, "faq", mode=mode)
        assert client.get("/kbs/default").json()["settings"]["synonyms"] == expected


@pytest.fixture(scope="module")
def server():
    with Faqmatch() as running:
        yield running


def command(server, *arguments):
    given = ["import", *arguments, "--url", server.url, "--admin-key", ADMIN_KEY]
    return CliRunner().invoke(main, list(map(str, given)), catch_exceptions=False)


@pytest.mark.server
def test_the_command_previews_every_change_and_checks_its_queries_first(server, tmp_path):
    faq, queries = tmp_path / "faq.json", tmp_path / "queries.csv"
    faq.write_text(with_synonyms(["car", "auto"]))
    queries.write_text("query,id\nmy car,park\nmy dog,are-dogs-welcome\n")
    upload(server.client, FIRST)
    preview = command(server, faq, "--mode", "replace", "--dry-run").stdout
    assert "and a change of synonyms" in preview and "removed [do-you-sell-gold]" in preview
    for arguments in (["--mode", "replace"], ["--mode", "replace", "--dry-run"], ["--kb", "new"]):
        refused = command(server, faq, "--queries", queries, *arguments)
        assert refused.exit_code == 1 and "are-dogs-welcome" in refused.stderr
    assert server.client.get("/kbs/new").status_code == 404
    assert server.client.get("/kbs/default").json()["revision"] == 1
    assert command(server, faq, "--queries", queries).exit_code == 0
    assert len(server.client.get("/kbs/default/queries").json()["queries"]) == 2


@pytest.mark.server
def test_the_command_puts_removals_first_and_groups_the_warnings(server, tmp_path):
    upload(server.client, FIRST, kb="grouped")
    (faq := tmp_path / "faq.csv").write_text(SECOND + "".join(f"Question {number}?,\n" for number in range(10)))
    said = command(server, faq, "--kb", "grouped", "--mode", "replace", "--dry-run").output
    assert said.index("removed [do-you-sell-gold]") < said.index("'answer' as answer") < said.index("skipped (10)")
    assert "and 5 more" in said and "Question 9?" not in said
    assert "Question 9?" in command(server, faq, "--kb", "grouped", "--dry-run", "--all").output

    faq.write_text("Alpha,Beta,Gamma\nWhere can I park?,Ask Bob first.,Behind the shop.\n")
    assert command(server, faq, "--kb", "grouped", "--strict").exit_code == 1


@pytest.mark.server
def test_the_command_outlasts_a_lost_poll(server, tmp_path, monkeypatch):
    failures, send = [FaqmatchError("The service cannot be reached.", "")], Client.send

    def flaky(client, method, path, **request):
        if "/jobs/" in path and failures:
            raise failures.pop()
        return send(client, method, path, **request)

    monkeypatch.setattr(Client, "send", flaky)
    (faq := tmp_path / "faq.csv").write_text(FIRST)
    assert "3 added" in command(server, faq, "--kb", "flaky").stdout and not failures


def test_a_draft_row_with_no_answer_switches_its_entry_off_until_it_is_published(start):
    client = start()
    client.put("/kbs/default", json={"verifier": None})

    def served_after(*rows):
        text = "\n".join(["id,question,answer,Status", *rows])
        assert client.post("/kbs/default/import", files={"file": ("faq.csv", text)}).status_code == 200
        return {
            one["id"]: one["answer"] for one in client.get("/kbs/default/entries").json()["entries"] if one["enabled"]
        }

    park, dogs = "1,Where can I park?,Behind.,Published", "2,Are dogs welcome?,Yes.,Published"
    both = served_after(park, dogs)
    assert served_after(park, "2,Are dogs welcome?,,Published") == both
    for draft in "2,Are dogs welcome?,,Draft", "2,May I bring a pet?,,Draft", "7,Are dogs welcome?,,Draft":
        assert served_after(park, draft) == {"1": "Behind."}
        assert served_after(park, dogs) == both
    # Another file has a numbering of its own.
    assert served_after("2,Do you sell gold?,,Draft", "3,When are you open?,At nine.,Published").keys() == {*"123"}
