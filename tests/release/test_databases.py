"""What each release stored opens whole."""

import json
import shutil
import time

import pytest
from tests.release.databases import FOLDER


def trimmed(now, then):
    """Without the fields that have been added since."""
    if isinstance(then, dict):
        return {key: trimmed(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [trimmed(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("name", ["0.1.0"])
def test_a_released_database_opens_whole_and_can_be_used(name, start, tmp_path, monkeypatch):
    facts = json.loads((FOLDER / f"{name}.json").read_text())
    monkeypatch.setattr(time, "time", lambda: facts["time"])  # kept queries and counts expire
    client = start(f"sqlite:///{shutil.copy(FOLDER / f'{name}.db', tmp_path)}")

    for path, then in facts["held"].items():
        assert trimmed(client.get(path).json(), then) == then, path
    inbox = client.get("/kbs/default/inbox").json()["groups"]
    waiting = {one["query"]: [vote["id"] for vote in one["feedback"]] for group in inbox for one in group["queries"]}
    assert waiting == {"who won the football?": [], "my card was nicked": ["cards/lost"]}

    def answer(query):
        headers = {"Authorization": f"Bearer {facts['test_key']}"}
        return (client.post("/match", json={"query": query}, headers=headers).json()["match"] or {}).get("id")

    assert (answer("cancel my direct debit"), answer("set up a direct debit")) == ("direct debit", None)
    client.post("/kbs/default/rollback", json={"revision": 1})
    assert answer("What does an account cost?") == "fees"
