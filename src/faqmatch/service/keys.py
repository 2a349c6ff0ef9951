"""Who may do what. Keys are checked in memory, so matching goes on while the database is down."""

import hashlib
import math
import secrets
import threading
import time
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from faqmatch.dates import end_of
from faqmatch.errors import ForbiddenError, InvalidInputError, NotFoundError, UnauthorizedError
from faqmatch.store.keys import PLACEHOLDER, KeyStore, Role, StoredKey

__all__ = ["Access", "KeyInfo", "Keyring", "NewKey", "Role", "new_secret"]

_ONLY = {"viewer": "read reports", "match": "match"}
_USE_SECONDS = 60  # A key that is in steady use costs one write in this time.
_LAST_EXPIRY = datetime.max.replace(microsecond=0, tzinfo=UTC).timestamp()


class KeyInfo(BaseModel):
    id: str
    name: str
    role: Role
    kb: str | None = Field(description="The one knowledge base that it opens. Null opens all.")
    time: datetime
    made_by: str | None = Field(description="The name of the key that made it, if that is known.")
    expires_at: datetime | None
    last_used_at: datetime | None = Field(description="A use on another replica may take a minute to show.")


class NewKey(KeyInfo):
    key: str = Field(description="Shown this once: only its hash is stored.")


class Access(NamedTuple):
    name: str
    role: Role
    kb: str | None = None
    key_id: str | None = None  # A key from the configuration has none.
    expires_at: float = math.inf

    @property
    def is_full_admin(self) -> bool:
        return self.role == "admin" and self.kb is None

    def check_kb(self, kb: str | None) -> None:
        """Raise unless the key opens this knowledge base. None stands for the whole service."""
        if self.kb not in (None, kb):
            raise ForbiddenError(f"This key opens only the knowledge base {self.kb!r}.", "Use a wider key.")


_ANYONE = Access("anonymous", "match")


def new_secret() -> str:
    return "fm_" + secrets.token_urlsafe(32)


def _hashed(key: str) -> str:
    """A made key is 256 random bits, so it needs neither salt nor stretching."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class Keyring:
    """`open_match` lets anyone match. When it is None, callers on this machine may until the first match key is made.

    `match_key` may hold several keys, separated by commas, so that one can be replaced with no gap.
    """

    def __init__(self, store: KeyStore, admin_key: str, match_key: str | None, open_match: bool | None) -> None:
        self._store = store
        # The whole value is a key too, for a monitor that reads it from the same secret.
        self._configured = {_hashed(match_key): Access("match", "match")} if match_key else {}
        for number, key in enumerate(filter(None, map(str.strip, (match_key or "").split(","))), 1):
            self._configured[_hashed(key)] = Access("match" if number == 1 else f"match {number}", "match")
        self._configured[_hashed(admin_key)] = Access("admin", "admin")
        self._open_match = open_match
        self._used: dict[str, float] = {}  # These are the last uses on this replica, by key id.
        self._refreshing = threading.Lock()
        self.refresh()

    def refresh(self) -> None:
        with self._refreshing:
            self._stored = keys = self._store.all()
            stored = {key.hash: Access(key.name, key.role, key.kb, key.id, key.expires_at or math.inf) for key in keys}
            self._access = stored | self._configured
            has_match_key = any(access.role == "match" for access in self._access.values())
            self.is_match_open = not has_match_key if self._open_match is None else self._open_match

    def admit(self, key: str | None, role: Role, *, is_local: bool = False) -> Access:
        if key is None and role == "match" and self.is_match_open and (is_local or self._open_match):
            return _ANYONE
        if key is None or (access := self._access.get(_hashed(key))) is None:
            cause = "This route needs a key." if key is None else "The key is wrong, or has been revoked."
            raise UnauthorizedError(cause, f"Send the {role} key in the header `Authorization: Bearer KEY`.")
        if (now := time.time()) >= access.expires_at:
            ended = datetime.fromtimestamp(access.expires_at, UTC)
            raise UnauthorizedError(f"The key expired at {ended:%Y-%m-%d %H:%M} UTC.", "Ask an admin for a new one.")
        if access.key_id:
            self._used[access.key_id] = now
        if access.role not in (role, "admin"):
            raise ForbiddenError(f"This key may only {_ONLY[access.role]}.", f"Use a key with the role {role}.")
        return access

    def name_of(self, key: str | None) -> str | None:
        """It also names a key that has expired."""
        access = self._access.get(_hashed(key or ""))
        return access.name if access else None

    def write_uses(self) -> None:
        """Store a key's first use at once, and its later ones at most once a minute."""
        due = time.time() - _USE_SECONDS
        stale = (key for key in self._stored if (key.last_used_at or 0) < min(due, self._used.get(key.id, 0)))
        if times := {key.id: self._used[key.id] for key in stale}:
            self._store.put_uses(times)

    def listed(self) -> list[KeyInfo]:
        return [self._info(key) for key in self._store.all() if key != PLACEHOLDER]

    def create(self, name: str, role: Role, kb: str | None, made_by: str, expires_at: str | None = None) -> NewKey:
        secret, now = new_secret(), time.time()
        if (end := end_of(expires_at)) <= now:
            raise InvalidInputError(f"The key would have expired already, at {expires_at}.", "Give a later time.")
        expiry = min(end, _LAST_EXPIRY) if expires_at else None
        key = StoredKey(secrets.token_hex(8), _hashed(secret), name, role, kb, now, made_by, expiry)
        self._store.add(key)
        self.refresh()
        return NewKey(key=secret, **key._asdict())

    def revoke(self, key_id: str) -> KeyInfo:
        key = next((key for key in self.listed() if key.id == key_id), None)
        if key is None or not self._store.remove(key_id):
            raise NotFoundError(f"There is no key {key_id!r}.", "GET /keys lists their ids.", code="unknown_key")
        self.refresh()
        return key

    def _info(self, key: StoredKey) -> KeyInfo:
        last_use = max(key.last_used_at or 0, self._used.get(key.id, 0))
        return KeyInfo(**key._replace(last_used_at=last_use or None)._asdict())
