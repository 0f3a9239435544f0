"""The application, and the socket that it listens on."""

import socket
from collections.abc import Iterable
from functools import partial
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from whybox.errors import WhyboxError, encodable
from whybox.server import api, page
from whybox.server.guard import LOOPBACK, Guard
from whybox.server.session import Session

MOST_FAULTS = 3  # that a refusal names


def application(session: Session, token: str, hosts: Iterable[str] = ()) -> Guard:
    """`hosts` are the names by which it may be called, beside those of loopback."""
    # The pages that display a description load scripts from elsewhere.
    app = FastAPI(title="whybox", version=version("whybox"), docs_url=None, redoc_url=None)
    app.exception_handler(RequestValidationError)(_invalid)

    @app.get("/health", operation_id="health")
    async def health() -> dict[str, str]:
        """Say that the server is up. It needs no token, and does not ask the model."""
        return {"status": "ok"}

    api.add_routes(app, session)
    page.add_routes(app, session)
    app.openapi = partial(api.described, app.openapi(), session)  # type: ignore[method-assign]
    return Guard(app, token, {*LOOPBACK, *(each.lower() for each in hosts)})


def bound(host: str, port: int) -> socket.socket:
    """A socket that does not listen yet. With the port 0, any free one is taken."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        own = socket.socket(family, kind, protocol)  # without the protocol, asyncio lets replies wait 40 ms
        own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        own.bind(address)
    except (OSError, UnicodeError) as error:
        raise WhyboxError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error
    return own


def server(app: Guard) -> uvicorn.Server:
    """It logs no request, since the page's address holds the token."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            access_log=False,
            log_config=None,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
    )


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    faults = [
        f"{'.'.join(map(str, each['loc']))}: {each['msg']}. {each.get('ctx', {}).get('error', '')}".strip()
        for each in error.errors()[:MOST_FAULTS]
    ]
    return JSONResponse({"detail": encodable(" ".join(faults))}, 422)
