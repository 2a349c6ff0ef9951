"""The parts of a running service, put together."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from faqmatch.cache.rows import RowCache
from faqmatch.errors import NotFoundError
from faqmatch.feedback.recorder import Recorder
from faqmatch.kb.follower import Follower
from faqmatch.kb.jobs import Jobs
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.state import Builder
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import Limits
from faqmatch.matching.pipeline import match
from faqmatch.matching.snapshot import Snapshot
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress, no_progress
from faqmatch.results import MatchOptions
from faqmatch.service.keys import Keyring
from faqmatch.store.database import Database
from faqmatch.store.jobs import JobStore
from faqmatch.store.kbs import KbStore
from faqmatch.store.keys import KeyStore
from faqmatch.store.models import ModelStore


@dataclass(frozen=True)
class ServiceSettings:
    database_url: str = field(repr=False)
    admin_key: str = field(repr=False)
    match_key: str | None = field(default=None, repr=False)
    open_match: bool | None = False
    redis_url: str | None = field(default=None, repr=False)
    limits: Limits = field(default_factory=Limits)


class Service:
    """Making one migrates the database. It is ready once `warm_up` has returned."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.limits = settings.limits
        self.is_ready = False
        self.rows = _row_cache(settings.redis_url)
        self.database = Database(settings.database_url)
        self.database.migrate()
        self.pushed = ModelStore(self.database)
        self._library = ModelLibrary(self.pushed)
        self.kbs = KnowledgeBases(KbStore(self.database), Builder(self.database, self._library))
        self.keys = Keyring(KeyStore(self.database), settings.admin_key, settings.match_key, settings.open_match)
        self.jobs = Jobs(JobStore(self.database))
        self.follower = Follower(self.kbs, self.keys.refresh)
        self.recorder = Recorder(self.kbs)

    @cached_property
    def blank(self) -> Snapshot:
        """A knowledge base with the default settings and no entries. It keeps the default encoder loaded."""
        models = self._library.models(KbSettings())
        return Snapshot.build([], KbSettings(), models, models.encoder.encode_many)

    def warm_up(self, progress: Progress = no_progress) -> None:
        """Load every knowledge base and match once in each, so that no caller's request is the first."""
        for name in self.kbs.behind():
            with suppress(NotFoundError):
                self.kbs.latest(name, progress)
        snapshots = [live.built for live in self.kbs.all_served().values() if live.built]
        for snapshot in snapshots or [self.blank]:
            match(snapshot, "how do I warm up?", MatchOptions())
        self.follower.start()
        self.recorder.start()
        self.is_ready = True

    def close(self) -> None:
        self.follower.stop()
        self.recorder.stop()
        self.jobs.close()
        if self.rows.shared:
            self.rows.shared.close()
        self.database.close()


def _row_cache(redis_url: str | None) -> RowCache:
    if not redis_url:
        return RowCache()
    from faqmatch.cache.shared import SharedRows  # the client takes memory that a laptop's service can spare

    return RowCache(SharedRows(redis_url))
