"""Keep the candidates that move the model more than their controls do, and rank them by information flow."""

from bisect import bisect_right

import numpy as np
from scipy.stats import false_discovery_control

from whybox.core.candidates import DiscoveryContext
from whybox.discovery.trials import LEVEL, Trial
from whybox.engine.engine import Engine
from whybox.training import progress

FEWEST_ROWS = 6  # of each side: twelve wins pass the test among a hundred candidates


def select(
    engine: Engine, context: DiscoveryContext, budget: int, sample: int
) -> tuple[list[Trial], list[Trial]]:
    """Return the trials of the candidates to keep and of the others, each from the largest flow down.

    Half of the `budget` of queries goes to all candidates, and the rest to those that show promise. None is
    tried on more than `sample` inputs.
    """
    if not len(engine.concepts.sizes):
        return [], []
    trials = Trial.all_of(engine)
    limit = context.box.queries + context.afford(budget)
    _extend(trials, context, (context.box.queries + limit) // 2, sample, "Trying each candidate")
    promising = [each for each in trials if each.p_value < 1 or each.goes_with >= 0]
    _extend(promising, context, limit, sample, "Measuring the promising ones")
    # A candidate that stopped early counts as a test that failed, so stopping adds no false discoveries.
    p_values = [each.p_value if each in promising else 1.0 for each in trials]
    passes = dict(zip(trials, false_discovery_control(p_values) <= LEVEL, strict=True))
    ranked = [trials[at] for at in np.argsort([-each.flow for each in trials], kind="stable")]
    found = sum(passes.values())
    wanted = context.settings.concepts or found
    if not found and engine.concepts.controlled.all():
        wanted = 0
    kept = sorted(ranked, key=lambda each: not passes[each])[:wanted]
    return [each for each in ranked if each in kept], [each for each in ranked if each not in kept]


def _extend(trials: list[Trial], context: DiscoveryContext, limit: int, sample: int, title: str) -> None:
    """Try all on as many inputs as `limit` allows. If that is too few to tell, only the first are tried."""
    counts, spare = range(FEWEST_ROWS, sample // 2 + 1), limit - context.box.queries
    too_many = bisect_right(counts, spare, key=lambda count: sum(each.cost(count) for each in trials))
    count = counts[max(too_many - 1, 0)]
    with progress(title if context.settings.verbose and trials else None, len(trials)) as advance:
        for trial in trials:
            trial.extend(count if context.box.queries + trial.cost(count) <= limit else 0)
            advance()
