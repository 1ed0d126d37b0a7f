"""Errors as RFC 9457 problem documents, or as a page where a person is looking."""

import errno
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.rendering import render
from archive import errors
from archive.database import database_trouble, is_disk_full

log = logging.getLogger(__name__)
STATUSES: dict[type[Exception], int] = {
    errors.TooLargeError: 413,
    errors.UnsupportedError: 415,
    errors.BadInputError: 422,
    errors.NotAllowedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooOftenError: 429,
    errors.DiskFullError: 507,
    errors.OutageError: 503,
}


def wants_page(request: Request) -> bool:
    is_api = request.url.path.startswith(("/api/v1/", "/v1/"))
    return not is_api and "text/html" in request.headers.get("accept", "")


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    if wants_page(request):
        return render(request, "problem.html", status, title=title, detail=detail)
    # What it quotes of the request may be half of a surrogate pair, which can't be encoded.
    document = {
        "type": "about:blank",
        "title": title,
        "status": status,
        "detail": detail.encode(errors="replace").decode(),
    }
    if request.url.path.startswith("/v1/"):
        # OpenAI's clients show only what is in this form.
        return JSONResponse(
            {"error": {"message": document["detail"], "type": title}}, status, headers
        )
    return JSONResponse(document, status, headers, media_type="application/problem+json")


def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
        return problem(request, 422, "; ".join(faults))
    if isinstance(error, HTTPException):
        detail = request.state.too_large if error.status_code == 413 else error.detail
        return problem(request, error.status_code, detail, error.headers)
    if isinstance(error, OperationalError):
        log.warning("%s %s", cause := database_trouble(error), error.orig)
        if is_disk_full(error):
            return problem(request, 507, f"{cause} Nothing was changed.")
        return problem(request, 503, f"{cause} Try again in a moment.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return problem(request, 507, "The server's disk is full, so the file was not stored.")
    if isinstance(error, UnicodeEncodeError) and "surrogates" in error.reason:
        return problem(request, 422, "The request has half of a surrogate pair, which is no text.")
    if isinstance(error, ClientDisconnect):
        return problem(request, 400, "The connection broke off.")
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            return problem(request, status, str(error))
    log.error("%s %s failed", request.method, request.url.path, exc_info=error)
    return problem(request, 500, "Haystack hit a fault. Its log has the details.")


def install_problem_handlers(app: FastAPI) -> None:
    expected = (errors.HaystackError, RequestValidationError, HTTPException, OperationalError)
    for kind in (*expected, ClientDisconnect, UnicodeEncodeError, OSError, Exception):
        app.add_exception_handler(kind, explain)
