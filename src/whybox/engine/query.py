"""What is known of some inputs before any what-if is asked."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from whybox.core.domain import Inputs
from whybox.maths.hashing import mix, row_keys


@dataclass(frozen=True)
class Query:
    inputs: Inputs
    codes: np.ndarray  # inputs × concepts
    labels: np.ndarray  # the same, with -1 where the concept was predicted
    scores: np.ndarray | None  # the model's, or logged ones
    # For a causal model that reads more than the codes. Each is inputs × columns, and may have no column.
    values: np.ndarray  # the inputs' features
    design: np.ndarray  # those, standardised and one-hot
    context: np.ndarray  # the covariates among them

    @classmethod
    def of(cls, inputs: Inputs, codes: np.ndarray, scores: np.ndarray | None) -> "Query":
        return cls(inputs, codes, codes, scores, *np.zeros((3, len(codes), 0)))

    def take(self, rows: np.ndarray) -> "Query":
        arrays = {e.name: a[rows] for e in fields(self) if isinstance(a := getattr(self, e.name), np.ndarray)}
        return replace(self, inputs=self.inputs.take(rows), **arrays)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def identities(self) -> np.ndarray:
        return self.inputs.identities()

    @cached_property
    def keys(self) -> np.ndarray:
        """A hash of each input, so that what is drawn for it does not depend on its batch."""
        return mix(row_keys(self.values))
