"""Turns away a request that lacks a sign-in or a token, before any of its body is read."""

import re
from urllib.parse import urlencode, urlsplit

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from app.accounts.request_rate import RequestRate
from app.context import API
from app.problems import explain, problem, wants_page
from archive.access import READ_ONLY
from archive.accounts import CredentialKind, viewer_for
from archive.drafts import too_large
from archive.errors import HaystackError, TooLargeError
from archive.store import Archive
from workers.bounded import MAX_BYTES, too_large_to_hold

SESSION_COOKIE = "haystack_session"
PUBLIC_PATHS = {"/healthz", "/sign-in", "/setup"}
UPLOADS = re.compile(
    rf"POST {API}/(items|drafts|voices|batches|batches/\w+/files|uploads)"
    rf"|POST /v1/audio/\w+|PATCH {API}/uploads/\w+"
)
SMALL_UPLOADS = re.compile(
    rf"POST {API}/(lexicon/pairs/import|items/\w+/captions|drafts/\w+/submit)"
)
SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
# All else that isn't a plain read is refused to the viewer role.
OWN_AFFAIRS = re.compile(
    rf"/sign-out|/search/list|{API}/(search/many|me/password|(searches|alerts|tokens)(/.*)?)"
)
# The limit for any other body, and the room that an upload has for its other fields.
FORM_BYTES = 2**20


class Gate:
    """Everything is closed unless it is listed here, so a new route can't forget its check."""

    def __init__(self, app: ASGIApp, archive: Archive) -> None:
        self._app, self._archive = app, archive
        self._rate = RequestRate(archive.settings.max_requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        line = f"{request.method} {scope['path']}"
        limit, is_upload = FORM_BYTES, UPLOADS.fullmatch(line)
        request.state.too_large = "The request is larger than the limit of 1 MB."
        if is_upload:
            limit += self._archive.settings.max_upload_size
            request.state.too_large = str(too_large(self._archive.settings))
        elif SMALL_UPLOADS.fullmatch(line):
            limit += MAX_BYTES
            request.state.too_large = str(too_large_to_hold("file"))
        length = int(request.headers.get("content-length", 0))
        try:
            refusal = await self._admit(request)
            if refusal is None and length > limit:
                raise TooLargeError(request.state.too_large)
            if refusal is None and is_upload and request.method == "POST":
                # It is on the disk twice for a moment: as spooled, and as stored.
                await run_in_threadpool(self._archive.media.check_usable, 2 * length)
        except (HaystackError, OperationalError) as error:
            refusal = explain(request, error)
        return await (refusal or RequestBodyLimitMiddleware(self._app, limit))(scope, receive, send)

    async def _admit(self, request: Request) -> Response | None:
        path = request.scope["path"]
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer"
        if not path.isprintable():
            return problem(request, 404, "Not Found")
        if request.method not in SAFE_METHODS and not has_token and _is_cross_site(request):
            return problem(request, 403, "The request came from another site.")
        if path in PUBLIC_PATHS or path.startswith("/static/"):
            return None
        kind = CredentialKind.API if has_token else CredentialKind.SESSION
        secret = token.strip() if has_token else request.cookies.get(SESSION_COOKIE, "")
        viewer = await run_in_threadpool(viewer_for, self._archive.database, kind, secret)
        request.state.viewer = viewer
        if viewer and (wait_s := self._rate.wait_s(viewer)):
            return problem(request, 429, self._rate.refusal, {"Retry-After": str(wait_s)})
        if viewer:
            is_allowed = viewer.may_edit or request.method in SAFE_METHODS
            return (
                None
                if is_allowed or OWN_AFFAIRS.fullmatch(path)
                else problem(request, 403, READ_ONLY)
            )
        if wants_page(request):
            wanted = f"{path}?{request.url.query}".removesuffix("?")
            return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
        detail = (
            "The token is not valid."
            if has_token
            else "Sign in, or send a token from `haystack token create` as a Bearer token."
        )
        return problem(request, 401, detail, {"WWW-Authenticate": "Bearer"})


def _is_cross_site(request: Request) -> bool:
    """SameSite cookies are not enough: every port of localhost counts as the same site."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
