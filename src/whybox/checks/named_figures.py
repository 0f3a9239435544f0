"""The figures of an audit of named concepts. One that cannot be taken is not yielded."""

from collections.abc import Iterator

import numpy as np

from whybox.checks.questions import RULES
from whybox.checks.remainder import concept_design, explained, explained_by_the_rest
from whybox.checks.rules import rule_proposals
from whybox.checks.verdicts import Measured
from whybox.maths.independence import denied_independences
from whybox.outputs.numbers import listed, percent
from whybox.results import Evidence

FEWEST_ROWS = 50
UNSURE = 0.2  # half of a few rows may explain less than this of the other half by bad luck
CALIBRATION_BINS = 5


def reading(evidence: Evidence) -> Iterator[Measured]:
    """Accuracy and calibration, over the predicted concepts that these rows have labels for."""
    accuracy, majority, errors, lost = [], [], {}, []
    for k in np.flatnonzero(~evidence.exact & ((evidence.labels >= 0).sum(axis=0) >= FEWEST_ROWS)):
        known = evidence.labels[:, k] >= 0
        codes, soft = evidence.labels[known, k], evidence.soft[known, k]
        hot, shares = np.eye(soft.shape[1])[codes], np.bincount(codes, minlength=soft.shape[1]) / len(codes)
        accuracy.append(np.mean(soft.argmax(axis=1) == codes))
        majority.append(shares.max())
        errors[evidence.names[k]] = _calibration_error(soft, hot)
        # By Brier's score, since accuracy cannot tell a good reading of a rare concept from none.
        if shares.max() < 1 and np.sum((soft - hot) ** 2) >= np.sum((shares - hot) ** 2):
            lost.append(evidence.names[k])
    if accuracy:
        about = listed([repr(name) for name in lost] or [""])
        figures = float(np.mean(accuracy)), float(np.mean(majority))
        yield Measured("concept_accuracy", *figures, about, lost[0] if len(lost) == 1 else None, not lost)
        worst = max(errors, key=errors.__getitem__)
        yield Measured("calibration", errors[worst], 0.0, repr(worst), worst)


def _calibration_error(soft: np.ndarray, hot: np.ndarray) -> float:
    """The largest, over the values, of the binned gap between probability and frequency, beyond chance."""
    errors = []
    for chance, happened in zip(soft.T, hot.T, strict=True):
        bins = np.minimum(chance * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        gaps = np.abs(np.bincount(bins, chance - happened)) - np.sqrt(
            np.bincount(bins, chance * (1 - chance))
        )
        errors.append(gaps.clip(0).sum() / len(chance))
    return float(max(errors))


def scoring(evidence: Evidence) -> Iterator[Measured]:
    if evidence.scores is None or evidence.linked is None or evidence.fidelity is None:
        return
    (figure, constant), told = evidence.fidelity, "and the context" if evidence.context.shape[1] else "alone"
    yield Measured("fidelity", figure, constant, told, passed=figure > constant)
    if len(evidence.scores) < FEWEST_ROWS:
        return
    design = concept_design(evidence.codes, evidence.sizes, evidence.context)
    together = explained(design, evidence.linked)
    if together < UNSURE:
        together = explained_by_the_rest(design, evidence.linked)
    about = ""
    if not RULES["completeness"].passes(together):
        for each in rule_proposals(evidence, 1):
            about = f" A concept for '{each.description}' would add {percent(each.gain)}."
    if evidence.context.shape[1]:
        context = explained(
            np.column_stack([np.ones(len(evidence.codes)), evidence.context]), evidence.linked
        )
        yield Measured("completeness_with_context", together, max(together - context, 0.0), about)
    else:
        yield Measured("completeness", together, 0.0, about)
    if evidence.uses_soft or not evidence.exact.all():
        yield Measured("leakage" if evidence.uses_soft else "degree", leakage(evidence), 0.0)
    yield from _circularity(evidence)


def leakage(evidence: Evidence) -> float:
    """R² from the soft concepts, less R² from the same concepts made discrete."""
    assert evidence.linked is not None
    discrete = concept_design(evidence.soft.argmax(axis=2), evidence.sizes, evidence.context[:, :0])
    real = np.arange(1, evidence.soft.shape[2]) < evidence.sizes[:, None]
    soft = evidence.soft[:, :, 1:][:, real]
    if evidence.uses_soft:  # its edges carry logits
        logs = np.log(evidence.soft.clip(1e-12))
        soft = np.hstack([soft, (logs[:, :, 1:] - logs[:, :, :1])[:, real]])
    return max(
        explained(np.hstack([discrete, soft]), evidence.linked) - explained(discrete, evidence.linked), 0.0
    )


def _circularity(evidence: Evidence) -> Iterator[Measured]:
    """How nearly a binary label is "the score is above some cut", where rows lie thick around the cut."""
    assert evidence.linked is not None
    found = {}
    for k in np.flatnonzero((evidence.sizes == 2) & ~evidence.exact):
        known = evidence.labels[:, k] >= 0
        score, codes = evidence.linked[known, -1], evidence.labels[known, k]
        if np.bincount(codes, minlength=2).min() < FEWEST_ROWS // 2:
            continue
        high = codes == int(score[codes == 1].mean() > score[codes == 0].mean())
        cut, fewer = np.quantile(score, 1 - high.mean()), min(high.sum(), (~high).sum())
        # A concept that truly decides the score leaves a gap around the cut; a label made from it does not.
        near = np.abs(score - cut) < 0.25 * score.std()
        thick = min(np.sum(near & high), np.sum(near & ~high)) > 0.05 * fewer
        found[evidence.names[k]] = thick * max(1 - np.sum((score > cut) != high) / (2 * fewer), 0.0)
    if found:
        worst = max(found, key=found.__getitem__)
        yield Measured("circularity", float(found[worst]), 1.0, repr(worst), worst)


def structure(evidence: Evidence) -> Iterator[Measured]:
    """Predicted concepts depend on each other through the inputs, so only labels can test a graph."""
    names, linked = evidence.names, ~np.isin(np.arange(len(evidence.names)), evidence.apart)
    labels, whole = np.where(linked, evidence.labels, -1), (evidence.labels[:, linked] >= 0).all(axis=1)
    if linked.sum() < 2:
        return
    fair = whole.sum() >= FEWEST_ROWS and (not evidence.selected or whole.mean() > 0.95)
    found = [] if evidence.selected else [evidence.denied, *evidence.also_denied]
    found += denied_independences(evidence.graph, names, labels, evidence.context) if fair else []
    if fair or found:
        grave = [
            each for each in sorted(found, reverse=True) if not RULES["denied_independence"].passes(each[0])
        ]
        pairs = dict.fromkeys(f"{names[min(two)]!r} from {names[max(two)]!r}" for _, *two in grave)
        yield Measured("denied_independence", max(found, default=[0.0])[0], 0.0, listed([*pairs] or [""]))
    # Concepts that an edge without a direction joins are known to go together.
    oriented = all(each for _, _, each in evidence.graph.edges(data="oriented", default=True))
    if (fair or evidence.uses_soft) and oriented:
        rows = whole | evidence.uses_soft
        owner, value = np.nonzero(np.arange(1, evidence.noise.shape[2]) < (evidence.sizes * linked)[:, None])
        context = np.column_stack([np.ones(rows.sum()), evidence.context[rows]])
        noise = evidence.noise[rows][:, owner, value + 1]
        noise -= context @ np.linalg.lstsq(context, noise)[0]
        noise /= np.linalg.norm(noise, axis=0) + 1e-6
        chance = 3 * np.sqrt((noise**2).T @ noise**2)
        excess = (np.abs(noise.T @ noise) - chance).clip(0) * (owner[:, None] != owner)
        if excess.size:
            one, other = owner[list(np.unravel_index(excess.argmax(), excess.shape))]
            yield Measured(
                "exogenous_dependence", float(excess.max()), 0.0, f"{names[one]!r} and {names[other]!r}"
            )


def edits(evidence: Evidence) -> Iterator[Measured]:
    def worst(values: np.ndarray) -> tuple[str, str]:
        name = evidence.names[np.bincount(evidence.changed, values).argmax()]
        return repr(name), name

    if not len(evidence.changed):
        return
    yield Measured("unsupported", float(1 - evidence.supported.mean()), 0.0, *worst(~evidence.supported))
    if evidence.on_black_box is None:
        return
    yield Measured("achieved", float(evidence.achieved.mean()), 1.0, *worst(~evidence.achieved))
    error, change = (
        np.abs(evidence.on_surrogate - evidence.on_black_box).sum(axis=1),
        np.abs(evidence.on_black_box).sum(),
    )
    yield Measured(
        "edit_disagreement", float(error.sum() / max(change, 1e-3 * len(error))), 1.0, *worst(error)
    )


def rewritten(evidence: Evidence) -> Iterator[Measured]:
    """What edits of words did. Each figure is the worst concept's, since an editor may fail at only one."""
    if (edits := evidence.rewritten) is None:
        return
    concepts, owner, counts = np.unique(edits.concept, return_inverse=True, return_counts=True)

    def worst(faults: np.ndarray) -> tuple[float, str]:
        shares = np.bincount(owner, faults) / counts
        return float(shares.max()), evidence.names[concepts[shares.argmax()]]

    if len(evidence.names) > 1:
        for key, faults in {"least_achieved": ~edits.achieved, "others_kept": ~edits.kept}.items():
            share, name = worst(faults)
            yield Measured(key, 1 - share, 1.0, repr(name), name)
    share, name = worst(edits.strayed)
    yield Measured("strayed", share, 0.0, repr(name), name)


def drift(evidence: Evidence) -> Iterator[Measured]:
    if len(evidence.codes) >= FEWEST_ROWS and len(evidence.drift):
        # About the largest distance that chance gives among some hundred features, each in eight bins.
        chance = 2.3 * np.sqrt(1 / len(evidence.codes) + 1 / evidence.fit_rows)
        yield Measured(
            "drift", max(float(evidence.drift.max() - chance), 0.0), 0.0, repr(evidence.drift.idxmax())
        )
