"""Split the change in a mean between two samples among the concepts, by path analysis.

A concept's part is the change in its rates that its parents in the graph do not account for, times its total
effect. That follows from its direct effect and those of its descendants, which are measured by edits. A loss
has no edit, since an edited input has no outcome; it and logged scores are regressed on the concepts.
"""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.engine.reliance import reliance
from whybox.errors import WhyboxError, warn
from whybox.explainer.gaps import CARRIES, most_changed
from whybox.explainer.mistakes import losses, outcomes, own_scores
from whybox.maths.additive import one_hot
from whybox.maths.graph import followed
from whybox.maths.jackknife import blocks_of, interval, leaving_out
from whybox.maths.magnitudes import FEWEST_NAMED
from whybox.outputs import Scale
from whybox.outputs.numbers import few, percent, signed
from whybox.results.sentences import MOST_NAMED

BLOCKS = 20  # of each sample: all regressions are solved again without each
OTHER, OBSERVED = "(other)", "observed values"
COLUMNS = ["concept", "class", "change", "lower", "upper", "value", "old", "new", "measured_on"]


def pair(name: str, given: Any) -> list[Any]:
    if given is not None and not (isinstance(given, tuple | list) and len(given) == 2):
        raise WhyboxError(f"Expected {name}=(of the old inputs, of the new), got a {type(given).__name__}.")
    return list(given or (None, None))


def shift(fit: Fit, graph: nx.DiGraph, engines: list[Engine], scale: str, y: Any) -> pd.DataFrame:
    output, scaled = engines[0].output, engines[0].output.scale(scale)[0]
    figures, classes = [scaled(own_scores(each)) for each in engines], output.names
    if y is not None:
        truths = list(map(outcomes, engines, pair("y", y)))
        figures, classes = [each[:, None] for each in map(losses, engines, truths)], ["loss"]
    changes, places = _changes(fit, graph, engines, np.vstack(figures), scaled if y is None else None)
    about, (old, new) = [], (each.query for each in engines)
    unseen = new.inputs.novelties(old.inputs)
    for k, values in enumerate(fit.vocabulary.values):
        counts = np.array([np.bincount(each.codes[:, k], minlength=len(values)) for each in (old, new)])
        code, *rates = most_changed(*counts)
        about.append((values[code], *rates, places[k], fit.state(k, code)))
        unseen += [(fit.state(k, at), n) for at, n in enumerate(counts[1]) if n and not counts[0, at]]
    names = [*fit.vocabulary.names, OTHER]
    about.append((None, np.nan, np.nan, OBSERVED, OTHER))
    lines = [
        (names[k], label, *changes[:, k, c], *about[k])
        for c, label in enumerate(classes)
        for k in [*np.argsort(-np.abs(changes[0, :-2, c]), kind="stable"), len(names) - 1]
    ]
    frame = pd.DataFrame(lines, columns=[*COLUMNS, "description"], dtype=object)
    frame = frame.infer_objects().assign(value=frame["value"])  # lest None make a code a float
    shown = output.shown if y is None else np.arange(1)
    top = shown[np.abs(changes[0, -1, shown]).argmax()]
    subject = output.on_scale(classes[top], scale) if y is None else "the squared error"
    noun, own = fit.domain.noun, frame[frame["class"] == classes[top]]
    opening = f"Between {len(old):,} old {noun}s and {len(new):,} new, {subject} went on average "
    unseen = [(f"{n:,} new {noun}s, and no old one, have {what}.", int(n)) for what, n in unseen]
    named = [sentence for sentence, count in sorted(unseen, key=lambda e: -e[1]) if count >= FEWEST_NAMED]
    if named:
        warn(" ".join(named[:MOST_NAMED]))
    finding = _finding(opening + _from_to(figures, top), changes[:, -1, top], own)
    finding += ([] if y is None else [_outcomes_beside_scores(engines, truths)]) + named[:MOST_NAMED]
    frame.attrs = {"class": classes[top], "subject": subject, "finding": finding, "unseen": dict(unseen)}
    frame.attrs |= {"descriptions": fit.unnamed, "answers_with": output.answers_with}
    return frame


def _changes(
    fit: Fit, graph: nx.DiGraph, engines: list[Engine], figures: np.ndarray, scale: Scale | None
) -> tuple[np.ndarray, list[str]]:
    """Change, lower and upper × the concepts, the rest and the whole × classes; and what measured each."""
    names, sizes = fit.vocabulary.names, fit.vocabulary.sizes
    codes, counts = np.vstack([each.query.codes for each in engines]), [len(each.query) for each in engines]
    is_new, blocks = np.repeat([0, 1], counts), np.minimum(counts, BLOCKS)
    block = np.hstack([blocks_of(n, BLOCKS) for n in counts]) + blocks[0] * is_new
    members = [np.flatnonzero(block == at) for at in range(blocks.sum())]
    design = np.column_stack([np.ones(len(codes)), is_new, one_hot(codes, sizes)])
    owner = np.r_[-1, -1, np.repeat(np.arange(len(sizes)), sizes - 1)]

    def products(values: np.ndarray) -> np.ndarray:
        return leaving_out(np.stack([design[at].T @ values[at] for at in members]))

    # Where a concept alone tells the samples apart, the heavier ridge on the sample leaves the credit to it.
    gram, sums = products(design), products(figures)
    ridged = gram + np.diag(np.where(np.arange(len(owner)) == 1, 1e-3, 1e-6))
    inverse = np.linalg.inv(ridged)
    direct, moved, paths, places = inverse @ sums, 0 * gram[:, 0], 0 * gram, []
    for k, name in enumerate(names):
        own, parents = owner == k, [names.index(each) for each in followed(graph).predecessors(name)]
        causes = np.flatnonzero(np.isin(owner, [-1, *parents]))
        weights = np.linalg.solve(ridged[:, causes[:, None], causes], gram[:, causes][..., own])
        moved[:, own], paths[:, causes[2:, None], own] = weights[:, 1], weights[:, 2:]
        on_model = engines[0].measurable(np.array([k]))
        if scale and on_model and (found := _edited(fit, engines, k, figures, scale)):
            direct[:, own] = found[0] + inverse[:, own] @ products(found[1])
        places.append(engines[0].measured_on(True) if scale and on_model and found else OBSERVED)
    total = np.linalg.solve(np.eye(len(owner)) - paths, direct)
    parts = np.einsum("kp,sp,spc->skc", owner == np.arange(len(names))[:, None], moved, total, optimize=True)
    whole = sums[:, 1] / gram[:, 0, [1]] - (sums[:, 0] - sums[:, 1]) / (gram[:, 0, [0]] - gram[:, 0, [1]])
    rest = np.stack([whole - parts.sum(axis=1), whole], axis=1)
    return interval(np.concatenate([parts, rest], axis=1), blocks.tolist()), places


def _edited(
    fit: Fit, engines: list[Engine], k: int, figures: np.ndarray, scale: Scale
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each later value's mean effect against the first, and how far each input's own departs from its mean.

    The regression of those departures weighs the inputs as a change of rates does. None if no edit was made.
    """
    old, new = (reliance(each, k, fit.references[k], scale) for each in engines)
    rows = np.r_[old.rows, len(engines[0].query) + new.rows]
    codes = np.hstack([each.query.codes[:, k] for each in engines])[rows]
    effects, departures = figures[rows] - np.vstack([old.after, new.after]), np.zeros_like(figures)
    holds = codes == np.arange(fit.vocabulary.sizes[k])[:, None]
    means = holds @ effects / holds.sum(axis=1, keepdims=True).clip(1)
    departures[rows] = effects - means[codes]
    return (means[1:] - means[0], departures) if len(rows) else None


def _from_to(figures: list[np.ndarray], column: int) -> str:
    return "from " + " to ".join(signed(each[:, column].mean()).lstrip("+") for each in figures)


def _outcomes_beside_scores(engines: list[Engine], truths: list[np.ndarray]) -> str:
    """A loss often rises since outcomes have moved and the model has not, which no concept can show."""
    output = engines[0].output
    scores = [own_scores(each)[:, output.shown] for each in engines]
    old, new = ((truth - each).mean(axis=0) for truth, each in zip(truths, scores, strict=True))
    at = int(np.abs(new - old).argmax())
    return (
        f"By the model, {output.subject(output.shown[at])} went on average {_from_to(scores, at)}; "
        f"by the outcomes, {_from_to(truths, at)}."
    )


def _finding(opening: str, whole: np.ndarray, own: pd.DataFrame) -> list[str]:
    is_clear, parts, rest = whole[1] > 0 or whole[2] < 0, own[:-1], own["change"].iloc[-1]
    ends = f"a change of {signed(whole[0])} ({signed(whole[1])} to {signed(whole[2])})"
    large = parts["change"].abs() >= CARRIES * own["change"].abs().sum()
    sentences = [f"{opening}, {ends}{'' if is_clear else ', which could be chance'}."] + [
        f"The share with {each.description} went from {percent(each.old)} to {percent(each.new)}, and that "
        f"concept accounts for {signed(each.change)}."
        for each in parts[large & (parts["lower"] * parts["upper"] > 0)].head(MOST_NAMED).itertuples()
    ]
    if is_clear and rest / whole[0] > 0.5:
        sentences.append(
            f"The concepts ({few(list(parts['concept']))}) explain little of it, {signed(whole[0] - rest)} "
            f"together. The other {signed(rest)} comes from something that none of them covers."
        )
    return sentences
