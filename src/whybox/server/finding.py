"""Find inputs of the data by their ids, their concepts and their scores."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.errors import WhyboxError
from whybox.reporting.embedding import Embedder
from whybox.reporting.panels import Panels
from whybox.server.session import Session, View

PAGE = 8  # inputs


def subjects(session: Session) -> dict[int, str]:
    """The scores to choose from."""
    output = session.explainer._output
    return {at: output.subject(at) for at in output.shown.tolist()}


def needs_index(view: View) -> bool:
    """Only then is the model asked about every input."""
    return any(key in ("low", "high") or key.startswith("has.") for key in view)


def found(session: Session, view: View) -> dict[str, Any]:
    """One page of the inputs that match. An exact id comes first; and in a range of scores, the highest."""
    ids, X, output = session.ids.str.casefold(), session.data.X, session.explainer._output
    words, column = view.get("id", "").strip().casefold(), int(_number(view, "score", output.shown[0]))
    if column not in subjects(session):
        raise WhyboxError(f"There is no score {column}. Choose one in the list.")
    fits, order = np.array(ids.str.contains(words, regex=False)), np.zeros(len(ids))
    texts = X if isinstance(X, pd.Series) else None
    if words and texts is not None:
        fits |= texts.str.casefold().str.contains(words, regex=False).to_numpy(bool)
    if needs_index(view):
        score, codes = session.index[0][:, column], session.index[1]
        for k, code in session.codes_in(view, "has.").items():
            fits &= codes[:, k] == code
        if "low" in view or "high" in view:
            fits &= (_number(view, "low", -np.inf) <= score) & (score <= _number(view, "high", np.inf))
            order = -score
    rows = np.flatnonzero(fits)[np.lexsort((order[fits], (ids != words)[fits]))]
    start = int(np.clip(_number(view, "from", 0), 0, max(len(rows) - 1, 0)))
    shown, listed = rows[start : start + PAGE], []
    if len(shown):
        some = session.data.take(shown)
        by_class = len(output.shown) > 1 and not view.keys() & {"score", "low", "high"}
        panels = Panels(session.sample(some), Embedder(characters=80), None if by_class else column)
        plain = [panels.answer(each) for each in panels.sample.engine.before]
        drawn = [] if isinstance(X, pd.DataFrame) else panels.real(np.arange(len(shown)), [])
        listed = [each | {"id": id} for each, id in zip(drawn or plain, session.ids[shown], strict=True)]
    return {"listed": listed, "count": len(rows), "start": start, "page": PAGE}


def _number(view: View, key: str, default: float) -> float:
    number = pd.to_numeric(view[key].replace("−", "-"), errors="coerce") if key in view else default
    if key in view and not np.isfinite(number):
        raise WhyboxError(f"Expected a number such as 0.5, got {view[key][:40]!r}.")
    return float(number)
