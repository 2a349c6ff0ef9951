"""What admins did. No row refers to another table, so the log outlives the keys and knowledge bases that it names."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import func, select

from faqmatch.store.database import Database
from faqmatch.store.tables import audit_log

AuditRow = dict[str, Any]


def put_actions(database: Database, rows: Sequence[AuditRow]) -> None:
    """An action is written when it begins, and again when it has ended."""
    adding = database.insert(audit_log)
    outcome = {name: adding.excluded[name] for name in ("kb", "details", "status")}
    with database.writing() as connection:
        connection.execute(adding.on_conflict_do_update(index_elements=["request_id"], set_=outcome), rows)


def read_actions(
    database: Database, kb: str | None, key: str | None, offset: int, limit: int
) -> tuple[list[AuditRow], int]:
    """Return a page, the newest first, and the total."""
    columns = audit_log.c
    wanted = [column == value for column, value in ((columns.kb, kb), (columns.key, key)) if value is not None]
    page = select(audit_log).where(*wanted).order_by(columns.time.desc()).offset(offset).limit(limit)
    with database.reading() as connection:
        total = connection.execute(select(func.count()).select_from(audit_log).where(*wanted)).scalar_one()
        return [dict(row) for row in connection.execute(page).mappings()], total
