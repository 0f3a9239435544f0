"""Each concept: how it is defined, where it lives, and what its edits do."""

from dataclasses import replace
from typing import Any

import numpy as np

from whybox.core.views import Picture
from whybox.explainer.subsets import sampled
from whybox.reporting.embedding import Embedder
from whybox.reporting.levels import response
from whybox.reporting.limits import EXAMPLES, MOST_ITEMS
from whybox.reporting.panels import Panel, Panels
from whybox.reporting.sample import Sample
from whybox.reporting.trials import Trial, trials_of
from whybox.results.naming import in_turn


def summarise(
    sample: Sample, order: list[int], panels: Panels, tables: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """In `order`. Among many, a concept that the audit names is shown in full wherever it stands."""
    suspects = {each.concept for each in sample.audit.findings}
    leading = sorted(order, key=lambda k: sample.names[k] not in suspects)[:MOST_ITEMS]
    lesser = replace(panels, embed=Embedder(max(panels.embed.count, 3 * len(order) * EXAMPLES // 2)))
    trials = {k: trials_of(sample, k, _strongest(sample, k, tables)) for k in leading}
    return [
        _definition(sample, k, tables)
        | _measured(sample, k, panels if k in trials else lesser, trials.get(k))
        for k in order
    ]


def _strongest(sample: Sample, k: int, tables: list[dict[str, Any]]) -> list[int]:
    """A probe's values, from the largest effect down."""
    rows = tables[0]["rows"] if tables and sample.engine.concepts.probes[k] else []
    return [sample.values[k].index(each["value"]) for each in rows if each["concept"] == sample.names[k]]


def _definition(sample: Sample, k: int, tables: list[dict[str, Any]]) -> dict[str, Any]:
    explainer, name = sample.explainer, sample.names[k]
    stated = explainer.rules_.get(name)
    return {
        "name": name,
        "label": sample.labels[k],
        "description": explainer.descriptions_[k],
        "suggested": explainer.suggested_names_.get(name),
        "binary": sample.is_binary(k),
        "present": sample.present[:, k].mean(),
        "response": response(sample, k, tables),
        "reads": explainer.families_["reads"].get(name) if hasattr(explainer, "families_") else None,
        "columns": sample.columns[k],
        "rule": stated and stated.rule,
        "induced": k in explainer._fit.induced,
        "words": list(stated.words or [])[:MOST_ITEMS] if stated and sample.rows else [],
        "unless": list(stated.unless or [])[:MOST_ITEMS] if stated and sample.rows else [],
        "shortcut": any(each.code == "shortcut" and each.concept == name for each in sample.audit.findings),
    }


def _measured(sample: Sample, k: int, panels: Panels, tried: list[Trial] | None) -> dict[str, Any]:
    trials, full, output = tried or [], tried is not None, sample.output
    column = _column(sample, trials)
    if not output.exclusive or not (sample.sparse or len(output.shown) > 1):
        panels = replace(panels, column=column)
    shown = sample.rows and sample.is_marked(k) and sample.engine.concepts.visible[k]
    edits = [each.summary(sample, column) | {"pairs": _pairs(each, panels)} for each in trials]
    return {
        "full": full,
        "subject": output.subject(column),
        "controlled": sample.engine.concepts.controlled[k],
        "at_a_glance": sample.engine.concepts.controlled[k] or sample.engine.concepts.probes[k],
        "gallery": _examples(sample, k, panels, EXAMPLES if full else EXAMPLES // 2) if shown else [],
        "edits": edits,
        "mean_edit": _mean_edit(sample, k, panels),
    }


def _column(sample: Sample, trials: list[Trial]) -> int:
    """The score that the concept moves most. Of sparse concepts, the class that it speaks for."""
    output = sample.output
    moves = [each.moves.mean(axis=0) * (1 if each.code else -1) for each in trials]
    effect = np.sum([np.zeros(len(output.names)), *moves], axis=0)
    if sample.sparse and output.exclusive:
        return int(effect.argmax())
    return int(output.shown[np.abs(effect[output.shown]).argmax()])


def _pairs(trial: Trial, panels: Panels) -> list[list[Panel]]:
    def pair(at: int) -> list[Panel]:
        found = panels.pair(trial.rows[at], trial.concept, trial.code, trial.after[at], trial.discounted[at])
        return [each | {"changed": trial.counted[at] and "was" in each} for each in found]

    chosen = trial.worst if panels.sample.engine.concepts.probes[trial.concept] else trial.shown
    return [*map(pair, chosen() if panels.sample.rows else ())]


def _examples(sample: Sample, k: int, panels: Panels, count: int) -> list[Panel]:
    codes = sample.codes[:, k]
    rows = in_turn(np.flatnonzero(sample.present[:, k]), codes, count)
    found = panels.real(rows, [k]) if len(rows) else []
    labels = ("" if sample.is_binary(k) else str(sample.values[k][code]) for code in codes[rows])
    return [each | {"label": label} for each, label in zip(found, labels, strict=False)]


def _mean_edit(sample: Sample, k: int, panels: Panels) -> str | None:
    """What adding the concept changes, on average over one batch of the inputs."""
    if not sample.has_generator:
        return None
    rows = np.arange(min(len(sample.codes), sample.engine.at_once))
    without, having = (sample.edited(rows, k, code).pixels for code in (0, 1))
    return str(panels.embed(Picture.of_change((having - without).mean(axis=0)))["picture"])


def variants(sample: Sample, panels: Panels) -> list[dict[str, Any]]:
    def panel(image: np.ndarray, scores: np.ndarray) -> Panel:
        return panels.embed(Picture.of(image)) | {"label": ""} | panels.answer(scores)

    if not (sample.rows and sample.has_generator):
        return []
    explainer: Any = sample.explainer
    swept = explainer.variants(sampled(explainer, sample.X, {}, sample.engine.at_once)[0])
    sweeps = zip(swept.names[:MOST_ITEMS], swept.images[:, 0], swept.probabilities[:, 0], strict=False)
    return [{"name": sample.label(name), "steps": list(map(panel, *steps))} for name, *steps in sweeps]


def ignored(sample: Sample, embed: Embedder) -> list[dict[str, Any]]:
    """What went with a class in the fit, but did not move the model."""
    return [
        {name: getattr(each, name) for name in ("description", "goes_with", "changed", "evidence")}
        | (embed(Picture.of_change(1.0 * each.region[None])) if each.region.size else {"picture": None})
        | {"cutouts": [embed(Picture(cutout))["picture"] for cutout in each.cutouts if sample.rows]}
        for each in sample.explainer.ignored_[:MOST_ITEMS]
    ]
