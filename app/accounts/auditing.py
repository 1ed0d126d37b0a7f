"""Writes each request that succeeded into the audit log, so that no route has to remember to."""

import logging
import re
import time

from fastapi import Request
from sqlalchemy.exc import OperationalError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.accounts.gate import SAFE_METHODS
from app.context import API, address_of
from archive import audit
from archive.database import Database

log = logging.getLogger(__name__)
VIEWED = re.compile(rf"(?:{API})?(/(?:items|collections|voices|live)/\w+)(?:/.*)?")
# A list shows these for items that nobody opened.
THUMBNAILS = re.compile(r"/poster$|/keyframes/")
NO_CHANGE = re.compile(rf"/search/list|{API}/(search/many|alerts/.*|uploads/.*|microphones/.*)")
# A player asks for the same file many times.
SAME_VIEW_S = 600
VIEWS_REMEMBERED = 100_000


class Auditor:
    def __init__(self, app: ASGIApp, database: Database) -> None:
        self._app, self._database = app, database
        self._viewed_at: dict[tuple[int, str], float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_once_recorded(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 400:
                request = Request(scope)
                if event := self._event(request, Headers(raw=message["headers"])):
                    await run_in_threadpool(self._record, request, *event)
            await send(message)

        await self._app(scope, receive, send_once_recorded)

    def _event(self, request: Request, reply: Headers) -> tuple[audit.Action, str] | None:
        """A route can add to the detail through `request.state.audited`."""
        path, viewer = request.scope["path"], getattr(request.state, "viewer", None)
        added = getattr(request.state, "audited", "")
        if not viewer:
            return None
        if path == "/sign-out":
            return "sign-out", ""
        if reply.get("content-disposition", "").startswith("attachment"):
            return "export", f"{path}?{request.url.query}".removesuffix("?")
        if request.method not in SAFE_METHODS:
            detail = f"{request.method} {path} {reply.get('location', '')} {added}"
            return ("change", detail) if added or not NO_CHANGE.fullmatch(path) else None
        if (viewed := VIEWED.fullmatch(path)) and not THUMBNAILS.search(path):
            if len(self._viewed_at) > VIEWS_REMEMBERED:
                self._viewed_at.clear()
            if self._viewed_at.get((viewer.id, viewed[1]), 0) < time.time() - SAME_VIEW_S:
                self._viewed_at[viewer.id, viewed[1]] = time.time()
                return "view", viewed[1]
        return None

    def _record(self, request: Request, action: audit.Action, detail: str) -> None:
        name = request.state.viewer.name
        try:
            with self._database.write() as db:
                audit.record(db, name, address_of(request), action, detail)
        except OperationalError:
            # The deed is done, so its reply must still go out.
            log.warning("Not in the audit log: %s by %s: %r", action, name, detail)
