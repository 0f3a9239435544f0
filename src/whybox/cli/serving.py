"""The command that keeps a run and its model in memory, and answers over HTTP."""

import os
import secrets
import sys
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Annotated

from typer import Option

from whybox.cli.flags import RunFlags
from whybox.errors import WhyboxError, warn

TOKEN = "WHYBOX_TOKEN"


def serve(
    flags: RunFlags,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A further name that the Host header may have.")
    ] = None,
) -> None:
    """Answer in JSON, and show the live page. The token is WHYBOX_TOKEN, or else a new one."""
    if flags.model.model is None:
        raise WhyboxError("serve needs the model. Give --model file.py:name, or a model file.")
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise WhyboxError("serve needs FastAPI and uvicorn. Install whybox with the extra serve.")
    given = os.environ.get(TOKEN, "").strip()
    if not (given.isascii() and given.isprintable()):
        raise WhyboxError(f"Expected printable ASCII in {TOKEN}, since it is sent in a header.")
    from whybox.cli.opening import open_run
    from whybox.server import app
    from whybox.server.session import Session

    with app.bound(host, port) as socket:  # first, since a model may take minutes to load
        token, (address, port) = given or secrets.token_urlsafe(), socket.getsockname()[:2]
        session = Session(*open_run(flags, None, truth=True), flags.run.stem)
        server = app.server(app.application(session, token, [host, *(allow_host or [])]))
        if not ip_address(address).is_loopback:
            warn("Other machines can reach this server, and its traffic is not encrypted. Put it behind TLS.")
        socket.listen()
        name = f"[{host}]" if ":" in host else host
        print(f"http://{name}:{port}/?token={f'${TOKEN}' if given else token}", flush=True)
        print("Open that address for the live page. Ctrl-C stops the server.", file=sys.stderr)
        server.run([socket])
