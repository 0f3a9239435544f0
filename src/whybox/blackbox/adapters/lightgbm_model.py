"""A LightGBM Booster, or one of its scikit-learn estimators."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.adapters.columns import (
    Booster,
    as_numbers,
    category_codes,
    in_order,
    is_plain,
    number_in,
)
from whybox.blackbox.adapters.protocol import listed_classes
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.frames import column_arrays, is_frame

CLASSIFYING = ("binary", "cross_entropy", "multiclass", "multiclassova")
CUSTOM = "This LightGBM model was trained with a custom objective, so it does not say what its scores mean"


class LightGBMModel(Booster):
    """LightGBM keeps `lists` of categories in the order of their columns, but not which those columns are."""

    def __init__(self, model: Any) -> None:
        wrapped = hasattr(model, "get_params")
        self.booster = model.booster_ if wrapped else model
        # From the text, since dump_model writes broken JSON if a name holds a backslash.
        lines = self.booster.model_to_string(num_iteration=1).partition("\nTree=")[0].split("\n")
        header = dict(line.split("=", 1) for line in lines if "=" in line)
        names, objective = self.booster.feature_name(), header.get("objective", "custom").split()[0]
        infos = header["feature_infos"].split()  # "none" if unused, "[least:most]", or "code:code:code"
        held = [[] if each == "none" else [*map(float, each.strip("[]").split(":"))] for each in infos]
        coded = [at for at, each in enumerate(infos) if each[0] not in "n["]
        codes = {at: sorted(int(code) for code in held[at] if code >= 0) for at in coded}
        self.spans = [(0 if at in codes else e[0], max(e)) if e else () for at, e in enumerate(held)]
        self.lists: list[list[Any]] = self.booster.pandas_categorical or []
        self.categories = self._placed(lambda at, listed: True, by_values=False)
        classes = listed_classes(model)
        kind = "probabilities" if classes or (objective in CLASSIFYING and not wrapped) else "quantity"
        self.declare(
            f"LightGBM {type(model).__name__}",
            None if names[0] == "Column_0" else names,
            {at: each for at in range(len(names)) if (each := self._type(at, codes.get(at)))},
            kind="logits" if classes and objective == "custom" else kind,
            unclear=CUSTOM if objective == "custom" and not wrapped else None,
            one_against_all=objective == "multiclassova",
            classes=classes,
            width=len(names),
        )

    def predict(self, X: Any) -> np.ndarray:
        return self.booster.predict(X)

    def __call__(self, X: Any) -> np.ndarray:
        """A frame goes in as numbers, since LightGBM takes longer to convert a short one than to score it."""
        if not is_frame(X):
            return super().__call__(X)
        frame = in_order(X, self.declared.columns, self.declared.width)
        columns = column_arrays(frame)
        for at, each in self.categorical(frame).items():
            columns[at] = np.where(each.codes < 0, np.nan, each.codes)
        for at in (at for at, each in enumerate(columns) if not is_plain(each.dtype)):
            columns[at] = as_numbers(frame.iloc[:, at])
        return self.predict(np.array(columns, float).T)

    def categorical(self, frame: pd.DataFrame) -> dict[int, Any]:
        def fits(at: int, listed: list[Any]) -> bool:
            """Tell whether each cell is among `listed`, or else is no number that training saw there."""
            seen, (low, high) = frame.iloc[:, at].dropna().drop_duplicates(), self.spans[at] or (0, -1)
            others = map(number_in, seen[category_codes(seen, listed) < 0])
            return not any(each is not None and (low > high or low <= each <= high) for each in others)

        columns = column_arrays(frame)
        typed = [at for at, each in enumerate(columns) if isinstance(each, pd.Categorical)]
        for rule in (lambda at, _: at in typed and len(typed) == len(self.lists), fits):
            if len(self.categories) < len(self.lists):
                self.categories = self._placed(rule, by_values=True)
        if len(self.categories) < len(self.lists):
            raise WhyboxError(
                "This LightGBM model does not say which column has which categories, and the values do not "
                "show it. Pass a frame in which just the training categories have that dtype."
            )
        found = {at: columns[at] for at in self.categories}
        for at, listed in self.categories.items():
            if at not in typed or found[at].categories.tolist() != listed:
                found[at] = pd.Categorical.from_codes(category_codes(frame.iloc[:, at], listed), listed)
        return found

    def _may_code(self, at: int, listed: list[Any]) -> bool:
        return all(0 <= end < len(listed) and end == int(end) for end in self.spans[at])

    def _placed(self, fits: Callable[[int, list[Any]], bool], by_values: bool) -> dict[int, list[Any]]:
        """Return the lists whose column is certain: matching from either end gives the same one."""

        def matched(step: int) -> list[int | None]:
            left = iter(range(len(self.spans))[::step])
            found = ((at for at in left if self._may_code(at, e) and fits(at, e)) for e in self.lists[::step])
            return [next(each, None) for each in found][::step]

        ends = zip(matched(1), matched(-1), self.lists, strict=True)
        # Categories that equal their own codes give the same numbers in any column whose values they fit.
        loose = [e for e in self.lists if by_values and e == [*range(len(e))]]
        return {at: e for at, last, e in ends if at is not None and (at == last or e in loose)}

    def _type(self, at: int, codes: list[int] | None) -> ColumnType | None:
        if at in self.categories:
            return ColumnType.of(pd.CategoricalDtype(self.categories[at], ordered=not codes))
        if len(self.categories) < len(self.lists) and any(self._may_code(at, each) for each in self.lists):
            return ColumnType("text") if codes else None  # as text, no spelling is lost
        if codes:
            return ColumnType.of(pd.CategoricalDtype(codes))
        return None if self.spans[at] in ((), (0, 1)) else ColumnType("number")  # those may be truth values
