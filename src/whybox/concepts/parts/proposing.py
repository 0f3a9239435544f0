"""Propose parts: learn them from a sample of photographs, and keep real examples of each."""

import numpy as np

from whybox.concepts.candidates import Candidates, Study
from whybox.concepts.parts.clusters import find_clusters
from whybox.concepts.parts.describing import describe
from whybox.concepts.parts.donors import Donor
from whybox.concepts.parts.editing import on_map
from whybox.concepts.parts.encoder import GRID, Encoder
from whybox.concepts.parts.filters import stretched
from whybox.concepts.parts.marks import find_marks, unit
from whybox.concepts.parts.parts import Parts
from whybox.concepts.parts.reader import SIDE, Reader
from whybox.modalities.photos import Photos

SAMPLE = 800
AXES = 128
DONORS = 7
RAREST = 0.02  # the share of photographs that a part must be on


def propose_parts(study: Study[Photos]) -> Candidates:
    encoder = Encoder.of(study.encoder, study.device, study.settings.verbose)
    return Candidates(find_parts(study.inputs, encoder, np.random.default_rng(study.seed)))


def find_parts(photos: Photos, encoder: Encoder, rng: np.random.Generator) -> Parts:
    """Every part that recurs in these photographs, whether or not a model uses it."""
    photos = photos.take(rng.permutation(len(photos))[:SAMPLE])
    reader, points = _learn(photos, encoder, rng)
    maps = np.array(list(reader.maps(photos)))
    areas = np.array([np.bincount(each.ravel(), minlength=reader.count) for each in maps]) / SIDE**2
    active = np.flatnonzero((areas > 0).sum(axis=0) >= max(RAREST * len(photos), 2)).tolist()
    descriptions, donors = [], []
    for part in active:
        rows = np.flatnonzero(areas[:, part])
        masks = maps[rows] == part
        examples = _examples(points[rows], masks)
        pictures = [photos.picture(rows[at]) for at in examples]
        whole = part >= reader.mark_count and part not in reader.on_object and masks.mean() > 0.15
        donors.append(
            [
                Donor.cut(picture, masks[at], on_map(maps[rows[at]], reader.on_object), whole)
                for picture, at in zip(pictures, examples, strict=True)
            ]
        )
        colours = [
            stretched(photos.picture(row), (SIDE, SIDE))[mask]
            for row, mask in zip(rows[:24], masks[:24], strict=True)
        ]
        colours = np.concatenate([each[np.linspace(0, len(each) - 1, 100).astype(int)] for each in colours])
        descriptions.append(describe(colours, masks, "background" if whole else "part"))
    blank = np.mean([photos.picture(at).mean(axis=(0, 1)) for at in range(min(len(photos), 100))], axis=0)
    return Parts(reader, active, descriptions, donors, blank)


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
    """Positions of clear examples of a part, at even steps along the axis on which their features vary most."""
    weights = masks.reshape(len(masks), GRID, SIDE // GRID, GRID, -1).mean(axis=(2, 4), dtype=np.float32)
    looks = unit(np.einsum("np,npd->nd", weights.reshape(len(masks), -1), points))
    areas = weights.mean(axis=(1, 2))
    clear = looks @ looks.mean(axis=0) * np.minimum(areas / np.quantile(areas, 0.6), 1)
    cut_off = np.concatenate([masks[:, 0], masks[:, -1], masks[..., 0], masks[..., -1]], axis=1).mean(axis=1)
    clear *= 1 - (cut_off > 0) * 0.15 - 0.5 * cut_off
    best = np.argsort(-clear, kind="stable")[: max(len(masks) // 4, DONORS)]
    centred = looks[best] - looks[best].mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0], kind="stable")
    return best[order[((np.arange(DONORS) + 0.5) / DONORS * len(best)).astype(int)]]
