"""A few inputs and the model's answers on them, by which a run knows its model again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse

from whybox.data.frame_state import frame_from_state, frame_to_state
from whybox.data.frames import is_frame, library_of, like_library, take, to_pandas

ROWS = 16
MOST_VALUES = 500_000  # large images keep fewer rows
TOLERANCE = 1e-3  # above the differences between processors, and between a model and its ONNX export


@dataclass(frozen=True)
class Fingerprint:
    inputs: Any
    answers: np.ndarray

    @staticmethod
    def positions(answers: np.ndarray, values_a_row: int) -> np.ndarray:
        """Rows spread over the range of answers, since any two models agree on a rare class's easy rows."""
        count = int(np.clip(MOST_VALUES // max(values_a_row, 1), 2, ROWS))
        order = np.argsort(
            answers @ np.arange(answers.shape[1]) if answers.shape[1] > 1 else answers[:, 0], kind="stable"
        )
        return np.unique(order[np.linspace(0, len(order) - 1, count).round().astype(int)])

    @classmethod
    def of(cls, X: Any, answers: np.ndarray) -> Self:
        positions = cls.positions(answers, int(np.prod(getattr(X, "shape", (1,))[1:])))
        return cls(take(X, positions), answers[positions])

    def gap(self, answers: np.ndarray, quantity: bool) -> float:
        """How far `answers` are from the kept ones; 0 within the tolerance, relative for a quantity."""
        if answers.shape != self.answers.shape:
            return 1.0
        unit = max(np.ptp(self.answers), TOLERANCE * np.abs(self.answers).max()) if quantity else 1.0
        gap = float(np.abs(answers - self.answers).max())
        return gap if gap > TOLERANCE * unit else 0.0

    def to_state(self) -> dict[str, Any] | None:
        """None for inputs that only pickle could store."""
        state = _inputs_state(self.inputs)
        return state and state | {"answers": self.answers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(_inputs(state), state["answers"])


def _inputs_state(inputs: Any) -> dict[str, Any] | None:
    stored: Any
    if is_frame(inputs):
        form = library_of(inputs)
        stored = frame_to_state(inputs if form == "pandas" else to_pandas(inputs))
    elif isinstance(inputs, torch.Tensor) and inputs.dtype == torch.bfloat16:
        form, stored = "bfloat16", inputs.detach().cpu().float().numpy()
    elif isinstance(inputs, torch.Tensor):
        form, stored = "tensor", inputs.detach().cpu().numpy()
    elif isinstance(inputs, np.ndarray) and inputs.dtype.kind in "biuf":
        form, stored = "array", np.array(inputs)
    elif isinstance(inputs, list) and all(isinstance(each, str) for each in inputs):
        form, stored = "list", inputs
    elif sparse.issparse(inputs):
        rows = inputs.tocsr()
        form = "sparse array" if isinstance(inputs, sparse.sparray) else "sparse matrix"
        stored = {"parts": [rows.data, rows.indices, rows.indptr], "shape": list(rows.shape)}
    elif isinstance(inputs, Mapping):
        form, stored = "dict", {name: _inputs_state(each) for name, each in inputs.items()}
        if None in stored.values():
            return None
    else:
        return None
    return {"form": form, "inputs": stored}


def _inputs(state: dict[str, Any]) -> Any:
    form, inputs = state["form"], state["inputs"]
    if form in ("tensor", "bfloat16"):
        return torch.tensor(inputs, dtype=torch.bfloat16 if form == "bfloat16" else None)
    if form == "dict":
        return {name: _inputs(each) for name, each in inputs.items()}
    if form.startswith("sparse"):
        build = sparse.csr_array if form == "sparse array" else sparse.csr_matrix
        rows = build(tuple(inputs["parts"]), shape=tuple(inputs["shape"]))
        rows.check_format()  # SciPy trusts the indices, and these come from a file
        return rows
    return inputs if form in ("array", "list") else like_library(frame_from_state(inputs), form)
