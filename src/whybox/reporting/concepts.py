"""Each concept: how it is defined, where it lives, and what its edits do."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whybox.core.views import Picture
from whybox.engine import controls
from whybox.errors import WhyboxError
from whybox.explainer.alignment import aligned
from whybox.io.frames import take
from whybox.plots.pictures import difference
from whybox.reporting.embedding import Embedder
from whybox.reporting.panels import Panel, Panels
from whybox.reporting.sample import Sample, in_turn
from whybox.reporting.trials import Trial, trials_of

LEADING = 12  # concepts that are edited and shown in full; the others have a few examples
EXAMPLES = 6
MOST_VALUES = 4  # to which one concept is set
MOST_LISTED = 20  # words, ignored traits, and concepts that mend mistakes


def summarise(sample: Sample, order: list[int], panels: Panels) -> list[dict[str, Any]]:
    """In `order`. Among many, a concept that the audit names is shown in full wherever it stands."""
    suspects = {each.concept for each in sample.audit.findings}
    leading = sorted(order, key=lambda k: sample.names[k] not in suspects)[:LEADING]
    lesser = replace(panels, embed=Embedder(max(panels.embed.count, 3 * len(order) * EXAMPLES // 2)))
    attributions = {} if sample.sparse else sample.explainer.attributions(sample.X, **sample.known).mean()
    return [
        _definition(sample, k)
        | _measured(sample, k, panels if k in leading else lesser, k in leading)
        | {"attribution": attributions.get(sample.names[k])}
        for k in order
    ]


def _definition(sample: Sample, k: int) -> dict[str, Any]:
    explainer, name, codes = sample.explainer, sample.names[k], sample.codes[:, k]
    stated, table = explainer.rules_.get(name), getattr(explainer._fit, "rules", None)
    values, present = explainer.concept_values_[name], codes != explainer._fit.references[k]
    typical = pd.Series(present).groupby(sample.groups).mean()
    return {
        "name": name,
        "label": sample.labels[k],
        "description": explainer.descriptions_[k],
        "suggested": explainer.suggested_names_.get(name),
        "binary": sample.is_binary(k),
        "present": present.mean(),
        "shares": {value: np.mean(codes == code) for code, value in enumerate(values) if code in codes},
        "typical_of": [sample.output.groups[each] for each in typical.index[typical > 0.5]],
        "flow": explainer.flows_[name],
        "unreliable": explainer.unreliable_.get(name),
        "columns": sample.columns[k],
        "place": ", ".join(sample.columns[k] or []),
        "rule": stated and stated.rule,
        "words": list(stated.words or [])[:MOST_LISTED] if stated and sample.rows else [],
        "unless": list(stated.unless or [])[:MOST_LISTED] if stated and sample.rows else [],
        "from_labels": bool(stated and table) and k in table.induced,
        "group": bool(stated and table) and k in table.places and stated.rule is None,
        "shortcut": any(each.code == "shortcut" and each.concept == name for each in sample.audit.findings),
    }


def _measured(sample: Sample, k: int, panels: Panels, full: bool) -> dict[str, Any]:
    trials, output = trials_of(sample, k, MOST_VALUES) if full else [], sample.output
    column = _column(sample, trials)
    if not output.exclusive or not (sample.sparse or len(output.shown) > 1):
        panels = replace(panels, column=column)
    shown = sample.rows and sample.is_marked(k) and sample.engine.concepts.visible[k]
    edits = [
        each.summary(sample, column)
        | {"pairs": [_pair(each, at, panels) for at in each.shown()] if sample.rows else []}
        for each in trials
    ]
    return {
        "full": full,
        "subject": output.subject(column),
        "controlled": sample.engine.concepts.controlled[k],
        "gallery": _examples(sample, k, panels, EXAMPLES if full else EXAMPLES // 2) if shown else [],
        "edits": edits,
        "transitions": [move | {"set_to": each["set_to"]} for each in edits for move in each["transitions"]],
    }


def _column(sample: Sample, trials: list[Trial]) -> int:
    """The score that the concept moves most. Of sparse concepts, the class that it speaks for."""
    output = sample.output
    effect = sum(
        (each.moves.mean(axis=0) * (1 if each.code else -1) for each in trials), np.zeros(len(output.names))
    )
    if sample.sparse and output.exclusive:
        return int(effect.argmax())
    return int(output.shown[np.abs(effect[output.shown]).argmax()])


def _pair(trial: Trial, at: int, panels: Panels) -> list[Panel]:
    return panels.pair(trial.rows[at], trial.concept, trial.code, trial.after[at], trial.discounted[at])


def _examples(sample: Sample, k: int, panels: Panels, count: int) -> list[Panel]:
    codes = sample.codes[:, k]
    rows = np.flatnonzero(codes != sample.explainer._fit.references[k])
    if sample.sparse and len(rows := rows[: 2 * count]):  # those in which it is largest, to be made out
        area = controls.area(sample.engine, rows, np.tile(np.arange(len(sample.names)) == k, (len(rows), 1)))
        rows = rows[np.argsort(-area, kind="stable")]
    rows = in_turn(rows, codes, count)
    found = panels.real(rows, [k]) if len(rows) else []
    labels = ("" if sample.is_binary(k) else sample.value(k, code) for code in codes[rows])
    return [each | {"label": label} for each, label in zip(found, labels, strict=False)]


def ignored(sample: Sample, embed: Embedder) -> list[dict[str, Any]]:
    """What went with a class in the fit, but did not move the model."""
    return [
        {name: getattr(each, name) for name in ("description", "goes_with", "changed", "evidence")}
        | (embed(difference(each.region[None].astype(float))) if each.region.size else {"picture": None})
        | {"cutouts": [embed(Picture(cutout))["picture"] for cutout in each.cutouts if sample.rows]}
        for each in sample.explainer.ignored_[:MOST_LISTED]
    ]


def mistakes(sample: Sample) -> list[dict[str, Any]] | None:
    X, y = sample.X, sample.y
    if y is None or not sample.names:
        return None
    if not sample.engine.concepts.controlled.any():
        raise WhyboxError("y= ranks concepts that can be removed, such as parts or phrases. Leave it out.")
    if sample.engine.model is None:
        return None
    if isinstance(y, pd.Series) and (y := aligned(y, X, "y")).notna().any():  # some inputs may have none
        X, y = take(X, np.flatnonzero(y.notna())), y.dropna()
    frame = sample.explainer.mistakes(X, y).drop(columns="description")
    frame = frame[frame["mended"] > frame["control"]].head(MOST_LISTED)
    return frame.assign(concept=frame["concept"].map(sample.label)).to_dict("records")
