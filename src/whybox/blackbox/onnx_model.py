"""An ONNX Runtime session as a function of a batch."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.data.columns import matching
from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError

DTYPES = {"float": "float32", "double": "float64", "string": "object"}


class OnnxModel:
    """One input takes the whole batch. Several inputs take the columns of their names."""

    whybox_name = "an ONNX model"

    def __init__(self, session: Any) -> None:
        self.session, self.inputs = session, session.get_inputs()
        self.feature_names_in_ = [each.name for each in self.inputs] if len(self.inputs) > 1 else None
        self.shape = [size if isinstance(size, int) else None for size in self.inputs[0].shape]
        outputs = session.get_outputs()
        scores = [each for each in outputs if "float" in each.type or "double" in each.type] or outputs
        named = [each for each in scores if "prob" in each.name.lower() or "logit" in each.name.lower()]
        if len(scores) > 1 and not named:
            raise WhyboxError(
                f"Expected one output of scores, got {[each.name for each in scores]}. Export the model with "
                "only its probabilities or logits, or name that output so."
            )
        self.output = (named or scores)[0].name
        self.output_kind = "logits" if "logit" in self.output.lower() else None

    @property
    def image_form(self) -> dict[str, Any]:
        """The preprocessing that the input's declared shape settles."""
        if len(self.shape) != 4 or (self.shape[1] in (1, 3)) == (self.shape[3] in (1, 3)):
            return {}
        first = self.shape[1] in (1, 3)
        size = self.shape[2:] if first else self.shape[1:3]
        form = {"layout": "NCHW" if first else "NHWC", "channels": self.shape[1 if first else 3]}
        return form | ({"resize": size} if all(size) else {})

    def __call__(self, X: Any) -> Any:
        feeds = self._feeds(X)
        rows = len(next(iter(feeds.values())))
        size = (self.shape[0] if self.shape else None) or rows
        answers = []
        for start in range(0, rows, size):
            # A graph with a fixed batch size gets its last row again, until the batch is full.
            positions = np.arange(start, start + size).clip(max=rows - 1)
            batch = feeds if size == rows else {name: values[positions] for name, values in feeds.items()}
            answers.append(self.session.run([self.output], batch)[0])
        if isinstance(answers[0], list):  # skl2onnx gives a map from class to probability for each row
            return [row for answer in answers for row in answer][:rows]
        return np.concatenate(answers)[:rows]

    def _feeds(self, X: Any) -> dict[str, np.ndarray]:
        if self.feature_names_in_ is None:
            return {self.inputs[0].name: _cast(to_pandas(X) if is_frame(X) else X, self.inputs[0])}
        if not is_frame(X):
            raise WhyboxError(f"Expected a frame with the ONNX model's inputs, {self.feature_names_in_}.")
        frame = to_pandas(X)
        columns = matching(self.feature_names_in_, frame.columns)
        return {each.name: _cast(frame[name], each) for each, name in zip(self.inputs, columns, strict=True)}


def _cast(given: Any, declared: Any) -> np.ndarray:
    kind = declared.type.removeprefix("tensor(").removesuffix(")")
    dtype = np.dtype(DTYPES.get(kind, kind))
    if isinstance(given, pd.Series | pd.DataFrame) and kind == "string":
        given = given.astype(object).where(given.notna(), "").map(str)
    elif isinstance(given, pd.Series | pd.DataFrame) and dtype.kind == "f":
        given = given.astype(dtype)
    values = np.asarray(given)
    if values.ndim > 2 and values.dtype == np.uint8 and dtype.kind == "f":
        raise WhyboxError(
            "This ONNX model takes floats, and the images are whole numbers from 0 to 255. Say how it was "
            "trained: --scale 255 (scale=255) for 0 to 1, with any --mean and --std; --scale 1 for 0 to 255."
        )
    if dtype.kind in "iu" and values.dtype.kind == "f" and (values != values.round()).any():
        raise WhyboxError(f"The ONNX input {declared.name!r} takes whole numbers, got fractions or gaps.")
    if len(declared.shape) == 2:
        values = values.reshape(len(values), -1)
    return np.ascontiguousarray(values, dtype=dtype)
