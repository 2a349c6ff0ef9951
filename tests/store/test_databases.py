"""Databases as people really have them: each works, or is refused at the start with its cause."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, nullcontext

import psycopg
import pytest
from sqlalchemy import func, insert, select, text
from tests import servers
from tests.servers import FIXTURES, Faqmatch, free_port, wait_until
from tests.store.postgres_setups import PgBouncer, frozen

from faqmatch.errors import InvalidInputError, UnavailableError
from faqmatch.store import postgresql, sqlite, tables
from faqmatch.store.database import Database, sqlite_url

BANK = {"file": ("bank.csv", (FIXTURES / "bank.csv").read_bytes())}
ENTRY = {"questions": ["Où est la 银行? 🙂"], "answer": "Здесь."}


def answer(client, query="i lost my card"):
    return client.post("/match", json={"query": query}).json()["match"]["id"]


def database_in(postgres, encoding):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        name = f"{connection.info.dbname}_2"
        connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    return f"{url}_2"


@pytest.fixture(scope="module")
def server():
    """A second server, which the tests may freeze."""
    with servers.postgres() as server:
        yield server


def test_a_new_sqlite_file_that_another_process_is_setting_up_is_waited_for_but_not_for_ever(tmp_path, monkeypatch):
    database = Database(sqlite_url(tmp_path / "new.db"))
    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(tmp_path / "new.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        with monkeypatch.context() as patch, pytest.raises(UnavailableError, match="locked"):
            patch.setattr(sqlite, "_OTHER_PROCESS_SECONDS", 0.05)
            database.migrate()
        migration = pool.submit(database.migrate)
        assert not wait([migration], 0.3).done
        other.rollback()
        migration.result()
    with database.reading() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"


@pytest.mark.parametrize("way", [nullcontext, PgBouncer])
def test_a_frozen_server_is_noticed_and_matching_goes_on(start, server, way, monkeypatch):
    monkeypatch.setattr(postgresql, "_READ_SECONDS", 3)
    with way(server) as reached:
        client = start(reached.new_database())
        client.post("/kbs/default/import", files=BANK)
        with ThreadPoolExecutor(8) as pool, frozen(server):
            writes = [pool.submit(client.put, f"/kbs/default/entries/{number}", json=ENTRY) for number in range(8)]
            assert answer(client) == "card-lost"
            assert {write.result(25).json()["code"] for write in writes} == {"database_unavailable"}
            wait_until(lambda: "faqmatch_database_up 0" in client.get("/metrics").text, 25)
            assert answer(client) == "card-lost" and client.get("/readyz").status_code == 200
        wait_until(lambda: "faqmatch_database_up 1.0" in client.get("/metrics").text)
        assert client.put("/kbs/default/entries/new", json=ENTRY).json()["revision"] == 2


@pytest.mark.parametrize("rows", [1, 20_000], ids=["a statement", "a pipeline"])
def test_a_server_that_freezes_during_a_write_is_given_up(server, rows, monkeypatch):
    monkeypatch.setattr(postgresql, "_WRITE_SECONDS", 1)
    vectors = [{"model": b"m", "digest": str(number).encode(), "vector": bytes(768)} for number in range(rows)]
    database = Database(server.new_database())
    database.migrate()
    with pytest.raises(UnavailableError, match="no answer within"), database.writing() as writer, frozen(server):
        writer.execute(insert(tables.vectors), vectors)
    with Database(str(writer.engine.url)).reading() as reader:
        assert reader.scalar(select(func.count()).select_from(tables.vectors)) == 0


def test_a_slow_transfer_that_keeps_moving_is_not_given_up(postgres, monkeypatch):
    monkeypatch.setattr(postgresql, "_READ_SECONDS", 1)
    slow = text("SELECT repeat('x', 20000), pg_sleep(0.1) FROM generate_series(1, 15)")
    with Database(postgres.new_database()).reading() as connection:
        assert len(connection.execute(slow).all()) == 15


def test_replicas_work_behind_pgbouncer_in_transaction_mode(start, postgres):
    with PgBouncer(postgres) as bouncer:
        url = bouncer.new_database()
        replicas = [start(url), start(url)]
        replicas[0].put("/kbs/default")

        def write_and_read(number):
            written = replicas[number % 2].put(f"/kbs/default/entries/{number}", json=ENTRY)
            return written.status_code, replicas[1 - number % 2].get(f"/kbs/default/entries/{number}").status_code

        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(write_and_read, range(30))) <= {(200, 200), (201, 200)}


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://faq@127.0.0.1:{down},127.0.0.1:{up}/{name}",
        "postgresql://faq:a,b@[::1]:{down},127.0.0.1:{up}/{name}?target_session_attrs=primary",
        "postgresql://faq@/{name}?host=127.0.0.1:{down}&host=127.0.0.1:{up}",
    ],
)
def test_of_several_hosts_the_one_that_answers_is_used(postgres, form):
    name = postgres.new_database().rpartition("/")[2]
    with Database(form.format(down=free_port(), up=postgres.port, name=name)).reading() as connection:
        assert connection.scalar(select(func.current_database())) == name


def test_of_several_hosts_one_that_refuses_writes_is_passed_over(postgres, server):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    with psycopg.connect(server.new_database(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        connection.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
    with Database(url.replace("@", f"@127.0.0.1:{server.port},")).writing() as connection:
        assert connection.scalar(select(func.inet_server_port())) == postgres.port


def test_sql_ascii_holds_any_text(start, postgres):
    url = database_in(postgres, "SQL_ASCII")
    writer = start(url)
    writer.put("/kbs/default")
    writer.put("/kbs/default/entries/été", json=ENTRY).raise_for_status()
    assert start(url).get("/kbs/default/entries/été").json().items() >= ENTRY.items()


def test_a_new_database_in_latin1_is_refused(postgres):
    with pytest.raises(InvalidInputError, match=r"encoding is LATIN1.*--encoding UTF8"):
        Database(database_in(postgres, "LATIN1")).migrate()


def test_a_database_in_latin1_that_is_in_use_opens_and_refuses_only_what_it_cannot_hold(start, postgres, monkeypatch):
    url = database_in(postgres, "LATIN1")
    with monkeypatch.context() as patch:
        patch.setattr(postgresql.Postgresql, "prepare_migration", lambda *_: None)
        Database(url).migrate()
    client = start(url)
    client.put("/kbs/default")
    assert client.put("/kbs/default/entries/a", json={"questions": ["Où?"], "answer": "Là."}).is_success
    refused = client.put("/kbs/default/entries/b", json=ENTRY)
    assert refused.status_code == 422 and "LATIN1" in refused.json()["cause"]


@pytest.mark.parametrize("version", ["0001", "ae1027a6acf"])
def test_another_programs_migrations_are_left_alone(database_url, version):
    database = Database(database_url)
    with database.writing() as connection:
        connection.exec_driver_sql(f"CREATE TABLE alembic_version AS SELECT '{version}' AS version_num")
    database.migrate()
    with database.reading() as connection:
        assert connection.scalars(text("SELECT version_num FROM alembic_version")).all() == [version]
        assert connection.execute(select(tables.kbs)).all() == []


def test_another_programs_table_under_one_of_our_names_is_refused(database_url):
    database = Database(database_url)
    with database.writing() as connection:
        connection.exec_driver_sql("CREATE TABLE jobs (id INTEGER)")
    with pytest.raises(InvalidInputError, match=r"another program.*: jobs"):
        database.migrate()


def test_the_data_folder_may_have_any_name(tmp_path):
    folder = tmp_path / "100% sure, a%20b?c#d@e"
    with Faqmatch(data_dir=folder) as server:
        assert server.client.put("/kbs/default").is_success
    assert (folder / "faqmatch.db").exists() and list(tmp_path.iterdir()) == [folder]
