"""Writes a small database with this version, and what it holds: python -m tests.release.databases NAME"""

import json
import sqlite3
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import Faqmatch, wait_until

from faqmatch.kb_settings import MULTILINGUAL_ENCODER
from faqmatch_index.hub import locate

FOLDER = Path(__file__).with_name("stored")
FAQ = """id,question,answer,region
hours,When are you open?,From nine to five.,uk
cards/lost,I lost my card,Freeze it in the app — at once.,
fees,What does an account cost?,Nothing.,ie
"""
SHOP = """id,Topic,Reply
returns,Can I return an item?,"Yes, within 30 days."
label,Print a label,It is under My orders.
"""
SHOP_COLUMNS = ["question=Topic", "answer=Reply"]
CUSTOMERS_WORDS = "Annabelle here, I want to send these shoes back"
READ = [
    "/kbs",
    "/kbs/default/entries",
    "/kbs/default/revisions",
    "/kbs/default/diff?from=1&to=4",
    "/kbs/default/queries",
    "/kbs/empty/revisions",
    "/kbs/default/traffic",
    "/kbs/shop/entries",
    "/kbs/shop/revisions",
    "/keys",
]


def fill(client):
    """Returns a key."""

    def send(method, path, **request):
        return client.request(method, path, **request).raise_for_status().json()

    send("POST", "/kbs/default/import", files={"file": ("faq.csv", FAQ)})
    send("PATCH", "/kbs/default", json={"synonyms": [["DD", "direct debit"]], "threshold": 0.6, "keep_queries": True})
    debit = {"questions": ["Cancel a DD"], "answer": "In the app.", "counter_examples": ["Set up a DD"]}
    send("PUT", "/kbs/default/entries/direct debit", json=debit)
    send("DELETE", "/kbs/default/entries/fees")
    send("PUT", "/kbs/default/entries/old", json={"questions": ["Cheques?"], "answer": "Ended.", "enabled": False})
    send("PUT", "/kbs/empty", json={"ranker": "soft_cardinality"})
    send("POST", "/kbs/shop/import", params={"column": SHOP_COLUMNS}, files={"file": ("shop.csv", SHOP)})
    send("PATCH", "/kbs/shop", json={"languages": ["de"], "verifier": None, "threshold": 0.5})
    returns = send("GET", "/kbs/shop/entries/returns")
    returns["questions"].append(CUSTOMERS_WORDS)
    returns["learned"] = [CUSTOMERS_WORDS]
    returns["prompts"] = [{"text": "Get the label", "id": "label"}]
    returns["translations"] = {"de": {"questions": ["Kann ich Ware zurückgeben?"], "answer": "Ja, binnen 30 Tagen."}}
    send("PUT", "/kbs/shop/entries/returns", json=returns)
    send("PUT", "/kbs/shop/entries/label", json=send("GET", "/kbs/shop/entries/label") | {"context_only": True})
    send("POST", "/kbs/default/queries", json={"queries": [{"query": "opening times", "ids": ["hours"]}]})
    send("POST", "/match", json={"query": "who won the football?"})
    send("POST", "/feedback", json={"query": "my card was nicked", "id": "cards/lost"})
    wait_until(lambda: send("GET", "/kbs/default/inbox")["queries"] == 2)
    return send("POST", "/keys", json={"name": "web chat", "role": "match", "kb": "default"})["key"]


def main(name):
    locate(MULTILINGUAL_ENCODER, "encoder")
    with TemporaryDirectory() as folder, Faqmatch(data_dir=folder) as server:
        key = fill(server.client)
        held = {path: server.client.get(path).raise_for_status().json() for path in READ}
        FOLDER.mkdir(exist_ok=True)
        sqlite3.connect(Path(folder) / "faqmatch.db").execute("VACUUM INTO ?", [str(FOLDER / f"{name}.db")])
    facts = {"time": time.time(), "test_key": key, "held": held}
    (FOLDER / f"{name}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
