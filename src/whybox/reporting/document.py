"""A summary as a page that opens offline, or as JSON."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from whybox.errors import encodable
from whybox.io import seals
from whybox.io.atomic import replacing
from whybox.io.writing import json_text
from whybox.outputs.numbers import amount, number, percent, score, signed
from whybox.results import Audit


@dataclass(frozen=True, repr=False)
class Report:
    """`summary` holds all that the page shows, as JSON values."""

    summary: dict[str, Any]
    audit: Audit

    @property
    def finding(self) -> list[str]:
        """The sentences at the top of the page."""
        return self.summary["finding"]

    def to_html(self) -> str:
        page = environment().get_template("report.html").render(self.summary)
        return seals.sealed(encodable(page), seals.HTML)

    def to_json(self) -> str:
        return json_text(self.summary) + "\n"

    def save(self, path: str | os.PathLike[str]) -> Path:
        """As JSON if the name ends in .json, and otherwise as HTML."""
        text = self.to_json() if Path(path).suffix.lower() == ".json" else self.to_html()
        with replacing(path) as draft:
            draft.write_bytes(text.encode())
        return Path(path)

    def __repr__(self) -> str:
        return "\n".join(self.finding)

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's do not meet.
        return environment().get_template("notebook.html").render(page=self.to_html())


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("whybox.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"amount": amount, "percent": percent, "number": number, "change": signed}
    # A quantity is written with the decimals that its report states.
    for write in (score, signed):
        templates.filters[write.__name__] = pass_context(partial(_written, write))
    return templates


def _written(write: Callable[[float, int | None], str], page: Context, value: float) -> str:
    return write(value, page["decimals"])
