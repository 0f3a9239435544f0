"""The numbers that stand for inputs, and from which teachers read labelled concepts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.data.frames import to_pandas
from whybox.errors import WhyboxError
from whybox.modalities.features import Features
from whybox.tags import GIVEN, stored

Encoder = Callable[[Any], Any]
ENCODED_AT_ONCE = 512


class Encoding(Protocol):
    own_columns: ClassVar[bool]  # are the features the input's own columns, which a reader knows by name?

    @property
    def features(self) -> Features: ...

    def values(self, inputs: Any) -> np.ndarray:
        """Inputs × features."""


@stored("given-encoder")
@dataclass(frozen=True)
class GivenEncoder:
    features: Features
    encoder: Encoder | None = field(default=None, metadata=GIVEN)
    own_columns: ClassVar[bool] = False

    @classmethod
    def of(cls, encoder: Encoder, inputs: Any) -> Self:
        return cls(Features.of(_encoded(encoder, inputs)), encoder)

    def values(self, inputs: Any) -> np.ndarray:
        if self.encoder is None:
            raise WhyboxError("This run reads its inputs through an encoder. Pass wb.load(..., encoder=).")
        frame = _encoded(self.encoder, inputs) if len(inputs) else self.features.template
        return self.features.values(self.features.conform(frame, by_name=False))


class Embedder(Protocol):
    def pooled(self, inputs: Any) -> np.ndarray | pd.DataFrame:
        """Inputs × features. Implement it on a `stored` dataclass."""


@stored("embedded")
@dataclass(frozen=True)
class Embedded:
    features: Features
    embedder: Embedder
    own_columns: ClassVar[bool] = False

    @classmethod
    def of(cls, embedder: Embedder, inputs: Any) -> Self:
        return cls(Features.of(to_pandas(embedder.pooled(inputs))), embedder)

    def values(self, inputs: Any) -> np.ndarray:
        return self.features.values(
            to_pandas(self.embedder.pooled(inputs)) if len(inputs) else self.features.template
        )


def _encoded(encoder: Encoder, inputs: Any) -> pd.DataFrame:
    parts = []
    for rows in np.split(np.arange(len(inputs)), range(ENCODED_AT_ONCE, len(inputs), ENCODED_AT_ONCE)):
        features = encoder(inputs.take(rows).for_model())
        features = features.toarray() if issparse(features) else features
        shape = tuple(features.shape) if hasattr(features, "shape") else np.shape(features)
        if len(shape) != 2 or shape[0] != len(rows):
            raise WhyboxError(
                f"Expected the encoder to return {len(rows)} rows of features, got shape {shape}."
            )
        parts.append(to_pandas(features))
    return pd.concat(parts, ignore_index=True)
