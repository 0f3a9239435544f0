"""What a model returned, as an array."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.blackbox.adapters.protocol import Declaration
from whybox.errors import WhyboxError, warn
from whybox.io.frames import is_frame, to_pandas
from whybox.lazy import is_tensor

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
SETTLE = "Say which with wb.BlackBox(model, output_kind=...) or --output-kind"


class Output(NamedTuple):
    values: np.ndarray  # rows, or rows × columns
    names: list[Any] | None = None  # of the columns, where the output gives them
    kind: str | None = None  # where the output says so itself


def unwrap(output: Any, expected: Declaration) -> tuple[Any, str | None]:
    """The answer inside an output object, such as Hugging Face's, and its kind if it is named."""
    if isinstance(output, np.ndarray) or is_tensor(output) or is_frame(output):
        return output, None
    for kind in FIELDS:
        inner = output.get(kind) if isinstance(output, Mapping) else getattr(output, kind, None)
        if inner is not None:
            return inner, kind
    if isinstance(output, Mapping):
        if len(output) != 1:
            raise _several(output)
        return next(iter(output.values())), None
    if isinstance(output, tuple) and any(getattr(each, "ndim", 0) > 1 for each in output):
        return _scores_among(output, expected), None
    return output, None


def _scores_among(output: tuple[Any, ...], expected: Declaration) -> Any:
    """Pick the tuple's member that can be the scores; of several, the first, unless another is narrower."""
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
        warn(f"Of the model's {len(output)} outputs, the first is read as its scores. classes= confirms it.")
    return tables[0]


def _width(table: Any) -> int:
    return table.shape[1] if table.ndim == 2 else 1


def _several(output: Any) -> WhyboxError:
    return WhyboxError(
        f"Expected one output from the model, got a {type(output).__name__} of {len(output)}. "
        "Wrap the model in a function that returns only its probabilities, logits or labels."
    )


def collect(output: Any, rows: int, expected: Declaration) -> tuple[Output, pd.Index | None]:
    """Return one batch's output as an array of the right shape, and its index if it has one."""
    output, kind = unwrap(output, expected)
    names, index = None, output.index if isinstance(output, pd.Series | pd.DataFrame) else None
    first = output[0] if isinstance(output, list) and output else None
    if _scores(first):
        output = _label_table([*map(_scores, output)], expected.classes, expected.kind == "quantity")
    elif isinstance(first, Mapping):
        output = pd.DataFrame(output)
    elif getattr(first, "shape", ()) == (rows, 2) and len(output) > 1 and np.allclose(np.sum(output, 2), 1):
        # scikit-learn's models of several outputs give a pair of probabilities for each.
        output, kind = np.column_stack([each[:, 1] for each in output]), "multilabel"
    elif sparse.issparse(output):
        output = output.toarray()
    if is_tensor(output):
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
    if (missing := pd.isna(values)).any() and not expected.abstains:
        raise WhyboxError(
            f"The model returned NaN for {missing.reshape(rows, -1).any(1).sum():,} of {rows:,} inputs. "
            "Check the inputs for missing values, and the preprocessing (scale=, mean=, std=)."
        )
    return Output(values, names, kind), index


def join(outputs: list[Output]) -> Output:
    first = outputs[0]
    if len(outputs) == 1:
        return first
    if any(each.values.shape[1:] != first.values.shape[1:] or each.names != first.names for each in outputs):
        raise WhyboxError("Expected the same classes, in one order, for every batch; the model's differ.")
    return first._replace(values=np.concatenate([each.values for each in outputs]))


def as_numbers(values: np.ndarray) -> np.ndarray:
    try:
        return values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise WhyboxError(
            f"Expected numbers from the model, got {values.flat[0]!r}. For class names, return one a row and "
            "use output_kind='labels'."
        ) from error


def _label_table(rows: list[dict[Any, float]], classes: list[Any] | None, quantity: bool) -> Any:
    """A frame of scores in a fixed order; only the labels if the rest of the scores cannot be known."""
    seen = sorted({label for row in rows for label in row}, key=_order)
    named = classes is not None and set(seen) <= set(classes)
    if all(len(row) == 1 for row in rows):
        labels, scores = zip(*(next(iter(row.items())) for row in rows), strict=True)
        if quantity:
            return np.array(scores)
        if classes is None or not named or len(classes) != 2 or min(scores) < 0.5:
            return np.array(labels, dtype=object)
        rows = [dict.fromkeys(classes, 1 - max(row.values())) | row for row in rows]
    if classes is not None and not named and any(_order(label)[0] < 0 for label in seen):
        raise WhyboxError(f"classes is {classes}, but the model's own labels are {seen}. Leave classes out.")
    table = pd.DataFrame(rows, columns=classes if named else seen)
    if min(map(len, rows)) < table.shape[1]:
        raise WhyboxError(
            f"Expected a score for each of the {table.shape[1]} labels, got only the best "
            f"{min(map(len, rows))}. Ask the model for all of them, as a pipeline's top_k=None does."
        )
    return table


def _order(label: Any) -> tuple[int, str]:
    """LABEL_2 comes before LABEL_10. Other names have no order but the alphabet's."""
    number = re.fullmatch(r"(?:LABEL_)?(\d+)", str(label))
    return int(number[1]) if number else -1, str(label)


def _scores(row: Any) -> dict[Any, float]:
    """Read one answer of a Hugging Face pipeline as a dict from label to score. Empty for anything else."""
    if isinstance(row, Mapping) and {"labels", "scores"} <= row.keys():  # zero-shot classification
        return dict(zip(row["labels"], row["scores"], strict=True))
    entries = row if isinstance(row, list) else [row]
    if entries and all(isinstance(each, Mapping) and {"label", "score"} <= each.keys() for each in entries):
        scores = {each["label"]: each["score"] for each in entries}
        if len(scores) < len(entries):
            raise WhyboxError("Two of the model's labels have one name. Pass the pipeline itself, unwrapped.")
        return scores
    return {}
