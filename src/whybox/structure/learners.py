"""PC, GES and ICA-LiNGAM from causal-learn, from codes to marks. It is slow to import, so each does that."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from whybox.maths.independence import dependence
from whybox.structure.knowledge import Knowledge

MOST_CONDITIONS = 3  # tests on larger sets have too few rows in a cell to say anything
MOST_PARENTS = 4


def pc(codes: np.ndarray, knowledge: Knowledge, alpha: float) -> np.ndarray:
    """Spirtes, Glymour and Scheines (2000). Each test uses all the rows that have its columns."""
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.search.ConstraintBased import PC
    from causallearn.utils.cit import CIT_Base, register_ci_test
    from causallearn.utils.PCUtils.BackgroundKnowledge import BackgroundKnowledge

    class WithGaps(CIT_Base):
        method = "whybox"

        def __call__(self, one: int, other: int, given: Sequence[int] = ()) -> float:
            key = (min(one, other), max(one, other), tuple(sorted(given)))
            if key not in self.pvalue_cache:
                self.pvalue_cache[key] = dependence(self.data, *key)[0]
            return self.pvalue_cache[key]

    register_ci_test(WithGaps.method, WithGaps)
    known = BackgroundKnowledge()
    for one, other in np.argwhere(np.triu(knowledge.forbidden & knowledge.forbidden.T, 1)):
        ends = GraphNode(f"X{one + 1}"), GraphNode(f"X{other + 1}")
        known.add_forbidden_by_node(*ends).add_forbidden_by_node(*ends[::-1])
    found = PC.pc(
        np.asfortranarray(codes),
        alpha,
        WithGaps.method,
        uc_rule=1,  # judge a collider by the best separating set, which is steadier than by the first
        uc_priority=2,
        background_knowledge=known,
        show_progress=False,
        max_k=MOST_CONDITIONS,
    )
    return _marks(found.G.graph)


def ges(codes: np.ndarray) -> np.ndarray:
    """Chickering (2002), with the BDeu score."""
    from causallearn.search.ScoreBased import GES

    return _marks(GES.ges(codes.astype(np.int64), "local_score_BDeu", maxP=MOST_PARENTS)["G"].graph)


def lingam(codes: np.ndarray, seed: int) -> np.ndarray:
    """Shimizu, Hoyer, Hyvärinen and Kerminen (2006)."""
    from causallearn.search.FCMBased.lingam import ICALiNGAM

    # ICA cannot whiten two equal columns; a little noise separates them.
    data = codes + np.random.default_rng(seed).uniform(-1e-3, 1e-3, codes.shape)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return ICALiNGAM(random_state=seed).fit(data).adjacency_matrix_.T != 0


def _marks(ends: np.ndarray) -> np.ndarray:
    """causal-learn writes i → j as ends[i, j] = -1 and ends[j, i] = 1."""
    return (ends != 0) & ~((ends == 1) & (ends.T == -1))
