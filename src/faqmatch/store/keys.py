"""Keys that were made through the API. Only their hashes are stored."""

from typing import NamedTuple

from sqlalchemy import delete, insert, select

from faqmatch.store.database import Database
from faqmatch.store.tables import api_keys


class StoredKey(NamedTuple):
    id: str
    hash: str
    name: str
    role: str
    kb: str | None
    time: float


class KeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredKey]:
        with self._database.reading() as connection:
            return [StoredKey(*row) for row in connection.execute(select(api_keys).order_by(api_keys.c.time))]

    def add(self, key: StoredKey) -> None:
        with self._database.writing() as connection:
            connection.execute(insert(api_keys).values(key._asdict()))

    def remove(self, key_id: str) -> bool:
        with self._database.writing() as connection:
            return connection.execute(delete(api_keys).where(api_keys.c.id == key_id)).rowcount > 0
