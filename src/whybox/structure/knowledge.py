"""What an expert knows of a graph before any data is seen.

Learners speak in marks: `marks[i, j]` is true for i → j, and both ways for an edge without a direction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from whybox.errors import WhyboxError
from whybox.maths.graph import check_acyclic, pairs, resolve


@dataclass(frozen=True)
class Knowledge:
    required: np.ndarray
    forbidden: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str], required: Any, forbidden: Any, tiers: Any) -> "Knowledge":
        def marks(edges: Any) -> np.ndarray:
            matrix = np.zeros((len(names), len(names)), dtype=bool)
            for cause, effect in pairs(edges, names):
                matrix[names.index(cause), names.index(effect)] = True
            return matrix

        check_acyclic(nx.DiGraph(pairs(required, names)))
        rank = np.full(len(names), np.nan)
        for level, tier in enumerate(tiers or ()):
            for name in [tier] if isinstance(tier, str) else tier:
                position = names.index(resolve(name, names))
                if not np.isnan(rank[position]):
                    raise WhyboxError(f"{name!r} is in two tiers. Keep it in one.")
                rank[position] = level
        must, never = marks(required), marks(forbidden) | (rank[:, None] > rank[None, :])
        for cause, effect in np.argwhere(must & never):
            raise WhyboxError(
                f"The edge {names[cause]} -> {names[effect]} is required, but is also forbidden or goes "
                "against the tiers. Drop one of the two."
            )
        return cls(must, never | must.T | np.eye(len(names), dtype=bool))

    def impose(self, marks: np.ndarray) -> np.ndarray:
        """The learner's marks with this knowledge respected, and no cycle among the directed edges."""
        marks = (marks | (marks & self.forbidden).T | self.required) & ~self.forbidden
        directed = nx.DiGraph(self.required)
        fixed = self.forbidden.T
        for cause, effect in sorted(np.argwhere(marks & ~marks.T).tolist(), key=lambda e: ~fixed[*e]):
            if not nx.has_path(directed, effect, cause):
                directed.add_edge(cause, effect)
            elif fixed[cause, effect]:
                marks[cause, effect] = False
            else:
                marks[effect, cause] = True
        return _orient_what_follows(marks, directed)


def _orient_what_follows(marks: np.ndarray, directed: nx.DiGraph) -> np.ndarray:
    """Meek's first two rules: an edge must make no cycle, and no collider that the data did not show."""
    apart = ~(marks | marks.T)
    while True:
        for one, other in np.argwhere(marks & marks.T).tolist():
            avoids_collider = any(apart[parent, other] for parent in directed.predecessors(one))
            if nx.has_path(directed, one, other) or (
                avoids_collider and not nx.has_path(directed, other, one)
            ):
                marks[other, one] = False
                directed.add_edge(one, other)
                break
        else:
            return marks
