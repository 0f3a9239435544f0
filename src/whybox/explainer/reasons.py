"""Principal reasons, against those only just accepted; and an alert's drivers, against all inputs."""

from typing import Any

import numpy as np
import pandas as pd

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
    adverse = output.holds(before, against) & np.isin(np.arange(len(before)), rows)
    found = Shortfalls(fit, engine, np.flatnonzero(adverse), against, peers)
    helps = _worded(found, peers) if peers else _named(found)
    helps = helps.assign(rank=helps.groupby("row").cumcount() + 1)
    listed, names, where = (
        helps[helps["rank"] <= top],
        fit.vocabulary.names,
        engine.measured_on(on_model(engine)),
    )
    lines = pd.DataFrame(
        {
            "row": listed.row.to_numpy(),
            "rank": listed["rank"].to_numpy(),
            "concept": pd.Series([names[k] for k in listed.concept], dtype=str),
            "value": _values(fit, listed.concept, engine.query.codes[listed.row, listed.concept]),
            "reason": pd.Series(listed.reason.tolist(), dtype=str),
            "effect": listed.effect.to_numpy(),
            "measured_on": np.where(listed.missed, SURROGATE, where),
            "figures": listed.figures.tolist(),
        }
    )
    unexplained = np.where(adverse, found.unexplained(helps), np.nan)
    return Reasons(engine.query.inputs.index, output, against, before, adverse, lines, unexplained, where)


def _worded(found: Shortfalls, peers: Peers) -> pd.DataFrame:
    """The lines with their `reason`, and the `figures` behind the user's words. No fact is said twice."""
    fit, lines, crowd = found.fit, found.lines, _escaped(found.engine.output, found.against)
    codes, facts = found.engine.query.codes[lines.row, lines.concept], dict[int, list[Fact]]()
    for k, own in lines.groupby("concept"):
        cohort = peers.cohorts[k]
        told = (
            found.facts(k, cohort, own) if cohort else _of_values(fit, peers, k, codes[own.index], own.code)
        )
        facts |= zip(own.index, told, strict=True)

    traits = [found.wording(k, code) for k, code in zip(lines.concept, codes, strict=True)]
    rows, said, words = lines.row.tolist(), set[tuple[int, str]](), {}
    for at in np.argsort([not each for each in traits], kind="stable").tolist():  # the user's words first
        new = [each for each in facts[at] if (rows[at], each.column) not in said]
        # A figure amid the peers' own tells a reader nothing, so it is given only as the very first.
        first = facts[at][0] if not at or rows[at] != rows[at - 1] else None
        new = [each for each in new if each is first or not each.is_middling]
        said |= {(rows[at], each.column) for each in new}
        figures = "; ".join(each.reason(crowd, bool(n or traits[at])) for n, each in enumerate(new))
        if traits[at] or facts[at][0] in new:
            words[at] = (traits[at], figures) if traits[at] else (figures, "")
    return lines.join(pd.DataFrame(words.values(), list(words), ["reason", "figures"]), how="inner")


def _escaped(output: Output, against: int) -> str:
    """For instance "only just approved", or "only just rated good"."""
    names = [str(each) for each in decisions(output)]
    is_pair = len(names) == 2 and (output.exclusive or output.decimals is not None)
    name = names[1 - against if is_pair else against]
    verb = name if name.casefold().endswith("ed") else f"rated {name}"
    if getattr(output, "hard", False):  # labels alone do not say who came near
        return verb if is_pair else f"not {verb}"
    return f"only just {verb}" if is_pair else f"nearly {verb}"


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


def _named(found: Shortfalls) -> pd.DataFrame:
    """The lines of a run that has no peers, worded by the concepts' values alone."""
    fit, lines, vocabulary = found.fit, found.lines, found.fit.vocabulary
    wordings = [*map(_wordings, vocabulary.names, vocabulary.values, fit.declared, fit.concepts.literal)]
    traits = zip(lines.concept, found.engine.query.codes[lines.row, lines.concept], strict=True)
    return lines.assign(reason=[wordings[k][code] for k, code in traits], figures="")


def _wordings(name: str, values: list[Any], declared: Concept | None, literal: bool) -> list[str]:
    """The user's wording speaks of someone who has the concept, so it is never used of one who lacks it."""
    own = (declared and declared.reason) or name
    if values != [0, 1]:
        return [f"{own}: {value}" for value in values]
    # A group's columns count against a person on whichever side they lie.
    group = literal and declared and declared.change and not (declared.rule or declared.words)
    unnamed = declared and is_key(name) and declared.description
    return [name if group else f"Not the case: {unnamed or name}", own]


def drivers(fit: Fit, engine: Engine, rows: np.ndarray) -> Drivers:
    """What leads each of these inputs toward its own decision, and how it stands among inputs in general."""
    if fit.baseline is None or engine.query.scores is None:
        raise WhyboxError(
            "Drivers need the model or its scores, and a fit that kept inputs to compare with. A run of an "
            "earlier release has none: fit it again. For discovered parts and phrases, use decisive."
        )
    output, query, peers = engine.output, engine.query, fit.baseline.usual
    toward = np.argmax([output.margin(engine.before, at) for at in range(len(decisions(output)))], axis=0)
    found: dict[int, list[Driver]] = {row: [] for row in rows.tolist()}
    for at in np.unique(toward[rows]).tolist():
        lines = Shortfalls(fit, engine, rows[toward[rows] == at], at, peers).lines
        for k, own in lines.groupby("concept"):
            name, row = fit.vocabulary.names[k], own.row.to_numpy()
            if cohort := peers.cohorts[k]:
                facts = cohort.facts(query.inputs.take(row), fit.constraints)
            else:
                facts = _of_values(fit, peers, k, query.codes[row, k], own.code)
            for position, effect, told in zip(row, own.effect, facts, strict=True):
                found[position].append(Driver(name, labelled(name, fit.unnamed), effect, told))
    ranked = {row: sorted(own, key=lambda each: -each.effect) for row, own in found.items()}
    where = engine.measured_on(on_model(engine))
    return Drivers(query.inputs.index, output, engine.before, toward, ranked, fit.domain.noun, where)


def warn_of_remainder(reasons: Reasons, completeness: float) -> None:
    adverse, without = int(reasons.adverse.sum()), reasons.index[reasons.without_reason]
    if len(without):
        first = ", ".join(map(str, without[:5])) + ", …" * (len(without) > 5)
        warn(
            f"{len(without):,} of {adverse:,} adverse decisions have no reason, and the concepts leave them "
            f"wholly unexplained: {first}. keep_empty=True, or --keep-empty, lists them."
        )
    share = float(np.mean(reasons.unexplained[reasons.adverse])) if adverse else 0.0
    if share > LARGE_REMAINDER or (adverse and completeness < 0.5):
        warn(
            f"Much is unexplained, so these reasons may miss the principal ones. With all their reasons "
            f"changed, adverse decisions keep {share:.0%} of their margin; and the concepts explain "
            f"{max(completeness, 0):.0%} of the score's variance. Add concepts: wb.propose suggests some."
        )


def _values(fit: Fit, concepts: pd.Series, codes: np.ndarray) -> pd.Series:
    """With a dtype that does not depend on which concepts are listed."""
    values = fit.vocabulary.values
    dtype = np.int64 if all(isinstance(value, int) for each in values for value in each) else object
    return pd.Series([values[k][code] for k, code in zip(concepts, codes, strict=True)], dtype=dtype)
