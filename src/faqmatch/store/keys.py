"""Keys that were made through the API. Only their hashes are stored."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from faqmatch.store.database import Database
from faqmatch.store.tables import api_keys

Role = Literal["admin", "viewer", "match"]


class StoredKey(NamedTuple):
    id: str
    hash: str
    name: str
    role: Role
    kb: str | None
    time: float
    made_by: str | None = None
    expires_at: float | None = None
    last_used_at: float | None = None


# Matching is open to anyone until a match key exists. This row stands in for the revoked ones, so that matching stays
# closed without them. No key has this hash.
PLACEHOLDER = StoredKey("revoked", "revoked", "Revoked match keys", "match", None, 0)


class KeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredKey]:
        with self._database.reading() as connection:
            return [StoredKey(*row) for row in connection.execute(select(api_keys).order_by(api_keys.c.time))]

    def add(self, key: StoredKey) -> None:
        with self._database.writing() as connection:
            connection.execute(insert(api_keys).values(key._asdict()))

    def put_uses(self, times: Mapping[str, float]) -> None:
        """`times` are by key id. A later time that another replica has written stays."""
        with self._database.writing() as connection:
            for key_id, time in sorted(times.items()):
                is_older = func.coalesce(api_keys.c.last_used_at, 0) < time
                connection.execute(update(api_keys).where(api_keys.c.id == key_id, is_older).values(last_used_at=time))

    def remove(self, key_id: str) -> bool:
        with self._database.writing() as connection:
            return _remove(self._database, connection, api_keys.c.id == key_id)


def remove_keys_of(database: Database, connection: Connection, kb: str) -> None:
    """Run this in the transaction that deletes the knowledge base, so that no key opens a later one of that name."""
    _remove(database, connection, api_keys.c.kb == kb)


def _remove(database: Database, connection: Connection, condition: ColumnElement[bool]) -> bool:
    roles = connection.scalars(delete(api_keys).where(condition).returning(api_keys.c.role)).all()
    if "match" in roles:
        connection.execute(database.insert(api_keys).values(PLACEHOLDER._asdict()).on_conflict_do_nothing())
    return bool(roles)
