from typing import Self, get_args

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.context import ADMINISTRATORS, API, Listing, Number, ServicesDep, address_of
from app.rendering import render
from archive import accounts, users
from archive.access import TEAM, Role
from archive.errors import BadInputError
from archive.tables import User

router = APIRouter(tags=["Accounts"], dependencies=ADMINISTRATORS)


class UserOut(BaseModel):
    id: int
    name: str
    role: str
    disabled: bool
    can_sign_in: bool = Field(description="False for an account that only has tokens")

    @classmethod
    def of(cls, user: User) -> Self:
        can = user.password_hash is not None
        return cls(
            id=user.id, name=user.name, role=user.role, disabled=user.is_disabled, can_sign_in=can
        )


class NewUser(BaseModel, extra="forbid"):
    name: str
    password: str
    role: Role = "analyst"


class UserChange(BaseModel, extra="forbid"):
    role: Role | None = None
    password: str | None = None
    disabled: bool | None = Field(None, description="Stops their sessions and tokens at once")


@router.get(f"{API}/users")
def list_users(services: ServicesDep) -> Listing[UserOut]:
    """By name."""
    with services.archive.database.read() as db:
        found = [UserOut.of(user) for user in db.scalars(users.all_users())]
    return Listing(total=len(found), results=found)


@router.post(f"{API}/users", status_code=201)
def create_user(request: Request, services: ServicesDep, given: NewUser) -> UserOut:
    """They can change the password once they have signed in."""
    if users.fold_name(given.name) in (TEAM, users.ONLY_ME):
        raise BadInputError("'team' and 'me' have meanings of their own. Choose another name.")
    password_hash = users.hashed(given.password)
    with services.archive.database.write() as db:
        user = users.create_user(db, given.name, given.role)
        user.password_hash, request.state.audited = password_hash, f"{user.name}: {user.role}"
    return UserOut.of(user)


@router.patch(f"{API}/users/{{user_id}}")
def change_user(
    request: Request, services: ServicesDep, user_id: Number, change: UserChange
) -> UserOut:
    """A user is disabled, never deleted, so that their work keeps its name."""
    with services.archive.database.write() as db:
        user = users.existing_user(db, user_id)
        users.change_standing(db, user, change.role, change.disabled)
        if change.password is not None:
            accounts.set_password(db, user, change.password, address_of(request))
    request.state.audited = f"{user.name}: {user.role}{', disabled' * user.is_disabled}"
    return UserOut.of(user)


@router.get("/users", include_in_schema=False)
def users_page(request: Request, services: ServicesDep) -> Response:
    shown = {"roles": get_args(Role), "shortest": users.MIN_PASSWORD_LENGTH}
    return render(request, "users.html", users=list_users(services).results, **shown)
