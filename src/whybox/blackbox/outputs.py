"""What a model returned, as an array, and what kind of answer that is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError

KINDS = ("probabilities", "logits", "labels")
SLACK = 0.02  # half precision, and services that round to two decimals, miss a sum of 1 by about this much
SETTLE = "Say which with wb.BlackBox(model, output_kind=...) or --output-kind"


class Output(NamedTuple):
    values: np.ndarray  # rows, or rows × columns
    names: list[Any] | None = None  # of the columns, where the output gives them
    kind: str | None = None  # where the output says so itself


def unwrap(output: Any) -> tuple[Any, str | None]:
    """The answer inside an output object, such as Hugging Face's, and its kind if it is named."""
    if isinstance(output, np.ndarray | Tensor) or is_frame(output):
        return output, None
    for kind in KINDS:
        inner = output.get(kind) if isinstance(output, Mapping) else getattr(output, kind, None)
        if inner is not None:
            return inner, kind
    if isinstance(output, tuple) and len(output) == 1 and getattr(output[0], "ndim", 0) == 2:
        return output[0], None
    if isinstance(output, Mapping) or (isinstance(output, tuple) and getattr(output[0], "ndim", 0) == 2):
        raise WhyboxError(
            f"Expected one output from the model, got a {type(output).__name__} of {len(output)}. "
            "Wrap the model in a function that returns only its probabilities, logits or labels."
        )
    return output, None


def collect(output: Any, rows: int) -> Output:
    """One batch's output, checked for its shape."""
    output, kind = unwrap(output)
    names = None
    if isinstance(output, list) and output and isinstance(output[0], Mapping):
        output = pd.DataFrame(output)
    if isinstance(output, Tensor):
        output = output.detach().cpu()
        output = (output.double() if output.is_floating_point() else output).numpy()
    elif is_frame(output):
        output = to_pandas(output)
        names = list(output.columns) if output.shape[1] > 1 else None
    try:
        values = np.asarray(output)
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
    return Output(values, names, kind)


def join(outputs: list[Output]) -> Output:
    first = outputs[0]
    if len(outputs) == 1:
        return first
    if any(each.values.shape[1:] != first.values.shape[1:] or each.names != first.names for each in outputs):
        raise WhyboxError("Expected the same classes, in one order, for every batch; the model's differ.")
    return first._replace(values=np.concatenate([each.values for each in outputs]))


def check_numbers(values: np.ndarray) -> None:
    missing = pd.isna(values)
    if missing.any():
        rows = np.flatnonzero(missing.reshape(len(values), -1).any(1))
        raise WhyboxError(
            f"The model returned NaN for {len(rows):,} of {len(values):,} inputs, first at position "
            f"{rows[0]}. Check the inputs for missing values, and the preprocessing (scale=, mean=, std=)."
        )


def infer_kind(values: np.ndarray, is_module: bool) -> str:
    """The one way to read `values`; an error if there are two."""
    if values.ndim == 1 and values.dtype.kind != "f":
        return "labels"
    values = as_numbers(values)
    low, high = values.min(), values.max()
    span = f"from {low:.3g} to {high:.3g}"
    if values.ndim == 1:
        if low >= 0 and high <= 1:
            return "probabilities"
        if (values == values.round()).all():
            raise WhyboxError(f"The model returned whole numbers {span}: 'labels' or 'logits'? {SETTLE}.")
        if low < 0 or is_module:
            return "logits"
        raise WhyboxError(
            f"The model returned one number a row, {span}: 'logits', or a score on another scale? {SETTLE}, "
            "or divide the score so that it is a probability."
        )
    sums = values.sum(1)
    if low >= 0 and np.abs(sums - 1).max() <= SLACK:
        return "probabilities"
    if low < 0 or (is_module and high > 1):
        return "logits"
    raise WhyboxError(
        f"The model returned rows of numbers {span} that do not sum to 1: 'logits', or 'probabilities' that "
        f"are still to be divided by their sum? {SETTLE}."
    )


def as_numbers(values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise WhyboxError(
            f"Expected numbers from the model, got {values.flat[0]!r}. For class names, return one a row and "
            "use output_kind='labels'."
        ) from error
