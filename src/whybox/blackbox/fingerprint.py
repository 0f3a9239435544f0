"""A few inputs and the model's answers on them, by which a run knows its model again."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from whybox.io.arrays import as_array
from whybox.io.frame_state import frame_from_state, frame_to_state
from whybox.io.frames import is_frame, library_of, like_library, to_pandas
from whybox.lazy import is_tensor
from whybox.maths.magnitudes import SINGLE_PRECISION

ROWS = 16
MOST_VALUES = 500_000  # large images keep fewer rows
TOLERANCE = 1e-3  # above the differences between processors, and between a model and its ONNX export
ROUNDED = 0.01  # logs and services may give two decimals, and half precision is little finer
REPEATS = 8  # of a model that answers otherwise, to learn its own spread
MOST_REPEATED = ROWS * REPEATS  # queries


@dataclass(frozen=True)
class Fingerprint:
    inputs: Any
    answers: np.ndarray
    logged_as: list[str] | None = None  # the classes of the answers, if those come from a log
    noise: float | None = None  # the largest standard deviation of an answer; None if each was asked for once

    @staticmethod
    def positions(answers: np.ndarray, values_a_row: int, codes: np.ndarray | None = None) -> np.ndarray:
        """Rows spread over the range of answers, since any two models agree on a rare class's easy rows.

        Up to half are chosen to show the values of concepts that the others lack, as `codes` give them.
        """
        count = int(np.clip(MOST_VALUES // max(values_a_row, 1), 2, ROWS))
        level = answers @ np.arange(answers.shape[1]) if answers.shape[1] > 1 else answers[:, 0]
        order = np.argsort(level, kind="stable")[: np.count_nonzero(~np.isnan(level))]  # NaN comes last
        chosen = order[np.linspace(0, len(order) - 1, count).round().astype(int)]
        for place in range(1, count - 1, 2):
            lacking = np.zeros(len(order))
            for column in () if codes is None else codes.T:
                lacking += ~np.isin(column[order], column[np.delete(chosen, place)])
            if lacking.any():
                best = order[lacking == lacking.max()]
                chosen[place] = best[len(best) // 2]
        return np.unique(chosen)

    def repeated(self, ask: Callable[[Any], np.ndarray], quantity: bool) -> Self:
        """Ask again to measure the model's noise. If it has any, keep the mean of several answers."""
        again = self._again(ask)
        labels = np.isin(again, (0, 1)).all()  # a sampled one often comes twice
        if not labels and np.abs(again - self.answers).max() <= self._tolerance(quantity):
            return replace(self, noise=0.0)
        answers = np.stack([again, *(self._again(ask) for _ in range(REPEATS - 1))])
        return replace(self, answers=answers.mean(axis=0), noise=float(answers.std(axis=0, ddof=1).max()))

    def gap(self, ask: Callable[[Any], np.ndarray], quantity: bool) -> float:
        """How far a model's answers are from the kept ones; 0 if that is rounding, or its own noise."""
        tolerance = self._tolerance(quantity)
        return gap_beyond_noise(self.answers, lambda: self._again(ask), tolerance, REPEATS, self.noise)

    def _again(self, ask: Callable[[Any], np.ndarray]) -> np.ndarray:
        """An answer that is withheld this time says nothing of the model, so the kept one stands in."""
        again = ask(self.inputs)
        return np.where(np.isnan(again), self.answers, again) if again.shape == self.answers.shape else again

    def _tolerance(self, quantity: bool) -> float:
        share = ROUNDED if self.logged_as else TOLERANCE
        if quantity:
            return float(share * max(np.ptp(self.answers), TOLERANCE * np.abs(self.answers).max()))
        # Any two models of a rare event are close to each other, as they are to 0.
        return max(share * (1 if self.logged_as else 1 - self.answers.min(axis=0).max()), SINGLE_PRECISION)

    def to_state(self) -> dict[str, Any] | None:
        """None for inputs that only pickle could store."""
        state = _inputs_state(self.inputs)
        return state and state | {"answers": self.answers, "logged_as": self.logged_as, "noise": self.noise}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(_inputs(state), state["answers"], state.get("logged_as"), state.get("noise"))


def gap_beyond_noise(
    kept: np.ndarray, ask: Callable[[], Any], tolerance: float, repeats: int, noise: float | None = None
) -> float:
    """The largest gap between `kept` and the answers of `ask`, or 0 if they could be of the same model.

    A model that differs is asked again. If it is noisy, `kept` may lie as far from its mean as its own
    answers do; or as their mean does, if `kept` is one and had that `noise`.
    """
    first = ask()
    if first.shape != kept.shape:
        return 1.0
    if np.abs(first - kept).max() <= tolerance:
        return 0.0
    answers, mean_of = np.stack([first, *(ask() for _ in range(repeats))]), 1 if noise is None else repeats
    gaps, own = kept - answers.mean(axis=0), (answers - answers.mean(axis=0)) ** 2
    expected = own.sum() / repeats * (1 / mean_of + 1 / (repeats + 1))
    # The first term is about five standard errors of the ratio. The second lets a sampled label differ once
    # or twice.
    once = own.sum(axis=2).max() / mean_of + (noise or 0) ** 2
    allowed = expected * (1 + 10 / np.sqrt(len(kept))) + 2 * once
    return 0.0 if np.sum(gaps**2) <= allowed else float(np.abs(gaps).max())


def _inputs_state(inputs: Any) -> dict[str, Any] | None:
    stored: Any
    if is_frame(inputs):
        form = library_of(inputs)
        stored = frame_to_state(inputs if form == "pandas" else to_pandas(inputs))
    elif is_tensor(inputs):
        form, stored = "bfloat16" if str(inputs.dtype) == "torch.bfloat16" else "tensor", as_array(inputs)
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
        import torch

        return torch.tensor(inputs, dtype=torch.bfloat16 if form == "bfloat16" else None)
    if form == "dict":
        return {name: _inputs(each) for name, each in inputs.items()}
    if form.startswith("sparse"):
        build = sparse.csr_array if form == "sparse array" else sparse.csr_matrix
        rows = build(tuple(inputs["parts"]), shape=tuple(inputs["shape"]))
        rows.check_format()  # SciPy trusts the indices, and these come from a file
        return rows
    return inputs if form in ("array", "list") else like_library(frame_from_state(inputs), form)
