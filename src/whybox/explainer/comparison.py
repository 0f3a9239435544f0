"""Two models side by side. Each edit is made once and put to both, so their differences are paired."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whybox.engine.contrasts import contrasted, picks
from whybox.engine.describing import described
from whybox.engine.effects import quantile, under_each_value
from whybox.engine.engine import Engine, Model
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError, check_count, warn
from whybox.explainer import other_model as others
from whybox.explainer.base import BaseExplainer, scale_name
from whybox.maths.magnitudes import RELATIVE
from whybox.maths.scores import unanswered
from whybox.outputs import Output, Scale
from whybox.results import BLACK_BOX
from whybox.results.sentences import quoted

COLUMNS = ["concept", "value", "class", "effect", "other", "difference", "lower", "upper", "inputs"]
CASE_COLUMNS = [
    *("row", "position", "concept", "now", "value", "class"),
    *("before", "after", "other_before", "other_after", "difference", "edit"),
]
SLIGHT = 0.05  # of the largest effect: a smaller difference is not worth a sentence


@dataclass(frozen=True)
class Comparison:
    effects: pd.DataFrame
    cases: pd.DataFrame
    shown: list[Any]  # the classes that a reader needs
    agreement: float  # the share of inputs on which the two decide alike
    model: str
    other: str
    scale: str
    rows: int
    on_graph: bool  # do the effects let other concepts follow?

    @property
    def differing(self) -> pd.DataFrame:
        """For each concept whose difference is clear and not slight, its largest; the largest first."""
        frame = self.effects[self.effects["class"].isin(self.shown)]
        size, largest = frame["difference"].abs(), frame[["effect", "other"]].abs().max(axis=None)
        clear = ((frame["lower"] > 0) | (frame["upper"] < 0)) & (size >= SLIGHT * largest)
        return frame.loc[size[clear].sort_values(ascending=False).index].drop_duplicates("concept")


def compare(
    explainer: Any, other_model: Any, X: Any, scale: str = "probability", *, concepts: Any = None
) -> pd.DataFrame:
    """Measure each concept's total effect on two models, from the same edits.

    Args:
        explainer: A fitted explainer, with its own model.
        other_model: Classes are matched by name. Images are prepared as for the first model, unless this is
            a `BlackBox` of its own.
        X: The inputs.
        scale: As for `effects`.
        concepts: Labels that replace the predicted ones.

    Returns:
        A line for each concept, value and class. `difference` is `other` less `effect`, and `lower` and
        `upper` are its 90% interval from the choice of inputs.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"})
        >>> wb.compare(scm, lambda rows: model(rows) / 2, X)["difference"].round(2).tolist()
        [0.3, -0.3]
    """
    return compared(explainer, other_model, X, scale, concepts).effects


def compare_cases(
    explainer: Any,
    other_model: Any,
    X: Any,
    scale: str = "probability",
    *,
    concepts: Any = None,
    most: int = 10,
) -> pd.DataFrame:
    """Find the single edits to which two models react most differently.

    Args:
        most: How many to list. The other arguments are as for `compare`.

    Returns:
        A line for each edit, which sets `concept` from `now` to `value` in one input and holds the others.
        It has both models' scores before and after, what the `edit` changed, and the `difference`.

    Example:
        >>> import whybox as wb
        >>> X, _ = wb.samples.planted_lending(200)
        >>> model = lambda rows: 0.2 + 0.6 * (rows["arrears"] == "yes")
        >>> scm = wb.ConceptSCM(model).fit(X, {"late": "arrears == 'yes'"})
        >>> wb.compare_cases(scm, lambda rows: model(rows) / 2, X, most=1)["concept"].tolist()
        ['late']
    """
    return compared(explainer, other_model, X, scale, concepts, check_count("most", most, 1)).cases


def compared(
    explainer: Any, other: Any, X: Any, scale: str = "probability", concepts: Any = None, most: int = 10
) -> Comparison:
    if not isinstance(explainer, BaseExplainer):
        raise WhyboxError(f"Expected a fitted explainer and then a model, got {type(explainer).__name__}.")
    fit, name, own = explainer._fit, scale_name(scale), explainer.blackbox_
    widest = explainer._output.scale(name)[1]
    if own is None:
        raise WhyboxError("A comparison asks both models, and this run lacks its own. Pass it to wb.load.")
    box = others.boxed(other.model if isinstance(other, BaseExplainer) else other, own)
    engine = explainer._engine(X, concepts, once=True)
    if not len(engine.query):
        raise WhyboxError("Expected at least one input to compare the models on, got none.")
    asked = _measurable(fit, engine)
    ask, model = others.asker(box, explainer.feature_names_in_), engine.model
    ours, theirs = engine.before, ask(engine.query.inputs)
    columns = others.columns_for(fit.output, own, box)
    theirs = theirs[:, columns]
    output = others.output_for(fit.output, box, columns, ours, theirs).deciding_at(explainer.threshold)
    assert model is not None
    both = Model(lambda inputs: np.hstack([model.ask(inputs), ask(inputs)[:, columns]]), BLACK_BOX)
    pair = fit.engine(replace(engine.query, scores=np.hstack([ours, theirs])), both)
    scaled, lines, cases = _side_by_side(engine.output, output, name), list[Any](), list[Any]()
    for k in range(len(asked)):
        sums, found = _measure(fit, pair, k, scaled, most) if asked[k] else (None, [])
        lines += _lines(fit, k, sums, 2 * widest)
        cases += found
    frame = pd.DataFrame(lines, columns=COLUMNS)
    frame.attrs = {"kind": "comparison", "answers_with": fit.output.answers_with, "scale": name}
    frame.attrs["descriptions"] = fit.unnamed
    alike = (engine.output.decide(ours) == output.decide(theirs)).reshape(len(ours), -1).all(axis=1)
    alike = alike[~unanswered(pair.before)]
    decides = output.decimals is None or output.threshold is not None
    shown = [fit.output.names[at] for at in fit.output.shown]
    alone = np.eye(len(asked), dtype=bool)
    on_graph = bool((engine.causal.reached(alone) > alone).any())
    models = own.describe(), box.describe()
    return Comparison(
        frame,
        _chosen(cases, most),
        shown,
        float(alike.mean()) if decides and len(alike) else np.nan,
        *models,
        name,
        len(alike),
        on_graph,
    )


def _measurable(fit: Fit, engine: Engine) -> list[bool]:
    asked = [engine.measurable(np.array([k])) for k in range(len(fit.vocabulary.names))]
    if not any(asked):
        raise WhyboxError(
            "A comparison puts edited inputs to both models, and this fit has no concept that it can edit. "
            "Use the default mechanism, on concepts that show in the inputs."
        )
    if left := [name for name, can in zip(fit.vocabulary.names, asked, strict=True) if not can]:
        warn(f"No edit can be made for {', '.join(left)}, so the models are not compared there.")
    return asked


def _side_by_side(ours: Output, theirs: Output, name: str) -> Scale:
    """Both models' scores, side by side, each on its own scale."""
    first, second, width = ours.scale(name)[0], theirs.scale(name)[0], len(ours.names)
    return lambda scores: np.hstack([first(scores[:, :width]), second(scores[:, width:])])


def _measure(
    fit: Fit, pair: Engine, k: int, scale: Scale, most: int
) -> tuple[np.ndarray, list[tuple[Any, ...]]]:
    """One concept's sums, as `_lines` reads them, and its likeliest cases."""
    sums, cases, values, shown = [], [], fit.vocabulary.values[k], fit.output.shown
    for rows, answers, counts in under_each_value(pair, k, True, scale):
        ours, theirs = np.split(answers.after.reshape(*counts.shape, -1), 2, axis=2)
        effect, other = (
            contrasted(each, each[:, [fit.references[k]]], picks(fit, k)) for each in (ours, theirs)
        )
        terms = effect, other, (other - effect) ** 2, np.abs(ours), np.ones_like(ours)
        sums.append(np.nansum(np.array(terms) * (counts & counts[:, [fit.references[k]]])[..., None], axis=1))

        # A case is one edit, and never a mean.
        plain, now = answers.on_edit.reshape(*counts.shape, -1), pair.query.codes[rows, k]
        ours, theirs = np.split(scale(answers.on_edit).reshape(plain.shape), 2, axis=2)
        apart = (theirs - ours) - (theirs - ours)[np.arange(len(rows)), now, None]
        size = np.abs(apart) * (np.abs(apart) > RELATIVE * np.nanmax(np.abs(ours)))
        size = np.nan_to_num(size[..., shown] * counts[..., None]).reshape(len(rows), -1)
        top = np.argsort(-size.max(axis=1), kind="stable")[: min(most, size.any(axis=1).sum())]
        codes, places = np.divmod(size[top].argmax(axis=1), len(shown))
        do = np.where(np.arange(len(fit.references)) == k, codes[:, None], -1).astype(np.int8)
        pieces = described(pair, rows[top], do, plain[top, codes])
        for at, code, column, own in zip(top, codes, shown[places], pieces, strict=True):
            what = fit.vocabulary.names[k], values[now[at]], values[code], fit.output.names[column]
            scores = (
                block[value, column] for block in np.split(plain[at], 2, axis=1) for value in (now[at], code)
            )
            row = pair.query.inputs.index[rows[at]], rows[at]
            cases.append((*row, *what, *scores, apart[at, code, column], "; ".join(map(quoted, own))))
    return np.sum(sums, axis=0), cases


def _lines(fit: Fit, k: int, sums: np.ndarray | None, widest: float) -> Iterator[tuple[Any, ...]]:
    values, reference = fit.vocabulary.values[k], fit.references[k]
    totals = np.zeros((5, len(values), len(fit.output.names))) if sums is None else sums
    count = np.where(totals[-1] > 0, totals[-1], np.nan)
    effect, other, square, size, _ = totals / count
    difference = other - effect
    width = quantile(count) * np.sqrt(np.maximum(square - difference**2, 0) / np.maximum(count - 1, 1))
    width = np.maximum(width, np.abs(difference) * (np.abs(difference) <= RELATIVE * size))
    lower, upper = (np.where(count == 1, side * widest, difference + side * width) for side in (-1, 1))
    if fit.doubtful is not None and sums is not None:
        doubtful = fit.doubtful[k, : len(values)] | fit.doubtful[k, reference]
        lower[doubtful], upper[doubtful] = -widest, widest
    for code, value in enumerate(values[: fit.concepts.settable[k]]):
        for place, label in enumerate(fit.output.names) if code != reference else ():
            figures = (each[code, place] for each in (effect, other, difference, lower, upper))
            yield fit.vocabulary.names[k], value, label, *figures, int(totals[-1, code, place])


def _chosen(cases: list[tuple[Any, ...]], most: int) -> pd.DataFrame:
    """The largest differences. A concept's second case counts half, and so on, so that others get a turn."""
    frame = pd.DataFrame(cases, columns=CASE_COLUMNS)
    size = frame["difference"].astype(float).abs()
    turn = size.groupby(frame["concept"]).rank(method="first", ascending=False)
    kept = size[(size / turn).nlargest(most).index].sort_values(ascending=False, kind="stable")
    return frame.loc[kept.index].reset_index(drop=True)
