"""Fetches HTTP sources. ffmpeg never does, because it would follow them to any address."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import NamedTuple
from urllib.parse import urljoin

import httpx2

from archive.errors import BadInputError, OutageError
from archive.streams.addresses import parsed, resolve

TIMEOUT_S = 10
MAX_REDIRECTS = 6
MAX_PLAYLIST_BYTES = 8 * 2**20
HEAD_BYTES = 16
PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|\[playlist\]|https?://)", re.IGNORECASE)
FIRST_ENTRY = re.compile(r"^(?:File\d+=)?(?![#\[]|\w+=)(\S.*?)\s*$", re.MULTILINE)


class Fetched(NamedTuple):
    """It has either an HLS playlist or other bytes."""

    url: str
    reply: httpx2.Response
    playlist: str | None
    chunks: Iterator[bytes]


class Fetcher:
    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private
        # Connections are by address, so one that was kept could serve another host's name.
        self.http = httpx2.Client(
            timeout=TIMEOUT_S, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0)
        )

    @contextmanager
    def open(self, url: str, headers: dict[str, str]) -> Iterator[Fetched]:
        """Follows redirects, and a radio's .m3u or .pls list, checking each address."""
        for _ in range(MAX_REDIRECTS):
            try:
                with self._request(url, headers) as reply:
                    if reply.has_redirect_location:
                        url = urljoin(url, reply.headers["location"])
                        continue
                    if not reply.is_success:
                        raise OutageError(f"The source answered with status {reply.status_code}.")
                    head = _read(chunks := reply.iter_bytes(), b"", HEAD_BYTES)
                    if not PLAYLIST.match(head):
                        yield Fetched(url, reply, None, chain([head], chunks))
                        return
                    if len(whole := _read(chunks, head, MAX_PLAYLIST_BYTES)) >= MAX_PLAYLIST_BYTES:
                        raise BadInputError("The playlist is larger than the limit of 8 MB.")
                    if "#EXT-X-" in (text := whole.decode("utf-8-sig", "replace").strip()):
                        yield Fetched(url, reply, text, iter(()))
                        return
                    url = urljoin(url, entry[1]) if (entry := FIRST_ENTRY.search(text)) else url
            except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
                why = str(error) or type(error).__name__
                raise OutageError(f"The source is not answering: {why}.") from None
        raise BadInputError("The source's redirects and lists lead to no sound.")

    def _request(
        self, url: str, headers: dict[str, str]
    ) -> AbstractContextManager[httpx2.Response]:
        if not (parts := parsed(url)).scheme.startswith("http"):
            raise BadInputError("An HTTP source may lead only to other HTTP addresses.")
        address, _ = resolve(parts, self._allow_private)
        named = httpx2.URL(url)
        return self.http.stream(
            "GET",
            named.copy_with(host=address),
            headers=headers | {"Host": named.netloc.decode(), "User-Agent": "Haystack"},
            extensions={"sni_hostname": named.raw_host.decode()},
        )


def _read(chunks: Iterator[bytes], start: bytes, enough: int) -> bytes:
    held = bytearray(start)
    while len(held) < enough and (chunk := next(chunks, None)) is not None:
        held += chunk
    return bytes(held)
