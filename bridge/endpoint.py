"""`udp://` URLs: where DIS is sent or heard."""

import ipaddress
import socket
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

from opfor.errors import OpforError, suggest

DEFAULT_PORT = 3000
LOOPBACK_BROADCAST = "127.255.255.255"
DEFAULT_URL = f"udp://{LOOPBACK_BROADCAST}:{DEFAULT_PORT}"
_OPTIONS = ("interface", "ttl")

Kind = Literal["unicast", "broadcast", "multicast"]


@dataclass(frozen=True)
class Endpoint:
    """An IPv4 address and port. `str()` gives its URL, without the options."""

    host: str
    port: int
    kind: Kind
    interface: str | None = None  # the IPv4 address of a local interface
    ttl: int | None = None  # the system's if None: 1 for multicast

    def __str__(self) -> str:
        return f"udp://{self.host}:{self.port}"

    @property
    def shared(self) -> bool:
        """Whether several programs can listen here and each hear everything."""
        return self.kind != "unicast"

    @property
    def is_local(self) -> bool:
        """Whether this is a unicast address of this machine."""
        return not self.shared and _is_local(self.host)


def parse_url(url: "str | Endpoint") -> Endpoint:
    """Read `udp://HOST[:PORT][?interface=ADDRESS&ttl=N]`. An `Endpoint` is passed through."""
    if isinstance(url, Endpoint):
        return url
    try:
        parts = urlsplit(url.strip())
        port = DEFAULT_PORT if parts.port is None else parts.port
    except ValueError as error:
        raise OpforError(f"{url}: {error}. Write it like {DEFAULT_URL}") from None
    if parts.scheme != "udp" or not parts.hostname or parts.path.strip("/") or port == 0:
        raise OpforError(
            f"{url}: expected udp://HOST:PORT, such as {DEFAULT_URL}. "
            "To listen on every interface, the host is 0.0.0.0."
        )
    try:
        host = socket.gethostbyname(parts.hostname)
    except (OSError, UnicodeError):
        raise OpforError(f'{url}: "{parts.hostname}" is no IPv4 address or known host.') from None

    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    for name in options.keys() - _OPTIONS:
        raise OpforError(f'{url}: there is no option "{name}". {suggest(name, _OPTIONS)}')
    interface, ttl = options.get("interface"), options.get("ttl")
    if interface is not None and not _is_local(interface):
        raise OpforError(
            f"{url}: interface={interface} must be the IPv4 address of one of this machine's "
            "interfaces. `ip -brief address` lists them."
        )
    if ttl is not None and not (ttl.isdecimal() and len(ttl) <= 3 and 1 <= int(ttl) <= 255):
        raise OpforError(f"{url}: ttl={ttl} must be a whole number from 1 to 255.")
    return Endpoint(host, port, _kind(host, port), interface, int(ttl) if ttl else None)


def _kind(host: str, port: int) -> Kind:
    if ipaddress.IPv4Address(host).is_multicast:
        return "multicast"
    if host in (LOOPBACK_BROADCAST, "255.255.255.255"):
        return "broadcast"
    # Only the kernel knows the subnets. Connecting sends nothing, and is refused for a broadcast.
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect((host, port))
        except OSError as error:
            return "broadcast" if isinstance(error, PermissionError) else "unicast"
    return "unicast"


def _is_local(address: str) -> bool:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind((str(ipaddress.IPv4Address(address)), 0))
        except (OSError, ValueError):
            return False
    return True
