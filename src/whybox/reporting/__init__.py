"""One plain summary of an explainer, rendered as HTML or JSON."""

from typing import Any

from whybox.reporting.document import Report
from whybox.reporting.summary import summarise

__all__ = ["Report", "report"]


def report(
    explainer: Any,
    X: Any,
    concepts: Any = None,
    scores: Any = None,
    *,
    rows: bool = True,
    title: str | None = None,
) -> Report:
    """The finding, the audit, the concepts, cases and provenance, on data that the fit has not seen.

    `rows=False` leaves out every single row and image, for confidential data.
    """
    known = {name: each for name, each in (("concepts", concepts), ("scores", scores)) if each is not None}
    return Report(*summarise(explainer, X, known, rows, title))
