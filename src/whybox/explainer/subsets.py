"""Some of a user's inputs, for a job that cannot edit them all."""

from typing import Any

import numpy as np

from whybox.core.candidates import Removable
from whybox.engine.engine import single_changes
from whybox.engine.sampling import BASELINE
from whybox.errors import WhyboxError
from whybox.explainer.alignment import aligned, label_frame
from whybox.explainer.base import answered
from whybox.io.frames import row_count, take

COUNTED = 200  # inputs whose edits are counted, to learn what one costs
SEARCHED = 16  # edits that a search for an input's reason takes, with its controls
CONTROLS = 3  # the same, where single changes are made anyway


def affordable(explainer: Any, X: Any, known: dict[str, Any], once: bool) -> tuple[Any, dict[str, Any]]:
    """As many inputs as `max_calls` pays the single changes of. With `once`, one sample of each will do."""
    if not ((box := explainer.blackbox_) and box.metered):
        return X, known
    model, cost = explainer._model, queries_an_input(explainer, X)
    if model.is_noisy:  # the test of its effects takes much of the rest
        cost = 2 * (cost if once else (cost + BASELINE) * model.samples)
    return sampled(explainer, X, known, max(int(box.affordable / cost), 1))


def with_answers(explainer: Any, X: Any, known: dict[str, Any], once: bool) -> tuple[Any, dict[str, Any]]:
    """Without the inputs that the model gives no answer to. Its cache makes asking again free."""
    if not ((model := explainer._model) and model.faults is not None):
        return X, known
    scores = explainer._rewound(once).ask(explainer._domain.open(X), BASELINE)
    return subset(explainer, explainer._domain.load(X), known, answered(explainer.blackbox_, scores, 1))


def announce(explainer: Any, X: Any) -> None:
    """Say what a report on `X` will cost, if calls cost money."""
    if (box := explainer.blackbox_) and box.metered:
        count = min(row_count(explainer._domain.load(X)), explainer._domain.sample)
        steady = min(count * queries_an_input(explainer, X), box.affordable)
        box.announce(1.5 * box.affordable if explainer._model.is_noisy else steady, "report")


def queries_an_input(explainer: Any, X: Any) -> float:
    """For itself and its single changes, on average. Counting them costs none."""
    engine = explainer._engine(sampled(explainer, X, {}, COUNTED)[0], scored=False)
    if isinstance(engine.concepts, Removable):
        return SEARCHED
    row, _, do = single_changes(engine.query.codes, engine.concepts.sizes)
    edits = engine.possible(row, do).sum() * engine.concepts.versions / max(len(engine.query), 1)
    return float(1 + edits + CONTROLS * engine.concepts.controlled.any())


def sampled(explainer: Any, X: Any, known: dict[str, Any], most: int) -> tuple[Any, dict[str, Any]]:
    """At most so many inputs, always the same ones, with what is `known` of each."""
    X = explainer._domain.load(X)
    if row_count(X) <= most:
        return X, known
    return subset(explainer, X, known, chosen(row_count(X), most))


def chosen(count: int, most: int) -> np.ndarray:
    """Up to `most` positions. Fewer are among more, so that a job's parts share their edits."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def subset(explainer: Any, X: Any, known: dict[str, Any], kept: np.ndarray) -> tuple[Any, dict[str, Any]]:
    some = dict(known)
    for name, values in ((name, each) for name, each in known.items() if each is not None):
        if name == "concepts":
            values = label_frame(values, X, explainer.concept_names_)
        elif hasattr(values, "iloc"):
            values = aligned(values, X, name)
        elif row_count(values) != row_count(X):
            raise WhyboxError(
                f"Expected {name}= for each of the {row_count(X):,} inputs, got {row_count(values):,}."
            )
        some[name] = take(values, kept)
    return take(X, kept), some
