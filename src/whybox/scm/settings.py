"""A `ConceptSCM`'s arguments, checked once when a fit starts."""

import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from whybox.core.declared import Constraints
from whybox.core.encoding import Encoder
from whybox.domains.text.rewriting import Rewriter
from whybox.errors import WhyboxError, as_list, check_count
from whybox.supervised.given_editor import Editor


@dataclass(eq=False, repr=False)
class Settings:
    model: Any = None
    graph: Any = None
    _: KW_ONLY
    mechanism: str = "discrete"
    context: Iterable[Any] = ()
    constraints: Constraints | None = None
    threshold: float | None = None
    immutable: Iterable[str] = ()
    output_kind: str | None = None
    encoder: Encoder | str | os.PathLike[str] | None = None
    editor: Editor | Rewriter | str | None = None
    n_bootstraps: int = 30
    max_rows: int = 100_000
    independence: float = 0.0
    concept_weight: float = 1.0
    shared_layers: int = 2
    concept_layers: int = 2
    clamp: float = 0.05
    local_score: bool = True
    checkpoint: str | os.PathLike[str] | None = None
    n_jobs: int | None = None
    device: str = "auto"
    verbose: bool = False
    random_state: int | None = None

    def _checked(self) -> Self:
        """A copy in which a single name is a list of one."""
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
        return replace(self, context=as_list(self.context), immutable=as_list(self.immutable))
