"""The admin page's files. They hold no data, so they need no key: the page asks for one."""

from functools import cache
from importlib.resources import files

from fastapi import HTTPException, Response

from faqmatch_api.http.policy import PUBLIC, keyed_router

router = keyed_router("admin", PUBLIC, prefix="/admin", include_in_schema=False)

_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    # With trusted types required and no policy allowed, the browser refuses to turn any string into markup.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "object-src 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",  # A cached module of an older release would not fit the others.
}


@cache
def _files(folder: str) -> dict[str, bytes]:
    found = files("faqmatch_api").joinpath(folder).iterdir()
    return {file.name: file.read_bytes() for file in found if file.name.rpartition(".")[2] in _MEDIA_TYPES}


def _served(folder: str, name: str) -> Response:
    if name not in _files(folder):
        raise HTTPException(404)
    return Response(_files(folder)[name], headers=_HEADERS, media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


@router.get("")
async def admin_page() -> Response:
    return await admin_file("index.html")


@router.get("/{name}")
async def admin_file(name: str) -> Response:
    return _served("admin", name)


@router.get("/vendor/{name}")
async def admin_library(name: str) -> Response:
    return _served("admin/vendor", name)
