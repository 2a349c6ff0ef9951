"""Following a job of a running service to its end."""

import time
from typing import Any

from faqmatch.errors import FaqmatchError
from faqmatch_api.cli.client import Client, kb_path

_POLL_SECONDS = 0.2
_SILENCE_SECONDS = 60


def finished(client: Client, job: dict[str, Any], activity: str) -> dict[str, Any]:
    """It raises if the job fails, and Ctrl-C cancels the job."""
    path = kb_path(job["kb"], f"/jobs/{job['id']}")
    try:
        job = _follow(client, path, activity)
    except KeyboardInterrupt:
        job = client.send("DELETE", path).json()  # It may have gone live meanwhile.
    if job["error"]:
        raise FaqmatchError(job["error"]["cause"], job["error"]["remedy"])
    return job


def _follow(client: Client, path: str, activity: str) -> dict[str, Any]:
    """Wait for the job's end. A poll that is lost says nothing about the job, so it is sent again."""
    from faqmatch.progress import progress_bar

    heard = time.monotonic()
    with progress_bar(activity, "texts") as progress:
        while True:
            time.sleep(_POLL_SECONDS)
            try:
                job: dict[str, Any] = client.send("GET", path).json()
            except FaqmatchError as error:
                if error.code in ("unknown_job", "unauthorized"):
                    raise
                if time.monotonic() - heard < _SILENCE_SECONDS:
                    continue
                remedy = f"The change may still go live. GET {path} says how it ends."
                raise FaqmatchError(error.cause, remedy) from error
            if job["status"] != "running":
                return job
            heard = time.monotonic()
            progress(job["done"], job["total"])
