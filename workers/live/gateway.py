"""HLS for ffmpeg, over the loopback interface."""

import base64
import re
import secrets
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import urljoin, urlsplit

from archive.errors import HaystackError
from workers.live.web import Fetcher

URI_ATTRIBUTE = re.compile(r'URI=("[^"]*"?|[^,]*)')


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
