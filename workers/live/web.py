"""Fetches HTTP sources. ffmpeg never does, because it would follow them to any address."""

import base64
import re
import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import httpx2

from archive.errors import BadInputError, HaystackError, OutageError
from archive.streams.addresses import parsed, resolve

TIMEOUT_S = 10
MAX_REDIRECTS = 6
MAX_PLAYLIST_BYTES = 8 * 2**20
HEAD_BYTES = 16
PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|\[playlist\]|https?://)", re.IGNORECASE)
FIRST_ENTRY = re.compile(r"^(?:File\d+=)?(?![#\[]|\w+=)(\S.*?)\s*$", re.MULTILINE)
URI_ATTRIBUTE = re.compile(r'URI=("[^"]*"?|[^,]*)')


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


class Gateway(ThreadingHTTPServer):
    """Serves an HLS source to ffmpeg, with every address in its playlists leading back here."""

    def __init__(self, fetcher: Fetcher, source: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.fetcher, self._source = fetcher, source
        self.refusal: str | None = None
        self._prefix = f"/{secrets.token_hex(16)}/"
        # Other users can see ffmpeg's arguments, so this doesn't hold the source's address.
        self.url = f"http://127.0.0.1:{self.server_port}{self._prefix}/index.m3u8"

    def target_of(self, path: str) -> str:
        if not path.startswith(self._prefix):
            raise ValueError("not from this gateway's ffmpeg")
        encoded = path.removeprefix(self._prefix).partition("/")[0]
        return base64.urlsafe_b64decode(encoded).decode() or self._source

    def rewritten(self, playlist: str, base: str) -> str:
        def own(address: str) -> str:
            target = urljoin(base, address.strip().strip('"'))
            # ffmpeg goes by a segment's extension.
            suffix = re.sub(
                r"[^.\w]", "", PurePosixPath(urlsplit(target).path).suffix, flags=re.ASCII
            )
            encoded = base64.urlsafe_b64encode(target.encode()).decode()
            return self.url.replace("/index.m3u8", f"{encoded}/part{suffix or '.ts'}")

        def own_attribute(found: re.Match[str]) -> str:
            return f'URI="{own(found[1])}"'

        lines = filter(None, map(str.strip, re.split(r"[\r\n\0]", playlist)))
        own_lines = (URI_ATTRIBUTE.sub(own_attribute, x) if x[0] == "#" else own(x) for x in lines)
        return "\n".join([*own_lines, ""])


class _Handler(BaseHTTPRequestHandler):
    server: Gateway
    # Chunks let ffmpeg tell a segment's end from a broken connection.
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.close_connection = True
        gateway, wanted = self.server, self.headers.get("Range", "bytes=0-")
        headers = {} if wanted == "bytes=0-" else {"Range": wanted}
        try:
            with gateway.fetcher.open(gateway.target_of(self.path), headers) as found:
                self.send_response(found.reply.status_code)
                if part := found.reply.headers.get("content-range"):
                    self.send_header("Content-Range", part)
                if found.playlist:
                    chunks = iter([gateway.rewritten(found.playlist, found.url).encode()])
                else:
                    chunks = found.chunks
                self.send_header("Transfer-Encoding", "chunked")
                self.end_headers()
                for chunk in chain(filter(None, chunks), [b""]):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        except (HaystackError, ValueError, OSError) as error:
            gateway.refusal = str(error) if isinstance(error, HaystackError) else gateway.refusal
            with suppress(OSError):
                self.send_error(502)

    def log_message(self, *arguments: object) -> None:
        """Its paths hold the source's addresses."""
