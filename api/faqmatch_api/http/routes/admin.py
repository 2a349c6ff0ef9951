"""The admin page's files. They hold no data, so they need no key: the page asks for one."""

from functools import cache
from pathlib import Path

from fastapi import HTTPException, Response

import faqmatch_api
from faqmatch_api.http.policy import PUBLIC, keyed_router

router = keyed_router("admin", PUBLIC, prefix="/admin", include_in_schema=False)

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # With trusted types required and no policy allowed, the browser refuses to turn any string into markup.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "object-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # A cached module of an older release would not fit the others.
}


@cache
def _files() -> dict[str, bytes]:
    """The files by their path in the page's folder. A request's path is only looked up here, and never on disk."""
    root = Path(faqmatch_api.__file__).with_name("admin")
    found = (file for file in root.rglob("*") if file.suffix in _MEDIA_TYPES)
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in found}


@router.get("")
async def admin_page() -> Response:
    return await admin_file("index.html")


@router.get("/{name}")
async def admin_file(name: str) -> Response:
    if name not in _files():
        raise HTTPException(404)
    return Response(_files()[name], headers=_HEADERS, media_type=_MEDIA_TYPES[Path(name).suffix])


@router.get("/{folder}/{name}")
async def admin_file_in_folder(folder: str, name: str) -> Response:
    return await admin_file(f"{folder}/{name}")
