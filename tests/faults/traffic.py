"""What the fault tests send, and the threads that send it."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.servers import FIXTURES

BANK = FIXTURES / "bank.csv"
QUERY = {"query": "i lost my card"}


def entry(entry_id, answer):
    return {"id": entry_id, "questions": [f"What is product {entry_id}?"], "answer": answer}


def replace_all(client, kb, answers):
    """Imports a file that has these answers, by id."""
    file = "faq.json", json.dumps([entry(*item) for item in answers.items()])
    return client.post(f"/kbs/{kb}/import", params={"mode": "replace"}, files={"file": file})


def stored(client, kb):
    """The revision, and the answers by id."""
    entries = client.get(f"/kbs/{kb}/export").raise_for_status().json()["entries"]
    return client.get(f"/kbs/{kb}").json()["revision"], {one["id"]: one["answer"] for one in entries}


@contextmanager
def repeating(*steps):
    """Repeats each step in a thread of its own, until the block ends or the step returns False."""
    ended = threading.Event()

    def repeat(step):
        while not ended.is_set() and step() is not False:
            pass

    with ThreadPoolExecutor(len(steps)) as pool:
        running = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            ended.set()
            for one in running:
                one.result()
