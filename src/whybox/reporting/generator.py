"""What concepts add that come with a generator of images: mean edits and variants."""

from typing import Any

import numpy as np

from whybox.core.views import Picture
from whybox.reporting.limits import MOST_ITEMS
from whybox.reporting.panels import Panel, Panels
from whybox.reporting.sample import Sample, sampled


def mean_edit(sample: Sample, concept: int) -> Picture:
    """What adding the concept changes, on average over one batch of the inputs."""
    rows = np.arange(min(len(sample.codes), sample.engine.at_once))
    without, having = (sample.edited(rows, concept, code).pixels for code in (0, 1))
    return Picture.of_change((having - without).mean(axis=0))


def variants(sample: Sample, panels: Panels) -> list[dict[str, Any]]:
    def panel(image: np.ndarray, scores: np.ndarray) -> Panel:
        return panels.embed(Picture.of(image)) | {"label": ""} | panels.answer(scores)

    explainer: Any = sample.explainer
    swept = explainer.variants(sampled(explainer, sample.X, {}, sample.engine.at_once)[0])
    sweeps = zip(swept.names[:MOST_ITEMS], swept.images[:, 0], swept.probabilities[:, 0], strict=False)
    return [{"name": sample.label(name), "steps": list(map(panel, *steps))} for name, *steps in sweeps]
