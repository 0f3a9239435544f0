"""Where in their texts some words usually stand, so that an edit can add them there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from whybox.domains.text.pieces import Span
from whybox.tags import stored


@stored("text-position")
@dataclass(frozen=True)
class Position:
    """The default is the start, which every model reads."""

    share: float = 0.0  # of the text that lies between the words and the end from which they are counted
    distance: float = 0.0  # the same in characters
    from_end: bool = False

    @classmethod
    def of(cls, places: Sequence[tuple[str, Span]]) -> Self:
        """They are counted from the end only if they keep much closer to it, and more steadily."""
        if not places:
            return cls()
        sides = np.array([(start, len(text) - end) for text, (start, end) in places], dtype=float)
        low, middle, high = np.quantile(sides, [0.25, 0.5, 0.75], axis=0, method="lower")
        end = int(2 * middle[1] < middle[0] and 2 * (high - low)[1] <= (high - low)[0])
        share = np.quantile(sides[:, end] / sides.sum(axis=1).clip(1), 0.5, method="lower")
        return cls(float(share), float(middle[end]), bool(end))

    def within(self, text: str) -> int:
        """The offset in another text. In a long one it lies no further in than in the usual ones."""
        distance = round(min(self.share * len(text), self.distance))
        return len(text) - distance if self.from_end else distance
