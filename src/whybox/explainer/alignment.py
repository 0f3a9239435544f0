"""Labels, scores, weights and the split, lined up with the inputs: frames by index, arrays by place."""

from collections.abc import Container, Hashable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.reading import label_key
from whybox.core.declared import Concept
from whybox.core.domain import Inputs
from whybox.errors import WhyboxError, unknown, warn
from whybox.io.frames import has_names, is_frame, row_count, to_pandas
from whybox.maths.magnitudes import HELD_OUT

MOST_HELD_OUT = 10_000


def index_of(X: Any) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame | pd.Series | Inputs) else pd.RangeIndex(row_count(X))


def aligned(values: Any, X: Any, what: str) -> Any:
    """A pandas `values` with a row for each input. Rows that it does not list are empty."""
    index = index_of(X)
    if values.index.equals(index):
        return values
    # Inputs without an index of their own are matched by place if the lengths agree, else by row number.
    opened = isinstance(X, Inputs)
    named = isinstance(X, pd.DataFrame | pd.Series) or (opened and index.dtype.kind not in "iu")
    if len(values) == len(index) and (not named or (opened and values.index.dtype.kind in "iu")):
        return values.set_axis(index)
    if not values.index.is_unique:
        twice = values.index[values.index.duplicated()][0]
        raise WhyboxError(f"The index of {what} holds {twice!r} twice, so rows cannot be matched. Reset it.")
    return values.reindex(index)


def by_position(values: Any, X: Any, what: str) -> Any:
    if len(values) != row_count(X):
        raise WhyboxError(f"Expected {what} for each of the {row_count(X):,} inputs, got {len(values):,}.")
    return values.set_axis(index_of(X))


def label_frame(concepts: Any, X: Any, names: list[str] | None = None) -> pd.DataFrame:
    """Labels from a frame, a series, a dict, an array, names of columns of `X`, or a list of those."""
    if isinstance(concepts, str | Integral) or _is_column(concepts, X):
        if not _is_column(concepts, X):
            raise unknown("column", concepts, to_pandas(X).columns if has_names(X) else [])
        return to_pandas(X)[[concepts]]
    if hasattr(concepts, "concept_names_"):
        return by_position(concepts.transform(X), X, "concepts")
    if isinstance(concepts, pd.DataFrame | pd.Series):
        return aligned(pd.DataFrame(concepts), X, "concepts")
    if isinstance(concepts, Mapping):
        # A rule is read from the inputs, so it has no labels.
        given = [_column(n, each, X) for n, each in concepts.items() if not isinstance(each, str | Concept)]
        return label_frame(given, X) if given else pd.DataFrame(index=index_of(X))
    if isinstance(concepts, list | tuple | pd.Index) and len(concepts) and _are_parts(concepts, X):
        parts = [_flat(label_frame(part, X)).reset_index(drop=True) for part in concepts]
        return pd.concat(parts, axis=1).set_axis(index_of(X))
    if concepts is None or not hasattr(concepts, "__len__"):
        raise WhyboxError(f"Expected concepts as a frame of labels or a list of columns, got {concepts!r}.")
    frame = to_pandas(concepts)
    if not is_frame(concepts):
        if names is not None and len(names) != frame.shape[1]:
            raise WhyboxError(f"Expected {len(names)} columns of concepts, got {frame.shape[1]}. Name them.")
        frame.columns = names or [f"c{position}" for position in range(frame.shape[1])]
    return by_position(frame, X, "concepts")


def refuse_new_rules(concepts: Any, fitted: Container[str]) -> None:
    """After the fit, text for a concept that is no rule would be passed over without a word."""
    for name, each in concepts.items() if isinstance(concepts, Mapping) else ():
        if isinstance(each, str | Concept) and name not in fitted:
            raise WhyboxError(f"Expected a label for each input as the concept {name!r}, got {each!r}.")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.set_axis(frame.columns.to_flat_index(), axis=1)


def _are_parts(concepts: Any, X: Any) -> bool:
    """Whether a list holds names and sets of labels, and not a row of labels for each input."""
    first = concepts[0]
    if isinstance(first, str | pd.Series | Mapping) or is_frame(first) or hasattr(first, "concept_names_"):
        return True
    if isinstance(first, Integral):  # a label for each input is no list of names
        return len(set(concepts)) == len(concepts) if all(map(np.isscalar, concepts)) else True
    return _is_column(first, X)


def _is_column(name: Any, X: Any) -> bool:
    plain = (
        all(isinstance(each, Hashable) for each in name)
        if isinstance(name, tuple)
        else isinstance(name, Hashable)
    )
    return plain and has_names(X) and name in set(to_pandas(X).columns)


def _column(name: Any, values: Any, X: Any) -> pd.Series:
    if isinstance(values, pd.Series):
        return values.rename(name)
    if np.ndim(values) != 1:
        raise WhyboxError(f"Expected a label for each input as the concept {name!r}, got {values!r}.")
    return by_position(pd.Series(values, name=name), X, "concepts")


def per_row(values: Any, X: Any, what: str) -> pd.DataFrame:
    """Values of which every input must have one."""
    if isinstance(values, pd.DataFrame | pd.Series):
        frame = aligned(pd.DataFrame(values), X, what)
    elif np.ndim(values) in (1, 2):
        frame = by_position(
            to_pandas(values) if is_frame(values) else pd.DataFrame(np.asarray(values)), X, what
        )
    else:
        raise WhyboxError(f"Expected {what} with a value for each input, got {values!r}.")
    gaps = frame.isna().any(axis=1)
    if gaps.any():
        raise WhyboxError(
            f"Expected {what} for every input, but {gaps.sum():,} have none, first {frame.index[gaps][0]!r}. "
            "Leave those rows out."
        )
    return frame


def score_matrix(
    scores: Any, X: Any, kind: str | None, classes: np.ndarray | None = None
) -> tuple[np.ndarray, BlackBox]:
    """Logged scores as rows × classes, and the black box that read them as its `output_kind`, `kind`."""
    frame = per_row(scores, X, "scores")
    numbers = frame.select_dtypes("number").to_numpy(dtype=float)
    # Whole floats may as well be days or points, so they are labels only if they are the known classes.
    integers = frame.dtypes.iloc[0].kind in "iu" and len(np.unique(numbers)) <= 20
    known = {"0", "1"} | set(map(label_key, () if classes is None else classes.tolist()))
    whole = frame.shape[1] == 1 and (integers or known.issuperset(map(label_key, np.unique(numbers))))
    if not kind and numbers.size and not whole and (numbers.min() < -1e-6 or numbers.max() > 1 + 1e-6):
        raise WhyboxError(
            f"Expected scores to be probabilities or class labels, got values from {numbers.min():.3g} to "
            f"{numbers.max():.3g}. Divide points by their maximum. In a fit with no model, output_kind= "
            "(--output-kind) can say that they are 'logits', 'labels' or a regressor's 'quantity'."
        )
    if frame.shape[1] == 1 and not numbers.size:
        texts = frame.iloc[:, 0].astype(str).drop_duplicates()
        if (
            len(texts) > 20
            and texts.str.fullmatch(r"\W*[\d.,]+\W*").all()
            and not texts.str.isdecimal().all()
        ):
            raise WhyboxError(f"Expected scores as numbers from 0 to 1, got text such as {texts.iloc[0]!r}.")
    named = is_frame(scores) and frame.shape[1] > 1
    if named and classes is not None and set(frame.columns) == set(classes.tolist()):
        frame = frame[classes.tolist()]
    labels = whole and not (classes is not None and len(classes) == 2 and np.isin(numbers, (0, 1)).all())
    if kind == "quantity" and classes is None and isinstance(frame.columns[0], str):
        classes = np.array(frame.columns[:1])
    box = BlackBox(
        lambda _: frame.reset_index(drop=True) if named else frame.to_numpy(),
        classes=None if classes is None else classes.tolist(),
        output_kind=kind or ("labels" if labels else None),
        batch_size=max(len(frame), 1),
    )
    try:
        return box.predict_proba(np.zeros((len(frame), 1))), box
    except WhyboxError as error:
        raise WhyboxError(f"Could not read scores= as a model's answers. {error}") from error


def weights_of(sample_weight: Any, X: Any) -> np.ndarray:
    if sample_weight is None:
        return np.ones(row_count(X))
    frame = per_row(sample_weight, X, "sample_weight")
    weights = pd.to_numeric(frame.iloc[:, 0], errors="coerce").to_numpy(dtype=float)
    if frame.shape[1] > 1 or not np.isfinite(weights).all() or (weights < 0).any() or not weights.any():
        raise WhyboxError("Expected sample_weight to hold one number a row, none negative and not all 0.")
    return weights


def held_out(holdout: Any, X: Any, rng: np.random.Generator) -> np.ndarray:
    """A mask, from a mask, from index labels, or from the share of rows to draw."""
    count = row_count(X)
    if holdout is None or isinstance(holdout, Real):
        share = min(HELD_OUT, MOST_HELD_OUT / count) if holdout is None else float(holdout)
        if not 0 < share < 1:
            raise WhyboxError(
                f"Expected holdout to be a share between 0 and 1, a mask or labels, got {holdout}."
            )
        return rng.permutation(count) < max(round(share * count), 1)
    if np.ndim(holdout) != 1:
        raise WhyboxError(f"Expected holdout to be a share, a mask or index labels, got {holdout!r}.")
    if np.asarray(holdout).dtype == bool:
        mask = per_row(holdout, X, "holdout").iloc[:, 0].to_numpy(dtype=bool)
    else:
        labels = pd.Index(holdout)
        for label in labels[~labels.isin(index_of(X))]:
            raise WhyboxError(f"holdout lists {label!r}, which is not in the index of the inputs.")
        mask = index_of(X).isin(labels)
    if not 0 < mask.sum() < count:
        raise WhyboxError(f"Expected holdout to mark some rows and not all, got {mask.sum():,} of {count:,}.")
    return mask


def compare_scores(logged: np.ndarray, answers: np.ndarray) -> None:
    gap = np.abs(logged - answers).max(initial=0)
    if gap > 0.01 * np.abs(answers).max(initial=1):
        warn(f"scores= differ from the model's own answers by up to {gap:.2f}. The model's are explained.")
