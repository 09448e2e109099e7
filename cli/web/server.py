"""A small HTTP server that only this machine's browser can reach."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from opfor.errors import OpforError

_LOOPBACK = "127.0.0.1"
# Any port, so that an SSH tunnel works. It is the name that gives DNS rebinding away.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Reply:
    body: bytes
    media_type: str = "application/octet-stream"


# A route takes the query's fields, and raises ValueError if they make no sense.
Route = Callable[[Mapping[str, str]], Reply]


def json_reply(content: Any) -> Reply:
    return Reply(json.dumps(content, allow_nan=False).encode(), "application/json")


def file_route(path: Path) -> Route:
    return lambda _query: Reply(path.read_bytes(), _MEDIA_TYPES[path.suffix])


@contextmanager
def serve_routes(routes: Mapping[str, Route], port: int, image_origin: str = "") -> Iterator[str]:
    """Answer exactly these paths from background threads, and yield the server's address.

    Its pages may load nothing from another host, except pictures from `image_origin`.
    """
    policy = (
        f"default-src 'self'; img-src 'self' data: {image_origin}; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # the tab was closed
                super().handle()

        def do_GET(self) -> None:
            path, _, query = self.path.partition("?")
            if closed.is_set():  # a kept-alive connection outlives the listening socket
                self.close_connection = True
            elif not _LOCAL_HOST.fullmatch(self.headers.get("Host", "")):
                self.send_error(HTTPStatus.FORBIDDEN, "Open the map at 127.0.0.1 or localhost")
            elif path not in routes:
                self.send_error(HTTPStatus.NOT_FOUND)
            else:
                self._answer(routes[path], dict(parse_qsl(query)))

        def _answer(self, route: Route, query: Mapping[str, str]) -> None:
            try:
                reply = route(query)
            except ValueError as error:
                self.send_error(HTTPStatus.BAD_REQUEST, explain=str(error))
                return
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", reply.media_type)
            self.send_header("Content-Length", str(len(reply.body)))
            self.send_header("Content-Security-Policy", policy)
            self.send_header("Cross-Origin-Resource-Policy", "same-origin")
            self.send_header("X-Content-Type-Options", "nosniff")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(reply.body)

        def log_message(self, format: str, *args: Any) -> None:
            """Several requests a second would bury the terminal."""

    closed = threading.Event()
    try:
        server = ThreadingHTTPServer((_LOOPBACK, port), Handler)
    except (OSError, OverflowError) as error:
        raise OpforError(
            f"Cannot serve the map on {_LOOPBACK}:{port}: {error}. Choose another --web-port."
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{server.server_port}/"
        finally:
            closed.set()
            server.shutdown()
