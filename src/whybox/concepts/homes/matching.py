"""Discovered concepts as named ones, and labels matched to them so that they can be edited."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.concepts.candidates import Discovered
from whybox.concepts.labels.taught import Taught, Teaching
from whybox.tags import stored

LEAST_AGREEMENT = 0.6  # Matthews' correlation: four in five labels, if both values are as common
BEYOND_CHANCE = 3.5  # standard errors; the best of some forty unrelated candidates stays below this
SURE = 20.0  # the logit of what is read exactly


@stored("matched")
@dataclass(frozen=True)
class Matched(Taught[Any]):
    found: Discovered
    on: np.ndarray  # each concept's code where the discovered one is on
    table: np.ndarray  # concepts × (off, on) × values: logits
    unlabelled: np.ndarray  # the concepts that are the discovered ones themselves

    @property
    def sizes(self) -> np.ndarray:
        return self.found.sizes

    @property
    def exact(self) -> np.ndarray:
        return self.unlabelled

    @property
    def absent(self) -> np.ndarray:
        return 1 - self.on

    @property
    def draws(self) -> int:
        return self.found.draws

    def read(self, inputs: Any) -> np.ndarray:
        return self._turned(self.found.read(inputs))

    def logits(self, inputs: Any) -> np.ndarray:
        return self.table[np.arange(len(self.on)), self.found.read(inputs).astype(int)]

    def edit(self, inputs: Any, current: np.ndarray, wanted: np.ndarray) -> Any:
        return self.drawn(inputs, current, wanted, 0)

    def drawn(self, inputs: Any, current: np.ndarray, wanted: np.ndarray, draw: int) -> Any:
        return self.found.drawn(inputs, self._turned(current), self._turned(wanted), draw)

    def locate(self, inputs: Any, codes: np.ndarray, concept: int) -> Any:
        return self.found.locate(inputs, self._turned(codes), concept)

    def _turned(self, codes: np.ndarray) -> np.ndarray:
        """From these concepts' codes to the discovered ones', or back."""
        return (codes == self.on).astype(np.int8)


def agreements(shown: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Matthews' correlation of one concept's labels with each column of `shown`, on the labelled inputs."""
    known = labels >= 0
    if not known.any():
        return np.zeros(shown.shape[1])
    own, theirs = labels[known] - labels[known].mean(), shown[known] - shown[known].mean(axis=0)
    return own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs, axis=0)).clip(1e-12)


def pairs(shown: np.ndarray, teaching: Teaching, concepts: list[int], taken: set[int]) -> dict[int, int]:
    """A column of `shown` for each of these concepts that agrees with one. The closest pairs go first.

    A yes must go with a concept that is on: else "has a seed head" would pass for "has no petals".
    """
    found, chosen = [], dict[int, int]()
    for k in concepts:
        if len(values := teaching.vocabulary.values[k]) == 2:
            agreement, count = agreements(shown, teaching.labels[:, k]), (teaching.labels[:, k] >= 0).sum()
            agreement = agreement if values == [0, 1] else np.abs(agreement)
            least = max(LEAST_AGREEMENT, BEYOND_CHANCE / np.sqrt(max(count, 1)))
            found += [(-agreement[part], k, part) for part in np.flatnonzero(agreement >= least).tolist()]
    for _, k, part in sorted(found):
        if k not in chosen and part not in taken and part not in chosen.values():
            chosen[k] = part
    return chosen


def matched(found: Discovered, shown: np.ndarray, teaching: Teaching, parts: dict[int, int]) -> Matched:
    """The concepts in `parts`, each read and edited as its column of `shown`, which `found` has read."""
    on, tables, unlabelled = [], [], []
    for k, part in parts.items():
        labels = teaching.labels[:, k]
        counts = np.bincount(2 * shown[labels >= 0, part] + labels[labels >= 0], minlength=4).reshape(2, 2)
        unlabelled.append(not counts.any())
        on.append(int(teaching.vocabulary.values[k] == [0, 1] or 2 * counts.trace() >= counts.sum()))
        tables.append(np.log(counts + 0.5) if counts.any() else SURE * np.eye(2))
    return Matched(found.keep(list(parts.values())), np.array(on), np.array(tables), np.array(unlabelled))
