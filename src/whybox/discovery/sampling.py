"""The trials of a model that samples: in rounds, until each candidate is clearly idle or clearly matters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from whybox.discovery.trials import Trial
from whybox.engine import controls
from whybox.engine.engine import Engine, Model
from whybox.maths.scores import unanswered
from whybox.maths.sequential import MOST_DRAWS, Estimate, next_round, verdicts

QUERIES = 64_000  # enough to settle forty candidates on coin tosses
AT_ONCE = 16  # candidates in a round: those whose effect may still be the largest


@dataclass(eq=False, kw_only=True)
class SampledTrial(Trial):
    """It goes round its inputs again and again. A real input's nth call serves every candidate."""

    model: Model
    baseline: dict[tuple[int, int], np.ndarray]
    befores: list[np.ndarray] = field(default_factory=list)
    estimate: Estimate = field(default_factory=lambda: Estimate(*np.zeros((2, 0))))

    @property
    def next_count(self) -> int:
        """Of each side, after the next round."""
        flips = len(self.sides) * (len(self.sides) - 1)
        return self.tried + -(-next_round(self.tried * flips) // flips)

    def cost(self, count: int) -> int:
        return 3 * len(self._next(count)[0])

    def extend(self, count: int) -> None:
        (row, to), engine = self._next(count), self.engine
        # Each flip has calls of its own, so that they are independent.
        seen = np.concatenate([*(each.position for each, _ in self.record), row])
        turn = 2 * pd.Series(seen).groupby(seen).cumcount().to_numpy()[len(seen) - len(row) :]
        query, is_placed = (
            replace(engine.query.take(row), scores=self._real(row, turn)),
            engine.concepts.controlled[self.concept],
        )
        own = replace(engine, world=replace(engine.world, query=query), model=self.model._replace(noise=0.0))
        flips, others = controls.paired(own, np.arange(len(row)), self.concept, to)
        others = others if is_placed else replace(others, scores=self._real(row, turn + 1))
        kept = flips.achieved & ~unanswered(others.scores)
        self.record.append((replace(flips, position=row).take(kept), others.take(kept)))
        self.befores.append(own.before[kept])
        self.tried, self.calls = max(count, self.tried), self.calls + len(row) * (1 + int(is_placed))
        self.estimate = self._estimated() if len(self.position) else self.estimate

    def _next(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        return self._flips(np.concatenate([np.resize(e, count)[self.tried :] for e in self.sides if len(e)]))

    def _real(self, row: np.ndarray, turn: np.ndarray) -> np.ndarray:
        keys = list(zip(row.tolist(), turn.tolist(), strict=True))
        if new := [each for each in keys if each not in self.baseline]:
            answers = self.model.call(self.engine.query.inputs.take(np.array(new)[:, 0]))
            self.baseline.update(zip(new, answers, strict=True))
        return np.reshape([self.baseline[each] for each in keys], (-1, self.engine.before.shape[1]))

    @property
    def answers(self) -> np.ndarray:
        return np.stack([np.vstack(self.befores), *super().answers[1:]])

    def _estimated(self) -> Estimate:
        """The two questions of `p_value`, asked of means. A move counts as far as it beats the control."""
        (before, flip, control), (old, new) = self.answers / self.model.span, self.codes
        noise, shown = self.model.noise / self.model.span, self.engine.output.shown

        def of(values: np.ndarray) -> Estimate:
            return Estimate.of(values.mean(axis=0), np.mean(values**2, axis=0), np.array(len(values)), noise)

        # Halved, since distances are noisier than moves, and would keep every idle candidate waiting.
        further = of(np.diff(np.abs([control - before, flip - before]).max(axis=2).T) / 2)
        found = [(further.mean.clip(0), further.variance)]
        if not self.engine.concepts.controlled[self.concept]:  # then both are calls about the real input
            before = control = (before + control) / 2
        for code in np.unique([old, new])[1:] if len(self.sides) == 2 else np.unique([old, new]):
            sign = 1 * (new == code) - (old == code)
            own, beyond = (of((sign[:, None] * (flip - e)[:, shown])[sign != 0]) for e in (before, control))
            size = np.minimum(np.abs(own.mean), np.abs(beyond.mean)) * (own.mean * beyond.mean > 0)
            found.append((size, np.maximum(own.variance, beyond.variance)))
        return Estimate(*map(np.concatenate, zip(*found, strict=True)))


def settled(engine: Engine, spare: Callable[[], float]) -> list[Trial]:
    """The trials, with their verdicts. `spare` tells how many queries are left."""
    assert engine.model is not None
    trials = SampledTrial.all_of(engine, model=engine.model.once, baseline={})
    for trial in trials:
        trial.extend(0)
    # Candidates come from the likeliest down. Half of the queries are kept for those that show promise.
    tried = np.cumsum([each.cost(each.next_count) for each in trials]) <= spare() / 2
    asked = [each for each, is_tried in zip(trials, tried, strict=True) if is_tried] or trials[:1]
    while asked:
        before = spare()
        for trial in asked:
            if trial.cost(trial.next_count) <= spare():
                trial.extend(trial.next_count)
        found, q_values, unsettled = verdicts([each.estimate for each in trials])
        for trial, verdict, q_value in zip(trials, found, q_values, strict=True):
            trial.verdict, trial.q_value = verdict, q_value
        asked = [e for e, is_open in zip(trials, unsettled, strict=True) if is_open and e.calls < MOST_DRAWS]
        asked.sort(key=lambda each: -np.max(each.estimate.mean + each.estimate.half_width))
        asked = asked[: AT_ONCE * (spare() < before)]
    return [*trials]
