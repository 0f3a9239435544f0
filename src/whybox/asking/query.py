"""What is known of some rows, and the answers to questions about them."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any as Rows

import numpy as np

from whybox.maths.hashing import mix, row_keys


@dataclass(frozen=True)
class Query:
    rows: Rows
    design: np.ndarray
    context: np.ndarray
    labels: np.ndarray  # -1 where the concept was predicted
    codes: np.ndarray
    scores: np.ndarray | None

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def keys(self) -> np.ndarray:
        return mix(row_keys(self.rows.values))


@dataclass(frozen=True)
class Answers:
    """A line for each question, which is a row and an intervention."""

    after: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    codes: np.ndarray  # of the likeliest outcome
    achieved: np.ndarray
    carrier: np.ndarray
    carried: np.ndarray

    @classmethod
    def joined(cls, parts: list["Answers"], places: np.ndarray | None = None) -> "Answers":
        """The parts' lines end to end, or moved from there to `places`."""
        if len(parts) == 1:
            return parts[0]
        back = slice(None) if places is None else np.argsort(places)
        columns = (np.concatenate([getattr(part, each.name) for part in parts]) for each in fields(cls))
        return cls(*(column[back] for column in columns))


def decide(scores: np.ndarray, threshold: float | None) -> np.ndarray:
    """The position of the decided class. Classes are the last axis."""
    return scores.argmax(axis=-1) if threshold is None else (scores[..., 1] >= threshold).astype(np.intp)
