"""Pushed models, by content hash. Their files are kept in chunks, so that no statement holds a whole one."""

import time
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import insert, select

from faqmatch.store.database import Database
from faqmatch.store.tables import model_chunks, models
from faqmatch_index.model_folder import MODEL_FILES, ModelSpec

_CHUNK_BYTES = 4 * 1024 * 1024


class StoredModel(NamedTuple):
    hash: str
    kind: str
    label: str
    bytes: int
    time: float


class ModelStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[StoredModel]:
        with self._database.reading() as connection:
            return [StoredModel(*row) for row in connection.execute(select(models).order_by(models.c.time))]

    def add(self, content_hash: str, spec: ModelSpec, folder: Path) -> None:
        size = sum((folder / name).stat().st_size for name in MODEL_FILES)
        row = StoredModel(content_hash, spec.kind, spec.name, size, time.time())._asdict()
        adding = self._database.insert(models).values(row).on_conflict_do_nothing().returning(models.c.hash)
        with self._database.writing() as connection:
            for name in MODEL_FILES if connection.scalar(adding) else ():
                with (folder / name).open("rb") as file:
                    for number, data in enumerate(iter(lambda: file.read(_CHUNK_BYTES), b"")):
                        chunk = {"hash": content_hash, "file": name, "number": number, "data": data}
                        connection.execute(insert(model_chunks), chunk)

    def write_to(self, content_hash: str, folder: Path) -> bool:
        """Write the model's files into the folder. Return False if no such model is stored."""
        own = select(*model_chunks.c["file", "data"]).where(model_chunks.c.hash == content_hash)
        with self._database.reading() as connection:
            for name, data in connection.execute(own.order_by(model_chunks.c.number).execution_options(yield_per=1)):
                with (folder / name).open("ab") as file:
                    file.write(data)
        return any(folder.iterdir())
