"""Serves the browser app, which web/ builds into `static/`."""

import secrets
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")
# The editor writes its own style sheet, for which it gets the nonce.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; font-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_NOT_BUILT = "The browser app has not been built: run `make install`. /api/v1/openapi.json describes the API.\n"


class _PagePath(PathConvertor):
    """The app has its own table of pages."""

    regex = "(?!api/|static/).*"


def install(app: FastAPI) -> None:
    register_url_convertor("page", _PagePath())
    app.add_route("/{path:page}", _page, include_in_schema=False)
    if STATIC.is_dir():
        app.mount("/static", GZipMiddleware(StaticFiles(directory=STATIC), compresslevel=4))


def _page(request: Request) -> Response:
    try:
        page = (STATIC / "index.template").read_text()
    except FileNotFoundError:
        return PlainTextResponse(_NOT_BUILT, 503)
    nonce = secrets.token_urlsafe(16)
    headers = {
        "Content-Security-Policy": _POLICY.format(nonce=nonce),
        "Cache-Control": "no-store",
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    page = page.replace("{nonce}", nonce).replace("{prefix}", request.scope["root_path"])
    return HTMLResponse(page, headers=headers)
