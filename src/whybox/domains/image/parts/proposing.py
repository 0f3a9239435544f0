"""Propose parts: learn them from a sample of photographs, and keep real examples of each."""

import numpy as np
from scipy.ndimage import center_of_mass

from whybox.core.candidates import Candidates, DiscoveryContext
from whybox.domains.image.parts.clusters import find_clusters
from whybox.domains.image.parts.describing import describe, edges, is_border
from whybox.domains.image.parts.donors import DONORS, Donor
from whybox.domains.image.parts.editing import on_map
from whybox.domains.image.parts.encoder import GRID, Encoder
from whybox.domains.image.parts.filters import grown
from whybox.domains.image.parts.marks import find_marks, unit
from whybox.domains.image.parts.parts import Parts
from whybox.domains.image.parts.reader import SIDE, Reader
from whybox.domains.image.photos import Photos

SAMPLE = 800
QUERIES = 3600  # about 40 photographs with each promising part, and 40 without
AXES = 128
BACKDROP = 0.15  # the share of a photograph from which a part off the main object is a background
RING, WITHIN = 4, 0.85  # pixels of the map around a mark, and the share of them that is nearly all
STEADY = 0.5
RAREST = 0.02  # the share of photographs that a part must be on


def propose_parts(context: DiscoveryContext[Photos]) -> Candidates:
    encoder = Encoder.of(context.encoder, context.device, context.settings.verbose)
    return Candidates(
        find_parts(context.inputs, encoder, np.random.default_rng(context.seed)), budget=QUERIES
    )


def find_parts(photos: Photos, encoder: Encoder, rng: np.random.Generator) -> Parts:
    """Every part that recurs in these photographs, whether or not a model uses it."""
    photos = photos.take(rng.permutation(len(photos))[:SAMPLE])
    reader, points = _learn(photos, encoder, rng)
    maps = np.array(list(reader.maps(photos)))
    areas = np.array([np.bincount(each.ravel(), minlength=reader.count) for each in maps]) / SIDE**2
    active = np.flatnonzero((areas > 0).sum(axis=0) >= max(RAREST * len(photos), 2)).tolist()
    descriptions, donors, foreign = [], [], []
    for part in active:
        rows = np.flatnonzero(areas[:, part])
        masks, mains = maps[rows] == part, on_map(maps[rows], reader.on_object)
        is_mark = part < reader.mark_count
        if is_mark:
            rest = mains | ((maps[rows] < reader.mark_count) & ~masks)
            belongs = _lies_within(masks, mains) or _moves_with(masks, rest)
        else:
            belongs = part in reader.on_object
        if not belongs:
            foreign.append(part)
        backdrop = part in foreign and not is_mark and masks.mean() > BACKDROP and not is_border(masks)
        noun = "background" if backdrop else "mark" if is_mark and part in foreign else "part"
        examples: list[int] = _examples(points[rows], masks).tolist()
        donors.append([Donor.cut(photos.picture(rows[at]), masks[at], mains[at], noun) for at in examples])
        descriptions.append(describe(photos.take(rows), masks, noun))
    blank = np.mean([photos.picture(at).mean(axis=(0, 1)) for at in range(min(len(photos), 100))], axis=0)
    return Parts(reader, active, descriptions, donors, foreign, blank)


def _lies_within(masks: np.ndarray, mains: np.ndarray) -> bool:
    """Whether a mark is nearly always surrounded by the main object, as an eye is and a sticker is not."""
    rings = np.array([grown(each, RING) & ~each for each in masks])
    return bool((rings & mains).sum() > WITHIN * rings.sum())


def _moves_with(masks: np.ndarray, rests: np.ndarray) -> bool:
    """Whether a mark keeps its place by the rest of the subject, as a roof does and a sticker does not."""
    both = rests.any(axis=(1, 2))
    if both.sum() < max(len(masks) / 2, 3):
        return True  # it is the subject
    own, rest = (np.array([*map(center_of_mass, each[both])]) for each in (masks, rests))
    offsets = own - rest, (own[:, None] - rest).reshape(-1, 2)  # within a photograph, and across two
    together, by_chance = (np.median(np.abs(each - np.median(each, axis=0)).sum(axis=1)) for each in offsets)
    return bool(together < STEADY * by_chance)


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
    return Reader(encoder, usual, axes, find_clusters(points, free, rng), marks), points


def _examples(points: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Positions of clear examples of a part, at even steps along the axis on which they vary most."""
    weights = masks.reshape(len(masks), GRID, SIDE // GRID, GRID, -1).mean(axis=(2, 4), dtype=np.float32)
    looks = unit(np.einsum("np,npd->nd", weights.reshape(len(masks), -1), points))
    areas = weights.mean(axis=(1, 2))
    clear = looks @ looks.mean(axis=0) * np.minimum(areas / np.quantile(areas, 0.6), 1)
    cut_off = edges(masks).mean(axis=1)
    clear *= 1 - (cut_off > 0) * 0.15 - 0.5 * cut_off
    best = np.argsort(-clear, kind="stable")[: max(len(masks) // 4, DONORS)]
    centred = looks[best] - looks[best].mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0], kind="stable")
    return best[order[((np.arange(DONORS) + 0.5) / DONORS * len(best)).astype(int)]]
