"""The part of a report about concepts that were discovered in images."""

from typing import Any

import numpy as np

from whybox.domains.image.images import as_images
from whybox.outputs.numbers import counted, listed, percent
from whybox.plots.galleries import examples
from whybox.plots.pictures import difference, rgb
from whybox.plots.transitions import LEAST_SHARE, plot_one
from whybox.reporting.choosing import CASES
from whybox.reporting.embedding import Thumbnails, drawing
from whybox.reporting.image_cases import answer, discounted, image_cases
from whybox.results import Audit, Flips, Ignored, Transitions, Variants

GALLERY = 8
MOST_IMAGES = 500
MOST_VALUES = 2**25  # of edits held at once


def summarise(finder: Any, X: Any, _: dict[str, Any], audit: Audit, rows: bool) -> dict[str, Any]:
    images, count = as_images(X, finder.format_), len(finder.concept_names_)
    most = int(np.clip(MOST_VALUES // (np.prod(images.format.shape) * (count + 1)), 16, MOST_IMAGES))
    images = images[np.sort(np.random.default_rng(0).permutation(len(images))[:most])]
    body: dict[str, Any] = {
        "kind": "discovered",
        "classes": finder.classes_,
        "inputs": counted(len(images), "image"),
    }
    thumb = Thumbnails.sharing(count * (6 * GALLERY + 10) + 40 + CASES * (2 * count + 2))
    body["ignored"] = [_ignored(each, thumb) for each in finder.ignored_]
    if not count:
        finding = ["No concept was found, so there is no explanation to give."]
        return body | {"finding": finding, "measured_on": None, "concepts": [], "variants": [], "cases": []}
    flips, transitions = finder.flips(images), finder.transitions(images)
    concepts = [
        _concept(flips, at, finder.descriptions_[at], thumb)
        | {"flow": finder.flows_.iloc[at]}
        | {"transitions": _transitions(transitions, at)}
        | {"gallery": _gallery(flips, at, thumb, False) if rows else []}
        | {"reconstructions": _gallery(flips, at, thumb, True) if rows else []}
        for at in range(count)
    ]
    return body | {
        "finding": _finding(concepts, flips, audit),
        "measured_on": flips.measured_on,
        "concepts": concepts,
        "variants": _variants(finder.variants(images), thumb) if rows else [],
        **(image_cases(finder, images, flips, thumb) if rows else {"cases": []}),
    }


def _finding(concepts: list[dict[str, Any]], flips: Flips, audit: Audit) -> list[str]:
    names = [f"{each['name']} [{each['description']}]" for each in concepts]
    shown = listed(names) if len(names) <= 4 else f"{', '.join(names[:3])} and {len(names) - 3} more"
    classes = (
        listed([str(each) for each in flips.output.groups])
        if len(flips.output.groups) <= 6
        else "its classes"
    )
    finding = [f"To tell {classes} apart, the model relies on {counted(len(names), 'concept')}: {shown}."]
    if "confirmed" in audit.figures:
        agreement, confirmed = (percent(audit.figures[name]) for name in ("agreement", "confirmed"))
        finding.append(
            f"The concepts alone tell the model's class for {agreement} of the images. When one was added to "
            f"or taken from a real image, the {flips.measured_on} gave the expected class {confirmed} of the "
            "time."
        )
    if share := audit.figures.get("discounted"):
        finding[-1] += (
            f" But {percent(share)} of the removals that change the class are no evidence, since a blank "
            "image or the same edit in the wrong place does as much."
        )
    return finding


def _concept(flips: Flips, at: int, description: str, thumb: Thumbnails) -> dict[str, Any]:
    present, claims = flips.concepts.iloc[:, at].to_numpy(), flips.claims[:, at]
    adding = (flips.edits[:, at] - flips.images) * np.where(present, -1, 1).astype("float32")[
        :, None, None, None
    ]
    decided, claimed = flips.output.group(flips.before), claims >= 0
    borne_out = flips.output.group(flips.after[:, at]) == claims
    shares = {int(each): present[decided == each].mean() for each in np.unique(decided)}
    return {
        "name": flips.concepts.columns[at],
        "description": description,
        "present": present.mean(),
        "typical_of": [flips.output.groups[each] for each, share in shares.items() if share > 0.5],
        "claimed": claimed.sum(),
        "confirmed": sum(not discounted(flips, row, at) for row in np.flatnonzero(borne_out).tolist()),
        "mean_edit": thumb(difference(adding[claimed if claimed.any() else slice(None)].mean(0))),
    }


def _ignored(trait: Ignored, thumb: Thumbnails) -> dict[str, Any]:
    return {
        "description": trait.description,
        "goes_with": trait.goes_with,
        "changed": trait.changed,
        "picture": thumb(difference(trait.region[None].astype(float))),
    }


def _gallery(flips: Flips, at: int, thumb: Thumbnails, decoded: bool) -> list[dict[str, Any]]:
    images, edits = (flips.decoded, flips.decoded_edits) if decoded else (flips.images, flips.edits)
    before, after = (flips.decoded_before, flips.decoded_after) if decoded else (flips.before, flips.after)
    return [
        {
            "present": bool(flips.concepts.iloc[row, at]),
            "image": thumb(rgb(images[row])),
            "difference": thumb(difference(edits[row, at] - images[row])),
            "edit": thumb(rgb(edits[row, at])),
            "before": answer(flips.output, before[row]),
            "after": answer(flips.output, after[row, at]),
            "expected": flips.output.groups[flips.claims[row, at]] if flips.claims[row, at] >= 0 else None,
            "discounted": "" if decoded else discounted(flips, row, at),
        }
        for row in examples(flips, at, GALLERY)
    ]


def _transitions(transitions: Transitions, at: int) -> dict[str, Any]:
    shares, classes = np.nan_to_num(transitions.shares[at]), transitions.classes
    moves = [
        {
            "on": bool(value),
            "from": classes[source],
            "to": classes[target],
            "share": shares[value, source, target],
        }
        for value, source, target in np.argwhere(shares >= LEAST_SHARE)
        if source != target
    ]
    return {"moves": sorted(moves, key=lambda each: -each["share"])[:40]} | drawing(plot_one(transitions, at))


def _variants(variants: Variants, thumb: Thumbnails) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "steps": [
                {"image": thumb(rgb(image)), "answer": answer(variants.output, probabilities)}
                for image, probabilities in zip(
                    variants.images[at, 0], variants.probabilities[at, 0], strict=True
                )
            ],
        }
        for at, name in enumerate(variants.names[:20])
    ]
