"""What an LLM has written for a knowledge base's entries, and how far the knowledge base has been prepared."""

from collections.abc import Collection
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import bindparam, select, update

from faqmatch.entries import Generated
from faqmatch.store.database import Database
from faqmatch.store.kbs import StoredKb
from faqmatch.store.tables import generated_texts, kbs, preparations

_GENERATED = TypeAdapter(Generated)
_TEXTS = generated_texts.c


class Preparation(NamedTuple):
    """Text has been generated up to `revision`, which is None while generating is off. `jobs` counts those started."""

    revision: int | None = None
    jobs: int = 0


def read_preparation(kb: StoredKb) -> Preparation:
    own = select(*preparations.c[Preparation._fields]).where(preparations.c.kb_id == kb.head.id)
    return Preparation(*kb.connection.execute(own).first() or ())


def put_preparation(database: Database, kb: StoredKb, **values: int | None) -> None:
    putting = database.insert(preparations).values(kb_id=kb.head.id, **Preparation()._asdict() | values)
    kb.connection.execute(putting.on_conflict_do_update(index_elements=["kb_id"], set_=values))


def changed_since_prepared(database: Database) -> list[str]:
    """The names of such knowledge bases, of those for which generating is on."""
    behind = select(kbs.c.name).join(preparations).where(preparations.c.revision < kbs.c.revision)
    with database.reading() as connection:
        return list(connection.scalars(behind))


def read_uses(kb: StoredKb) -> dict[str, bool]:
    """The digest of each stored text, and whether it has been put into an entry."""
    own = select(_TEXTS.digest, _TEXTS.is_used).where(_TEXTS.kb_id == kb.head.id)
    return {row.digest: row.is_used for row in kb.connection.execute(own)}


def read_text(kb: StoredKb, digest: str) -> Generated | None:
    text = kb.connection.scalar(select(_TEXTS.generated).where(_TEXTS.kb_id == kb.head.id, _TEXTS.digest == digest))
    return None if text is None else _GENERATED.validate_json(text)


def put_text(database: Database, kb: StoredKb, digest: str, generated: Generated) -> None:
    row = {"kb_id": kb.head.id, "digest": digest, "generated": _GENERATED.dump_json(generated).decode()}
    kb.connection.execute(database.insert(generated_texts).values(**row, is_used=False).on_conflict_do_nothing())


def mark_used(kb: StoredKb, digests: Collection[str]) -> None:
    if digests:
        marking = update(generated_texts).where(_TEXTS.kb_id == kb.head.id, _TEXTS.digest == bindparam("used"))
        kb.connection.execute(marking.values(is_used=True), [{"used": digest} for digest in digests])
