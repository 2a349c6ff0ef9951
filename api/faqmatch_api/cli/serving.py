"""`faqmatch serve`. Each of its options is also a FAQMATCH_* variable."""

import gc
import logging
import sys
from contextlib import closing
from importlib import import_module
from ipaddress import ip_address
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from faqmatch_api.cli import options
from faqmatch_api.cli.data_folder import ADMIN_KEY_FILE, DATABASE_FILE, data_dir, made, stored_admin_key
from faqmatch_api.cli.options import setting

if TYPE_CHECKING:
    from faqmatch.service.service import Service

# Garbage collection slows the imports and holds up all queries. So it is rare, and skips what the start has loaded.
_ALLOCATIONS_A_COLLECTION = 20_000
# A match gives up Python's lock dozens of times. Beside a busy thread, it would wait 5 ms each time to get it back.
_THREAD_SWITCH_SECONDS = 0.0002

_log = logging.getLogger(__name__)


@click.command()
@click.argument("file", type=options.FAQ, required=False)
@setting("host", default="127.0.0.1", help=":: is every address. On any but loopback, /match needs a key.")
@setting("port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@data_dir
@setting(
    "cache-dir",
    type=click.Path(path_type=Path),
    help="Holds snapshots, which make a start quick. It is safe to delete. [default: cache in the data folder]",
)
@setting(
    "memory-budget",
    type=click.IntRange(1),
    default=1024,
    metavar="MB",
    help="Past this, the knowledge bases that were used longest ago leave memory.",
)
@setting("database-url", metavar="URL", help="postgresql://... for replicas. [default: SQLite in the data folder]")
@setting("redis-url", metavar="URL", help="Share vectors, verdicts and word similarities between replicas.")
@setting("admin-key", metavar="KEY", help="On SQLite, one is generated if this is not set.")
@setting("match-key", metavar="KEY", help="A key that may only match and give feedback, or several with commas.")
@setting("open-match", is_flag=True, help="Let anyone match without a key, on any address and through a proxy.")
@setting("workers", type=click.IntRange(1, 255), default=1, help="Processes that serve. Set it to the number of cores.")
@setting(
    "threads",
    type=click.IntRange(1, 1024),
    help="Queries that a worker matches at once. [default: its share of the CPU limit, times 16 with an LLM]",
)
@setting(
    "max-waiting", type=click.IntRange(0), default=64, help="Requests that may queue in a worker before others get 429."
)
@setting("drain-seconds", type=click.IntRange(0), default=0, help="Serve on for this long after SIGTERM.")
@setting(
    "keep-alive-seconds",
    type=click.IntRange(1),
    default=75,
    help="Close an idle connection after this long. Keep it above your proxy's idle time.",
)
@setting("root-path", metavar="PATH", default="", help="The path prefix under which a proxy serves it, such as /faq.")
@setting("log-level", type=click.Choice(["info", "warning", "error"]), default="info", help="info logs each request.")
@setting("log-queries", is_flag=True, help="Put the text of queries in the log.")
@options.generate
@options.columns
@options.strict
@options.kb_settings
@click.option("--keep-queries", is_flag=True, default=None, help="Keep masked query text, for the inbox.")
def serve(
    file: str | None,
    host: str,
    port: int,
    data_dir: Path,
    cache_dir: Path | None,
    memory_budget: int,
    database_url: str | None,
    redis_url: str | None,
    admin_key: str | None,
    match_key: str | None,
    open_match: bool,
    workers: int,
    threads: int | None,
    max_waiting: int,
    drain_seconds: int,
    keep_alive_seconds: int,
    root_path: str,
    log_level: str,
    log_queries: bool,
    generate: bool,
    columns: dict[str, str],
    strict: bool,
    **settings: Any,
) -> None:
    """Serve the knowledge bases over HTTP.

    FILE is merged into the knowledge base "default" when it, or an option for its columns or settings, has changed.
    A row that was removed from it goes, and an edit stays unless the file changes the same value. A folder or an
    address becomes a source, which is synced at the start and every hour.

    \b
    faqmatch serve examples/bank.csv
    faqmatch serve https://example.com/help/sitemap.xml
    faqmatch serve --host 0.0.0.0 --database-url postgresql://faq@db/faq
    """
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION)
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    _import_nltk_alone()
    from faqmatch.limits import MEGABYTE, Limits
    from faqmatch.replica import Replica
    from faqmatch.service.files import source_location
    from faqmatch.service.service import Service, ServiceSettings
    from faqmatch.sources import Access
    from faqmatch.store.database import sqlite_url
    from faqmatch_api.cli.starting import Seed, fork_workers, start
    from faqmatch_api.http.app import create_app
    from faqmatch_api.http.logs import log_as_json
    from faqmatch_api.http.server import Server, allow_open_files, reserve
    from faqmatch_api.http.threads import Threads
    from faqmatch_api.http.tracing import export_from_environment
    from faqmatch_index.cpus import usable_cpus

    if not file and (columns or strict or options.given(settings)):
        raise click.UsageError("The options from --column on are for FILE. Change a stored KB with PATCH /kbs/{kb}.")
    log_as_json(log_level)
    for name in click.get_current_context().meta.get("unknown_variables", ()):
        _log.warning("%s is not a setting, and is ignored.", name)
    root_path = f"/{root_path.strip('/')}".rstrip("/")
    # A key that comes from a file often ends in a line break, which no header can carry.
    admin_key, match_key = admin_key and admin_key.strip(), match_key and match_key.strip()
    location = source_location(file) if file else None
    access = Access.from_environment().allowing(*filter(None, [location]))
    limits, replica = Limits.from_environment(), Replica(workers)
    allow_open_files(limits.connections)
    with reserve(host, port) as listener:
        is_local = ip_address(listener.getsockname()[0]).is_loopback and not root_path
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        database_url = database_url or sqlite_url(made(data_dir).resolve() / DATABASE_FILE)
        generated_key = None if admin_key else stored_admin_key(data_dir, database_url)
        configured = ServiceSettings(
            database_url,
            admin_key=admin_key or generated_key or "",
            match_key=match_key,
            open_match=open_match or (None if is_local else False),
            redis_url=redis_url,
            limits=limits,
            cache_dir=cache_dir or data_dir / "cache",
            memory_budget=memory_budget * MEGABYTE,
            source_access=access,
            replica=replica,
        )
        seed = Seed(file, columns, options.given(settings), strict) if file else None
        worker = None
        if workers > 1:
            worker, seed = fork_workers(configured, seed, listener, drain_seconds), None
        export_from_environment()
        with closing(Service(configured)) as service:
            start(service, seed)
            if generate and replica.worker == 0:
                service.preparer.turn_on("default")
            # A thread that waits for an LLM uses no processor, so more of them are needed to keep one busy.
            threads = threads or ceil(usable_cpus() / workers) * (16 if service.llm else 1)
            app = create_app(service, Threads(threads, max_waiting), worker, log_queries=log_queries)
            app.root_path = root_path
            gc.freeze()
            server = Server(app, drain_seconds, keep_alive_seconds)
            server.serve_on(listener, lambda: _announce(service, url, generated_key, data_dir))


def _import_nltk_alone() -> None:
    """NLTK would bring in SciPy and scikit-learn where they are installed: 80 MB that serving never uses."""
    hidden: dict[str, Any] = dict.fromkeys({"scipy", "sklearn"} - sys.modules.keys())
    sys.modules.update(hidden)
    import_module("nltk")
    for name in hidden:
        del sys.modules[name]


def _announce(service: "Service", url: str, generated_key: str | None, data_dir: Path) -> None:
    """Only a terminal is shown the key, because any other output ends up in a log."""
    key_file = data_dir / ADMIN_KEY_FILE
    _log.info("Ready", extra={"fields": {"url": url, "match_needs_key": not service.keys.is_match_open}})
    if sys.stdout.isatty():
        click.echo(f"faqmatch is ready at {url}\n  Admin page: {url}/admin\n  API docs:   {url}/docs")
        if generated_key:
            click.echo(f"  Admin key:  {generated_key}  (kept in {key_file})")
        if not service.keys.is_match_open:
            click.echo("  /match needs a key. Set FAQMATCH_MATCH_KEY, use the admin key, or pass --open-match.")
    elif generated_key:
        _log.warning("FAQMATCH_ADMIN_KEY is not set, so the admin key is the one in %s.", key_file.resolve())
