"""How the commands reach a running service."""

from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from faqmatch.errors import FaqmatchError
from faqmatch_api.cli.data_folder import ADMIN_KEY_FILE, data_dir

if TYPE_CHECKING:
    import httpx

_TIMEOUT_SECONDS = 900  # A change of encoder answers only once the whole KB is encoded.
_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class Client:
    def __init__(self, url: str, key: str | None, folder: Path) -> None:
        import httpx

        self._url = url
        try:
            is_local = httpx.URL(url).host in _THIS_MACHINE
            # The laptop's own key is never sent to another machine.
            if not key and is_local and (folder / ADMIN_KEY_FILE).is_file():
                key = (folder / ADMIN_KEY_FILE).read_text(encoding="utf-8")
            headers = {b"Authorization": f"Bearer {key.strip()}".encode()} if key else {}
            timeout = httpx.Timeout(_TIMEOUT_SECONDS, connect=5)
            # A proxy from the environment must not be sent a key that is meant for this machine.
            self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout, trust_env=not is_local)
        except (httpx.InvalidURL, OSError) as error:
            raise FaqmatchError(f"The URL or the key cannot be used: {error}.", "Check --url and the key.") from error

    def send(self, method: str, path: str, **request: Any) -> "httpx.Response":
        import httpx

        try:
            response = self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            raise FaqmatchError(
                f"The service at {self._url} cannot be reached: {str(error).rstrip('.') or type(error).__name__}.",
                "Start it with `faqmatch serve`, or set --url.",
            ) from error
        if response.headers.get("content-type") == "application/problem+json":
            problem = response.json()
            remedy = "Set FAQMATCH_ADMIN_KEY." if response.status_code == 401 else problem["remedy"]
            raise FaqmatchError(problem["cause"], remedy, code=problem["code"])
        if not response.is_success or "x-request-id" not in response.headers:
            raise FaqmatchError(f"{self._url} answered {response.status_code}, not as faqmatch.", "Check --url.")
        return response


def kb_path(kb: str, rest: str = "") -> str:
    if "/" in kb or not kb.strip("."):  # Such a name would change the path of the request.
        raise FaqmatchError(f"{kb!r} cannot name a knowledge base.", "Use letters, digits, '_', '.' and '-'.")
    return f"/kbs/{quote(kb, safe='')}{rest}"


def with_client(command: Any) -> Any:
    """Give the command a `client`, and the options that make one."""

    @click.option(
        "--url",
        default="http://127.0.0.1:8000",
        envvar="FAQMATCH_URL",
        show_default=True,
        show_envvar=True,
        help="The running service.",
    )
    @click.option(
        "--admin-key",
        envvar="FAQMATCH_ADMIN_KEY",
        show_envvar=True,
        metavar="KEY",
        help="For a service on this machine, the one in the data folder is the default.",
    )
    @data_dir
    @wraps(command)
    def connected(url: str, admin_key: str | None, data_dir: Path, **arguments: Any) -> None:
        command(client=Client(url, admin_key, data_dir), **arguments)

    return connected
