"""What a set of concepts must provide. A code is the position of a concept's value; 0 means "absent".

Only `sizes`, `read` and `edit` are required. The masks tell the engine how far to trust a reading or an edit:

                                  exact   literal   shifted   located   controlled   relative
    a rule on a table             yes     yes
    labels on a table                               yes
    a list of words               yes     yes                 yes       yes
    labels on texts                                           yes
    a swap; two functions         yes     yes                 yes
    a blur; an exchange           yes     yes                 yes                    yes
"""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np

from whybox.core.domain import Inputs
from whybox.errors import WhyboxError

Batch = TypeVar("Batch", bound=Inputs)
NO_SUCH_VALUE = -1e4  # the logit that pads a concept with fewer values than the widest


class Concepts(ABC, Generic[Batch]):
    @property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """How many values each concept has."""

    @abstractmethod
    def read(self, inputs: Batch) -> np.ndarray:
        """Inputs × concepts: the code that each input shows."""

    @abstractmethod
    def edit(self, inputs: Batch, current: np.ndarray, wanted: np.ndarray) -> Batch:
        """Move each input from its `current` codes to the `wanted` ones, whatever the other inputs are."""

    @property
    def versions(self) -> int:
        """How many different edits an answer is the mean of."""
        return 1

    def edit_version(self, inputs: Batch, current: np.ndarray, wanted: np.ndarray, version: int) -> Batch:
        """One of those edits. The first is that of `edit`."""
        return self.edit(inputs, current, wanted)

    def locate(self, inputs: Batch, codes: np.ndarray, concept: int) -> Any:
        """Where the concept lives in each input. By default, the pieces that its removal changes."""
        wanted = codes.copy()
        wanted[:, concept] = 0
        return inputs.places(inputs.differences(self.edit(inputs, codes, wanted)))

    def read_back(self, edited: Batch, wanted: np.ndarray) -> np.ndarray:
        """The codes that edited inputs have: `wanted`, except where an exact reading says otherwise."""
        return wanted

    def known(self, inputs: Batch, labels: np.ndarray) -> np.ndarray:
        """`labels`, which has -1 for none, with the `exact` concepts as the inputs show them."""
        return np.where(self.exact, self.read(inputs), labels).astype(np.int8) if self.exact.any() else labels

    def possible(self, current: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Inputs × concepts: False for a change that has no meaning. It is not made, and is no failure."""
        return (current == wanted) | ((wanted < self.settable) & (current != self.stuck))

    def recourse(self, fit: Any, engine: Any, to: object, immutable: list[int], options: int) -> Any:
        """The `Recourse` that gives each of an engine's inputs the decision `to`."""
        raise WhyboxError("Recourse changes a table's cells, so it needs a fit on a table, with no encoder.")

    @property
    def exact(self) -> np.ndarray:
        """The concepts that are read by a rule, and never predicted."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def absent(self) -> np.ndarray:
        """For each concept, the code that means "not in this input"; -1 if it has none."""
        return np.full(len(self.sizes), -1)

    @property
    def settable(self) -> np.ndarray:
        """How many of each concept's values, the first ones, an edit can set."""
        return self.sizes

    @property
    def stuck(self) -> np.ndarray:
        """For each concept, the code of inputs that hold nothing for an edit to change; -1 if it has none."""
        return np.full(len(self.sizes), -1)

    @property
    def relative(self) -> np.ndarray:
        """Those that compare an input with the real one, as "mirrored" does. Only the edit knows them."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def probes(self) -> np.ndarray:
        """Those that ask whether something matters which ought not to, and need not account for the score."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def editable(self) -> np.ndarray:
        """The concepts that `edit` knows."""
        return np.ones(len(self.sizes), dtype=bool)

    @property
    def visible(self) -> np.ndarray:
        """Those of them whose change alters an input."""
        return self.editable

    @property
    def shifted(self) -> np.ndarray:
        """Those that an edit moves by a fitted amount, and that `read` misjudges in real inputs as often.

        To leave out the edits that it misjudges would leave out the weaker ones, and overstate the effect.
        """
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def located(self) -> np.ndarray:
        """Those that are edited where a reader finds them in a text, so that what it overlooks stays."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def controlled(self) -> np.ndarray:
        """Those whose removal has a control, as `Placed` describes."""
        return np.zeros(len(self.sizes), dtype=bool)

    @property
    def literal(self) -> np.ndarray:
        """Those whose edit owes nothing to a fit, and so needs no interval."""
        return np.zeros(len(self.sizes), dtype=bool)
