"""Groups of inputs, from a column's name or a value for each input."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from whybox.core.domain import Domain
from whybox.domains.table import Tables
from whybox.errors import WhyboxError, unknown
from whybox.explainer.alignment import aligned, by_position
from whybox.io.concepts import warn_of_slips
from whybox.io.frames import has_names, is_frame, like, to_pandas
from whybox.outputs.protocol import position_in

MOST_GROUPS = 50


def separated(domain: Domain, X: Any, by: Any) -> tuple[Any, Any]:
    """`X` as the fit can open it, and the values of `by`. A column that the fit lacks reaches no model."""
    if not np.isscalar(by):
        return X, by
    if not has_names(X) and not (isinstance(domain, Tables) and isinstance(by, int | np.integer)):
        raise WhyboxError(f"by={by!r} names a column, and these inputs have none. Give a value for each.")
    frame = to_pandas(X)
    if by not in frame.columns:
        raise unknown("column", by, frame.columns)
    # A fit on a frame takes its own columns by name, and one on an array takes as many as it had.
    if isinstance(domain, Tables) and (domain.by_name or frame.shape[1] == domain.template.shape[1]):
        return X, frame[by]
    return like(frame.drop(columns=by), X), frame[by]


@dataclass(frozen=True)
class Groups:
    """In the order of their values. Inputs with an empty cell are a last group, named NaN."""

    by: Hashable | None
    names: list[Any]
    members: list[np.ndarray]  # positions

    @classmethod
    def of(cls, by: Any, X: Any, weights: np.ndarray) -> Self:
        """`X` is what `by` is lined up with. A group whose weights are all 0 is left out."""
        values = _respelled(_values(by, X))
        codes, names = pd.factorize(values, sort=True)
        if not len(names):
            raise WhyboxError("Expected by= to give some input a group, got none. Is its index that of X?")
        if len(names) > MOST_GROUPS:
            raise WhyboxError(
                f"Expected at most {MOST_GROUPS} groups, got {len(names):,}. Join rare ones, or cut numbers "
                "into bands, as pd.qcut(values, 4) does."
            )
        listed = [*names.tolist(), np.nan]
        kept = [code for code in [*range(len(names)), -1] if weights[codes == code].any()]
        return cls(values.name, [listed[code] for code in kept], [np.flatnonzero(codes == c) for c in kept])

    def position(self, name: Any) -> int:
        return position_in("group", name, self.names)

    @property
    def attrs(self) -> dict[str, Any]:
        """What a frame about these groups carries."""
        return {"by": self.by, "sizes": dict(zip(self.names, map(len, self.members), strict=True))}


def _respelled(values: pd.Series) -> pd.Series:
    """Texts that differ only in case or outer spaces take their commonest spelling. Blanks are missing."""
    texts = [each for each in values.value_counts().index if isinstance(each, str)]
    usual: dict[str, Any] = {"": np.nan}
    names = {each: usual.setdefault(each.strip().casefold(), each) for each in texts}
    warn_of_slips({text: name for text, name in usual.items() if text}, values.name or "by")
    for text, name in names.items():
        if text != name:
            values = values.mask(values.isin([text]), name)
    return values


def _values(by: Any, X: Any) -> pd.Series:
    if is_frame(by) and by.shape[1] == 1:
        by = to_pandas(by).iloc[:, 0]
    if isinstance(by, pd.Series):
        return aligned(by, X, "by")
    if isinstance(by, dict | set) or not hasattr(by, "__len__") or np.ndim(by) != 1:
        raise WhyboxError("Expected by= to be one column's name, or one value for each input.")
    return by_position(pd.Series(by), X, "a group")
