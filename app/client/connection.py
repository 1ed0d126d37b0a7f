"""Finds the server, and turns its refusals into messages."""

import json
import time
from typing import Any

import httpx2

from archive.errors import HaystackError, NotFoundError, OutageError
from archive.settings import LOCAL_ACCESS_FILE, Settings, reveal

PAUSES_S = (1, 2, 5, 10, 20, 30)
REFUSALS: dict[int, type[HaystackError]] = {404: NotFoundError}
REFUSALS |= dict.fromkeys((429, 502, 503, 504, 507), OutageError)


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.url, token = _access(settings)
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            # A batch's reply comes only once each of its files is probed.
            timeout=httpx2.Timeout(None, connect=10),
            # A proxy named in the environment must not see what goes to this machine.
            trust_env=settings.url is not None,
        )

    def get(self, path: str, **parameters: Any) -> Any:
        return self.send("GET", path, params=parameters).json()

    def send(self, method: str, path: str, **request: Any) -> httpx2.Response:
        try:
            reply = self._http.request(method, path, **request)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise OutageError(f"{self.url} is not answering ({error}).") from error
        if reply.is_success:
            return reply
        is_problem = reply.headers.get("content-type") == "application/problem+json"
        detail = reply.json()["detail"] if is_problem else f"{self.url} said {reply.status_code}."
        raise REFUSALS.get(reply.status_code, HaystackError)(detail)

    def insist(self, method: str, path: str, **request: Any) -> Any:
        """For a request that is safe to repeat."""
        for pause_s in PAUSES_S:
            try:
                return self.send(method, path, **request).json()
            except OutageError:
                time.sleep(pause_s)
        return self.send(method, path, **request).json()


def _access(settings: Settings) -> tuple[str, str]:
    """The local token is never sent to an address that the user gave."""
    if settings.url:
        if not settings.token:
            raise HaystackError("Set HAYSTACK_TOKEN too, to a token from your account page.")
        return settings.url.rstrip("/"), reveal(settings.token).strip()
    try:
        local = json.loads((settings.data_dir / LOCAL_ACCESS_FILE).read_text())
    except (OSError, ValueError):
        raise OutageError(
            f"No Haystack is running in {settings.data_dir}. Start `haystack serve`, "
            "or set HAYSTACK_URL and HAYSTACK_TOKEN to reach another."
        ) from None
    return local["url"], reveal(settings.token).strip() or local["token"]
