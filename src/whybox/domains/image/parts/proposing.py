"""Propose parts: learn them from a sample of photographs, and keep real examples of each."""

import numpy as np

from whybox.core.candidates import Candidates, DiscoveryContext
from whybox.domains.image.parts.clusters import find_clusters
from whybox.domains.image.parts.describing import describe
from whybox.domains.image.parts.donors import DONORS, Donor
from whybox.domains.image.parts.editing import on_map
from whybox.domains.image.parts.encoder import GRID, Encoder
from whybox.domains.image.parts.marks import RAREST, find_marks, unit
from whybox.domains.image.parts.parts import Parts
from whybox.domains.image.parts.reader import SIDE, Reader
from whybox.domains.image.parts.stamps import is_stamp
from whybox.domains.image.photos import Photographs, Photos

QUERIES = 3600  # about 20 photographs with each part and 20 without, and a control for each
AXES = 128


def propose_parts(context: DiscoveryContext[Photos]) -> Candidates:
    encoder = Encoder.of(context.encoder, context.device, context.settings.verbose)
    rng = np.random.default_rng(context.seed)
    return Candidates(find_parts(context.inputs, encoder, rng), budget=QUERIES)


def find_parts(photos: Photos, encoder: Encoder, rng: np.random.Generator) -> Parts:
    """Every part that recurs in these photographs, whether or not a model uses it."""
    photos = photos.take(rng.permutation(len(photos))[: Photographs.most_fitted])
    reader, points = _learn(photos, encoder, rng)
    maps = np.array(list(reader.maps(photos)))
    areas = np.array([np.bincount(each.ravel(), minlength=reader.count) for each in maps]) / SIDE**2
    active = np.flatnonzero((areas > 0).sum(axis=0) >= max(RAREST * len(photos), 2)).tolist()
    things = [*range(reader.mark_count), *reader.on_object]
    stamped = [part for part in active if part < reader.mark_count and is_stamp(maps, areas, part, things)]
    descriptions, donors, some = [], [], Photographs.sample
    for part in active:
        rows = np.flatnonzero(areas[:, part])
        masks, noun = maps[rows] == part, "mark" if part in stamped else "part"
        examples: list[int] = rows[_examples(points[rows], masks)].tolist()
        cuts = ((photos.picture(at), maps[at] == part, on_map(maps[at], reader.on_object)) for at in examples)
        donors.append([Donor.cut(*each, part in stamped) for each in cuts])
        descriptions.append(describe(photos.take(rows[:some]), masks[:some], noun))
    blank = np.mean([photos.picture(at).mean(axis=(0, 1)) for at in range(min(len(photos), some))], axis=0)
    return Parts(reader, active, descriptions, donors, stamped, blank)


def _learn(photos: Photos, encoder: Encoder, rng: np.random.Generator) -> tuple[Reader, np.ndarray]:
    """The reader, and the photographs' patches as it clusters them."""
    patches = np.array(list(encoder.patches(photos)))
    usual = patches.mean(axis=0)
    patches -= usual
    some = patches.reshape(-1, patches.shape[2])[::3]
    variances, axes = np.linalg.eigh((some.T @ some).astype(float) / len(some))
    whitening = (axes / np.sqrt(variances + 0.1 * variances.mean() + 1e-20)).astype(np.float32)
    marks, axes = find_marks(patches, whitening, rng), axes[:, -AXES:].astype(np.float32)
    points = unit(patches @ axes)
    free = np.array([marks.shares(each)[1].max(axis=1, initial=0) < 0.5 for each in patches])
    return Reader(encoder, usual, axes, find_clusters(points, free, int(rng.integers(2**31))), marks), points


def _examples(points: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Positions of clear examples of a part, at even steps along the axis on which they vary most."""
    weights = masks.reshape(len(masks), GRID, SIDE // GRID, GRID, -1).mean(axis=(2, 4), dtype=np.float32)
    looks = unit(np.einsum("np,npd->nd", weights.reshape(len(masks), -1), points))
    areas = weights.mean(axis=(1, 2))
    clear = looks @ looks.mean(axis=0) * np.minimum(areas / np.quantile(areas, 0.6), 1)
    cut_off = np.hstack([masks[:, 0], masks[:, -1], masks[..., 0], masks[..., -1]]).mean(axis=1)
    clear *= 1 - (cut_off > 0) * 0.15 - 0.5 * cut_off
    best = np.argsort(-clear, kind="stable")[: max(len(masks) // 4, DONORS)]
    centred = looks[best] - looks[best].mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0], kind="stable")
    return best[order[((np.arange(DONORS) + 0.5) / DONORS * len(best)).astype(int)]]
