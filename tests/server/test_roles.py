"""Every route, against every role."""

import re

import httpx2
import pytest

from app.web import FEATURES
from benchmarks.server import eventually

ROUTES = [
    (m, route.path) for each in FEATURES for route in each.router.routes for m in route.methods
]
PUBLIC = ("/healthz", "/sign-in", "/setup")
FOR_ADMINISTRATORS = re.compile(r"(/api/v1)?/(users|audit|webhooks|operations|metrics|reprocess)\b")
VIEWERS_MAY_SEND = {
    "/search/list",
    *("/api/v1/search/many", "/api/v1/searches", "/api/v1/searches/{search_id}"),
    *("/api/v1/alerts/{alert_id}/read", "/api/v1/me/password"),
    *("/api/v1/tokens", "/api/v1/tokens/{token_id}"),
}
BODIES = {
    "segments/{segment_id}": {"version": 0},
    "notes": {"text": "x", "page": 1},
    "clips": {"item_id": "x"},
    "clips/{clip_id}": {"comment": ""},
}


def send(client, server, method, path, **ids):
    ids |= {"action": "pause"}
    url = re.sub(r"\{(\w+)\}", lambda name: str(ids.get(name[1], 999_999)), path)
    body = next((body for end, body in BODIES.items() if path.endswith(end)), {})
    query = {"q": "zanzibar OR zanzi*", "start": 0, "end": 1}
    if (method, path[-9:]) == ("POST", "/captions"):
        return client.post(server.url + url, files={"file": ("a.txt", b"Some words")})
    return client.request(
        method, server.url + url, params=query, json=None if method == "GET" else body
    )


def test_every_route_but_the_public_ones_needs_credentials(server):
    assert len(ROUTES) > 100
    for headers in ({}, {"Authorization": "Bearer hs_x"}, {"Cookie": "haystack_session=x"}):
        with httpx2.Client(headers=headers) as client:
            for method, path in [*ROUTES, ("GET", "/api/v1/openapi.json")]:
                status = send(client, server, method, path).status_code
                assert (status == 401) == (path not in PUBLIC) or path == "/sign-in", (method, path)


@pytest.mark.parametrize("role", ["viewer", "analyst", "administrator"])
def test_each_role_reaches_just_its_routes(server, signed_in_as, role):
    client = signed_in_as(role)
    for method, path in ROUTES:
        if path not in (*PUBLIC, "/sign-out"):
            is_change = method not in ("GET", "HEAD", "OPTIONS") and path not in VIEWERS_MAY_SEND
            is_theirs = FOR_ADMINISTRATORS.match(path) or (method, path) == (
                "POST",
                "/api/v1/streams",
            )
            is_closed = is_theirs and role != "administrator"
            status = send(client, server, method, path).status_code
            assert status < 500, (method, path)
            assert (status == 403) == bool(is_closed or (is_change and role == "viewer")), (
                method,
                path,
            )


@pytest.fixture(scope="module")
def secret(server, signed_in_as):
    """A restricted item with a note, a batch and a shared collection; and who can't open it."""
    owner = signed_in_as("analyst")
    others = [signed_in_as(role) for role in ("viewer", "analyst", "administrator")]
    for each in others:
        each.post("/searches", params={"q": "zanzibar"}).raise_for_status()
    file = {"file": ("Quokka.txt", b"The quokka sailed to Zanzibar.")}
    batch = owner.post("/batches", files=file, data={"readers": "me", "source": "Quokka"}).json()
    item = f"/items/{batch['items'][0]['id']}"
    eventually(lambda: owner.get(item).json()["status"] == "ready")
    note = owner.post(f"{item}/notes", json={"page": 1, "text": "Quokka again"}).json()
    owner.patch(item, json={"title": "Quokka II"}).raise_for_status()
    collection = owner.post("/collections", json={"name": "Islands", "shared": True}).json()
    quoted = {"item_id": batch["items"][0]["id"], "page": 1}
    clip = owner.post(f"/collections/{collection['id']}/clips", json=quoted).json()
    ids = {"item_id": quoted["item_id"], "batch_id": batch["id"], "collection_id": collection["id"]}
    return (
        owner,
        others,
        ids | {"segment_id": note["id"], "note_id": note["id"], "clip_id": clip["id"]},
    )


def test_a_restricted_item_shows_on_no_route_to_anyone_else(server, secret):
    owner, others, ids = secret
    tried = [(m, path) for m, path in ROUTES if path not in (*PUBLIC, "/sign-out")]
    shown = [p for m, p in tried if m == "GET" and "uokka" in send(owner, server, m, p, **ids).text]
    assert len(shown) > 15
    for client in others:
        for method, path in tried:
            if method == "GET" or not path.endswith("{collection_id}"):
                reply = send(client, server, method, path, **ids)
                assert "uokka" not in reply.text, (client.name, method, path)
                if (
                    re.search(r"\{(item|batch|clip)_id", path)
                    and path != "/api/v1/batches/{batch_id}/files"
                ):
                    assert reply.status_code in (403, 404), (client.name, method, path)
        assert client.get("/search/completions", params={"q": "quok"}).json()["total"] == 0
        assert client.get("/search", params={"q": "quokkas~ OR quoka"}).json()["total"] == 0
        assert client.get("/search", params={"q": "quoka"}).json()["did_you_mean"] is None
        assert client.get(f"/collections/{ids['collection_id']}").json()["clips"] == 0
    again = others[1].post("/drafts", files={"file": ("a.txt", b"The quokka sailed to Zanzibar.")})
    assert again.json()["duplicate_of"] is None


def test_a_token_is_revoked_a_user_disabled_and_all_of_it_is_logged(server, signed_in_as):
    user = signed_in_as("analyst")
    kept, revoked = (user.post("/tokens", json={"label": "cron"}).json() for _ in range(2))

    def status(token):
        return httpx2.get(
            f"{server.url}/api/v1/me", headers={"Authorization": f"Bearer {token['token']}"}
        ).status_code

    assert signed_in_as("analyst").delete(f"/tokens/{revoked['id']}").status_code == 404
    user.delete(f"/tokens/{revoked['id']}")
    assert (status(kept), status(revoked), kept["token"] in user.get("/tokens").text) == (
        200,
        401,
        False,
    )
    item = user.post("/items", files={"file": ("a.txt", b"For the log.")}).json()["id"]
    for path in ("", "/segments", "/export?format=txt"):
        user.get(f"/items/{item}{path}").raise_for_status()
    server.api.patch(f"/users/{user.id}", json={"disabled": True}).raise_for_status()
    assert (status(kept), user.get("/me").status_code) == (401, 401)
    events = server.get("/audit", user=user.name)["results"][::-1]
    assert [each["action"] for each in events] == ["sign-in", *["change"] * 4, "view", "export"]
    assert all(item in each["detail"] for each in events[-3:])

    password = server.command("user", "recover", user.name.upper()).stdout.strip()
    form = {"name": user.name, "password": password}
    assert httpx2.post(f"{server.url}/sign-in", data=form).status_code == 303
    guesses = [
        httpx2.post(f"{server.url}/sign-in", data=form | {"password": "x"}) for _ in range(6)
    ]
    assert [each.status_code for each in guesses] == [401] * 5 + [429]
