"""What a method of discovery is given, and the candidate concepts that it proposes."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self

import numpy as np

from whybox.blackbox import BlackBox
from whybox.core.concepts import Batch, Concepts
from whybox.core.declared import Concept, Constraints
from whybox.core.domain import Inputs
from whybox.errors import WhyboxError
from whybox.outputs import Output
from whybox.results import Ignored

Ask = Callable[[Inputs], np.ndarray]
NEARLY_BLANK = 0.4  # the share of an input's content that is left, at most


class Discovered(Concepts[Batch]):
    """Concepts that are on or off, or have stated levels. Implement it as a `stored` dataclass."""

    descriptions: list[str]
    graded: ClassVar[bool] = False  # do they move a score by degrees, rather than make up classes?

    @property
    def sizes(self) -> np.ndarray:
        return np.full(len(self.descriptions), 2)

    @property
    def stated(self) -> list[Concept]:
        """Each concept as a user would declare it; none, if these cannot be written down."""
        return []

    @property
    def values(self) -> list[list[Any]]:
        """Of each concept: the descriptions of its levels, or else 0 and 1."""
        return [list(each.levels or (0, 1)) for each in self.stated] or [[0, 1] for _ in self.sizes]

    @property
    def reads(self) -> dict[int, list[str]]:
        """For each family of columns, by its position: those that the model responds to."""
        return {}

    @property
    def constraints(self) -> Any:
        """The `FittedConstraints` that bind a table's edits; None for other inputs."""
        return None

    @abstractmethod
    def keep(self, order: list[int]) -> Self:
        """These concepts only, in this order."""

    def decode(self, inputs: Batch, flipped: int | None) -> Batch | None:
        """A generator's drawing of the inputs, with one concept flipped; None if there is no generator."""
        return None

    def sweep(self, inputs: Batch) -> tuple[list[str], np.ndarray, Batch]:
        """The names of any shared variants, variants × steps, and the examples drawn at each step."""
        raise WhyboxError("These concepts have no variants to sweep.")

    def suggestions(self, inputs: Batch, words: Any, model: Any) -> list[tuple[str | None, float]]:
        """For each concept, the word that an image-text model finds best, or None; and its score."""
        raise WhyboxError('Names are suggested only for the parts of photographs, from recipe="photos".')


class Placed(Discovered[Batch]):
    """Concepts whose edits can be put in the wrong place, and whose surroundings can be blanked."""

    @property
    def largest_set(self) -> float:
        """The share of an input that several concepts may take away together."""
        return 1.0

    @property
    def controlled(self) -> np.ndarray:
        return np.ones(len(self.sizes), dtype=bool)

    @abstractmethod
    def control_edit(self, inputs: Batch, current: np.ndarray, wanted: np.ndarray) -> Batch:
        """The control of `edit`: a change of the same size, in the wrong place."""

    @abstractmethod
    def alone(self, inputs: Batch, current: np.ndarray, kept: np.ndarray) -> Batch:
        """The inputs with all blanked but the `kept` concepts (inputs × concepts). None gives a blank one."""

    @abstractmethod
    def area(self, inputs: Batch, current: np.ndarray, marked: np.ndarray) -> np.ndarray:
        """The share of each input that its `marked` concepts cover."""

    @abstractmethod
    def emptied(self, inputs: Batch, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        """Whether each input is nearly blank once these concepts are removed."""

    def quoted(self, inputs: Batch, current: np.ndarray) -> list[dict[int, str]]:
        """For each input, the words in which it shows each concept, where a sentence can quote them."""
        return [{} for _ in range(len(inputs))]


class Removable(Placed[Batch]):
    """Concepts that are somewhere in an input, or not in it at all: parts of photographs, or phrases."""

    pieces_of_a_whole: ClassVar[bool] = False  # do they tile an input, so that a control falls on others?

    @property
    def stamps(self) -> list[str]:
        """What each concept is, if it is the same wherever it occurs and comes on top of an input; or ""."""
        return [""] * len(self.descriptions)

    def cutouts(self, concept: int) -> list[np.ndarray]:
        """A few pictures of a concept, as h × w × 3 bytes; none where its description is enough."""
        return []

    def emptied(self, inputs: Batch, current: np.ndarray, removed: np.ndarray) -> np.ndarray:
        return self.area(inputs, current, removed) > 1 - NEARLY_BLANK


@dataclass(frozen=True)
class Settings:
    """A discovery's checked settings."""

    recipe: Any  # the switches' `Recipe`
    concepts: int | None = None  # None: as many as the evidence supports
    regularizers: Sequence[Callable[..., Any]] = ()
    max_queries: float = math.inf
    runs: int = 1
    steps: int | None = None  # None: as the recipe has it
    device: str = "cpu"
    verbose: bool = False
    constraints: Constraints | None = None  # of a table


@dataclass(frozen=True)
class DiscoveryContext(Generic[Batch]):
    """Inputs with the black box's answers. No loss may see the `reserved` ones."""

    box: BlackBox
    output: Output
    inputs: Batch
    scores: np.ndarray
    reserved: Batch
    reserved_scores: np.ndarray
    settings: Settings
    seed: int
    limit: float  # of `box.queries`
    checkpoint: Path | None
    encoder: Any = None  # as the user gave it: a pretrained model's name or folder, or a function
    device: str = "auto"
    is_noisy: bool = False  # does the model sample? Then small effects are left for the trials to tell

    def afford(self, wanted: int, share: float = 1.0) -> int:
        """How many of the `wanted` queries fit into `share` of what is left of the budget."""
        return int(min(wanted, share * (self.limit - self.box.queries)))


@dataclass(frozen=True)
class Candidates:
    concepts: Discovered
    stand_in: Ask | None = None  # a `stored` imitation of the model, for a run that is opened without it
    ignored: list[Ignored] = field(default_factory=list)
    predictable: float = np.nan  # these three are as in FitRecord
    witnesses: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    is_cue: Sequence[bool] = ()
    budget: int = 16_000  # of queries, for choosing among them


Propose = Callable[[DiscoveryContext], Candidates]
