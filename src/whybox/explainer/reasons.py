"""Principal reasons, against those only just accepted; and an alert's drivers, against all inputs."""

from typing import Any

import numpy as np

from whybox.core.declared import Concept, is_key
from whybox.core.peers import Peers
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError, warn
from whybox.explainer.shortfalls import Shortfalls, on_model
from whybox.outputs import Output
from whybox.results import SURROGATE
from whybox.results.drivers import Driver, Drivers
from whybox.results.reasons import Fact, Reasons, decisions
from whybox.results.sentences import labelled

LARGE_REMAINDER = 0.25  # the mean unexplained share


def principal_reasons(fit: Fit, engine: Engine, rows: np.ndarray, against: int, top: int) -> Reasons:
    """For those of the `rows` that get the decision."""
    if engine.query.scores is None:
        raise WhyboxError("Reasons are for the model's own decisions. Give the model, or these rows' scores.")
    if fit.typical is None:
        raise WhyboxError("This run is from a release that gave it no reasons and recourse. Fit it again.")
    output, before, baseline = engine.output, engine.before, fit.baseline
    if baseline and baseline.threshold != output.threshold:
        warn(
            "The threshold is not the fit's, so nobody is compared with those only just accepted. Fit again."
        )
    peers = baseline.accepted[against] if baseline and baseline.threshold == output.threshold else None
    found = Shortfalls(fit, engine, rows[output.holds(before[rows], against)], against, peers)
    names, where, listed = fit.vocabulary.names, engine.measured_on(on_model(engine)), {}
    facts = _facts(found, peers, found.gains) if peers else {}
    for at, row in enumerate(found.rows.tolist()):
        worded = _worded(found, at, facts) if peers else _named(found, at)
        listed[row] = [
            {
                "rank": rank,
                "concept": names[k],
                "value": fit.vocabulary.values[k][engine.query.codes[row, k]],
                "reason": reason,
                "effect": found.effect[at, k].item(),
                "measured_on": SURROGATE if found.missed[at, k] else where,
                "figures": figures,
            }
            for rank, (k, reason, figures) in enumerate(worded[:top], 1)
        ]
    unexplained = np.full(len(before), np.nan)
    unexplained[found.rows] = np.where([*map(bool, listed.values())], found.unexplained, 1)
    whole = all(isinstance(value, int) for each in fit.vocabulary.values for value in each)
    index = engine.query.inputs.index
    return Reasons(index, output, against, before, listed, np.int64 if whole else object, unexplained, where)


def _facts(found: Shortfalls, peers: Peers, gains: Any = None) -> dict[tuple[int, int], list[Fact]]:
    """For each row and concept that falls short."""
    fit, query, facts = found.fit, found.engine.query, dict[tuple[int, int], list[Fact]]()
    for k in np.flatnonzero(found.effect.any(axis=0)).tolist():
        rows = found.rows[at := np.flatnonzero(found.effect[:, k])]
        if cohort := peers.cohorts[k]:
            told = cohort.facts(query.inputs.take(rows), fit.constraints, gains and gains(k))
        else:
            told = _of_values(fit, peers, k, query.codes[rows, k], found.code[at, k])
        facts |= {(each, k): own for each, own in zip(at.tolist(), told, strict=True)}
    return facts


def _worded(
    found: Shortfalls, at: int, facts: dict[tuple[int, int], list[Fact]]
) -> list[tuple[int, str, str]]:
    """One row's concepts, each with its reason, and the figures behind a user's words. None repeats."""
    ranked, codes = found.ranked(at), found.engine.query.codes[found.rows[at]]
    stated = {k: each.reason for k in ranked if (each := found.fit.declared[k]) and each.reason}
    traits = {k: words for k, words in stated.items() if found.is_worse(k, codes[k])}
    crowd, said, words = _escaped(found.engine.output, found.against), set[str](), {}
    for k in sorted(ranked, key=lambda k: k not in traits):
        # A figure amid the peers' own tells a reader nothing, so it is given only as the very first.
        new = [
            e
            for e in facts[at, k]
            if e.column not in said and (not e.is_usual or e is facts[at, ranked[0]][0])
        ]
        if k in traits or facts[at, k][0] in new:
            said |= {each.column for each in new}
            figures = "; ".join(
                e.reason("" if n else crowd, bool(n) or k in traits) for n, e in enumerate(new)
            )
            words[k] = (traits[k], figures) if k in traits else (figures, "")
    return [(k, *words[k]) for k in ranked if k in words]


def _escaped(output: Output, against: int) -> str:
    """For instance "only just approved", or "only just rated good"."""
    names = [str(each) for each in decisions(output)]
    is_pair = len(names) == 2 and (output.exclusive or output.decimals is not None)
    name = names[1 - against if is_pair else against]
    verb = name if name.casefold().endswith("ed") else f"rated {name}"
    if getattr(output, "hard", False):  # labels alone do not say who came near
        return verb if is_pair else f"not {verb}"
    return f"only just {verb}" if is_pair else f"nearly, but not, {verb}"


def _of_values(fit: Fit, peers: Peers, concept: int, codes: np.ndarray, others: Any) -> list[list[Fact]]:
    """For a concept that has no cells to speak of: each of these codes beside another."""
    name, values = fit.vocabulary.names[concept], fit.vocabulary.values[concept]
    shares, label = peers.shares[fit.vocabulary.sizes[:concept].sum() :], fit.unnamed.get(name, name)
    words = ["absent", "present"] if values == [0, 1] else [f"“{each}”" for each in values]
    label = label if "“" in label else f"“{label}”"
    return [
        [Fact(name, label, label, values[own], words[own], "", words[other], shares[other], shares[own])]
        for own, other in zip(codes, others, strict=True)
    ]


def _named(found: Shortfalls, at: int) -> list[tuple[int, str, str]]:
    """Without peers, only the concepts' values can be told."""
    codes = found.engine.query.codes[found.rows[at]]
    return [(k, _wording(found.fit, k, codes[k]), "") for k in found.ranked(at)]


def _wording(fit: Fit, concept: int, code: int) -> str:
    """The user's wording speaks of someone who has the concept, so it is never used of one who lacks it."""
    name, values = fit.vocabulary.names[concept], fit.vocabulary.values[concept]
    declared = fit.declared[concept] or Concept()
    own = declared.reason or name
    if values != [0, 1] or code:
        return own if values == [0, 1] else f"{own}: {values[code]}"
    # A group's columns count against a person on whichever side they lie.
    if fit.concepts.literal[concept] and declared.change and not (declared.rule or declared.words):
        return name
    return f"Not the case: {(is_key(name) and declared.description) or name}"


def drivers(fit: Fit, engine: Engine, rows: np.ndarray) -> Drivers:
    """What leads each of these inputs toward its own decision, and how it stands among inputs in general."""
    if fit.baseline is None or engine.query.scores is None:
        raise WhyboxError(
            "Drivers need the model or its scores, and a fit that kept inputs to compare with. A run of an "
            "earlier release has none: fit it again. For discovered parts and phrases, use decisive."
        )
    output, query, peers = engine.output, engine.query, fit.baseline.usual
    toward = np.argmax([output.margin(engine.before, at) for at in range(len(decisions(output)))], axis=0)
    names, ranked = fit.vocabulary.names, {row: list[Driver]() for row in rows.tolist()}
    for decision in np.unique(toward[rows]).tolist():
        found = Shortfalls(fit, engine, rows[toward[rows] == decision], decision, peers)
        facts, unnamed = _facts(found, peers), fit.unnamed
        for at, row in enumerate(found.rows.tolist()):
            ranked[row] = [
                Driver(names[k], labelled(names[k], unnamed), found.effect[at, k].item(), facts[at, k])
                for k in found.ranked(at)
            ]
    where = engine.measured_on(on_model(engine))
    return Drivers(query.inputs.index, output, engine.before, toward, ranked, fit.domain.noun, where)


def warn_of_remainder(reasons: Reasons, completeness: float) -> None:
    adverse, without = len(reasons.found), [row for row, own in reasons.found.items() if not own]
    if without:
        first = ", ".join(map(str, reasons.index[without[:5]])) + ", …" * (len(without) > 5)
        warn(
            f"{len(without):,} of {adverse:,} adverse decisions have no reason, and the concepts leave them "
            f"wholly unexplained: {first}. keep_empty=True, or --keep-empty, lists them."
        )
    share = float(np.nanmean(reasons.unexplained)) if adverse else 0.0
    if share > LARGE_REMAINDER or (adverse and completeness < 0.5):
        warn(
            f"Much is unexplained, so these reasons may miss the principal ones. With all their reasons "
            f"changed, adverse decisions keep {share:.0%} of their margin; and the concepts explain "
            f"{max(completeness, 0):.0%} of the score's variance. Add concepts: wb.propose suggests some."
        )
