"""A user's own password and tokens."""

from datetime import datetime
from typing import Self

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.accounts.gate import SESSION_COOKIE
from app.context import API, Listing, ServicesDep, ViewerDep, address_of, instant
from app.rendering import render
from archive import accounts, users
from archive.access import Viewer
from archive.sign_in import checked_password
from archive.tables import Credential

router = APIRouter(tags=["Accounts"])


class NewPassword(BaseModel):
    old: str
    new: str


class NewToken(BaseModel):
    label: str = ""


class TokenOut(BaseModel):
    id: str
    label: str
    user: str
    created_at: datetime
    token: str | None = Field(None, description="Given only when it is made")

    @classmethod
    def of(cls, token: Credential | None, secret: str | None = None) -> Self:
        assert token and token.user
        known = {"id": accounts.token_id(token), "label": token.label, "user": token.user.name}
        return cls(**known, created_at=instant(token.created_at), token=secret)


@router.get(f"{API}/me")
def who_am_i(viewer: ViewerDep) -> Viewer:
    """The user whom the token stands for."""
    return viewer


@router.post(f"{API}/me/password", status_code=204)
def change_password(
    request: Request, services: ServicesDep, viewer: ViewerDep, given: NewPassword
) -> None:
    """Signs you out everywhere else."""
    database, address = services.archive.database, address_of(request)
    checked_password(database, viewer.name, given.old, address)
    with database.write() as db:
        session = request.cookies.get(SESSION_COOKIE, "")
        accounts.set_password(db, users.existing_user(db, viewer.id), given.new, address, session)


@router.get(f"{API}/tokens")
def list_tokens(services: ServicesDep, viewer: ViewerDep) -> Listing[TokenOut]:
    """Your own; an administrator gets everyone's."""
    with services.archive.database.read() as db:
        found = [TokenOut.of(each) for each in db.scalars(accounts.tokens_open_to(viewer))]
    return Listing(total=len(found), results=found)


@router.post(f"{API}/tokens", status_code=201)
def create_token(services: ServicesDep, viewer: ViewerDep, given: NewToken) -> TokenOut:
    """It can do whatever you can. Only its digest is kept."""
    with services.archive.database.write() as db:
        secret = accounts.issue(db, accounts.CredentialKind.API, viewer.id, given.label)
        return TokenOut.of(accounts.credential_of(db, secret), secret)


@router.delete(f"{API}/tokens/{{token_id}}", status_code=204)
def revoke_token(services: ServicesDep, viewer: ViewerDep, token_id: str) -> None:
    """It stops working at once."""
    with services.archive.database.write() as db:
        accounts.revoke_token(db, viewer, token_id)


@router.get("/account", include_in_schema=False)
def account_page(request: Request, services: ServicesDep, viewer: ViewerDep) -> Response:
    tokens = list_tokens(services, viewer).results
    return render(request, "account.html", tokens=tokens, shortest=users.MIN_PASSWORD_LENGTH)
