"""Writes a small database with this version, and what it holds: python -m tests.release.databases NAME"""

import json
import shutil
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic import command
from alembic.config import Config
from sqlalchemy import Boolean, MetaData
from tests.servers import Faqmatch, wait_until

from faqmatch.kb_settings import MULTILINGUAL_ENCODER, MULTILINGUAL_VERIFIER
from faqmatch.store.database import Database
from faqmatch.store.migrations import VERSION_TABLE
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
HATS = """id,question,answer,url,valid_until,region
hats,Do you sell hats?,Yes.,https://example.com/hats,,uk
sale,Is there a hat sale?,Until Christmas.,,2020-12-24,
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
    "/kbs/help/entries",
    "/kbs/help/revisions",
    "/kbs/help/sources",
    "/kbs/help/queries",
    "/keys",
    "/audit",
]


def fill(client, articles):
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
    (articles / "parking.md").write_text("# Where can I park?\n\nBehind the shop.\n")
    send("PUT", "/kbs/help/sources/articles", json={"location": str(articles), "every_minutes": None})
    job = send("POST", "/kbs/help/sources/articles/sync")["id"]
    wait_until(lambda: send("GET", f"/kbs/help/jobs/{job}")["status"] == "done", 600)
    send("POST", "/kbs/help/import", params={"source": "hats"}, files={"file": ("hats.csv", HATS)})
    edited = {"answer": "Yes, in felt.", "generated": {"questions": ["Got any headwear?"], "near_misses": []}}
    send("PUT", "/kbs/help/entries/hats", json=send("GET", "/kbs/help/entries/hats") | edited)
    asked = {"query": "any hats?", "ids": ["hats"], "filters": {"region": ["uk"]}}
    send("POST", "/kbs/help/queries", json={"queries": [asked]})
    send("POST", "/keys", json={"name": "manager", "role": "viewer", "expires_at": "2999-01-01"})
    send("POST", "/kbs/default/queries", json={"queries": [{"query": "opening times", "ids": ["hours"]}]})
    send("POST", "/match", json={"query": "who won the football?"})
    send("POST", "/feedback", json={"query": "my card was nicked", "id": "cards/lost"})
    wait_until(lambda: send("GET", "/kbs/default/inbox")["queries"] == 2)
    return send("POST", "/keys", json={"name": "web chat", "role": "match", "kb": "default"})["key"]


def restore(name, url):
    """Put that release's database at the URL. On PostgreSQL, its own migrations make the tables for its rows."""
    if url.startswith("sqlite"):
        shutil.copy(FOLDER / f"{name}.db", url.removeprefix("sqlite:///"))
        return
    database, tables = Database(url), MetaData()
    with closing(sqlite3.connect(f"file:{FOLDER / name}.db?immutable=1", uri=True)) as old, database.writing() as new:
        version_table = "alembic_version" if name == "0.1.0" else VERSION_TABLE
        config = Config(attributes={"connection": new})
        config.set_main_option("script_location", "faqmatch.store:migrations")
        command.upgrade(config, old.execute(f"SELECT * FROM {version_table}").fetchone()[0])
        tables.reflect(new, only=lambda table, _: table != VERSION_TABLE)
        for table in tables.sorted_tables:
            flags = [isinstance(column.type, Boolean) for column in table.c]
            for stored in old.execute(f"SELECT {', '.join(table.c.keys())} FROM {table.name}"):
                row = tuple(
                    bool(one) if flag and one is not None else one for one, flag in zip(stored, flags, strict=True)
                )
                new.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({', '.join(['%s'] * len(row))})", row)
        if version_table != VERSION_TABLE:
            new.exec_driver_sql(f"ALTER TABLE {VERSION_TABLE} RENAME TO {version_table}")
            new.exec_driver_sql(f"ALTER INDEX {VERSION_TABLE}_pkc RENAME TO {version_table}_pkc")
    database.close()


def main(name):
    locate(MULTILINGUAL_ENCODER, "encoder")
    locate(MULTILINGUAL_VERIFIER, "cross-encoder")
    with TemporaryDirectory() as folder, Faqmatch(data_dir=folder, source_allow=folder) as server:
        (articles := Path(folder) / "articles").mkdir()
        key = fill(server.client, articles)
        held = {path: server.client.get(path).raise_for_status().json() for path in READ}
        FOLDER.mkdir(exist_ok=True)
        (FOLDER / f"{name}.db").unlink(missing_ok=True)
        sqlite3.connect(Path(folder) / "faqmatch.db").execute("VACUUM INTO ?", [str(FOLDER / f"{name}.db")])
    facts = {"time": time.time(), "test_key": key, "held": held}
    (FOLDER / f"{name}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
