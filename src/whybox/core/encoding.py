"""The numbers that stand for inputs, and from which classifiers read labelled concepts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from whybox.blackbox.calling import private
from whybox.core.features import Features
from whybox.core.probing import ANOTHER, Probe, Rows, in_form, made_up
from whybox.errors import WhyboxError
from whybox.io.frames import to_pandas
from whybox.tags import GIVEN, stored

Encoder = Callable[[Any], Any]
ENCODED_AT_ONCE = 512
PROBED = 128  # inputs from which the probe's rows are made up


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
    probe: Probe = field(default_factory=Probe)
    rows: Rows | None = None  # that are made up for the probe
    own_columns: ClassVar[bool] = False

    @classmethod
    def of(cls, encoder: Encoder, inputs: Any) -> Self:
        rows = made_up(inputs.take(np.arange(min(len(inputs), PROBED))).for_model())
        return cls(Features.of(_encoded(encoder, inputs)), encoder, Probe(), rows)

    def values(self, inputs: Any) -> np.ndarray:
        if not callable(encoder := self.encoder):
            raise WhyboxError("This run reads its inputs through a function. Pass wb.load(..., encoder=).")
        if not len(inputs):
            return self._values(self.features.template)
        frame = _encoded(encoder, inputs)
        if frame.shape[1] != self.features.template.shape[1]:
            raise WhyboxError(ANOTHER)

        def probed(rows: Rows) -> np.ndarray:
            batch = in_form(rows, inputs.take(np.arange(1)).for_model())
            return self.features.design(self._values(_features(encoder, batch, 2)))

        if self.rows is not None:
            self.probe.check(partial(probed, self.rows))
        return self._values(frame)

    def _values(self, frame: pd.DataFrame) -> np.ndarray:
        return self.features.values(self.features.conform(frame, by_name=False))


class Embedder(Protocol):
    def pooled(self, inputs: Any) -> np.ndarray | pd.DataFrame:
        """Inputs × features. Implement it on a `stored` dataclass."""


@stored("featureless")
@dataclass(frozen=True)
class Featureless:
    """For inputs from which nothing is learned."""

    def pooled(self, inputs: Any) -> np.ndarray:
        return np.zeros((len(inputs), 1))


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
    batches = np.split(np.arange(len(inputs)), range(ENCODED_AT_ONCE, len(inputs), ENCODED_AT_ONCE))
    parts = [_features(encoder, private(inputs.take(rows).for_model()), len(rows)) for rows in batches]
    return pd.concat(parts, ignore_index=True)


def _features(encoder: Encoder, batch: Any, count: int) -> pd.DataFrame:
    features = encoder(batch)
    features = features.toarray() if issparse(features) else features
    shape = tuple(features.shape) if hasattr(features, "shape") else np.shape(features)
    if len(shape) != 2 or shape[0] != count:
        raise WhyboxError(f"Expected the encoder to return {count} rows of features, got shape {shape}.")
    return to_pandas(features).copy()
