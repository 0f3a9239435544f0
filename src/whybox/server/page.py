"""The live page's routes. Each part of the page is a function of the view that its address states."""

import secrets
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader

from whybox.domains.table.rules.files import write_toml
from whybox.errors import encodable
from whybox.io.atomic import scratch_folder
from whybox.reporting.document import environment
from whybox.server import cases, finding, trying
from whybox.server.inputs import Pictures
from whybox.server.session import Session, View
from whybox.storage import Run, kind_of, write_run

MOST_DROPPED = 8
POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
PARTS: dict[str, Callable[[Session, View], dict[str, Any]]] = {
    "found": finding.found,
    "editor": cases.editor,
    "explained": cases.explained,
    "switched": cases.switched,
    "smallest": cases.smallest,
    "tried": trying.tried,
}


def add_routes(app: FastAPI, session: Session) -> None:
    post, do = lambda path: app.post(path, include_in_schema=False), session.worker.do

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        explainer, nonce = session.explainer, secrets.token_urlsafe()
        text = _rendered(
            session,
            "live",
            nonce=nonce,
            title=session.name,
            count=len(session.ids),
            scores=finding.subjects(session),
            takes_images=isinstance(session.reader, Pictures),
            kinds=trying.kinds(session),
            has_rules=bool(_rules(session, {})),
            is_metered=bool(explainer.blackbox_.metered),
        )
        return HTMLResponse(text, headers={"Content-Security-Policy": POLICY.format(nonce)})

    @post("/page/report")
    async def report() -> dict[str, Any]:
        (text,), warnings = await do(lambda: session.report, long=True)
        return {"html": text, "warnings": warnings}

    @post("/page/image")
    async def image(file: Annotated[str, Body()]) -> dict[str, str]:
        key = sha256(encodable(file).encode()).hexdigest()[:16]
        session.dropped = dict([*session.dropped.items()][1 - MOST_DROPPED :]) | {key: file}
        return {"key": key}

    @post("/page/rename")
    async def rename(names: list[str]) -> None:
        # As a long task, so that it cannot come in the middle of another.
        await do(lambda: session.rename(names), long=True)

    @post("/page/download/{suffix}")
    async def download(suffix: str, view: View) -> Response:
        if suffix not in ("whybox", "toml"):
            raise HTTPException(404)
        (content,), _ = await do(lambda: _file(session, suffix, view))
        return Response(content, media_type="application/octet-stream")

    @post("/page/{name}")
    async def part(name: str, view: View) -> dict[str, Any]:
        if name not in PARTS:
            raise HTTPException(404)
        long = name == "found" and finding.needs_index(view) and "index" not in vars(session)
        (text,), warnings = await do(lambda: _rendered(session, name, **PARTS[name](session, view)), long)
        return {"html": text, "warnings": warnings}


def _file(session: Session, suffix: str, view: View) -> bytes:
    """The run under its present names, or its rules. The file that was opened is never written."""
    explainer = session.explainer
    with scratch_folder() as folder:
        if suffix == "toml":
            write_toml(folder / "file", _rules(session, view), explainer.constraints)
        else:
            write_run(
                folder / "file", Run(kind_of(explainer), explainer.to_state(), session.job.roles.to_state())
            )
        return (folder / "file").read_bytes()


def _rules(session: Session, view: View) -> dict[str, Any]:
    """Those that a file can hold, with the one that is being tried."""
    rules = {name: each for name, each in session.explainer.rules_.items() if not each.values}
    return rules | (trying.concept(session, view) if view.get("try") else {})


def _rendered(session: Session, name: str, **values: Any) -> str:
    output = session.explainer._output
    shared = {each: getattr(output, each) for each in ("threshold", "decimals", "span")}
    shared |= {"noun": session.explainer._domain.noun, "concepts": session.concepts}
    return encodable(_environment().get_template(f"{name}.html").render(shared | values))


@cache
def _environment() -> Environment:
    """The report's own, so that both show a case in one way."""
    loaders = [PackageLoader("whybox.server"), PackageLoader("whybox.reporting")]
    return environment().overlay(loader=ChoiceLoader(loaders))
