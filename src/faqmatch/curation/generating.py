"""Having an LLM write questions and near misses for entries. Each reply is kept at once, so none is paid for twice."""

import json
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import TypeAdapter

from faqmatch.entries import Entry, Generated
from faqmatch.errors import InvalidInputError
from faqmatch.kb.generated_text import NO_TEXT, basis_of
from faqmatch.kb.knowledge_bases import Stage
from faqmatch.kb_settings import KbSettings
from faqmatch.matching.generated import checked
from faqmatch.models.llm import Llm, LlmError
from faqmatch.models.llm_tasks import CLOSEST_ENTRIES, generate
from faqmatch.snapshot.snapshot import Snapshot

_CALLS_AT_ONCE = 4
_ROWS_SEARCHED = 100
_STEP_SECONDS = 0.2
# An entry may be refused for its content on every run. If no call succeeds, and the failures outnumber the stored
# replies by so many, the fault is the endpoint's.
_FAILURES_AT_FIRST = 5
_GENERATED = TypeAdapter(Generated)

Step = Callable[[Stage, int, int], object]


class Wanted(NamedTuple):
    entry: Entry
    language: str
    model: str

    @property
    def subject(self) -> str:
        """The closest entries are no part of it, or each new entry would have its neighbours paid for again."""
        return _digest([basis_of(self.entry), self.language])

    @property
    def digest(self) -> str:
        """It names the model too, or a better model would get the replies of a worse one."""
        return f"{self.subject}-{_digest(self.model)}"

    @property
    def rejection(self) -> str:
        """An empty text under this key says that the checks left the entry nothing of its replies."""
        return _digest([self.digest, "rejected"])


def subject_of(digest: str) -> str:
    return digest.partition("-")[0]


def _digest(value: object) -> str:
    return blake2b(json.dumps(value).encode(), digest_size=16).hexdigest()


class Replies(Protocol):
    def get(self, digest: str) -> Generated | None: ...
    def put(self, digest: str, generated: Generated) -> None: ...


class FolderReplies:
    """For a command that has no database."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"Generated text cannot be kept in {folder}: {error.strerror}."
            raise InvalidInputError(cause, "Make that folder writable.") from error

    def get(self, digest: str) -> Generated | None:
        file = self._folder / f"{digest}.json"
        return _GENERATED.validate_json(file.read_bytes()) if file.is_file() else None

    def put(self, digest: str, generated: Generated) -> None:
        partial = self._folder / f"{digest}.{threading.get_native_id()}"
        partial.write_bytes(_GENERATED.dump_json(generated))
        partial.replace(self._folder / f"{digest}.json")


def wanted_for(entries: Iterable[Entry], settings: KbSettings, model: str) -> list[Wanted]:
    languages = dict.fromkeys([settings.language, *settings.languages])
    return [Wanted(entry, language, model) for entry in entries if entry.enabled for language in languages]


class Writer:
    """`counts` holds the calls, the "input" and "output" tokens, and the texts that "failed" or were "dropped"."""

    def __init__(self, llm: Llm, snapshot: Snapshot, replies: Replies, step: Step) -> None:
        self.counts = Counter[str]()
        self._llm, self._snapshot, self._replies, self._step = llm, snapshot, replies, step
        self._stopping = threading.Event()

    def texts(self, wanted: Sequence[Wanted]) -> dict[str, Generated]:
        """By entry, the new text that passes the checks. An entry that got no usable reply is left out."""
        distinct = {one.digest: one for one in wanted}.values()
        missing = [one for one in distinct if self._replies.get(one.digest) is None]
        self._ask_all(missing, min(len(distinct), len(distinct) - len(missing) + _FAILURES_AT_FIRST))
        found = defaultdict(list)
        for done, one in enumerate(wanted):
            self._step("checking", done, len(wanted))
            if (written := self._replies.get(one.digest)) is not None:
                found[one.entry.id].append(kept := checked(self._snapshot, one.entry.id, written))
                self.counts["dropped"] += _size(written) - _size(kept)
        return {entry_id: joined(texts) for entry_id, texts in found.items()}

    def _ask_all(self, missing: Sequence[Wanted], most_failures: int) -> None:
        """When it stops early, the calls under way still end and are kept, as they are paid for."""
        waiting, running, failures = iter(missing), set[Future[Counter[str]]](), list[LlmError]()
        with ThreadPoolExecutor(_CALLS_AT_ONCE, "generate") as pool:
            try:
                while self.counts["calls"] < len(missing):
                    self._step("generating", self.counts["calls"], len(missing))
                    running |= {pool.submit(self._ask, one) for one in islice(waiting, _CALLS_AT_ONCE - len(running))}
                    ended, running = wait(running, _STEP_SECONDS, FIRST_COMPLETED)
                    failures += filter(None, map(self._counted, ended))
                    if self.counts["calls"] == len(failures) >= most_failures:
                        raise failures[0]
            finally:
                self._stopping.set()

    def _counted(self, call: Future[Counter[str]]) -> LlmError | None:
        """A failure that is not the entry's own ends the work. One that may pass has outlasted its retries by now."""
        try:
            self.counts.update(call.result(), calls=1)
        except LlmError as error:
            if error.is_for_all:
                raise
            self.counts.update(error.tokens, calls=1, failed=1)
            return error
        return None

    def _ask(self, wanted: Wanted) -> Counter[str]:
        done = generate(self._llm, wanted.entry, self._closest(wanted.entry), wanted.language, self._sleep)
        self._replies.put(wanted.digest, done.reply)
        return done.tokens

    def _closest(self, entry: Entry) -> list[Entry]:
        snapshot = self._snapshot
        rows = snapshot.nearest(snapshot.models.encoder.encode(entry.title), _ROWS_SEARCHED)
        others = map(snapshot.shown, dict.fromkeys(snapshot.owners(rows).tolist()))
        return list(islice((one for one in others if one.answer != entry.answer), CLOSEST_ENTRIES))

    def _sleep(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise CancelledError


def joined(texts: Sequence[Generated]) -> Generated:
    questions = dict.fromkeys(one for text in texts for one in text.questions)
    near_misses = dict.fromkeys(one for text in texts for one in text.near_misses)
    return Generated(tuple(questions), tuple(near_misses))


def has_text(entry: Entry) -> bool:
    return entry.generated != NO_TEXT


def _size(text: Generated) -> int:
    return len(text.questions) + len(text.near_misses)
