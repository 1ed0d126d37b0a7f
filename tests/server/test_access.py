import socket
import stat

import httpx2
import psutil
import pytest


def first_line_without_sending_the_body(server, path, length, token="none"):
    with socket.create_connection(("127.0.0.1", httpx2.URL(server.url).port), 10) as connection:
        connection.sendall(
            f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: multipart/form-data; boundary=b\r\n"
            f"Content-Length: {length}\r\n\r\n".encode()
        )
        return connection.recv(12)


def test_refusals_come_before_the_body_is_read(server):
    ask = first_line_without_sending_the_body
    assert ask(server, "/api/v1/items", 10**6) == b"HTTP/1.1 401"
    assert ask(server, "/api/v1/items", 10**12, server.token) == b"HTTP/1.1 413"
    assert ask(server, "/api/v1/batches", 10**12, server.token) == b"HTTP/1.1 413"
    assert ask(server, "/sign-in", 10**7) == b"HTTP/1.1 413"


def test_nothing_listens_beyond_loopback(server):
    processes = [psutil.Process(server.process.pid), *server.descendants()]
    hosts = set()
    for process in processes:
        try:
            hosts |= {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"}
        except psutil.NoSuchProcess:
            continue
    assert {host.removeprefix("::ffff:") for host in hosts} == {"127.0.0.1"}


def test_the_decoder_needs_its_token(server):
    worker = next(p for p in server.descendants() if "HAYSTACK_DECODER_URLS" in p.environ())
    url = worker.environ()["HAYSTACK_DECODER_URLS"]
    right = {"Authorization": f"Bearer {worker.environ()['HAYSTACK_DECODER_TOKEN']}"}
    assert httpx2.post(f"{url}/transcribe", json={}).status_code == 401
    assert httpx2.get(f"{url}/capabilities", headers=right).status_code == 200


def test_data_is_private_and_holds_no_token(server):
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700
    assert stat.S_IMODE((server.data_dir / "local-access.json").stat().st_mode) == 0o600
    for path in server.data_dir.glob("haystack.db*"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert server.token.encode() not in path.read_bytes()


@pytest.mark.parametrize("path", ["/items/none", "/items/a%00b", "/search?limit=1001", "/nowhere"])
def test_errors_are_problem_documents(server, path):
    response = server.api.get(path)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code in (404, 422)


@pytest.mark.parametrize("query", ["A1.2 - report", "http://a/b?c", '"', "C++", "{!lucene}", "\0a"])
def test_whatever_is_typed_gives_results_or_a_message(server, query):
    expected = 422 if query == '"' else 200
    for url in ("/search", f"{server.url}/search"):
        assert server.api.get(url, params={"q": query, "source": query}).status_code == expected


def test_half_a_surrogate_pair_is_no_server_error(server):
    def send(path, body):
        return server.api.post(path, content=body, headers={"Content-Type": "application/json"})

    assert send("/users", r'{"name": "x", "password": "long enough \ud800"}').status_code == 422
    assert send("/search/many", r'{"queries": ["a\ud800"]}').status_code == 200
