"""What every request passes first: the Host header, the token, and the size of its body."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from hmac import compare_digest

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("localhost", "127.0.0.1", "::1")
MOST_BYTES = 16 * 2**20  # a phone's photograph in base64
TOO_LARGE = f"The body has over {MOST_BYTES // 2**20} MiB, the limit. Send fewer or smaller inputs."
DRAINING = 5  # seconds. A client that is still sending would otherwise see a broken pipe, and not the refusal
HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


@dataclass
class Guard:
    """There are no cookies, so another site cannot make a browser send the token."""

    app: ASGIApp
    token: str
    hosts: Collection[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            await send(
                {**message, "headers": [*message["headers"], *HEADERS]} if "headers" in message else message
            )

        refusal, chunks, size, more = self._refusal(Request(scope)), [], 0, True
        while more and not refusal:
            message = await receive()
            chunks.append(message.get("body", b""))
            size, more = size + len(chunks[-1]), message.get("more_body", False)
            refusal = JSONResponse({"detail": TOO_LARGE}, 413) if size > MOST_BYTES else None
        if refusal:
            return await _refuse(refusal, receive if more else None, marked)
        body = [{"type": "http.request", "body": b"".join(chunks)}]

        async def replayed() -> Message:
            return body.pop() if body else await receive()

        # Every body is JSON, whatever a client calls it: curl says that it sends a form.
        headers = [(b"content-type", b"application/json"), *scope["headers"]]
        return await self.app({**scope, "headers": headers}, replayed, marked)

    def _refusal(self, request: Request) -> JSONResponse | None:
        headers, path = request.headers, request.scope["path"]
        host = re.sub(r":\d+$", "", headers.get("host", "")).strip("[]").lower()
        if host not in self.hosts:
            advice = "If that is this server's name, start it with --allow-host."
            return JSONResponse({"detail": f"The Host header names {host[:80]!r}. {advice}"}, 400)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = request.query_params.get("token", "") if path == "/" else ""
        if path != "/health" and not compare_digest(token.strip().encode(), self.token.encode()):
            advice = "Send Authorization: Bearer TOKEN, or open the page as /?token=TOKEN."
            return JSONResponse(
                {"detail": f"The token is missing or wrong. {advice}"}, 401, {"WWW-Authenticate": "Bearer"}
            )
        too_large = int(headers.get("content-length", 0)) > MOST_BYTES
        return JSONResponse({"detail": TOO_LARGE}, 413) if too_large else None


async def _refuse(refusal: JSONResponse, rest: Receive | None, send: Send) -> None:
    """Answer at once, and then drop what is left of the body."""
    await send({"type": "http.response.start", "status": refusal.status_code, "headers": refusal.raw_headers})
    await send({"type": "http.response.body", "body": refusal.body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAINING):
            while rest and (await rest()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
