"""The web console's static files. They hold no data, so they need no key."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles

_FOLDER = Path(__file__).parents[2] / "console"
_PAGE = "index.html"
_WEB_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # No script can then turn a string into markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    # Checked at each load, so that an upgrade never mixes old modules with new.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


def insist_on_web_types() -> None:
    """Windows' registry may call a script plain text, which a browser then refuses to run."""
    for suffix, kind in _WEB_TYPES.items():
        mimetypes.add_type(kind, suffix)


@router.api_route("/", methods=["GET", "HEAD"])
async def console_page(request: Request) -> Response:
    return await _send(request, _PAGE)


@router.api_route("/console/{name:path}", methods=["GET", "HEAD"])
async def console_file(request: Request, name: str) -> Response:
    if name == _PAGE:  # Its relative URLs work only from the root.
        raise HTTPException(404)
    return await _send(request, name)


async def _send(request: Request, name: str) -> Response:
    response = await StaticFiles(directory=_FOLDER).get_response(name, request.scope)
    response.headers.update(_HEADERS)
    return response
