"""Find small things that recur, such as stickers and watermarks, which k-means takes too few patches of.

A mark is a direction among whitened patches that each photograph either plainly has or plainly lacks.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from whybox.domains.image.parts.encoder import GRID
from whybox.tags import stored

SEARCHED = 300  # photographs in which every seed is tried, and from each of which two are taken
RAREST = 0.02  # the share of photographs that a mark, or any other part, must be on
REFINED, ROUNDS = 24, 4
SMALL, LARGEST = 0.1, 0.45  # shares of a photograph; a border is large
MOST_DOUBT, NO_DOUBT = 0.25, 0.04
EDGE = 0.33  # the score from which a patch lies in a mark, as a share of its best patch's


@stored("photo-marks")
@dataclass(frozen=True, eq=False)
class Marks:
    whitening: np.ndarray  # features × features
    directions: np.ndarray  # features × marks, scaled so that a mark's best patch usually scores 1
    thresholds: np.ndarray  # the score from which a photograph has each

    def shares(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The marks that a photograph has, and patches × those marks: how much of each patch they cover."""
        scores = self.scores(patches)
        marks = np.flatnonzero(_strength(scores) > self.thresholds)
        shares = (0.5 / EDGE * scores[:, marks] / _strength(scores[:, marks])).clip(0, 1)
        for share in shares.T:  # faint patches count only beside plain ones
            grid = share.reshape(GRID, GRID)
            joined = ndimage.binary_propagation(grid == 1, np.ones((3, 3)), grid > 0.4)
            share *= ndimage.maximum_filter(joined, 3).ravel()
        return marks, shares

    def scores(self, patches: np.ndarray) -> np.ndarray:
        """Patches × marks, for one photograph's centred patches."""
        return unit(patches @ self.whitening) @ self.directions


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None] + 1e-12)


def find_marks(patches: np.ndarray, whitening: np.ndarray, rng: np.random.Generator) -> Marks:
    """`patches` are photographs × patches × features, and centred."""
    white = np.stack([unit(each @ whitening) for each in patches])
    some = white[:SEARCHED]
    directions = _seeds(patches[:SEARCHED], some, rng)
    directions = _matches(some, directions)
    doubt = _split(_best(some, directions)[0])[2]
    directions = _distinct(directions[np.argsort(doubt, kind="stable")], 0.5)[:REFINED]
    for _ in range(ROUNDS):
        directions = _spread(white, directions)
    scores = _scores(white, directions)
    threshold, peak, doubt = _split(_strength(scores))
    present = _strength(scores) > threshold
    inside = (scores > EDGE * peak) & present[:, None]
    kept: list[int] = []
    for k in np.argsort(doubt, kind="stable"):
        own = inside[present[:, k], :, k]
        if len(own) < RAREST * len(white) or not _is_mark(own, doubt[k]):
            continue
        if (inside[..., k] & inside[..., kept].any(axis=-1)).sum() < 0.3 * own.sum():
            kept.append(k)
    return Marks(whitening, (directions[kept] / peak[kept, None]).T, threshold[kept] / peak[kept])


def _is_mark(inside: np.ndarray, doubt: float) -> bool:
    """Whether it is small or beyond doubt, and is more than the lone patches that a ViT keeps notes in."""
    grid = inside.reshape(-1, GRID, GRID)
    touching = (grid[:, 1:] & grid[:, :-1]).sum() + (grid[..., 1:] & grid[..., :-1]).sum()
    is_plain = doubt < MOST_DOUBT if inside.mean() < SMALL else doubt < NO_DOUBT and inside.mean() < LARGEST
    return bool(is_plain and touching > 0.5 * inside.sum())


def _seeds(patches: np.ndarray, white: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Patches that are most unlike the rest of their photograph."""
    odd = np.stack([np.linalg.norm(each - each.mean(axis=0), axis=1) for each in patches])
    top = np.argsort(-odd, axis=1)[:, :8]
    rows = np.arange(2 * SEARCHED) % len(patches)
    return white[rows, top[rows, rng.integers(top.shape[1], size=len(rows))]]


def _strength(scores: np.ndarray) -> np.ndarray:
    """How plainly a photograph shows each mark: the mean of its three best patches."""
    return np.partition(scores, -3, axis=-2)[..., -3:, :].mean(axis=-2)


def _scores(white: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return (white.reshape(-1, white.shape[2]) @ directions.T).reshape(*white.shape[:2], -1)


def _best(white: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Photographs × directions: the best patch's score, and its place."""
    found = [(each.max(axis=1), each.argmax(axis=1)) for each in (directions @ own.T for own in white)]
    best, places = map(np.array, zip(*found, strict=True))
    return best, places


def _matches(white: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Move each direction to the mean of its best matches, one from each of a few photographs."""
    best, places = _best(white, directions)
    rows = np.argsort(-best, axis=0)[: max(int(2 * RAREST * len(white)), 3)]
    return unit(white[rows, np.take_along_axis(places, rows, 0)].mean(axis=0))


def _split(best: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: a threshold between two modes, the upper mode, and how many lie near the threshold.

    That count is a share of those above the threshold.
    """
    high, low = np.quantile(best, [1 - RAREST, 0.2], axis=0)
    for _ in range(3):
        above = best > (high + low) / 2
        high, low = ((best * side).sum(axis=0) / side.sum(axis=0).clip(1) for side in (above, ~above))
    gap, columns = high - low, np.arange(best.shape[1])
    cuts = low + np.linspace(0.3, 0.7, 9)[:, None] * gap
    near = np.exp(-0.5 * ((best - cuts[:, None]) / (0.08 * gap + 1e-9)) ** 2).sum(axis=1)
    valley, smaller = near.argmin(axis=0), np.minimum(above.sum(axis=0), (~above).sum(axis=0))
    doubt = np.where(gap > 0.3 * high, (near[valley, columns] + 0.5) / smaller.clip(1e-9), np.inf)
    return low + 0.3 * gap, high, doubt


def _distinct(directions: np.ndarray, most_alike: float) -> np.ndarray:
    kept: list[int] = []
    for k, alike in enumerate(directions @ directions.T):
        kept += [k] if (alike[kept] < most_alike).all() else []
    return directions[kept]


def _spread(white: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Move each direction to the mean of all the patches that it covers, so that it takes in a whole mark."""
    scores = _scores(white, directions)
    best = _strength(scores)
    threshold, peak, _ = _split(best)
    inside = (scores > EDGE * peak) & (best > threshold)[:, None]
    return unit(inside.reshape(-1, len(directions)).T.astype(np.float32) @ white.reshape(-1, white.shape[2]))
