"""The files of a checkpoint, from a folder or from the Hugging Face hub."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import (
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from tqdm import tqdm

from faqmatch_index.downloads import LARGE_FILE, DownloadProgress
from faqmatch_index.known_models import pinned_revision
from faqmatch_index.model_folder import ModelError, cached_folder, file_digest


class Source:
    """A checkpoint in a folder. `name` is what the user called the model."""

    def __init__(self, name: str, folder: Path | None = None) -> None:
        self.name = name
        self._folder = folder or Path(name)

    def find(self, file: str) -> Path | None:
        """The file's path, or None if the checkpoint has no such file."""
        path = self._folder / file
        return path if path.is_file() else None

    def require(self, file: str) -> Path:
        if path := self.find(file):
            return path
        raise UnsupportedModelError(self.name, f"it has no {file}")

    def json(self, file: str) -> Any:
        """The file's contents, or an empty object if there is no such file."""
        path = self.find(file)
        return json.loads(path.read_bytes()) if path else {}


class UnsupportedModelError(ModelError):
    """The model needs something that the converter lacks, though torch may be able to export it."""

    def __init__(self, name: str, reason: str) -> None:
        super().__init__(
            f"The model {name!r} cannot be converted: {reason}.",
            f"Choose another, or try `faqmatch export-model {name}` with the train extra.",
        )


class HubSource(Source):
    """A repository, read at one revision. A file counts as absent only when the hub says so."""

    def __init__(self, name: str, progress: DownloadProgress | None) -> None:
        super().__init__(name)
        self._revision = pinned_revision(name)
        self._progress_bar = _forwarding_bar(progress)

    def find(self, file: str) -> Path | None:
        try:
            download: Any = partial(
                hf_hub_download, self.name, file, revision=self._revision, tqdm_class=self._progress_bar
            )
            if (planned := download(dry_run=True)).will_download and (planned.file_size or 0) >= LARGE_FILE:
                self._fetch_resumably(file, planned.commit_hash, Path(planned.local_path).parents[file.count("/") + 2])
            path = Path(download())
            # The client's cache names a large file after its SHA-256 digest, but does not check it.
            if len(digest := path.resolve().name) == 64 and file_digest(path) != digest:
                path = Path(download(force_download=True))
        except Exception as error:  # A cut download raises the errors of whichever HTTP library carried it.
            if self._is_absent(file, error):
                return None
            if any(isinstance(one, HFValidationError | RepositoryNotFoundError) for one in (error, error.__cause__)):
                raise self._unknown() from error
            reason = str(error.__cause__ or error).strip().partition("\n")[0][:200].rstrip(".")
            raise self._unavailable(reason or type(error).__name__) from error
        # The cache names a file's folder after its commit, and the other files must come from the same one.
        self._revision = path.parents[file.count("/")].name
        return path

    def require(self, file: str) -> Path:
        if not (self.find(file) or self.find("config.json")):
            raise self._unknown()
        return super().require(file)

    def _fetch_resumably(self, file: str, commit: str, cache: Path) -> None:
        """Put the file where the client's cache looks for it. The client itself discards a download that was cut."""
        about = get_hf_file_metadata(url := hf_hub_url(self.name, file, revision=commit))
        blob = cache / "blobs" / Path(str(about.etag)).name
        blob.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(blob.with_suffix(".lock")):
            if not blob.exists():
                with blob.with_suffix(".part").open("ab") as part:
                    sizes: dict[str, Any] = {"resume_size": part.tell(), "expected_size": about.size}
                    http_get(url, part, headers=build_hf_headers(), tqdm_class=self._progress_bar, **sizes)
                blob.with_suffix(".part").rename(blob)

    def _is_absent(self, file: str, error: Exception) -> bool:
        # A mirror answers with a plain 404, which the client reports as the cause of another error.
        for cause in error, error.__cause__:
            if isinstance(cause, HfHubHTTPError):
                is_about_file = not isinstance(cause, RepositoryNotFoundError | RevisionNotFoundError)
                return is_about_file and cause.response.status_code == 404
        if not isinstance(error, LocalEntryNotFoundError):
            return False
        # With no network, the client's cache still knows which files the hub has called absent.
        return try_to_load_from_cache(self.name, file, revision=self._revision) is not None

    def _unknown(self) -> ModelError:
        return ModelError(
            f"The model {self.name!r} is not a folder here, and Hugging Face offers no model of that name.",
            "Check the name. A private or gated model needs HF_TOKEN.",
        )

    def _unavailable(self, reason: str) -> ModelError:
        return ModelError(
            f"The model {self.name!r} is not a folder here and could not be downloaded from Hugging Face: {reason}.",
            "Check the name and the network, and try again. To work offline, copy everything in the model cache of a "
            f"machine that has it into {cached_folder(self.name).parent} (FAQMATCH_MODEL_DIR).",
        )


def open_source(name: str, progress: DownloadProgress | None = None) -> Source:
    return Source(name) if Path(name).is_dir() else HubSource(name, progress)


def _forwarding_bar(progress: DownloadProgress | None) -> Any:
    """The hub's client reports progress only to a tqdm class. This one draws nothing, and passes the counts on."""

    class ForwardingBar(tqdm):  # type: ignore[misc]
        def __init__(self, total: int | None = None, initial: int = 0, **_: object) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.update(0)

        def update(self, count: int = 1) -> None:
            self.n += count
            if progress and self.total:
                progress(self.n, self.total)

    return ForwardingBar
