"""kill -9 during edits and imports. The test does it a few times, and benchmarks.faults more often."""

import random
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import httpx
import psycopg
from tests.faults.traffic import entry, repeating, replace_all, stored
from tests.servers import Faqmatch

IMPORTED = 500
SPARE_KILLS = 10


class Writer:
    """Writes to one knowledge base, and knows the two states that it may be in: with the last write, or without."""

    def __init__(self, client, kb, seed):
        self.client, self.kb, self.random = client, kb, random.Random(seed)
        self.revision, self.answers, self.unanswered = 1, {}, None
        self.counts = Counter()
        client.put(f"/kbs/{kb}").raise_for_status()

    def write(self):
        self.unanswered, send = self.next_write(str(self.revision))
        try:
            response = send()
        except httpx.TransportError:
            return False
        if response.status_code == 503:
            return False
        assert response.json()["revision"] == self.revision + 1
        self._applied("acknowledged")
        return True

    def check(self):
        revision, answers = stored(self.client, self.kb)
        if self.unanswered is not None and revision == self.revision + 1:
            self._applied("cut, whole")
        elif self.unanswered is not None:
            self.counts["cut, absent"] += 1
        assert (revision, answers) == (self.revision, self.answers)
        self.unanswered = None
        for entry_id in list(answers)[-1:]:
            asked = {"kb": self.kb, "query": entry(entry_id, "")["questions"][0]}
            assert self.client.post("/match", json=asked).json()["match"]["answer"] == answers[entry_id]

    def _applied(self, how):
        self.revision, self.answers, self.unanswered = self.revision + 1, self.unanswered, None
        self.counts[how] += 1


class Editor(Writer):
    def next_write(self, answer):
        entry_id = str(self.random.randrange(40))
        path, others = f"/kbs/{self.kb}/entries/{entry_id}", {i: a for i, a in self.answers.items() if i != entry_id}
        if entry_id in self.answers and self.random.random() < 0.4:
            return others, lambda: self.client.delete(path)
        return others | {entry_id: answer}, lambda: self.client.put(path, json=entry(entry_id, answer))


class Importer(Writer):
    def next_write(self, answer):
        """Each import adds and removes some entries, and changes all the others."""
        first = 5 * self.revision
        answers = dict.fromkeys(map(str, range(first, first + IMPORTED)), answer)
        return answers, lambda: replace_all(self.client, self.kb, answers)


def await_a_transaction(database_url):
    """Returns once a write has been under way for 5 ms, which is longer than a single edit takes."""
    is_sqlite = database_url.startswith("sqlite")
    opened = (
        sqlite3.connect(database_url.removeprefix("sqlite:///"), timeout=0, isolation_level=None)
        if is_sqlite
        else psycopg.connect(database_url, autocommit=True)
    )
    with closing(opened) as connection:
        deadline, in_a_row = time.monotonic() + 60, 0
        while in_a_row < 3:
            assert time.monotonic() < deadline, "nothing is being written"
            time.sleep(0.0025)
            in_a_row = in_a_row + 1 if (_sqlite_writes if is_sqlite else _postgresql_writes)(connection) else 0


def _sqlite_writes(connection):
    try:
        connection.executescript("BEGIN IMMEDIATE; ROLLBACK")
    except sqlite3.OperationalError:
        return True
    return False


def _postgresql_writes(connection):
    writing = "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND datname = current_database()"
    return connection.execute(writing).fetchone()


def survive_kills(database_url, kills, database=None, cut_imports=0):
    """Kills the service, or else crashes `database`. Returns what became of the writes, by knowledge base.

    Little of a write's time is spent in its transaction, so every second kill waits for one after its random delay.
    A kill can still miss an import, so more follow until `cut_imports` of them have been cut.
    """
    chance = random.Random(0)
    with Faqmatch(database_url=database_url) as server:
        victim, how = (database, signal.SIGQUIT) if database else (server, signal.SIGKILL)
        writers = Editor(server.client, "edits", 1), Importer(server.client, "imports", 2)
        assert all(writer.write() for writer in writers)
        for kill in range(kills + SPARE_KILLS):
            imports = writers[1].counts
            if kill >= kills and imports["cut, absent"] + imports["cut, whole"] >= cut_imports:
                break
            with repeating(*(writer.write for writer in writers)):
                time.sleep(chance.uniform(0.05, 0.8))
                if kill % 2 == 0:
                    await_a_transaction(database_url)
                victim.stop(how)
            victim.start()
            for writer in writers:
                writer.check()
    return {writer.kb: writer.counts for writer in writers}
