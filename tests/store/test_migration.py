"""What the migration reads from the history of an earlier release."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from tests.http.uploads import codes, entry, upload
from tests.release.databases import FOLDER

from faqmatch.entries import Prompt
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, SMALL_ENCODER
from faqmatch.store.database import Database
from faqmatch.store.kbs import KbStore

UPLOAD = "Imported 'faq.csv': 1 added, 0 changed, 0 removed"


@pytest.fixture
def history(tmp_path):
    """Writes revisions to the empty KB of a release's database. Each is a summary, and entries' fields by id."""

    def history(*revisions, release="0.2.0"):
        path = shutil.copy(FOLDER / f"{release}.db", tmp_path)
        with closing(sqlite3.connect(path)) as old, old:
            (kb,) = old.execute("SELECT id FROM kbs WHERE name = 'empty'").fetchone()
            for number, (summary, entries) in enumerate(revisions, 2):
                logged = [kb, number, summary]
                old.execute(
                    "INSERT INTO revisions (kb_id, number, summary, time, key_name) VALUES (?, ?, ?, 1, 'admin')",
                    logged,
                )
                old.execute("UPDATE kbs SET revision = ?, checkpoint = ? WHERE id = ?", [number, number, kb])
                for name, fields in entries.items():
                    own = [number, kb, name]
                    old.execute(
                        "UPDATE entry_versions SET until = ? WHERE kb_id = ? AND entry_id = ? AND until IS NULL", own
                    )
                    if fields is not None:
                        entry = json.dumps({"id": name, "questions": [f"About {name}?"], "answer": "So."} | fields)
                        old.execute(
                            "INSERT INTO entry_versions (since, kb_id, entry_id, entry) VALUES (?, ?, ?, ?)",
                            [*own, entry],
                        )
            if release != "0.1.0":
                old.execute("UPDATE kbs SET extended = revision")
        return f"sqlite:///{path}"

    return history


def migrated(url):
    with closing(Database(url)) as database:
        database.migrate()
        with KbStore(database).reading("empty") as stored:
            return stored.entries_after(0, stored.head.revision)


def test_prompts_that_the_first_release_kept_as_metadata_become_fields(history):
    metadata = {
        "azure": {"prompts": ["Price", "Terms"], "prompt_ids": ["price", "terms"]},
        "price": {"context_only": ["true"]},
        "terms": {},
        "qna": {"prompts": ["Tea", "Gone"], "prompt_ids": ["?about-tea", "?gone"], "context_only_prompts": ["Tea"]},
        "tea": {},
        "broken": {"prompts": ['[{"displayOrder":0,"qnaId":']},
    }
    entries = migrated(history((UPLOAD, {name: {"metadata": one} for name, one in metadata.items()}), release="0.1.0"))
    assert {name: entry.prompts for name, entry in entries.items() if entry.prompts} == {
        "azure": (Prompt("Price", "price"), Prompt("Terms", "terms")),
        "qna": (Prompt("Tea", "tea"),),
    }
    assert {name for name, entry in entries.items() if entry.context_only} == {"price", "tea"}
    assert {name: entries[name].metadata for name in metadata} == metadata


@pytest.mark.parametrize(
    ("named", "successor"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2+ibm-granite/granite-embedding-30m-english", ENGLISH_ENCODER),
        ("ibm-granite/granite-embedding-107m-multilingual", MULTILINGUAL_ENCODER),
        (SMALL_ENCODER, SMALL_ENCODER),
    ],
)
def test_a_named_default_encoder_gets_its_successor_also_in_the_history(history, start, named, successor):
    url, chosen = history((UPLOAD, {"a": {}})), json.dumps({"encoder": named, "ranker": "blend", "threshold": 0.6})
    with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as old, old:
        for table in ("kbs", "revisions"):
            old.execute(f"UPDATE {table} SET settings = json_patch(settings, ?)", [chosen])
    client = start(url)
    assert client.post("/match", json={"kb": "empty", "query": "on a"}).json()["calibrated"]
    upgraded = client.get("/kbs/empty").json()["settings"]
    assert (upgraded["encoder"], upgraded["threshold"]) == (successor, 0.6)
    client.patch("/kbs/empty", json={"threshold": 0.9}).raise_for_status()
    client.post("/kbs/empty/rollback", json={"revision": 1})
    assert client.get("/kbs/empty").json()["settings"] == upgraded


def test_what_customers_wrote_under_the_first_release_is_marked(history):
    taught = {"questions": ["About a?", "ann here, about a"]}
    revisions = [
        ("Added 1 phrasing to a", {"a": taught}),
        ("Added 1 counter-example to a", {"a": taught | {"counter_examples": ["bob on b"]}}),
    ]
    entry = migrated(history((UPLOAD, {"a": {}}), *revisions, release="0.1.0"))["a"]
    assert (entry.learned, entry.learned_counter_examples) == (("ann here, about a",), ("bob on b",))


def test_metadata_from_a_file_becomes_private_and_that_from_the_api_stays_public(history):
    notes, region = {"notes": ["We cancel if they shout"]}, {"region": ["uk"]}
    azure = {"source": ["Editorial"], "topic": ["fees"]}
    entries = migrated(
        history(
            (UPLOAD, {"a": {"metadata": notes}, "b": {"metadata": notes}, "c": {}}),
            ("Changed a", {"a": {"metadata": notes | region}}),
            ("Merged “b” into “c”", {"b": None, "c": {"metadata": notes}}),
            ("Changed a", {"a": {}}),
            ("Undid change 5", {"a": {"metadata": notes | region}}),
            (UPLOAD.replace(".csv", ".xlsx"), {"7": {"metadata": azure}}),
        )
    )
    divided = {name: (entry.metadata, entry.private_metadata) for name, entry in entries.items()}
    assert divided == {"a": (region, notes), "c": ({}, notes), "7": (azure, {})}


def test_entries_get_their_source_and_their_edits_from_the_history(history, start):
    german = {"translations": {"de": {"questions": ["Und d?"], "answer": "Also."}}}
    url = history(
        (UPLOAD, {"a": {"questions": ["About a?", "On a?"]}, "b": {}, "c": {}, "d": {}}),
        ("Changed a", {"a": {"questions": ["About a?", "On a?", "Mine on a?"], "answer": "Mine."}}),
        ("Deleted b", {"b": None}),
        (UPLOAD, {"c": {"answer": "Later."}}),
        ("Undid change 5", {"c": {}}),
        (UPLOAD, {"d": german}),
        ("Changed d", {"d": german | {"answer": "New."}}),
    )
    client = start(url)
    client.patch("/kbs/empty", json={"encoder": SMALL_ENCODER})
    sheet = "id,question,answer\na,About a?,So.\nb,About b?,So.\nc,About c?,Newest.\nd,About d?,So.\n"
    report = upload(client, sheet, kb="empty", mode="replace").json()
    after = {one["id"]: (one["after"]["questions"], one["after"]["answer"]) for one in report["differences"]}
    assert after == {"a": (["About a?", "Mine on a?"], "Mine."), "c": (["About c?"], "Newest.")}
    assert "overwritten_edit" not in codes(report)
    assert entry(client, "d", "empty")["outdated_translations"] == ["de"]
    listed = client.get("/kbs/empty/revisions", params={"offset": 4, "limit": 2}).json()["revisions"]
    assert [(one["kind"], one["target"], one["file"]) for one in listed] == [
        ("undo", 5, None),
        ("import", None, "faq.csv"),
    ]
