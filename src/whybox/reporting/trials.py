"""What setting a concept does to the inputs of a report, with the other concepts held."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from whybox.engine import controls
from whybox.engine.contrasts import picks
from whybox.engine.model import BEYOND_NOISE
from whybox.maths.magnitudes import NORMAL_QUANTILE
from whybox.maths.scores import unanswered
from whybox.outputs import Output
from whybox.outputs.numbers import MOST_LISTED, counted
from whybox.reporting.sample import Sample
from whybox.results.sentences import MOST_NAMED


@dataclass(frozen=True, eq=False)
class Trial:
    """One concept set to one value in inputs that lack that value. Edits that missed it are left out."""

    output: Output
    concept: int
    code: int
    rows: np.ndarray
    before: np.ndarray
    after: np.ndarray
    control: np.ndarray | None  # the answers to the same edits in the wrong place
    discounted: np.ndarray  # as in `Decisive`
    picks: list[int]  # of an exchange, its candidates' two classes

    @cached_property
    def compared(self) -> np.ndarray:
        return _by_candidate(self.after, self.picks)

    @cached_property
    def changed(self) -> np.ndarray:
        return self.output.differ(self.before, self.compared) & (self.discounted != "noise")

    @property
    def counted(self) -> np.ndarray:
        """Which edits change the class, and are evidence."""
        return self.changed & (self.discounted == "")

    @property
    def moves(self) -> np.ndarray:
        """How far each edit moves the scores, beyond its control."""
        return self.compared - (self.before if self.control is None else self.control)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """The counted edits, the commonest change of class first."""
        old, new = (self.output.groups[self.output.group(each)] for each in (self.before, self.compared))
        frame = pd.DataFrame({"from": old, "to": new})[self.counted]
        frame["count"] = frame.groupby(["from", "to"])["to"].transform("size")
        return frame.sort_values("count", ascending=False, kind="stable")

    def worst(self) -> list[int]:
        """The edits that move the scores most."""
        sizes = np.abs(self.moves).max(axis=1) * (self.discounted == "")
        return np.argsort(-sizes, kind="stable")[: np.clip(np.count_nonzero(sizes), 1, MOST_NAMED)].tolist()

    def shown(self) -> list[int]:
        """An edit for each of the commonest changes of class, and one that is no such change, if any is."""
        others = np.flatnonzero(~self.counted).tolist()
        changing = self.transitions.drop_duplicates().index[: MOST_NAMED - bool(others)].tolist()
        return changing + others[: 1 if changing else MOST_NAMED - 1]

    def summary(self, sample: Sample, column: int) -> dict[str, Any]:
        moves, (low, high) = self.moves[:, column], self.output.bounds
        margin = NORMAL_QUANTILE * moves.std(ddof=1) / np.sqrt(len(moves)) if len(moves) > 1 else np.inf
        ends = np.clip([moves.mean() - margin, moves.mean() + margin], low - high, high - low)
        return {
            "set_to": sample.written(sample.names[self.concept], sample.values[self.concept][self.code]),
            "sentence": self._sentence(sample, column),
            "change": {"effect": moves.mean(), "lower": ends[0], "upper": ends[1]},
            "moves": abs(moves.mean()) > margin,  # or else the page names no class for it
            "counted": self.counted.sum(),
            "largest": 0 if self.picks else np.abs(moves * (self.discounted == "")).max(),
            "transitions": self.transitions.drop_duplicates().head(MOST_NAMED).to_dict("records"),
        }

    def _sentence(self, sample: Sample, column: int) -> str:
        output, inputs = self.output, counted(len(self.rows), sample.noun)
        action = f"Setting it to {sample.values[self.concept][self.code]} in {inputs}"
        if sample.is_binary(self.concept):
            action = f"Adding it to {inputs}" if self.code else f"Taking it out of {inputs}"
        if self.picks:
            return f"Exchanging the two in {inputs} changes the winner for {self.changed.sum() or 'none'}."
        if not output.verdict(self.before[0]):
            return (
                f"{action} moves {output.subject(column)} by {output.change(self.moves[:, column].mean())}."
            )
        sentence = f"{action} changes the answer for {self.changed.sum() or 'none'}"
        if blank := np.sum(self.discounted == "blank"):
            sentence += f", though for {blank} only to that of a blank {sample.noun}"
        if self.control is None:
            return f"{sentence}."
        control = output.differ(self.before, self.control).sum()
        return f"{sentence}; the same edit in the wrong place does for {control or 'none'}."


def trials_of(sample: Sample, concept: int, leading: list[int]) -> list[Trial]:
    """A trial of each of the concept's first values, on up to a quarter of the usual sample.

    The `leading` values come before the others, and the first of them is tried on all the sample.
    """
    engine, found, pair = sample.engine, list[Trial](), picks(sample.explainer._fit, concept)
    if not engine.measurable(np.array([concept])) or not engine.concepts.visible[concept]:
        return found
    held = sample.codes[:, concept]
    for code in [*dict.fromkeys([*leading, *range(engine.concepts.settable[concept])])][:MOST_LISTED]:
        rows = np.flatnonzero((held != code) & (held != engine.concepts.stuck[concept]))
        most = None if code in leading[:1] else sample.explainer._domain.sample // 4
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:most])
        do = sample.codes[rows]
        do[:, concept] = code
        answers = engine.answer(rows, do, on_model=True)
        rows, after, unclear = (each[~answers.missed] for each in (rows, answers.on_edit, answers.unclear))
        if not len(rows):
            continue
        if pair and engine.model:
            moves = np.abs(_by_candidate(after, pair) - engine.before[rows]).max(axis=1)
            unclear = moves < BEYOND_NOISE * engine.model.error
        control, discounted = None, np.where(unclear, "noise", "")
        if code == 0 and engine.concepts.controlled[concept]:
            removed = sample.only(concept, len(rows))
            control, discounted, _ = controls.controlled(engine, rows, removed, after)
            kept = ~unanswered(control)
            rows, after, control, discounted = (each[kept] for each in (rows, after, control, discounted))
        before = engine.before[rows]
        found.append(Trial(engine.output, concept, code, rows, before, after, control, discounted, pair))
    return found


def _by_candidate(scores: np.ndarray, picks: list[int]) -> np.ndarray:
    """After an exchange, each candidate's score under the class that picked it before."""
    order = np.arange(scores.shape[1])
    order[picks] = picks[::-1]
    return scores[:, order]
