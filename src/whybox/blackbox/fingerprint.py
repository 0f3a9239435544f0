"""A few inputs and the model's answers on them, by which a run knows its model again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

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
        order = np.argsort(answers @ np.arange(answers.shape[1]), kind="stable")
        return np.unique(order[np.linspace(0, len(order) - 1, count).round().astype(int)])

    @classmethod
    def of(cls, X: Any, answers: np.ndarray) -> Self:
        positions = cls.positions(answers, int(np.prod(getattr(X, "shape", (1,))[1:])))
        return cls(take(X, positions), answers[positions])

    def to_state(self) -> dict[str, Any] | None:
        """None for inputs that only pickle could store."""
        inputs = self.inputs
        stored: Any
        if is_frame(inputs):
            form, stored = library_of(inputs), frame_to_state(to_pandas(inputs).reset_index(drop=True))
        elif isinstance(inputs, torch.Tensor) and inputs.dtype != torch.bfloat16:
            form, stored = "tensor", inputs.detach().cpu().numpy()
        elif isinstance(inputs, np.ndarray) and inputs.dtype.kind in "biuf":
            form, stored = "array", np.array(inputs)
        elif isinstance(inputs, list) and all(isinstance(each, str) for each in inputs):
            form, stored = "list", inputs
        else:
            return None
        return {"form": form, "inputs": stored, "answers": self.answers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        form, inputs = state["form"], state["inputs"]
        if form == "tensor":
            inputs = torch.tensor(inputs)
        elif form not in ("array", "list"):
            inputs = like_library(frame_from_state(inputs), form)
        return cls(inputs, state["answers"])
