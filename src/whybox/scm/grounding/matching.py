"""Discovered concepts as named ones, and labels matched to them so that they can be edited."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.concepts import NO_SUCH_VALUE
from whybox.supervised.concepts import SURE, SupervisedConcepts, Supervision
from whybox.tags import stored

LEAST_AGREEMENT = 0.6  # Matthews' correlation: four in five labels, if both values are as common
MUST_ADD = 0.05  # to that correlation, for one more part to join a value
BEYOND_CHANCE = 3.5  # standard errors; the best of some forty unrelated candidates stays below this


class Pair(NamedTuple):
    """A discovered concept, here called a part, and the value of a named concept that it shows."""

    part: int
    concept: int
    code: int


@stored("matched")
@dataclass(frozen=True)
class Matched(SupervisedConcepts[Any]):
    found: Any  # `Discovered`, and `Placed` if it has controls
    owners: np.ndarray  # parts × (concept, code). Of one concept's parts, the first that is on decides
    otherwise: np.ndarray  # each concept's code where none of its parts is on
    table: np.ndarray  # concepts × the code that the parts show × values: logits
    unlabelled: np.ndarray  # the concepts that are the discovered ones themselves

    @classmethod
    def of(cls, found: Discovered, shown: np.ndarray, task: Supervision, pairs: list[Pair]) -> Self:
        """The concepts of `pairs`, in rising order. `shown` is what `found` reads in the training inputs."""
        parts, concepts, codes = np.array(pairs).T
        concepts, owner = np.unique(concepts, return_inverse=True)
        own, owners = task.of(concepts.tolist()), np.column_stack([owner, codes])
        sizes, unlabelled = own.vocabulary.sizes, ~own.labelled
        read = _codes(shown[:, parts], owners, np.full(len(sizes), -1))
        otherwise, table = 0 * sizes, np.full((len(sizes), sizes.max(), sizes.max()), NO_SUCH_VALUE, float)
        for k, (size, labels) in enumerate(zip(sizes, own.labels.T, strict=True)):
            known, bare = labels >= 0, np.setdiff1d(np.arange(size), codes[owner == k])
            usual = np.bincount(labels[known & (read[:, k] < 0)], minlength=size).argmax()
            otherwise[k], counts = bare[0] if len(bare) else usual, np.zeros((size, size))
            np.add.at(counts, (np.where(read[:, k] < 0, otherwise[k], read[:, k])[known], labels[known]), 1)
            table[k, :size, :size] = SURE * np.eye(size) if unlabelled[k] else np.log(counts + 0.5)
        return cls(found.keep(parts.tolist()), owners, otherwise, table, unlabelled)

    @classmethod
    def whole(cls, found: Discovered) -> Self:
        """Each part as a concept of its own."""
        count = len(found.sizes)
        owners, table = np.c_[np.arange(count), np.ones(count, int)], np.tile(SURE * np.eye(2), (count, 1, 1))
        return cls(found, owners, np.zeros(count, int), table, np.ones(count, bool))

    @property
    def literal(self) -> np.ndarray:
        return self.unlabelled & self.found.literal.all()

    @property
    def located(self) -> np.ndarray:
        return self.literal

    @property
    def controlled(self) -> np.ndarray:
        """A concept whose first value is that of none of its parts is removed with them, under control."""
        return (self.absent == 0) & self.found.controlled.all()

    @property
    def sizes(self) -> np.ndarray:
        return (self.table[:, 0] > NO_SUCH_VALUE).sum(axis=1)

    @property
    def exact(self) -> np.ndarray:
        return self.unlabelled

    @property
    def absent(self) -> np.ndarray:
        concept, code = self.owners.T
        shown = np.isin(np.arange(len(self.otherwise)), concept[code == self.otherwise[concept]])
        return np.where(shown, -1, self.otherwise)

    @property
    def versions(self) -> int:
        return self.found.versions

    def read(self, inputs: Any) -> np.ndarray:
        return _codes(self.found.read(inputs), self.owners, self.otherwise)

    def logits(self, inputs: Any) -> np.ndarray:
        return self.table[np.arange(len(self.table)), self.read(inputs)]

    def edit(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> Any:
        return self.edit_version(inputs, current, wanted, 0)

    def edit_version(self, inputs: Any, current: np.ndarray, wanted: np.ndarray, version: int) -> Any:
        return self.found.edit_version(inputs, *self._parts(inputs, current, wanted), version)

    # These five are as in `Placed`.

    @property
    def largest_set(self) -> float:
        return self.found.largest_set

    def control_edit(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> Any:
        return self.found.control_edit(inputs, *self._parts(inputs, current, wanted))

    def alone(self, inputs: Any, current: np.ndarray, kept: np.ndarray) -> Any:
        return self.found.alone(inputs, *self._marked(inputs, kept))

    def area(self, inputs: Any, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        return self.found.area(inputs, *self._marked(inputs, marked))

    def emptied(self, inputs: Any, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        return self.found.emptied(inputs, *self._marked(inputs, removed))

    def quoted(self, inputs: Any, current: np.ndarray) -> list[dict[int, str]]:
        quotes = self.found.quoted(inputs, self.found.read(inputs))
        return [{int(self.owners[part, 0]): words for part, words in each.items()} for each in quotes]

    def _marked(self, inputs: Any, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts that the inputs have, and those of them that belong to the `marked` concepts."""
        shown = self.found.read(inputs)
        return shown, marked[:, self.owners[:, 0]] & (shown > 0)

    def _parts(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The parts before and after: those of other values go, and the wanted value gets one."""
        old, (concept, code) = self.found.read(inputs), self.owners.T
        moved, fits = (current != wanted)[:, concept], wanted[:, concept] == code
        new = (old > 0) & (fits | ~moved)
        for part, owner in enumerate(self.owners):
            alike = (self.owners == owner).all(axis=1)
            new[:, part] |= moved[:, part] & fits[:, part] & ~new[:, alike].any(axis=1)
        return old, new.astype(np.int8)

    def locate(self, inputs: Any, codes: np.ndarray, concept: int) -> Any:
        """The place of its one part, or else what the removal of all its parts changes."""
        old, own = self.found.read(inputs), self.owners[:, 0] == concept
        gone = own & (codes[:, [concept]] != self.absent[concept])
        if own.sum() == 1:
            return self.found.locate(inputs, old * gone, int(own.argmax()))
        return inputs.places(inputs.differences(self.found.edit(inputs, old, old * ~gone)))


def _codes(shown: np.ndarray, owners: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    codes = np.tile(otherwise.astype(np.int8), (len(shown), 1))
    for on, (concept, code) in zip(shown.T[::-1], owners[::-1], strict=True):
        codes[on > 0, concept] = code
    return codes


def agreements(shown: np.ndarray, has: np.ndarray) -> np.ndarray:
    """Matthews' correlation of `has` with each column of `shown`."""
    if not len(has):
        return np.zeros(shown.shape[1])
    own, theirs = has - has.mean(), shown - shown.mean(axis=0)
    return own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs, axis=0)).clip(1e-12)


def pairs_for(shown: np.ndarray, task: Supervision, concepts: list[int], taken: list[int]) -> list[Pair]:
    """Columns of `shown` for those concepts of which all values, or all but one, agree with some.

    A part serves one value, and the closest concepts choose first. Of a yes-or-no concept only the yes gets
    parts: else "has a seed head" would pass for "has no petals".
    """

    def matches(k: int, taken: list[int]) -> tuple[float, list[Pair]]:
        labels, values, covers = task.labels[:, k], task.vocabulary.values[k], []
        for code in [1] if values == [0, 1] else range(len(values)):
            agreement, parts = _cover(shown[labels >= 0] > 0, labels[labels >= 0] == code, taken)
            covers += [(agreement, [Pair(part, k, code) for part in parts])] if parts else []
            taken = taken + parts
        if len(covers) < len(values) - 1 or not covers:
            return 0.0, []
        return max(covers)[0], [pair for _, pairs in sorted(covers, reverse=True) for pair in pairs]

    found: list[Pair] = []
    for k in sorted(concepts, key=lambda k: -matches(k, taken)[0]):
        found += matches(k, taken + [each.part for each in found])[1]
    return found


def _cover(shown: np.ndarray, has: np.ndarray, taken: list[int]) -> tuple[float, list[int]]:
    """The parts of which some is on where `has` holds, chosen greedily; and how well they agree with it."""
    parts, covered, reached = list[int](), np.zeros(len(has), dtype=bool), 0.0
    while True:
        beyond = agreements(shown[~covered], has[~covered]) * np.sqrt(np.sum(~covered)) >= BEYOND_CHANCE
        beyond[taken] = False
        scores = agreements(shown | covered[:, None], has) * beyond
        if scores.max(initial=0) < reached + MUST_ADD:
            return (reached, parts) if reached >= LEAST_AGREEMENT else (0.0, [])
        parts.append(int(scores.argmax()))
        covered, reached = covered | shown[:, parts[-1]], float(scores.max())
