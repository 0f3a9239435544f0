"""The real inputs with which a fit compares later ones: those only just accepted, and inputs in general."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from whybox.results.reasons import Fact
from whybox.tags import stored

if TYPE_CHECKING:
    from whybox.core.domain import Inputs


class Cohort(ABC):
    """What some real inputs hold in one concept's place. A few of them stand for all, and are its *donors*.

    Its *parts* are what a sentence can speak of, such as columns. `constraints` are the fit's.
    """

    weights: np.ndarray  # of each donor; they sum to 1
    values: np.ndarray  # each donor's code of the concept
    parts: int  # how many can be lent alone

    @staticmethod
    @abstractmethod
    def lend(
        inputs: Any, constraints: Any, cohorts: Sequence[Any], donors: np.ndarray, parts: np.ndarray
    ) -> tuple["Inputs", np.ndarray, np.ndarray]:
        """The inputs with what their donors hold; which of them change; and which are possible.

        `donors` are inputs × concepts, with -1 for none. An input gets one of the `parts`, or with -1 all.
        """

    @abstractmethod
    def facts(self, inputs: Any, constraints: Any, gains: np.ndarray | None = None) -> list[list[Fact]]:
        """How each input stands in every part; or in those with most `gains`, inputs × parts × donors."""


@stored("peers")
@dataclass(frozen=True, eq=False)
class Peers:
    """Each concept keeps its own cohort in its own order, so that no input can be put together again."""

    shares: np.ndarray  # of the inputs that have each value, for all concepts in turn
    cohorts: list[Cohort | None]  # None where only the concept's values can be compared


@stored("baseline")
@dataclass(frozen=True, eq=False)
class Baseline:
    """It depends on the fit's inputs and the model, and on no seed."""

    usual: Peers
    threshold: float | None  # at which the next two hold
    accepted: list[Peers | None]  # for each decision: those that only just escaped it, if any did
    margins: np.ndarray  # for each decision: the median margin of those that got it
    unread: list[str]  # pieces that advice may move, and to which the model does not respond
