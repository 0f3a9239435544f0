"""GES and ICA-LiNGAM from causal-learn, from codes to marks. It is slow to import, so each does that."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

MOST_PARENTS = 4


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
