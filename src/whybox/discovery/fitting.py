"""A whole discovery: ask the model about real inputs, propose concepts, and select among them."""

from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from whybox.blackbox import BlackBox
from whybox.blackbox.fingerprint import MOST_REPEATED
from whybox.core.candidates import Discovered, DiscoveryContext, Propose, Removable, Settings
from whybox.core.domain import Domain, Inputs
from whybox.discovery.fitted import VERDICT_COLUMNS, DiscoveredFit
from whybox.discovery.removals import ignored, removals
from whybox.discovery.selection import select
from whybox.discovery.trials import Trial
from whybox.engine import flipping
from whybox.engine.causal import Unconnected
from whybox.engine.engine import Engine
from whybox.engine.query import Query
from whybox.errors import WhyboxError
from whybox.explainer.base import answered, black_box, fingerprint
from whybox.io.concepts import Vocabulary
from whybox.maths.magnitudes import HELD_OUT
from whybox.maths.patterns import pattern_classes, similarity
from whybox.outputs import output_of
from whybox.randomness import seeded
from whybox.results import FitRecord

FEWEST_INPUTS = 40
MOST_RESERVED = 3000
LABELLING = 0.4  # the most of max_queries that goes to the real inputs
ASKED_TWICE = 200  # inputs, to measure the model's noise


def fit(
    propose: Propose,
    box: BlackBox,
    domain: Domain,
    inputs: Inputs,
    settings: Settings,
    seed: int,
    checkpoint: Path | None,
    encoder: Any = None,
    device: str = "auto",
) -> DiscoveredFit:
    if len(inputs) < FEWEST_INPUTS:
        raise WhyboxError(
            f"Expected at least {FEWEST_INPUTS} {domain.noun}s, got {len(inputs)}. A few thousand are best."
        )
    most = min(settings.recipe.most_images, domain.most_fitted)
    count = int(min(len(inputs), most, LABELLING * settings.max_queries))
    spent = box.queries
    box.announce(settings.max_queries)
    order = np.random.default_rng(seed).permutation(len(inputs))
    scores = inputs.put_to(box)[order] if count == len(inputs) else inputs.take(order[:count]).put_to(box)
    check_gradients(settings, box)
    kept = answered(box, scores, FEWEST_INPUTS)
    drawn, scores, split = order[kept], scores[kept], min(int(HELD_OUT * len(kept)), MOST_RESERVED)
    training = inputs.take(drawn[split:]), scores[split:]
    reserved = inputs.take(drawn[:split]), scores[:split]
    budget = (settings.max_queries - box.queries) / settings.runs
    context = DiscoveryContext(
        box, output_of(box, scores), *training, *reserved, settings, seed, budget, checkpoint, encoder, device
    )
    parallel = Parallel(n_jobs=1 if box.metered else None)  # workers could not share max_calls
    runs = parallel(delayed(_run)(propose, domain, context, number) for number in range(settings.runs))
    fitted, box.queries = runs[0][0], spent + count + sum(queries for _, _, queries, _ in runs)
    box.remember(
        fingerprint(context.inputs, context.scores, runs[0][3]),
        box.queries + MOST_REPEATED <= settings.max_queries,
    )
    if box.metered:
        box.metered.calls.say("The search is done. ")
    alike = [similarity(*pair) for pair in combinations([shares for _, shares, _, _ in runs], 2)]
    agreement = float(np.mean(alike)) if alike else None
    record = replace(fitted.record, consistency=agreement, queries=box.queries, seed=seed, images=count)
    return replace(fitted, record=record, holdout=np.sort(np.concatenate([drawn[:split], order[count:]])))


def check_gradients(settings: Settings, box: BlackBox) -> None:
    if settings.recipe.gradients and not (box.differentiable and box.answers_with == "classes"):
        raise WhyboxError(
            'recipe="paper" needs the gradients of a torch.nn.Module that scores classes, and this model has '
            "none. Pass such a module, or use the default recipe, which only calls the model."
        )


def _run(
    propose: Propose, domain: Domain, context: DiscoveryContext, number: int
) -> tuple[DiscoveredFit, np.ndarray, int, np.ndarray]:
    """One seed's fit, its transitions if there are other seeds, its queries and its codes."""
    start = context.box.queries
    context = replace(context, limit=start + context.limit, seed=context.seed + number)
    with seeded(context.seed):
        fitted, codes = _discover(propose, domain, context)
    count, shares = len(fitted.flows), np.zeros((0, 2, *[len(context.output.groups)] * 2))
    each = int(np.sum(fitted.found.sizes - 1)) + 1
    rows = np.arange(min(len(context.reserved), context.afford(domain.sample * each) // each))
    if context.settings.runs > 1 and count and len(rows):
        engine = _engine(
            fitted.found, domain, context, context.reserved.take(rows), context.reserved_scores[rows]
        )
        drawn = flipping.decoded(engine, fitted.found)
        shares = flipping.transitions(engine, drawn[1] if drawn else None)
    return fitted, shares, context.box.queries - start, codes


def _discover(
    propose: Propose, domain: Domain, context: DiscoveryContext
) -> tuple[DiscoveredFit, np.ndarray]:
    decide, first = context.output.group, context.scores[: max(1, context.afford(ASKED_TWICE, 0.05))]
    again = context.inputs.take(np.arange(len(first))).put_to(context.box)
    again = np.where(np.isnan(again), first, again)
    noise = 0.0 if np.allclose(again, first, 1e-4, 1e-5) else float(np.std(again - first) / np.sqrt(2))
    model = black_box(context.box, context.output)._replace(noise=noise).once
    found = (candidates := propose(replace(context, is_noisy=model.is_noisy))).concepts
    engine = replace(_engine(found, domain, context, context.inputs, context.scores), model=model)
    kept, dropped = select(engine, context, candidates.budget, domain.sample)
    order, removable = [each.concept for each in kept], isinstance(found, Removable)
    tried = [each.changed(each.removed) for each in kept + dropped]
    changed, control = np.mean(tried, axis=0).tolist() if removable and tried else (None, None)
    patterns, classes = pattern_classes(engine.query.codes[:, order], decide(context.scores))
    values, commonest = found.values, [np.bincount(each).argmax() for each in engine.query.codes.T]
    is_cue = tuple(candidates.is_cue[k] for k in order if candidates.is_cue)
    record = FitRecord(
        witnesses=candidates.witnesses,
        witness_labels=decide(context.reserved_scores),
        class_counts=np.bincount(
            decide(np.vstack([context.scores, context.reserved_scores])), minlength=len(context.output.groups)
        ),
        repeatable=float(np.mean(decide(again) == decide(first))),
        predictable=candidates.predictable,
        cues=sum(is_cue),
        dropped=len(dropped),
        is_cue=is_cue,
        removals_changed=changed,
        controls_changed=control,
    )
    fitted = DiscoveredFit(
        domain=domain,
        output=context.output,
        vocabulary=Vocabulary([f"c{index}" for index in range(len(order))], [values[k] for k in order]),
        causal=Unconnected(),
        references=np.array([0 if values[k] == [0, 1] else commonest[k] for k in order], dtype=int),
        flows=np.array([each.flow for each in kept]),
        holdout=np.zeros(0),
        found=found.keep(order),
        imitation=candidates.stand_in if context.output.exclusive else None,  # it imitates the groups
        patterns=patterns,
        pattern_classes=classes,
        ignored=ignored(found, dropped) if isinstance(found, Removable) else candidates.ignored,
        removals=removals(found, kept) if isinstance(found, Removable) else None,
        verdicts=_verdicts(found, kept + dropped),
        record=record,
        model=context.box.describe(),
    )
    return fitted, engine.query.codes[:, order]


def _verdicts(found: Discovered, trials: list[Trial]) -> pd.DataFrame | None:
    lines = [(found.descriptions[e.concept], e.verdict, e.q_value, e.calls) for e in trials if e.verdict]
    return pd.DataFrame(lines, columns=VERDICT_COLUMNS) if lines else None


def _engine(
    found: Discovered, domain: Domain, context: DiscoveryContext, inputs: Inputs, scores: np.ndarray
) -> Engine:
    world = Unconnected().abduct(Query.of(inputs, found.read(inputs).astype(np.int8), scores), context.output)
    return Engine(found, Unconnected(), world, black_box(context.box, context.output).once, domain.at_once)
