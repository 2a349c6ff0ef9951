"""Who did what: the log of admins' actions, and when each key was last used."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from faqmatch.errors import UnavailableError
from faqmatch.service.keys import Keyring
from faqmatch.store.audit import put_actions, read_actions
from faqmatch.store.database import Database
from faqmatch.store.write_behind import WriteBehind

_MOST_WAITING = 10_000

Details = dict[str, bool | int | float | str]


class AdminAction(BaseModel):
    time: datetime
    key: Annotated[str, Field(description="The name of the key that did it.")]
    key_id: Annotated[str | None, Field(description="Null for the admin key in the service's settings.")]
    kb: str | None
    action: Annotated[str, Field(description="The id of the operation, such as `delete_kb`.")]
    details: Annotated[Details, Field(description="What the request named and chose. It holds no text of a body.")]
    status: Annotated[int | None, Field(description="The HTTP status. Null means that the request has not ended.")]
    request_id: str


class AuditPage(BaseModel):
    actions: list[AdminAction] = Field(description="The newest first.")
    total: int


class AuditLog(WriteBehind):
    """While the database takes no writes, actions wait in memory, so that an admin can still export or free space."""

    def __init__(self, database: Database, keys: Keyring) -> None:
        super().__init__("audit log")
        self._database = database
        self._keys = keys
        self._unwritten: dict[str, AdminAction] = {}

    def begin(self, action: AdminAction) -> None:
        """Write the action before it is carried out, so that not even a crash leaves a change without its trace."""
        self.note(action)
        self.flush()

    def note(self, action: AdminAction) -> None:
        """It never waits. A later note with the same request id takes the earlier one's place."""
        if len(self._unwritten) < _MOST_WAITING:
            self._unwritten[action.request_id] = action

    def page(self, kb: str | None, key: str | None, offset: int, limit: int) -> AuditPage:
        rows, total = read_actions(self._database, kb, key, offset, limit)
        return AuditPage(actions=[AdminAction(**row) for row in rows], total=total)

    def flush(self) -> None:
        with self._writing:
            taken = [self._unwritten.pop(request_id) for request_id in list(self._unwritten)]
            try:
                if taken:
                    put_actions(self._database, [dict(one) | {"time": one.time.timestamp()} for one in taken])
            except UnavailableError:
                for action in taken:
                    self._unwritten.setdefault(action.request_id, action)

    def _write_due(self) -> None:
        self.flush()
        self._keys.write_uses()
