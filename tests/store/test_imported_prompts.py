"""0.1.0 kept imported prompts as metadata. The migration turns them into fields."""

import json
import shutil
import sqlite3
from contextlib import closing

from tests.release.databases import FOLDER

from faqmatch.entries import Prompt
from faqmatch.store.database import Database
from faqmatch.store.extensions import entry_from

METADATA = {
    "azure": {"prompts": ["Price", "Terms"], "prompt_ids": ["price", "terms"]},
    "price": {"context_only": ["true"]},
    "terms": {},
    "qna": {"prompts": ["Tea", "Gone"], "prompt_ids": ["?about-tea", "?gone"], "context_only_prompts": ["Tea"]},
    "tea": {},
    "broken": {"prompts": ['[{"displayOrder":0,"qnaId":']},
}


def test_a_kb_that_0_1_0_imported_with_prompts_gains_them(tmp_path):
    path = shutil.copy(FOLDER / "0.1.0.db", tmp_path)
    with closing(sqlite3.connect(path)) as old, old:
        for name, metadata in METADATA.items():
            entry = {"id": name, "questions": [f"About {name}?"], "answer": "So.", "metadata": metadata}
            insert = "INSERT INTO entry_versions SELECT id, ?, 1, NULL, ? FROM kbs WHERE name = 'default'"
            old.execute(insert, [name, json.dumps(entry)])

    database = Database(f"sqlite:///{path}")
    database.migrate()
    with database.reading() as connection:
        rows = connection.exec_driver_sql("SELECT entry, extension FROM entry_versions")
        entries = {entry.id: entry for entry in map(entry_from, rows)}
    database.close()

    assert {name: entry.prompts for name, entry in entries.items() if entry.prompts} == {
        "azure": (Prompt("Price", "price"), Prompt("Terms", "terms")),
        "qna": (Prompt("Tea", "tea"),),
    }
    assert {name for name, entry in entries.items() if entry.context_only} == {"price", "tea"}
    assert {name: entries[name].metadata for name in METADATA} == METADATA
