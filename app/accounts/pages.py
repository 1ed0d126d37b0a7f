import re
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from app.accounts.gate import SESSION_COOKIE
from app.context import ServicesDep, address_of
from app.rendering import render
from archive import accounts
from archive.errors import BadInputError, NotAllowedError, TooOftenError
from archive.sign_in import start_session
from archive.users import MIN_PASSWORD_LENGTH

router = APIRouter(include_in_schema=False)
Text = Annotated[str, Form()]
Destination = Annotated[str, Query(alias="next")]
OWN_PAGE = re.compile(r"/(?![/\\])[^\x00-\x20]*")


@router.get("/sign-in")
def sign_in_page(request: Request, services: ServicesDep) -> Response:
    with services.archive.database.read() as db:
        needs_setup = accounts.needs_setup(db)
    return render(request, "sign_in.html", needs_setup=needs_setup, name="", error=None)


@router.post("/sign-in")
def sign_in(
    request: Request,
    services: ServicesDep,
    name: Text = "",
    password: Text = "",
    destination: Destination = "/",
) -> Response:
    try:
        secret = start_session(services.archive.database, name, password, address_of(request))
    except (NotAllowedError, TooOftenError) as error:
        status = 429 if isinstance(error, TooOftenError) else 401
        return render(request, "sign_in.html", status, needs_setup=False, name=name, error=error)
    return _signed_in(request, secret, destination if OWN_PAGE.fullmatch(destination) else "/")


@router.post("/sign-out")
def sign_out(request: Request, services: ServicesDep) -> Response:
    with services.archive.database.write() as db:
        accounts.revoke(db, request.cookies.get(SESSION_COOKIE, ""))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


@router.get("/setup")
def setup_page(request: Request, services: ServicesDep, token: str = "") -> Response:
    with services.archive.database.read() as db:
        accounts.check_setup_secret(db, token)
    return _setup_form(request, 200, "", None)


@router.post("/setup")
def finish_setup(
    request: Request, services: ServicesDep, token: str = "", name: Text = "", password: Text = ""
) -> Response:
    try:
        with services.archive.database.write() as db:
            secret = accounts.finish_setup(db, token, name, password, address_of(request))
    except BadInputError as error:
        return _setup_form(request, 422, name, str(error))
    return _signed_in(request, secret, "/")


def _setup_form(request: Request, status: int, name: str, error: str | None) -> Response:
    shortest = MIN_PASSWORD_LENGTH
    return render(request, "setup.html", status, name=name, error=error, shortest=shortest)


def _signed_in(request: Request, secret: str, destination: str) -> Response:
    response = RedirectResponse(destination, 303)
    response.set_cookie(
        SESSION_COOKIE,
        secret,
        max_age=accounts.SESSION_S,
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https",
    )
    return response
