"""Concepts that need no learning, since they come with a way to read and to edit them."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.calling import private
from whybox.core.concepts import Batch
from whybox.core.declared import Concept
from whybox.core.domain import Domain, Inputs
from whybox.errors import WhyboxError
from whybox.io.concepts import Vocabulary
from whybox.io.frames import row_count, stacked, take
from whybox.supervised.concepts import SURE, SupervisedConcepts
from whybox.tags import GIVEN, stored


class Defined(SupervisedConcepts[Batch]):
    """One concept, whose first value is its reference. Implement it as a `stored` dataclass.

    Unless `codes` reads it, it is `relative`: every real input has the first value.
    """

    @property
    @abstractmethod
    def values(self) -> list[Any]: ...

    def codes(self, inputs: Batch) -> np.ndarray:
        """The code of each input."""
        return np.zeros(len(inputs), dtype=np.int8)

    @property
    def sizes(self) -> np.ndarray:
        return np.array([len(self.values)])

    @property
    def relative(self) -> np.ndarray:
        return np.array([type(self).codes is Defined.codes])

    @property
    def exact(self) -> np.ndarray:
        return np.ones(1, dtype=bool)

    probes = literal = located = (
        exact  # nothing of it is fitted, so only the choice of inputs widens an interval
    )

    def logits(self, inputs: Batch) -> np.ndarray:
        return SURE * np.eye(len(self.values))[self.codes(inputs), None]

    def read_back(self, edited: Batch, wanted: np.ndarray) -> np.ndarray:
        return wanted if self.relative[0] else self.read(edited)

    def locate(self, inputs: Batch, codes: np.ndarray, concept: int) -> Any:
        """All of each input."""
        pieces = inputs.differences(inputs)
        for each in pieces:
            each |= True
        return inputs.places(pieces)


@stored("functions")
@dataclass(frozen=True)
class Functions(Defined[Any]):
    """A concept that a user's two functions read and edit. Both get copies, in the user's type."""

    name: str
    listed: list[Any]  # the values
    domain: Domain
    given: Concept | None = field(default=None, metadata=GIVEN)

    @property
    def values(self) -> list[Any]:
        return self.listed

    @property
    def probes(self) -> np.ndarray:
        return ~self.exact

    def codes(self, inputs: Inputs) -> np.ndarray:
        found = self._call("read", inputs)
        column = pd.Series(found.tolist() if hasattr(found, "tolist") else list(found), dtype=object)
        if not all(map(pd.api.types.is_scalar, column)) or (codes := self._encoded(column)).min() < 0:
            raise WhyboxError(f"Expected read= of {self.name!r} to give each input one of {self.values}.")
        return codes

    def edit(self, inputs: Inputs, current: np.ndarray, wanted: np.ndarray) -> Inputs:
        codes = np.where(current != wanted, wanted, -1)[:, 0]
        if not (codes >= 0).any():
            return inputs
        edited = stacked(list(self._edited(inputs, codes)))
        return self.domain.open(take(edited, np.argsort(np.argsort(codes, kind="stable"))))

    def locate(self, inputs: Inputs, codes: np.ndarray, concept: int) -> Any:
        """What an edit to the next value changes."""
        return inputs.places(inputs.differences(self.edit(inputs, codes, (codes + 1) % len(self.values))))

    def _encoded(self, column: pd.Series) -> np.ndarray:
        return Vocabulary([self.name], [self.values]).encode_column(0, column)

    def _edited(self, inputs: Inputs, codes: np.ndarray) -> Iterator[Any]:
        """The inputs of each code in turn, all in the user's own type. Those of -1 stay as they are."""
        for code in np.unique(codes):
            some = inputs.take(np.flatnonzero(codes == code))
            if code >= 0:
                answer = self._call("edit", some, self.values[code])
                some = self.domain.open(_as_given(answer, some.for_user(), 3))
            yield some.for_user()

    def _call(self, role: str, inputs: Inputs, *value: Any) -> Any:
        function: Callable[..., Any] | None = getattr(self.given, role, None)
        if function is None:
            raise WhyboxError(
                f"The concept {self.name!r} is functions, which no run holds. Give them again, in Python: "
                f"wb.load(..., concepts={{{self.name!r}: wb.Concept(read=, edit=, values=)}})."
            )
        try:
            answer = function(private(inputs.for_user()), *value)
        except Exception as error:
            raise WhyboxError(
                f"{role}= of {self.name!r} failed on a batch of {len(inputs):,} inputs. "
                f"{type(error).__name__}: {str(error)[:600]}"
            ) from error
        if isinstance(answer, str) or not hasattr(answer, "__len__") or row_count(answer) != len(inputs):
            raise WhyboxError(
                f"Expected {role}= of {self.name!r} to return a result for each of {len(inputs):,} inputs "
                f"of its batch, got {answer!r:.60}."
            )
        return answer


def _as_given(new: Any, old: Any, axes: int) -> Any:
    """Images in the dtype that they came in, since NumPy makes floats of bytes that are multiplied."""
    if isinstance(old, list) and isinstance(old[0], np.ndarray):
        return [_as_given(*each, 2) for each in zip(new, old, strict=True)]
    if not isinstance(old, np.ndarray) or old.ndim < axes or old.dtype.kind not in "iu":
        return new
    new, limits = np.asarray(new), np.iinfo(old.dtype)
    if new.dtype.kind == "f" and 0 < new.max() <= 1 < old.max() and (new % 1).any():
        raise WhyboxError(
            "Expected edit= to keep the range of its images, got numbers from 0 to 1 for bytes."
        )
    return new.round().clip(limits.min, limits.max).astype(old.dtype)
