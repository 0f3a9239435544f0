"""What concepts add that come with a generator of images: mean edits, reconstructions and variants."""

from typing import Any

import numpy as np

from whybox.core.candidates import Discovered
from whybox.core.views import Picture
from whybox.plots.galleries import examples
from whybox.plots.pictures import difference
from whybox.reporting.concepts import EXAMPLES, MOST_LISTED
from whybox.reporting.panels import Panel, Panels
from whybox.reporting.sample import Sample, sampled


def summarise(sample: Sample, panels: Panels) -> tuple[dict[str, dict[str, Any]], list[dict[str, Any]]]:
    """The additions to each concept, by its name; and the variants."""
    concepts, first = sample.engine.concepts, sample.engine.query.inputs.take(np.arange(1))
    if not sample.names or not isinstance(concepts, Discovered) or concepts.decode(first, None) is None:
        return {}, []
    explainer: Any = sample.explainer
    X, _ = sampled(explainer, sample.X, {}, explainer._domain.at_once)
    flips, found = explainer.flips(X), {}

    def panel(image: np.ndarray, scores: np.ndarray, label: str) -> Panel:
        return panels.embed(Picture.of(image)) | {"label": label} | panels.answer(scores)

    for k, name in enumerate(sample.names):
        has, claims = flips.concepts[name].to_numpy(), flips.claims[:, k]
        adding = (flips.edits[:, k] - flips.images) * np.where(has, -1, 1).astype("float32")[
            :, None, None, None
        ]
        found[name] = {
            "claimed": np.sum(claims >= 0),
            "confirmed": np.sum(flips.output.group(flips.after[:, k]) == claims),
            "mean_edit": panels.embed(difference(adding.mean(axis=0)))["picture"],
            "reconstructions": [
                [
                    panel(flips.decoded[row], flips.decoded_before[row], "redrawn"),
                    panel(
                        flips.decoded_edits[row, k],
                        flips.decoded_after[row, k],
                        sample.setting(k, 1 - has[row]),
                    ),
                ]
                for row in examples(flips, k, EXAMPLES * sample.rows)
            ],
        }
    if not sample.rows:
        return found, []
    swept = explainer.variants(X)
    sweeps = zip(swept.names[:MOST_LISTED], swept.images[:, 0], swept.probabilities[:, 0], strict=False)
    return found, [
        {
            "name": sample.label(name),
            "steps": [panel(*each, "") for each in zip(images, answers, strict=True)],
        }
        for name, images, answers in sweeps
    ]
