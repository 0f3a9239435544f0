"""Keep the candidates that move the model more than their controls do, and rank them."""

from bisect import bisect_right

import numpy as np
from scipy.stats import false_discovery_control

from whybox.blackbox.fingerprint import MOST_REPEATED
from whybox.core.candidates import Discovered, DiscoveryContext, Removable
from whybox.discovery.sampling import QUERIES, settled
from whybox.discovery.trials import Trial
from whybox.engine.engine import Engine
from whybox.io.progress import progress
from whybox.maths.remainder import by_gain
from whybox.maths.sequential import LEVEL

FEWEST_ROWS = 6  # of each side: twelve wins pass the test among a hundred candidates
OFTEN = 0.1  # of a part's removals, that must weaken the class for it to be kept beside those that pass


def select(
    engine: Engine, context: DiscoveryContext, budget: int, sample: int
) -> tuple[list[Trial], list[Trial]]:
    """Return the trials of the candidates to keep and of the others, each from the largest flow down.

    Concepts that move a score by degrees are ranked, after the first, by what each adds to those before it.
    """
    if not len(engine.concepts.sizes):
        return [], []
    wanted = context.settings.concepts or 0
    if engine.model and engine.model.is_noisy:
        # Some queries must be left to learn its noise by, for the questions to come.
        limit = min(context.box.queries + QUERIES, context.limit - MOST_REPEATED)
        trials = settled(engine, lambda: limit - context.box.queries)
    else:
        trials = _in_two_stages(engine, context, budget, sample)
    ranked = [trials[at] for at in np.argsort([-each.flow for each in trials], kind="stable")]
    kept, concepts = [each for each in ranked if each.q_value <= LEVEL], engine.concepts
    if isinstance(concepts, Discovered) and concepts.graded and kept:
        own, linked = [each.concept for each in kept], engine.output.link(engine.before)
        kept = [kept[at] for at in by_gain(engine.query.codes[:, own], concepts.sizes[own], linked)]
        ranked = kept + [each for each in ranked if each not in kept]
    if isinstance(concepts, Removable):
        if not kept:  # any edit may move the model, so nothing is claimed
            return [], ranked
        kept += [each for each in ranked if each not in kept and not each.verdict and _helps(concepts, each)]
    kept = (kept + [each for each in ranked if each not in kept])[: wanted or len(kept)]
    return [each for each in ranked if each in kept], [each for each in ranked if each not in kept]


def _in_two_stages(engine: Engine, context: DiscoveryContext, budget: int, sample: int) -> list[Trial]:
    """Half of the `budget` of queries goes to all candidates, and the rest to those that show promise.

    None is tried on more than `sample` inputs.
    """
    trials, wanted = Trial.all_of(engine), context.settings.concepts or 0
    limit = context.box.queries + context.afford(budget)
    promising = trials
    if engine.concepts.controlled.any() or not engine.concepts.literal.all():  # or they were screened already
        _extend(trials, context, (context.box.queries + limit) // 2, sample, "Trying each candidate")
        promising = [e for e in trials if len(trials) <= wanted or e.p_value < 1 or e.goes_with >= 0]
    _extend(promising, context, limit, sample, "Measuring the promising ones")
    # A candidate that stopped early counts as a test that failed, so stopping adds no false discoveries.
    p_values = [each.p_value if each in promising else 1.0 for each in trials]
    for trial, q_value in zip(trials, false_discovery_control(p_values), strict=True):
        trial.q_value = q_value
    return trials


def _helps(concepts: Removable, trial: Trial) -> bool:
    """Test whether removing a piece of a subject often weakens the class, whatever its control does.

    That control falls on other pieces, which matter as much. Such a concept decides inputs together with
    others, and each of those reasons is held to a control of its own.
    """
    if not concepts.pieces_of_a_whole or concepts.stamps[trial.concept] or not trial.removed.any():
        return False
    output, answers = trial.engine.output, trial.answers[:2, trial.removed]
    before, after = np.sqrt(output.chances(answers))[:, np.arange(answers.shape[1]), output.group(answers[0])]
    return bool(np.mean(before - after > trial.tie) >= OFTEN)


def _extend(trials: list[Trial], context: DiscoveryContext, limit: int, sample: int, title: str) -> None:
    """Try all on as many inputs as `limit` allows. If that is too few to tell, only the first are tried."""
    counts, spare = range(FEWEST_ROWS, sample // 2 + 1), limit - context.box.queries
    too_many = bisect_right(counts, spare, key=lambda count: sum(each.cost(count) for each in trials))
    count = counts[max(too_many - 1, 0)]
    with progress(title if context.settings.verbose and trials else None, len(trials)) as advance:
        for trial in trials:
            trial.extend(count if context.box.queries + trial.cost(count) <= limit else 0)
            advance()
