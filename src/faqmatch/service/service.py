"""The parts of a running service, put together."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from faqmatch.cache.rows import RowCache
from faqmatch.curation.recorder import Recorder
from faqmatch.errors import InvalidInputError, NotFoundError, UnavailableError
from faqmatch.kb.building import Builder
from faqmatch.kb.compaction import Compactor
from faqmatch.kb.encoding import vectors_of
from faqmatch.kb.follower import Follower
from faqmatch.kb.knowledge_bases import KnowledgeBases
from faqmatch.kb.snapshot_cache import SnapshotCache
from faqmatch.kb.summaries import Summaries
from faqmatch.kb_settings import KbSettings
from faqmatch.limits import MEGABYTE, Limits
from faqmatch.matching.similarity import similarity
from faqmatch.models.library import ModelLibrary
from faqmatch.progress import Progress, no_progress
from faqmatch.replica import Replica
from faqmatch.results import MatchRequest, Similarity
from faqmatch.service.audit import AuditLog
from faqmatch.service.jobs import Jobs
from faqmatch.service.keys import Access, Keyring
from faqmatch.service.matching import Caller, MatchService
from faqmatch.service.preparing import Preparer
from faqmatch.service.sources import Sources
from faqmatch.snapshot.models import Models
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.sources import Access as SourceAccess
from faqmatch.store.database import Database
from faqmatch.store.kbs import KbStore
from faqmatch.store.keys import KeyStore
from faqmatch.store.llm_usage import LlmUsage
from faqmatch.store.models import ModelStore
from faqmatch_index.models import give_up_threads

if TYPE_CHECKING:
    from faqmatch.cache.shared import SharedCache

_WARMED_KBS = 8
_QUICK_CHARS = 300


@dataclass(frozen=True)
class ServiceSettings:
    database_url: str = field(repr=False)
    admin_key: str = field(repr=False)
    match_key: str | None = field(default=None, repr=False)
    open_match: bool | None = False
    redis_url: str | None = field(default=None, repr=False)
    limits: Limits = field(default_factory=Limits)
    cache_dir: Path | None = None
    memory_budget: int = 1024 * MEGABYTE
    source_access: SourceAccess = field(default_factory=SourceAccess)
    replica: Replica = field(default_factory=Replica)


class Service:
    """Making one migrates the database. It is ready once `warm_up` has returned."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.limits = settings.limits
        self.replica = replica = settings.replica
        self.is_ready = False
        self.redis = _shared_cache(settings)
        self.rows = RowCache(self.redis)
        self.database = Database(settings.database_url)
        self.database.migrate()
        self.pushed = ModelStore(self.database)
        self.llm_usage = LlmUsage(self.database)
        self._library = ModelLibrary(self.pushed, self.redis, self.llm_usage)
        self.llm = self._library.llm
        self.judge = self._library.judge if self.llm else None
        store = KbStore(self.database)
        builder = Builder(store, self._library, SnapshotCache(settings.cache_dir, replica.pids))
        self._compactor = Compactor(builder, store, settings.database_url, replica)
        self.kbs = KnowledgeBases(store, builder, self._compactor, settings.memory_budget, self.limits, replica)
        self.summaries = Summaries(self.kbs)
        self.keys = Keyring(KeyStore(self.database), settings.admin_key, settings.match_key, settings.open_match)
        self.audit = AuditLog(self.database, self.keys)
        self.jobs = Jobs(store, replica)
        self.sources = Sources(self.kbs, self.jobs, settings.source_access, self.limits)
        self.preparer = Preparer(self.kbs, self.jobs, self.llm)
        self.follower = Follower(self.kbs, self.keys.refresh)
        self.recorder = Recorder(self.kbs)
        matching = MatchService(lambda kb: self.kbs.served(kb).snapshot, self.limits, self.rows, self.recorder.note)
        self.match, self.match_many = matching.match, matching.match_many

    def is_quick(self, request: MatchRequest) -> bool:
        """Whether the match takes milliseconds and waits for nothing: it runs only the encoder, on a short query."""
        if self.redis or len(request.query) > _QUICK_CHARS or request.context or request.filters:
            return False
        state = self.kbs.loaded.get(request.kb)
        return bool(state and not (state.head.settings.verifier or state.head.settings.cross_encoder))

    def similarity(self, first: str, second: str, kb: str | None, access: Access) -> Similarity:
        """With no `kb`, it takes the key's own or `default`, and the default settings if there is no such KB."""
        name = kb or access.kb or "default"
        access.check_kb(name)
        for text in (first, second):
            self.limits.check_query(text)
        return similarity(
            self.kbs.served(name).snapshot if kb or self.kbs.version(name) else self._blank, first, second
        )

    @cached_property
    def _blank(self) -> Snapshot:
        models = self._library.models(KbSettings())
        return Snapshot.build([], KbSettings(), models, vectors_of)

    def warm_up(self, progress: Progress = no_progress) -> None:
        """Load the first few knowledge bases and match once in each. Any others load when they are first asked."""
        names = _warmed(self.kbs.names())
        for name in reversed(names):
            with suppress(NotFoundError):
                if self.kbs.latest(name, progress).built:
                    self.match(
                        MatchRequest(query="how do I warm up?", kb=name), Caller(record=False, may_ask_llm=False)
                    )
        if not names:
            similarity(self._blank, "warm", "up")  # This loads the default models, which the first import will need.
        self.follower.start()
        self.recorder.start()
        self.audit.start()
        if self.replica.worker == 0:
            self.sources.start()
            self.preparer.start()
        self.is_ready = True

    def catch_up(self, kb: str | None) -> None:
        """Take up what another worker has written to the keys and to this KB, without waiting for the next poll."""
        with suppress(NotFoundError, UnavailableError):
            if self.follower.is_database_up:
                self.keys.refresh()
                if kb in self.kbs.behind():
                    self.kbs.latest(kb)

    def close(self) -> None:
        self.follower.stop()
        self.recorder.stop()
        self.audit.stop()
        self.sources.stop()
        self.preparer.stop()
        self.jobs.close()
        self._compactor.close()
        if self.redis:
            self.redis.close()
        self.database.close()


def first_models(database_url: str) -> list[Models]:
    """Load the models that `warm_up` will need, and leave no thread or connection behind, so that workers can fork."""
    give_up_threads()
    stored, models = [], []
    with closing(Database(database_url)) as database:
        database.migrate()
        store = KbStore(database)
        for name in _warmed(store.latest()):
            with suppress(NotFoundError), store.reading(name) as kb:
                stored.append(kb.head.settings)
    for settings in stored or [KbSettings()]:
        with suppress(InvalidInputError):  # A worker loads a pushed model itself, and reports one that is missing.
            models.append(ModelLibrary().models(settings))
    return models


def _warmed(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name != "default", name))[:_WARMED_KBS]


def _shared_cache(settings: ServiceSettings) -> "SharedCache | None":
    if not settings.redis_url:
        return None
    # The Redis client takes memory, so it is imported only where it is used.
    from faqmatch.cache.shared import SharedCache

    return SharedCache(settings.redis_url, secret=settings.admin_key)
