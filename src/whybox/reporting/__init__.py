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
    by: Any = None,
    other: Any = None,
    scale: str = "probability",
    y: Any = None,
) -> Report:
    """The finding, the audit, the concepts, cases and provenance, on data that the fit has not seen.

    `rows=False` leaves out every single row, image and text, for confidential data. `by`, a column's name or
    a value for each input, adds the concepts that carry the gaps between its groups. `other`, a model, adds
    where the two differ. Both are measured on `scale`, as in `effects`. `y`, the true classes, adds the
    mistakes that removing each discovered part or phrase mends.
    """
    known = {name: each for name, each in (("concepts", concepts), ("scores", scores)) if each is not None}
    asked = {"by": by, "other": other, "scale": scale, "y": y}
    return Report(*summarise(explainer, X, known, rows, title, asked))
