"""What a model returned, as an array."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from torch import Tensor

from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.records import as_table, scored_labels
from whybox.errors import WhyboxError, warn
from whybox.io.frames import is_frame, to_pandas

# Each kind of output, and what the model answers with.
KINDS = {
    "probabilities": "classes",
    "logits": "classes",
    "labels": "classes",
    "multilabel": "labels",
    "multilabel-logits": "labels",
    "quantity": "quantity",
}
FIELDS = ("probabilities", "logits", "labels")  # by which an output object may name its answer
SLACK = 0.02  # half precision, and services that round to two decimals, miss a sum of 1 by about this much
SETTLE = "Say which with wb.BlackBox(model, output_kind=...) or --output-kind"


class Output(NamedTuple):
    values: np.ndarray  # rows, or rows × columns
    names: list[Any] | None = None  # of the columns, where the output gives them
    kind: str | None = None  # where the output says so itself


def unwrap(output: Any, expected: Declaration) -> tuple[Any, str | None]:
    """The answer inside an output object, such as Hugging Face's, and its kind if it is named."""
    if isinstance(output, np.ndarray | Tensor) or is_frame(output):
        return output, None
    for kind in FIELDS:
        inner = output.get(kind) if isinstance(output, Mapping) else getattr(output, kind, None)
        if inner is not None:
            return inner, kind
    if isinstance(output, Mapping) and len(output) == 1:
        return next(iter(output.values())), None
    if isinstance(output, Mapping):
        raise _several(output)
    if isinstance(output, tuple) and any(getattr(each, "ndim", 0) > 1 for each in output):
        return _scores_among(output, expected), None
    return output, None


def _scores_among(output: tuple[Any, ...], expected: Declaration) -> Any:
    """The one member that can be the scores; of several, the first, unless a later one is narrower."""
    tables = [each for each in output if getattr(each, "ndim", 0) in (1, 2)]
    tables = [each for each in tables if "float" in str(getattr(each, "dtype", "float"))] or tables
    known = 1 if expected.kind == "quantity" else len(expected.classes or [])
    if known:
        fitting = [each for each in tables if _width(each) == known]
        tables = fitting or [each for each in tables if _width(each) == 1]
    if len(tables) == 1:
        return tables[0]
    widths = [_width(each) for each in tables]
    if not tables or widths[0] > min(widths) or (widths.count(widths[0]) > 1 and not expected.kind):
        raise _several(output)
    if not known:
        warn(
            f"The model returns {len(output)} outputs. The first is read as its scores; classes= confirms it."
        )
    return tables[0]


def _width(table: Any) -> int:
    return table.shape[1] if table.ndim == 2 else 1


def _several(output: Any) -> WhyboxError:
    return WhyboxError(
        f"Expected one output from the model, got a {type(output).__name__} of {len(output)}. "
        "Wrap the model in a function that returns only its probabilities, logits or labels."
    )


def _is_pair_for_each_label(output: Any, rows: int) -> bool:
    """Whether it is a list of probabilities, as scikit-learn's models of several outputs give."""
    return (
        isinstance(output, list)
        and len(output) > 1
        and all(isinstance(each, np.ndarray) and each.shape == (rows, 2) for each in output)
        and np.allclose(np.sum(output, 2), 1)
    )


def collect(output: Any, rows: int, expected: Declaration) -> tuple[Output, pd.Index | None]:
    """One batch's output, checked for its shape, and its index if it has one."""
    output, kind = unwrap(output, expected)
    names, index = None, output.index if isinstance(output, pd.Series | pd.DataFrame) else None
    if scored := scored_labels(output):
        output = as_table(scored, expected.classes, expected.kind == "quantity")
    elif _is_pair_for_each_label(output, rows):
        output, kind = np.column_stack([each[:, 1] for each in output]), "multilabel"
    elif isinstance(output, list) and output and isinstance(output[0], Mapping):
        output = pd.DataFrame(output)
    elif sparse.issparse(output):
        output = output.toarray()
    if isinstance(output, Tensor):
        output = output.detach().cpu()
        output = (output.double() if output.is_floating_point() else output).numpy()
    elif is_frame(output):
        output = to_pandas(output)
        names = list(output.columns) if output.shape[1] > 1 else None
    try:
        values = np.array(output)  # a copy, since a model may fill one buffer again and again
    except ValueError as error:
        raise WhyboxError("Expected the same number of outputs for each row; the model's differ.") from error
    if rows == 1 and values.shape[:1] != (1,) and values.ndim < 2 and output is not None:
        values = values[None]  # a model that ends in squeeze()
    if values.ndim > 1 and values.size == len(values) * values.shape[1]:
        values = values.reshape(len(values), -1) if values.shape[1] != 1 else values.reshape(-1)
    if values.ndim not in (1, 2) or len(values) != rows or values.size == 0:
        got = "None" if output is None else f"shape {values.shape}"
        raise WhyboxError(
            f"Expected the model to return {rows} answers, shaped ({rows},) or ({rows}, classes), got {got}. "
            "It must take a batch, and return a row for each input."
        )
    return Output(values, names, kind), index


def join(outputs: list[Output]) -> Output:
    first = outputs[0]
    if len(outputs) == 1:
        return first
    if any(each.values.shape[1:] != first.values.shape[1:] or each.names != first.names for each in outputs):
        raise WhyboxError("Expected the same classes, in one order, for every batch; the model's differ.")
    return first._replace(values=np.concatenate([each.values for each in outputs]))


def check_numbers(output: Output) -> Output:
    values = output.values
    if (missing := pd.isna(values)).any():
        rows = np.flatnonzero(missing.reshape(len(values), -1).any(1))
        raise WhyboxError(
            f"The model returned NaN for {len(rows):,} of {len(values):,} inputs, first at position "
            f"{rows[0]}. Check the inputs for missing values, and the preprocessing (scale=, mean=, std=)."
        )
    return output


def as_numbers(values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise WhyboxError(
            f"Expected numbers from the model, got {values.flat[0]!r}. For class names, return one a row and "
            "use output_kind='labels'."
        ) from error
