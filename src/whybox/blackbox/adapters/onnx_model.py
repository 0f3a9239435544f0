"""An ONNX Runtime session as a function of a batch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from whybox.blackbox.adapters.columns import as_numbers, as_text, in_order
from whybox.blackbox.adapters.protocol import Declaration, ModelAdapter, padded
from whybox.errors import WhyboxError
from whybox.io.column_types import ColumnType
from whybox.io.columns import matching
from whybox.io.frames import is_frame, row_count, take, to_pandas

DTYPES = {"float": "float32", "double": "float64", "string": "object"}
TYPES = {"f": "number", "i": "integer", "u": "integer", "O": "text"}
CONVERTERS = ("skl2onnx", "onnxmltools", "catboost")  # each gives every classifier an output of labels


class OnnxModel(ModelAdapter):
    """One input takes the whole batch. Several take the columns, or the arrays, of their names."""

    def __init__(self, session: Any) -> None:
        self.session, self.inputs = session, session.get_inputs()
        self.shape = [size if isinstance(size, int) and size > 0 else None for size in self.inputs[0].shape]
        outputs, producer = session.get_outputs(), session.get_modelmeta().producer_name.lower()
        floats = [each for each in outputs if "float" in each.type or "double" in each.type]
        others = [each for each in outputs if each not in floats and each.name != "class_labels"]
        self.converted = converted = producer in CONVERTERS
        labels = next((each for each in others if converted or "label" in each.name.lower()), None)
        self.scores = _scores(floats or others, converted and labels is not None)
        # CatBoost documents the label of its binary classifiers as wrong.
        self.labels = labels.name if labels and floats and producer != "catboost" else None
        self.several = labels is not None and len(labels.shape) == 2 and labels.shape[1] not in (1, None)
        name = self.scores[0].lower()
        kind = "multilabel" if self.several else "logits" if "logit" in name else None
        named = {each.name: TYPES.get(_dtype(each).kind) for each in self.inputs if len(self.inputs) > 1}
        self.declared = Declaration(
            "an ONNX model",
            kind="quantity" if converted and labels is None and not kind and "prob" not in name else kind,
            columns=list(named) or None,
            respelled=True,
            column_types={name: ColumnType(each) for name, each in named.items() if each},
            image_form=self._image_form(),
            network=not converted,
        )

    @property
    def decide(self) -> Callable[[Any], Any] | None:
        return self._labels if self.labels else None

    def __call__(self, X: Any) -> Any:
        answers = self._run(X, self.scores, self._table)
        named = isinstance(answers[0], pd.DataFrame)
        scores = pd.concat(answers, ignore_index=True) if named else np.concatenate(answers)
        # A binary classifier's margin m comes as −m and m, which as logits would count it twice.
        mirrored = self.labels and scores.shape[1:] == (2,) and not np.asarray(scores).sum(1).any()
        return scores / 2 if mirrored and self.converted else scores

    def _labels(self, X: Any) -> np.ndarray:
        return np.concatenate(self._run(X, [str(self.labels)], np.asarray))

    def _run(self, X: Any, names: list[str], read: Callable[..., Any]) -> list[Any]:
        feeds, size = self._feeds(X), self.shape[0] if self.shape else None
        batches = padded(row_count(feeds), size or 1, size)
        return [read(*self.session.run(names, take(feeds, rows)))[:count] for rows, count in batches]

    def _table(self, scores: Any, *more: Any) -> Any:
        """Rows × scores, from each of the shapes that skl2onnx gives them."""
        if len(self.scores) > 1:  # an output for each class, named "i3" or "spear"
            names = [int(name[1:]) if name[0] == "i" else name[1:] for name in self.scores]
            return pd.DataFrame(np.column_stack([scores, *more]), columns=names)
        if isinstance(scores, list) and isinstance(scores[0], Mapping):
            return pd.DataFrame(scores)
        if self.several and np.ndim(scores[0]) == 2:
            if {each.shape[1] for each in scores} != {2}:
                raise WhyboxError("Expected two classes in each ONNX output. Export only one output.")
            return np.column_stack([each[:, 1] for each in scores])
        return scores

    def _feeds(self, X: Any) -> dict[str, np.ndarray]:
        names = [each.name for each in self.inputs]
        if isinstance(X, Mapping):
            given = [X[name] for name in matching(names, X, "array")]
        elif len(names) == 1:
            given = [to_pandas(X) if is_frame(X) else X.toarray() if sparse.issparse(X) else X]
        elif is_frame(X):
            given = [column for _, column in in_order(X, names).items()]
        else:
            raise WhyboxError(f"Expected a frame or a dict of arrays with the ONNX inputs {names}.")
        return {each.name: _cast(values, each) for each, values in zip(self.inputs, given, strict=True)}

    def _image_form(self) -> dict[str, Any]:
        if len(self.inputs) > 1 or len(self.shape) != 4:
            return {}
        if (first := self.shape[1] in (1, 3)) == (self.shape[3] in (1, 3)):
            return {}
        size = self.shape[2:] if first else self.shape[1:3]
        form = {"layout": "NCHW" if first else "NHWC", "channels": self.shape[1 if first else 3]}
        return form | ({"resize": size} if all(size) else {})


def _scores(outputs: list[Any], classifier: bool) -> list[str]:
    """The name of the output of scores, or of one for each class."""
    names = [each.name for each in outputs]
    one_a_class = all(len(each.shape) == 1 and each.name[0] in "is" for each in outputs)
    if classifier and len(names) > 1 and one_a_class:
        return names
    named = [name for name in names if "prob" in name.lower() or "logit" in name.lower()]
    if len(names) > 1 and not named:
        raise WhyboxError(
            f"Expected one output of scores, got {names}. Export the model with only its probabilities or "
            "logits, or name that output so."
        )
    return (named or names)[:1]


def _dtype(declared: Any) -> np.dtype:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    return np.dtype(DTYPES.get(kind, kind))


def _cast(given: Any, declared: Any) -> np.ndarray:
    dtype = _dtype(declared)
    if isinstance(given, pd.Series | pd.DataFrame):
        given = np.column_stack([_cells(column, dtype) for _, column in pd.DataFrame(given).items()])
    values = np.asarray(given)
    if values.ndim > 2 and values.dtype == np.uint8 and dtype.kind == "f":
        raise WhyboxError(
            "This ONNX model takes floats, and the images are whole numbers from 0 to 255. Say how it was "
            "trained: --scale 255 (scale=255) for 0 to 1, with any --mean and --std; --scale 1 for 0 to 255."
        )
    if dtype.kind in "biu" and values.dtype.kind == "f" and (values != values.round()).any():
        raise WhyboxError(f"The ONNX input {declared.name!r} takes whole numbers, got fractions or gaps.")
    if len(declared.shape) in (1, 2):
        values = values.reshape((len(values), -1) if len(declared.shape) == 2 else len(values))
    return np.ascontiguousarray(values, dtype=dtype)


def _cells(column: pd.Series, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "O":
        return as_text(column)
    exact = column.dtype.kind in "iu" and not column.isna().any()  # a float would round a 64-bit id
    return column.to_numpy(np.int64) if exact else as_numbers(column)
