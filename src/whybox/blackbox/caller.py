"""Putting batches to a model, and collecting what it returns."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from whybox.blackbox.calling import as_trained, at_rest, failure, private
from whybox.blackbox.declaration import Front
from whybox.blackbox.first_answers import Again
from whybox.blackbox.ordering import Aligner
from whybox.blackbox.outputs import Expected, Output, check_numbers, collect, join
from whybox.blackbox.preprocessing import Preprocessing
from whybox.errors import WhyboxError
from whybox.io.frames import row_count, take
from whybox.randomness import unseeded

TABLE_BATCH = 65_536
IMAGE_BATCH_VALUES = 2**21  # 14 colour images of 224 × 224, whose activations in a ResNet-50 stay under 1 GB

Call = Callable[[Any], Any]
Fetch = Callable[[Any], Any]  # the inputs at a slice, or at positions


@dataclass(frozen=True)
class Caller:
    model: Any
    front: Front
    prepare: Preprocessing | None
    each: Callable[..., Iterable[Output]] = map  # or a checkpoint's, which keeps the answers
    aligned: Aligner = field(default_factory=Aligner)

    def rows_a_batch(self, shape: Sequence[int]) -> int:
        if len(shape) < 3:
            return TABLE_BATCH
        resized = 3 * math.prod(self.prepare.resize or [0]) if self.prepare else 0
        return int(np.clip(IMAGE_BATCH_VALUES // max(math.prod(shape[1:]), resized, 1), 1, 512))

    def answer(self, call: Call, batch: Any) -> Any:
        """What `call` returns, untouched."""
        batch = private(batch)
        batch = as_trained(self.prepare(batch) if self.prepare else batch, self.front.declared)
        try:
            with unseeded():
                return call(batch)
        except WhyboxError:
            raise
        except Exception as error:
            raise failure(error, batch) from error

    def outputs(self, call: Call, batches: Iterable[Any], expected: Expected) -> Output:
        def labelled(batch: Any) -> tuple[Output, pd.Index | None]:
            return collect(self.answer(call, batch), row_count(batch), expected)

        def ask(batch: Any) -> Output:
            output = self.aligned(labelled, batch)
            check_numbers(output.values)
            return output

        with torch.no_grad(), at_rest(self.model):
            return join(list(self.each(ask, batches)))

    def again(self, fetch: Fetch, size: int, expected: Expected) -> Again:
        def ask(call: Call, rows: np.ndarray) -> Output:
            return self.outputs(call, (fetch(rows[part]) for part in slices(len(rows), size)), expected)

        decide = self.front.decide
        return Again(partial(ask, self.front), partial(ask, decide) if decide else None)


def slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def rows_of(X: Any, rows: np.ndarray | slice) -> Any:
    """As `take`, but with no copy of the whole."""
    return X if isinstance(rows, slice) and rows == slice(0, row_count(X)) else take(X, rows)
