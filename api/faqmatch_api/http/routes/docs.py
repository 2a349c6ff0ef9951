"""The API's description. Its links are relative, so that it also works under a proxy's path prefix."""

from importlib.resources import files
from typing import Literal

from fastapi import Request, Response
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, JSONResponse

from faqmatch_api.http.policy import PUBLIC, keyed_router

router = keyed_router("docs", PUBLIC, include_in_schema=False)


@router.get("/docs")
async def docs_page() -> Response:
    """People type their keys into this page, so it runs no script from another host."""
    return get_swagger_ui_html(
        openapi_url="openapi.json?relative=true",
        title="faqmatch",
        swagger_js_url="docs/swagger-ui-bundle.js",
        swagger_css_url="docs/swagger-ui.css",
        swagger_favicon_url="admin/icon.svg",
    )


@router.get("/docs/{name}")
async def docs_file(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> Response:
    return FileResponse(str(files("fastapi_offline") / "static" / name))


@router.get("/openapi.json")
def openapi(request: Request, relative: bool = False) -> Response:
    """Only the docs page asks for a relative server address, because many code generators cannot use one."""
    base = "." if relative else request.scope.get("root_path")
    return JSONResponse(request.app.openapi() | ({"servers": [{"url": base}]} if base else {}))
