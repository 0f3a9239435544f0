"""What a kind of input must provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.core.dictionary import Dictionary
from whybox.core.encoding import Encoding
from whybox.core.uncovered import Coverage, UncoveredEffect
from whybox.core.views import View, lines
from whybox.errors import WhyboxError

if TYPE_CHECKING:
    from whybox.core.segments import Gap, One, Segments

Piece = tuple[Hashable, object, object]
"""A piece's name, what it held, and what an edit put there."""


class Inputs(ABC):
    """A batch of inputs, real or edited. It is made of pieces: columns, pixels or words."""

    @property
    @abstractmethod
    def index(self) -> pd.Index: ...

    def __len__(self) -> int:
        return len(self.index)

    @abstractmethod
    def take(self, rows: np.ndarray) -> Self:
        """Some of them, by position. A position may repeat."""

    @abstractmethod
    def for_user(self) -> Any:
        """The batch in the type, layout and range in which the user gave it."""

    def for_model(self) -> Any:
        return self.for_user()

    @property
    def source(self) -> Any:
        """What labels and scores are lined up with, and what a user's editor is given."""
        return self.for_user()

    def put_to(self, box: BlackBox) -> np.ndarray:
        return box.predict_proba(self.for_model())

    def differences(self, edited: Self) -> np.ndarray:
        """Inputs × pieces: whether each piece is another in `edited`."""
        return np.asarray(self.for_user()) != np.asarray(edited.for_user())

    def identities(self) -> np.ndarray:
        """A hash of all that each real input holds, by which its edits are known again. By default, none."""
        return np.zeros(0, np.uint64)

    def unlike(self, other: Self) -> np.ndarray:
        """Whether each may differ from its fellow in `other`. One that does not is asked about only once."""
        return np.ones(len(self), dtype=bool)

    def changes(self, edit: Callable[[], Self]) -> list[list[Piece]]:
        """For each input, the changes of `edit()` that a sentence can quote. By default there are none."""
        return [[] for _ in range(len(self))]

    @property
    def dictionary(self) -> Dictionary:
        """The words for the pieces that have names, and for what they hold."""
        return Dictionary()

    def novelties(self, old: Self) -> list[tuple[str, int]]:
        """What these inputs hold and the `old` ones never did: each in words, and how many have it."""
        return []

    def rounded(self, real: Self) -> Self:
        """These edits of the `real` inputs, with the numbers that they changed as a sentence writes them."""
        return self

    def places(self, pieces: np.ndarray) -> Any:
        """Marked pieces, as `locate` gives them to the user."""
        return pieces

    def render(self, places: Mapping[str, Any], real: Self | None = None) -> list[View]:
        """A view of each input for a reader, or no view at all if these inputs cannot be drawn.

        `places` has the concepts to mark, by name, as `locate` gives them. If these inputs are edits, `real`
        holds what they were made from. By default, the rows of a 2-D array of numbers are drawn as lines.
        """
        values = self.for_user()
        if not isinstance(values, np.ndarray) or values.ndim != 2 or values.dtype.kind not in "biuf":
            return []
        return lines(values, places.values(), None if real is None else real.for_user())

    @property
    def pixels(self) -> np.ndarray:
        """A picture of each, N × C × H × W from 0 to 1; of no size, if these inputs are not drawn."""
        return np.zeros((len(self), 0, 0, 0), dtype=np.float32)


class Domain(ABC):
    """A kind of input, and the form that it had in the fit. Implement it as a `stored` dataclass."""

    noun: ClassVar[str] = "input"
    most_fitted: ClassVar[float] = np.inf  # inputs beyond these add nothing to a fit but time
    # What commands read: "arrays" in a .npy or .npz, a column of "tables", or "paths" that `open` takes.
    files: ClassVar[str] = "arrays"
    sample: ClassVar[int] = 500  # inputs enough for a mean over their edits

    @staticmethod
    def claims(X: Any) -> bool:
        """Is this what the user handed in?"""
        return False

    @staticmethod
    def load(X: Any) -> Any:
        """`X` as something with a length, from which `io.frames.take` can draw a fit's inputs."""
        if not hasattr(X, "__len__"):
            raise WhyboxError(f"Expected a table, images or a list of inputs, got {type(X).__name__}.")
        return X

    @classmethod
    def of(cls, X: Any, keep: Collection[Hashable] = ()) -> Self:
        """Learn the form of the fit's inputs. `keep` names pieces that must not be left out as useless."""
        return cls()

    @classmethod
    def of_one(cls, x: Any, among: Any, constraints: Any) -> "One | None":
        """`x` as a batch of one, if it is one input of this kind."""
        return None

    def segments(self, inputs: Any, gap: "Gap") -> "Segments | None":
        """The pieces of one input. `gap` asks the model, for pieces whose edits must be chosen."""
        return None

    @property
    def has_pieces(self) -> bool:
        """Whether an input may have `segments` with no other inputs to borrow from."""
        return type(self).segments is not Domain.segments

    def beside(self, box: BlackBox) -> Self:
        """The same form, with what the model says of its inputs."""
        return self

    def under(self, constraints: Any) -> Self:
        """The same form, with the dictionary of a fit's `constraints`."""
        return self

    @abstractmethod
    def open(self, X: Any) -> Inputs:
        """Check `X` against the fit's form."""

    def misfit(self, inputs: Inputs) -> str:
        """A warning for a discovery, if these inputs seem to be of another kind."""
        return ""

    def uncovered(self, inputs: Any, coverage: Coverage) -> list[UncoveredEffect]:
        """The effects of the pieces that no concept covers. By default none is measured."""
        return []

    def cohorts(self, fit: Any, query: Any) -> list[Any]:
        """For each concept, the `Cohort` of these inputs; or None, and then only its values are compared."""
        return [None] * query.codes.shape[1]

    def unread(self, inputs: Any, constraints: Any, ask: Callable[[Any], np.ndarray]) -> list[str]:
        """The pieces that advice may move, and to which the model does not respond."""
        return []

    def encoding(self, inputs: Inputs, rng: np.random.Generator) -> Encoding:
        """The numbers from which labelled concepts are read."""
        raise WhyboxError(f"Labels on {self.noun}s need encoder=, a function from inputs to features.")

    @property
    def checks(self) -> Sequence[Callable[[Any], Iterable[Any]]]:
        """The audit's checks of this kind alone. Each reads an `AuditRecord`, and yields `Results`."""
        return ()

    @property
    def at_once(self) -> int:
        """How many edited inputs may be held in memory together."""
        return 256

    @property
    def described(self) -> str:
        return f"{self.noun}s"

    @property
    def feature_names(self) -> list[Hashable] | None:
        return None

    @property
    def image_format(self) -> Any:
        return None
