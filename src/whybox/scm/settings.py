"""A `ConceptSCM`'s arguments, checked once when a fit starts."""

import os
from collections.abc import Hashable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from whybox.core.declared import Constraints
from whybox.core.encoding import Encoder
from whybox.errors import WhyboxError, check_count


@dataclass(frozen=True)
class Settings:
    graph: object
    mechanism: str
    context: list[Hashable]
    constraints: Constraints | None
    threshold: float | None
    immutable: list[str]
    output_kind: str | None
    encoder: Encoder | str | os.PathLike[str] | None
    n_bootstraps: int
    max_rows: int
    independence: float
    concept_weight: float
    shared_layers: int
    concept_layers: int
    clamp: float
    local_score: bool
    checkpoint: str | os.PathLike[str] | None
    n_jobs: int | None
    device: str
    verbose: bool
    random_state: int | None

    def __post_init__(self) -> None:
        check_count("n_bootstraps", self.n_bootstraps, 3, 1000)
        check_count("max_rows", self.max_rows, 100)
        check_count("shared_layers", self.shared_layers, 1, 16)
        check_count("concept_layers", self.concept_layers, 1, 16)
        for name in ("independence", "concept_weight"):
            value = getattr(self, name)
            if not isinstance(value, Real) or not 0 <= float(value) < np.inf:
                raise WhyboxError(f"Expected {name} to be a number of at least 0, got {value!r}.")
        if not isinstance(self.clamp, Real) or not 0 < float(self.clamp) < 0.5:
            raise WhyboxError(f"Expected clamp to lie between 0 and 0.5, got {self.clamp!r}.")
        if self.encoder is not None and not (
            callable(self.encoder) or isinstance(self.encoder, str | os.PathLike)
        ):
            raise WhyboxError(
                "Expected encoder= to be a function from inputs to features, or a pretrained model's name or "
                f"folder; got {self.encoder!r}."
            )
