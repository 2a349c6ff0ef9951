from pathlib import Path

import pytest
from tests.servers import FIXTURES, Faqmatch

LEARNED = "my cousin pat took my card"


@pytest.fixture(scope="session")
def server():
    """Its KB "default" is the example bank, and "shop" is an export from Azure. `key` may match in both."""
    with Faqmatch(FIXTURES / "bank.csv", "--keep-queries", match_key="test-match-key") as server:
        client, server.key, server.learned = server.client, "test-match-key", LEARNED
        export = Path(__file__).with_name("azure_export.tsv")
        client.post("/kbs/shop/import", files={"file": (export.name, export.read_bytes())}).raise_for_status()
        server.shop_key = client.post("/keys", json={"name": "shop", "role": "match", "kb": "shop"}).json()["key"]

        lost = client.get("/kbs/default/entries/card-lost").json()
        lost |= {"questions": [LEARNED, *lost["questions"]], "learned": [LEARNED]}
        lost["prompts"] = [{"text": "What about the fee?", "id": "card-fee"}]
        fee = {"questions": ["Is there a charge?"], "answer": "A replacement is free.", "context_only": True}
        client.put("/kbs/default/entries/card-fee", json=fee).raise_for_status()
        client.put("/kbs/default/entries/card-lost", json=lost).raise_for_status()
        client.delete("/kbs/default/entries/contact").raise_for_status()  # It would come before the hand-off.
        yield server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def feedback_on(server):
    """Gives the entry ids that the inbox holds as feedback on a query."""

    def feedback_on(query):
        groups = server.client.get("/kbs/default/inbox", params={"limit": 100}).json()["groups"]
        queries = (one for group in groups for one in group["queries"] if one["query"] == query)
        return [vote["id"] for one in queries for vote in one["feedback"]]

    return feedback_on
