"""Keeps other web sites out. Loopback alone does not: any page that the user visits can send requests to it."""

import re
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)  # any port, for SSH tunnels
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # nothing made from a photo may reach the browser's disk cache
}


def error(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def refusal(path: str, headers: Headers) -> str | None:
    """Why a request is refused, if it is."""
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "answers only at 127.0.0.1 or localhost"
    other_origin = headers.get("origin", f"http://{host}") != f"http://{host}"
    # Another site's <img> sends no Origin. Its links to the page itself are welcome.
    other_site = path != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    return "does not answer other web sites" if other_origin or other_site else None


@dataclass
class Guard:
    app: ASGIApp
    name: str  # as a message begins: "the studio"
    public: bool = False  # answers under any host name; only for an API that asks for a key with every request

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reason = scope["type"] == "http" and not self.public and refusal(scope["path"], Headers(scope=scope))
        await (error(403, f"{self.name} {reason}") if reason else self.app)(scope, receive, send_with_headers)
