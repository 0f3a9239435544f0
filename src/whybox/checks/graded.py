"""The figures of discovered concepts that each move a score by degrees, and do not make up classes."""

import numpy as np

from whybox.checks.remainder import concept_design, explained
from whybox.results import Flips


def graded_figures(flips: Flips) -> dict[str, float]:
    codes, link = flips.concepts.to_numpy(), flips.output.link
    if not codes.size:
        return {}
    before, after = link(flips.before), link(flips.after.reshape(codes.size, -1)).reshape(flips.after.shape)
    measured = (after - before[:, None]) * (1 - 2 * codes)[:, :, None]  # from lacking a concept to having it
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(codes)), codes]), before)[0][1:]
    # A concept weighs by how much it varies, so that one which few inputs have cannot add noise.
    weighed, spread = expected * codes.var(axis=0)[:, None], np.sqrt(before.var(axis=0).sum())
    with np.errstate(all="ignore"):
        moved = np.linalg.norm(measured, axis=2).mean(axis=0) / spread
        borne_out = np.sum(weighed * measured.mean(axis=0)) / np.sum(weighed * expected)
    design = concept_design(codes, np.full(codes.shape[1], 2), before[:, :0])
    return {
        "completeness": explained(design, before) if spread and len(codes) > 2 * design.shape[1] else np.nan,
        "borne_out": borne_out,
        "achieved": np.nan if flips.achieved is None else flips.achieved.mean(),
        **{f"moved[{name}]": each for name, each in zip(flips.concepts, moved, strict=True)},
    }
