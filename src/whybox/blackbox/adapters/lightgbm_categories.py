"""Which columns LightGBM's lists of categories belong to: it keeps them in column order, without names."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from whybox.blackbox.adapters.columns import category_codes, number_in
from whybox.errors import WhyboxError

TIE = 1e-9
HINT = 1e-3  # the weight of a column's type, which decides only where the values do not


class Trained(NamedTuple):
    """What a column held in training."""

    span: tuple[float, float] | None  # None for a column that was left out, as a constant one is
    codes: list[int]  # if it was split as a category

    @classmethod
    def of(cls, info: str) -> Self:
        """From a model file's "none", "[least:most]" or "code:code:code"."""
        if info == "none":
            return cls(None, [])
        numbers = [float(each) for each in info.strip("[]").split(":")]
        codes = [] if info.startswith("[") else sorted(int(code) for code in numbers if code >= 0)
        return cls((0 if codes else numbers[0], max(numbers)), codes)

    def may_code(self, categories: list[Any]) -> bool:
        return all(0 <= end < len(categories) and end == int(end) for end in self.span or ())


def settled(trained: list[Trained], lists: list[list[Any]]) -> dict[int, list[Any]]:
    """The lists whose column the model alone decides, by the column's position."""
    taking = np.array([[0 if each.may_code(listed) else np.inf for each in trained] for listed in lists])
    places = _cheapest(taking.reshape(len(lists), len(trained)), np.zeros(len(trained)))
    return {at[0]: listed for at, listed in zip(places, lists, strict=True) if len(at) == 1}


def placed(trained: list[Trained], lists: list[list[Any]], frame: pd.DataFrame) -> dict[int, list[Any]]:
    """Every list, at the column whose values it explains best."""
    taking, leaving = np.full((len(lists), len(trained)), np.inf), np.zeros(len(trained))
    for at, each in enumerate(trained):
        if not (possible := [row for row, listed in enumerate(lists) if each.may_code(listed)]):
            continue
        seen = frame.iloc[:, at].dropna().drop_duplicates()
        for row in possible:
            taking[row, at] = (category_codes(seen, lists[row]) < 0).sum() / max(len(seen), 1)
        low, high = each.span or (-np.inf, np.inf)
        numbers = [number_in(cell) for cell in seen]
        strange = sum(number is None or not low <= number <= high for number in numbers) / max(len(seen), 1)
        leaving[at] = strange + HINT * (bool(each.codes) + 2 * isinstance(seen.dtype, pd.CategoricalDtype))
    found: dict[int, list[Any]] = {}
    for places, listed in zip(_cheapest(taking, leaving), lists, strict=True):
        # Categories that equal their own codes give the same numbers wherever they are placed.
        if not places or (len(places) > 1 and listed != list(range(len(listed)))):
            raise WhyboxError(
                f"This LightGBM model does not say which column has the categories {listed[:12]}, and the "
                "values do not show it. Pass a frame in which just the training categories have that dtype."
            )
        found[next(at for at in places if at > max(found, default=-1))] = listed
    return found


def _cheapest(taking: np.ndarray, leaving: np.ndarray) -> list[list[int]]:
    """For each list, its columns in the cheapest order-preserving matchings of lists to columns."""
    if not len(taking):
        return []
    extra = taking - leaving
    total = _up_to(extra) + extra + _up_to(extra[::-1, ::-1])[::-1, ::-1]
    return [np.flatnonzero(np.isfinite(row) & (row <= total.min() + TIE)).tolist() for row in total]


def _up_to(extra: np.ndarray) -> np.ndarray:
    """Lists × columns: the least cost of placing all earlier lists in earlier columns."""
    costs = np.zeros(extra.shape)
    for row in range(1, len(extra)):
        costs[row] = [np.inf, *np.minimum.accumulate(costs[row - 1] + extra[row - 1])[:-1]]
    return costs
