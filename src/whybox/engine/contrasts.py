"""Each value of a concept against its reference, input by input; in rounds, if the model samples."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import numpy as np

from whybox.core.domain import Inputs
from whybox.engine.engine import Engine, Model, single_changes
from whybox.engine.fit import Fit
from whybox.maths.sequential import MOST_DRAWS, Estimate, next_round, verdicts
from whybox.outputs import Scale, unscaled

Respond = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From questions (row, do) to an answer for each, and whether it counts."""
Part = tuple[np.ndarray, np.ndarray]
"""Inputs × kinds × values × …: each value's answer less the reference value's; and its weight."""


class Moments(NamedTuple):
    """Kinds × values × …, over the inputs that count. A mean over no input is NaN."""

    mean: np.ndarray
    square: np.ndarray
    effective: np.ndarray  # kinds × values, as the next: Kish's effective number of inputs
    inputs: np.ndarray

    @classmethod
    def of(cls, parts: Iterable[Part]) -> "Moments":
        sums = []
        for found, own in parts:
            powers = (np.einsum("nkv,nkv...->kv...", own, each) for each in (found, found**2))
            sums.append([*powers, own.sum(axis=0), (own**2).sum(axis=0), np.count_nonzero(own, axis=0)])
        first, second, weight, squared, inputs = (np.sum(each, axis=0) for each in zip(*sums, strict=True))
        with np.errstate(invalid="ignore"):
            total = weight[..., None, None]
            return cls(first / total, second / total, weight**2 / squared, inputs)


def picks(fit: Fit, concept: int) -> list[int]:
    """Of an exchange, the positions of the classes that pick its first and its second column."""
    exchange = getattr(fit.declared[concept], "exchange", None) or {}
    return [fit.output.position(each) for each in exchange.values()]


def contrasted(scores: np.ndarray, reference: np.ndarray, picks: list[int]) -> np.ndarray:
    """The scores less those under the reference value. An exchange has `picks`, its candidates' two classes.

    Both then get P(a candidate is picked when first) − P(it is picked when second), averaged over the two.
    """
    if not picks:
        return scores - reference
    first, second = ((scores + reference)[..., [at]] for at in picks)
    return np.isin(np.arange(scores.shape[-1]), picks) * (first - second) / 2


@dataclass
class Contrasts:
    concept: int
    reference: int
    scale: Scale
    picks: list[int]  # as `contrasted` takes them
    unread: int = 0  # edits that did not show the concept
    # The rest is of a model that samples.
    rounds: list[Part] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)  # that were drawn in them
    calls: int = 0

    def of(self, engine: Engine, respond: Respond, rows: np.ndarray, weights: np.ndarray) -> Part:
        codes, kinds, size = engine.query.codes, engine.causal.kinds, engine.concepts.sizes[self.concept]
        do = np.full((len(rows), len(kinds), size, codes.shape[1]), -1, dtype=np.int8)
        follows = engine.causal.reached(np.arange(codes.shape[1]) == self.concept).sum() > 1
        if follows or not engine.causal.edits:  # or the two kinds are one edit
            do[:, np.array(kinds) == "direct"] = codes[rows][:, None, None]
        do[..., self.concept] = np.arange(size)
        found, counts = respond(np.repeat(rows, len(kinds) * size), do.reshape(-1, codes.shape[1]))
        found, counts = found.reshape(*do.shape[:3], *found.shape[1:]), counts.reshape(do.shape[:3])
        found = contrasted(found, found[:, :, [self.reference]], self.picks)
        counts = counts & counts[:, :, [self.reference]]
        return np.nan_to_num(found), weights[rows, None, None] * counts

    def measured(self, engine: Engine, rows: np.ndarray, weights: np.ndarray) -> Part:
        """Those of the engine's answers: of their mean, and then of each version."""

        def after(row: np.ndarray, do: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            answers = engine.answer(row, do, engine.measurable(np.array([self.concept])), self.scale)
            self.unread += int(np.sum(~answers.achieved & ~answers.silent & engine.possible(row, do)))
            return np.concatenate([answers.after[:, None], answers.by_version], axis=1), ~answers.missed

        return self.of(engine, after, rows, weights)

    def add_round(self, engine: Engine, rows: np.ndarray, weights: np.ndarray) -> None:
        """The engine is of the inputs `rows` alone."""
        model = cast(Model, engine.model)

        def counted(inputs: Inputs) -> np.ndarray:
            self.calls += len(inputs)
            return model.call(inputs)

        counting = replace(engine, model=model._replace(call=counted))
        self.rounds.append(self.measured(counting, np.arange(len(rows)), weights[rows]))
        self.rows += rows.tolist()

    @property
    def by_input(self) -> Part:
        """The rounds, with each input's draws as one."""
        found, own = map(np.concatenate, zip(*self.rounds, strict=True))
        rows, places = np.unique(self.rows, return_inverse=True)
        sums, weights = np.zeros((len(rows), *found.shape[1:])), np.zeros((len(rows), *own.shape[1:]))
        np.add.at(sums, places, found * own[..., None, None])
        np.add.at(weights, places, own)
        return sums / np.where(weights > 0, weights, 1)[..., None, None], weights

    def estimate(self, engine: Engine, unit: float) -> Estimate:
        """Of all the effects that were measured, in this `unit`."""
        assert engine.model is not None
        mean, square, count, _ = Moments.of(self.rounds)
        known = (count > 0) & (np.arange(count.shape[1]) != self.reference)
        mean, square = (each[known][:, 0, engine.output.shown] for each in (mean / unit, square / unit**2))
        return Estimate.of(mean, square, count[known, None], engine.model.noise / engine.model.span)


def in_rounds(
    fit: Fit, engine: Engine, concepts: list[Contrasts], weights: np.ndarray
) -> dict[int, tuple[str, float]]:
    """Ask about each concept until it is settled. Return its verdict, and what the noise leaves in doubt.

    A round's inputs are asked afresh, and all its concepts share those calls. With k concepts, √k calls for
    each input are best (Dunnett, 1955); but the mean of several has no place on another scale than their own.
    """
    model = cast(Model, engine.model)
    order, scale = np.random.default_rng(0).permutation(np.flatnonzero(weights)), concepts[0].scale
    asked, drawn, spent, unit = concepts, 0, 0, model.span if scale is unscaled else 1.0
    editable = _editable(engine)
    while asked and drawn < MOST_DRAWS:
        shared = round(math.sqrt(len(asked))) if scale is unscaled else 1
        size = min(next_round(drawn), max(model.budget - spent, 0) // (shared + len(asked)))
        if drawn and not size:
            break
        rows = order[np.arange(drawn, drawn := drawn + max(size, 1)) % len(order)]
        if len(useful := rows[editable[rows][:, [each.concept for each in asked]].any(axis=1)]):
            rows = useful  # the others would cost their own calls and tell nothing
        query = engine.query.take(rows)
        query = replace(query, scores=model._replace(most_samples=shared).ask(query.inputs))
        part, spent = fit.engine(query, model.once, engine.output.threshold), spent + shared * len(rows)
        unit = max(unit, np.nanmax(np.abs(scale(part.before)))) if scale is not unscaled else unit
        for each in asked:
            spent -= each.calls
            each.add_round(part, rows, weights)
            spent += each.calls
        estimates = [each.estimate(engine, unit) for each in concepts]
        found, _, unsettled = verdicts(estimates)
        # Few inputs may hold a concept, so one that nothing is known of gets to see them all.
        unsettled |= [not each.mean.size and drawn < len(order) for each in estimates]
        asked = [each for each, is_open in zip(concepts, unsettled, strict=True) if is_open]
    widths = (unit * each.half_width.max(initial=0) for each in estimates)
    return {each.concept: own for each, own in zip(concepts, zip(found, widths, strict=True), strict=True)}


def _editable(engine: Engine) -> np.ndarray:
    """Inputs × concepts: whether any other value can be set, as a swap's cannot without its words."""
    row, _, do = single_changes(engine.query.codes, engine.concepts.sizes)
    found, possible = np.zeros(engine.query.codes.shape, bool), engine.possible(row, do)
    found[row[possible], do[possible].argmax(axis=1)] = True
    return found
