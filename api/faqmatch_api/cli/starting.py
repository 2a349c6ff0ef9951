"""What `faqmatch serve` does before it is ready: take in its file, folder or address, and load the knowledge bases."""

import gc
import logging
import re
import socket
import sys
import time
from contextlib import AbstractContextManager, closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import ValidationError

from faqmatch.errors import FaqmatchError, invalid
from faqmatch.progress import Progress, progress_bar, progress_log
from faqmatch.service.files import read_bytes, source_location
from faqmatch.service.service import Service, ServiceSettings, first_models
from faqmatch.service.sources import Source
from faqmatch.store.sources import SourceSettings
from faqmatch.sync import uploads
from faqmatch.sync.importing import ImportReport
from faqmatch.sync.planning import Options
from faqmatch_api.http.supervisor import Supervisor
from faqmatch_api.http.workers import Worker

_KB = "default"
_POLL_SECONDS = 0.05

_log = logging.getLogger(__name__)


class Seed(NamedTuple):
    file: str
    columns: dict[str, str]
    settings: dict[str, Any]
    strict: bool


def start(service: Service, seed: Seed | None) -> None:
    with _shown_encoding() as progress:
        if seed:
            _merge(service, seed, progress)
        service.warm_up(progress)


def fork_workers(settings: ServiceSettings, seed: Seed | None, listener: socket.socket, drain_seconds: int) -> Worker:
    """It returns in each worker. This process stays behind as their supervisor, and exits when they have.

    A process with threads cannot be forked safely, so a child takes the file in.
    """
    if seed and Supervisor().fork(1):
        with closing(Service(settings)) as service, _shown_encoding() as progress:
            _merge(service, seed, progress)
        sys.exit()
    models = first_models(settings.database_url)
    gc.freeze()  # A collection writes to every object, which would end the sharing of its page.
    if worker := Supervisor(listener, drain_seconds).fork(settings.replica.workers):
        settings.replica.join(worker.number)
        worker.inherited = models
        return worker
    sys.exit()


def _shown_encoding() -> AbstractContextManager[Progress]:
    return (progress_bar if sys.stderr.isatty() else progress_log)("Encoding", "texts")


def _merge(service: Service, seed: Seed, progress: Progress) -> None:
    name, how = (
        Path(seed.file).name,
        partial(Options, _KB, key_name="serve", strict=seed.strict, settings=seed.settings),
    )
    if location := source_location(seed.file):
        report = _sync(service, location, seed.columns, how("", source=(name := _source_name(location))), progress)
    else:
        report = uploads.seed(
            service.kbs, read_bytes(Path(seed.file)), seed.columns, how(name), service.limits, progress
        )
    if report:
        counts = report.model_dump(include={"added", "changed", "removed", "unchanged", "revision"})
        _log.info("Merged %s", name, extra={"fields": counts})
        if report.warnings:
            first = next((one for one in report.warnings if one.code == "guessed_layout"), report.warnings[0])
            message = "Warnings about %s: %d, which `faqmatch check` and a dry run list. The first: %s %s"
            _log.warning(message, name, len(report.warnings), first.message, first.remedy)


def _source_name(location: str) -> str:
    """It is named after its host or its folder."""
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", urlsplit(location).hostname or Path(location).name).strip("_.-")[:64]
    return name if name not in ("", "default") else "served"


def _sync(
    service: Service, location: str, columns: dict[str, str], how: Options, progress: Progress
) -> ImportReport | None:
    """A source that fails stops the start only if it has never given entries. An admin's choice of interval stays."""

    def stored() -> Source | None:
        sources = service.sources.all(_KB) if _KB in service.kbs.store.latest() else []
        return next((one for one in sources if (one.name, one.location) == (how.source, location)), None)

    kept = known.model_dump(include={"every_minutes", "language"}) if (known := stored()) else {}
    try:
        settings = SourceSettings(location=location, columns=columns, **kept)
    except ValidationError as error:
        raise invalid("The source", error) from error
    _log.info("Reading the source %r", how.source)
    job = service.sources.sync(how, None, settings)
    while (job := service.jobs.read(_KB, job.id)).status == "running":
        if job.stage == "encoding":
            progress(job.done, job.total)
        time.sleep(_POLL_SECONDS)
    if failure := job.error:
        if not ((known := stored()) and known.entries):
            raise FaqmatchError(failure.cause, failure.remedy, code=failure.code)
        _log.warning("The source %r is served as it was last synced. %s %s", how.source, failure.cause, failure.remedy)
    return job.report
