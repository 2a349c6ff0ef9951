"""What each release stored opens whole."""

import json
import time

import pytest
from tests.release.databases import CUSTOMERS_WORDS, FOLDER, HATS, SHOP, restore

from faqmatch.kb_settings import KbSettings


def trimmed(now, then):
    """Without the fields that have been added since, and the setting that has gone."""
    if isinstance(then, dict):
        if "private_metadata" in now.keys() - then.keys():
            now = now | {"metadata": now["metadata"] | now["private_metadata"]}
        return {key: value if key == "defaults" else trimmed(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [trimmed(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.fixture
def open_release(start, database_url, monkeypatch):
    """Returns a client of a service on that release's database, and the facts that were stored beside it."""

    def open_release(name):
        facts = json.loads((FOLDER / f"{name}.json").read_text())
        monkeypatch.setattr(time, "time", lambda: facts["time"])  # Kept queries and counts expire.
        restore(name, database_url)
        return start(database_url), facts

    return open_release


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.db")))
def test_a_released_database_opens_whole_and_can_be_used(name, open_release):
    client, facts = open_release(name)
    has_older_models = name in ("0.1.0", "0.2.0")
    for kb in facts["held"]["/kbs"]["kbs"]:
        # Null was 0.2.0's default verifier for a KB with other languages, and a default follows the release.
        if has_older_models and kb["settings"].get("languages"):
            assert kb["settings"]["verifier"] is None
            kb["settings"]["verifier"] = KbSettings().verifier
    for path, then in facts["held"].items():
        assert trimmed(client.get(path).json(), then) == then, path
    inbox = client.get("/kbs/default/inbox").json()["groups"]
    waiting = {one["query"]: [vote["id"] for vote in one["feedback"]] for group in inbox for one in group["queries"]}
    assert waiting == {"who won the football?": [], "my card was nicked": ["cards/lost"]}

    def answer(query):
        headers = {"Authorization": f"Bearer {facts['test_key']}"}
        return (client.post("/match", json={"query": query}, headers=headers).json()["match"] or {}).get("id")

    assert (answer("cancel my direct debit"), answer("set up a direct debit")) == ("direct debit", None)

    def is_threshold_doubted():
        return "old_threshold" in client.get("/kbs/default/health").json()["counts"]

    assert client.get("/kbs/default").json()["settings"]["verifier"] == KbSettings().verifier
    assert is_threshold_doubted() == has_older_models
    client.patch("/kbs/default", json={"threshold": 0.6})
    assert not is_threshold_doubted()
    found = client.post("/match", json={"query": "when are you open", "filters": {"region": "uk"}}).json()["match"]
    assert (found["id"], found["metadata"]) == ("hours", {})

    client.post("/kbs/default/rollback", json={"revision": 1})
    assert answer("What does an account cost?") == "fees"


def test_what_the_second_release_added_is_stored_and_works(open_release):
    client, _ = open_release("0.2.0")

    def match(query, **options):
        return client.post("/match", json={"query": query, "kb": "shop", **options}).json()["match"] or {}

    settings = {kb["name"]: kb["settings"] for kb in client.get("/kbs").json()["kbs"]}
    assert settings["shop"]["verifier"] == KbSettings(languages=["de"]).verifier
    assert settings["shop"]["languages"] == ["de"]
    assert match(CUSTOMERS_WORDS)["question"] == "Can I return an item?"
    assert match("Kann ich Ware zurückgeben?")["answer"] == "Ja, binnen 30 Tagen."
    assert match("Get the label", context={"previous_id": "returns"})["id"] == "label"
    assert match("Print a label").get("id") != "label"
    report = client.post("/kbs/shop/import", params={"dry_run": True}, files={"file": ("shop.csv", SHOP)}).json()
    assert report["columns_remembered"]


def test_what_the_third_release_added_is_stored_and_works(open_release):
    client, _ = open_release("0.3.0")

    def match(query, **options):
        return client.post("/match", json={"query": query, "kb": "help", **options}).json()["match"] or {}

    assert match("Where can I park?")["answer"] == "Behind the shop."
    assert match("Is there a hat sale?").get("id") != "sale"
    assert match("Do you sell hats?", filters={"region": "ie"}).get("id") != "hats"
    client.post("/kbs/help/import", params={"source": "hats"}, files={"file": ("hats.csv", HATS)}).raise_for_status()
    hats = match("Do you sell hats?", filters={"region": "uk"})
    assert (hats["answer"], hats["url"], hats["metadata"]) == ("Yes, in felt.", "https://example.com/hats", {})
    assert client.get("/kbs/help/entries/hats").json()["generated"]["questions"] == ["Got any headwear?"]
