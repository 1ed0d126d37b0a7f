"""Reaches a Solr core, or a SolrCloud collection of any number of shards."""

import io
import json
import logging
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

import httpx2
import pysolr

from archive.errors import OutageError

Json = dict[str, Any]
# As in solr/conf/schema.xml. Change both with any change to that folder.
SCHEMA_NAME = "haystack-2"
TIMEOUT_S = (3, 120)
UNAVAILABLE = (
    "Search is unavailable: Solr is not answering. "
    "Uploads still work, and will be searchable once it is back."
)
OUTDATED = (
    "Search is unavailable: Solr has another version's schema. "
    "Copy Haystack's solr/conf into the core's folder, and restart Solr."
)
log = logging.getLogger(__name__)
# It logs a traceback for every failure, which is reported below in one line.
logging.getLogger("pysolr").disabled = True


class SolrCore:
    def __init__(self, url: str, shards: int = 1) -> None:
        """`url` ends in the core's or the collection's name, and may hold a user and password."""
        given = httpx2.URL(url.rstrip("/"))
        self._url, self._shards = str(given.copy_with(username=None, password=None)), shards
        self._auth = (given.username, given.password) if given.username else None
        self._solr = pysolr.Solr(self._url, timeout=TIMEOUT_S, auth=self._auth)
        # A proxy named in the environment must never see the archive's text.
        self._solr.get_session().trust_env = False
        self._is_prepared = False

    def select(self, **request: Any) -> Json:
        with self.reached() as solr:
            # Solr would otherwise expand any ${...} in a user's filter.
            found = solr.search([], json=json.dumps(request), expandMacros="false")
        return dict(found.raw_response)

    @contextmanager
    def reached(self) -> Iterator[Any]:
        try:
            if not self._is_prepared:
                self._prepare()
                self._is_prepared = True
            yield self._solr
        except (pysolr.SolrError, httpx2.HTTPError, OSError) as error:
            self._is_prepared = False
            log.warning("Solr: %s", str(error).partition("\n")[0][:300])
            raise OutageError(UNAVAILABLE) from error

    def close(self) -> None:
        self._solr.get_session().close()

    def _prepare(self) -> None:
        """On SolrCloud, create or upgrade the collection. A single node's is its operator's."""
        root, _, name = self._url.rpartition("/")
        timeout = httpx2.Timeout(120, connect=TIMEOUT_S[0])
        with httpx2.Client(
            base_url=root, auth=self._auth, timeout=timeout, trust_env=False
        ) as http:
            listed = http.get("/admin/collections", params={"action": "LIST"})
            is_new = listed.is_success and name not in listed.json()["collections"]
            if not is_new:
                if (
                    http.get(f"/{name}/schema/name").raise_for_status().json()["name"]
                    == SCHEMA_NAME
                ):
                    return
                if not listed.is_success:
                    raise OutageError(OUTDATED)
            upload = {"action": "UPLOAD", "name": name, "overwrite": "true"}
            binary = {"Content-Type": "application/octet-stream"}
            sent = http.post("/admin/configs", params=upload, content=_configset(), headers=binary)
            sent.raise_for_status()
            create = {"action": "CREATE", "collection.configName": name, "numShards": self._shards}
            action: Json = create if is_new else {"action": "RELOAD"}
            http.post("/admin/collections", params=action | {"name": name}).raise_for_status()


def _configset() -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as zipped:
        for file in (files("solr") / "conf").iterdir():
            zipped.writestr(file.name, file.read_bytes())
    return buffer.getvalue()
