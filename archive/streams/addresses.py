"""Which addresses a source may have, and how one is shown."""

import ipaddress
import re
import socket
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from archive.errors import BadInputError, OutageError

PORTS = {"http": 80, "https": 443, "rtsp": 554, "srt": 0}
SRT_OPTIONS = {"streamid", "passphrase", "pbkeylen"}
# Often pasted with the address. Programs disagree on the unit of the second.
SRT_IGNORED = {"mode", "latency"}
MAX_URL_LENGTH = 2000
NAT64 = ipaddress.ip_network("64:ff9b::/96")
ANY_URL = re.compile(r"[a-z+]+://[^\s'\"]*", re.IGNORECASE)


def parsed(url: str) -> SplitResult:
    """Its messages never repeat the address, which may hold a password."""
    try:
        # An SRT stream's id often starts with #.
        parts = urlsplit(url, allow_fragments=not url.lower().startswith("srt:"))
        port = parts.port or PORTS.get(parts.scheme)
    except ValueError:
        raise BadInputError("The address can't be read. Check its host and port.") from None
    if parts.scheme not in PORTS or not parts.hostname:
        raise BadInputError("A source's address starts with http://, https://, rtsp:// or srt://.")
    if len(url) > MAX_URL_LENGTH or not url.isprintable():
        raise BadInputError(f"The address has a control character, or over {MAX_URL_LENGTH:,}.")
    if (
        "@" in parts.path + parts.query + parts.fragment
        and ":" in parts.netloc
        and not parts.username
    ):
        # As in http://user:12/34@host, where a piece of the password would be shown as the port.
        raise BadInputError("Write a /, ? or # in a password, or an @ after the host, %-encoded.")
    if parts.scheme == "srt":
        options = dict(parse_qsl(parts.query))
        if (
            not port
            or options.keys() - SRT_OPTIONS - SRT_IGNORED
            or options.get("mode", "caller") != "caller"
        ):
            raise BadInputError(
                "An SRT source needs a port, and is called by Haystack. "
                "It may have a streamid and a passphrase."
            )
    return parts


def srt_query(parts: SplitResult) -> str:
    pairs = parse_qsl(parts.query.replace("+", "%2B"))
    return urlencode([pair for pair in pairs if pair[0] in SRT_OPTIONS])


def resolve(parts: SplitResult, allow_private: bool) -> tuple[str, int]:
    """The address to connect to. Connecting by name again could lead to another."""
    port = parts.port or PORTS[parts.scheme]
    try:
        found = socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise OutageError(f"The host {parts.hostname} is not known.") from None
    addresses = sorted({str(each[4][0]) for each in found}, key=lambda each: (":" in each, each))
    if not allow_private and not all(map(is_public, addresses)):
        raise BadInputError(
            f"{parts.hostname} is a private address. "
            "An administrator can allow those with HAYSTACK_ALLOW_PRIVATE_URLS=true."
        )
    return addresses[0], port


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or inner or address
    return address.is_global and not address.is_multicast and not address.is_reserved


def shown_url(url: str) -> str:
    """Only its host. Many services keep a password or a key in the path or the query."""
    parts = urlsplit(url)
    has_more = parts.path.strip("/") or parts.query
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{'/…' * bool(has_more)}"


def without_urls(message: str) -> str:
    return ANY_URL.sub("the source", message)
