"""Principal reasons: the traits that an input has and whose change helps, by their direct effect."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.core.declared import Concept, is_key
from whybox.engine.causal import Unconnected
from whybox.engine.engine import Answers, Engine, single_changes
from whybox.engine.fit import Fit
from whybox.errors import WhyboxError, warn
from whybox.maths.magnitudes import SINGLE_PRECISION
from whybox.results import SURROGATE
from whybox.results.reasons import Reasons

SLIGHT = 0.01  # of an input's largest effect: less is no principal reason
PROTECTIVE = 0.03  # of the largest mean effect: how much a concept must help before its lack is a reason
BEYOND_NOISE = 4  # standard deviations
LARGE_REMAINDER = 0.25  # the mean unexplained share


def principal_reasons(fit: Fit, engine: Engine, against: int, top: int) -> Reasons:
    if engine.query.scores is None:
        raise WhyboxError("Reasons are for the model's own decisions. Give the model, or these rows' scores.")
    if fit.typical is None:
        raise WhyboxError("This run is from a release that gave it no reasons and recourse. Fit it again.")
    wordings = [
        *map(_wordings, fit.vocabulary.names, fit.vocabulary.values, fit.declared, engine.concepts.literal)
    ]
    output, before, codes = engine.output, engine.before, engine.query.codes
    adverse = output.holds(before, against)
    helps = _helpful(fit, engine, np.flatnonzero(adverse), output.support(fit.typical, against), against)
    helps = helps.sort_values(["row", "order", "concept", "code"]).drop_duplicates(["row", "concept"])
    helps = helps[helps.effect >= SLIGHT * helps.groupby("row").effect.transform("max")]
    helps = helps.assign(rank=helps.groupby("row").cumcount() + 1)
    listed, names = helps[helps["rank"] <= top], fit.vocabulary.names
    traits = list(zip(listed.concept, codes[listed.row, listed.concept], strict=True))
    lines = pd.DataFrame(
        {
            "row": listed.row.to_numpy(),
            "rank": listed["rank"].to_numpy(),
            "concept": pd.Series([names[k] for k, _ in traits], dtype=str),
            "value": _values(fit, traits),
            "reason": pd.Series([wordings[k][code] for k, code in traits], dtype=str),
            "effect": listed.effect.to_numpy(),
            "measured_on": np.where(listed.missed, SURROGATE, engine.measured_on(on_model(engine))),
        }
    )
    return Reasons(
        index=engine.query.inputs.index,
        output=output,
        before=before,
        adverse=adverse,
        lines=lines,
        unexplained=np.where(adverse, _unexplained(engine, helps, against), np.nan),
        measured_on=engine.measured_on(on_model(engine)),
    )


def _wordings(name: str, values: list[Any], declared: Concept | None, literal: bool) -> list[str]:
    """The user's wording speaks of someone who has the concept, so it is never used of one who lacks it."""
    own = (declared and declared.reason) or name
    if values != [0, 1]:
        return [f"{own}: {value}" for value in values]
    # A group's columns count against a person on whichever side they lie.
    group = literal and declared and declared.change and not (declared.rule or declared.words)
    unnamed = declared and is_key(name) and declared.description
    return [name if group else f"Not the case: {unnamed or name}", own]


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


def _helpful(fit: Fit, engine: Engine, rows: np.ndarray, typical: np.ndarray, against: int) -> pd.DataFrame:
    """Each change of one concept that helps its row, and may be put to a person.

    Where the row's own edit missed, or did no more than the model's noise, the change is taken to do what it
    does to rows in general.
    """
    sizes, support = fit.vocabulary.sizes, engine.output.support
    starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    row, value, answers = direct_changes(engine, rows)
    concept, start = owners[value], support(engine.before[row], against)
    own, code = engine.query.codes[row, concept], value - starts[concept]
    effect = start - support(answers.after, against)
    # A surrogate gives every concept some effect, so there the whole interval must help.
    ends = [answers.after] if on_model(engine) else [answers.lower, answers.upper]
    helps = np.all([start - support(end, against) > SINGLE_PRECISION * np.abs(start) for end in ends], axis=0)
    # That a change helps one row may be a quirk of the model. So the new value must be the better one in
    # general; or else this person has the trait, and it costs them more than it gives to others.
    in_general = typical[starts[concept] + own] - typical[value]
    room = start - engine.output.bounds[0]  # a probability can fall no further
    noise = BEYOND_NOISE * (engine.model.noise if engine.model else 0)
    missed = answers.missed | (np.abs(effect) < noise)
    effect = np.where(missed, np.minimum(in_general, room), effect)
    largest = (np.maximum.reduceat(typical, starts) - np.minimum.reduceat(typical, starts)).max()
    least = max(PROTECTIVE * largest, noise / np.sqrt(fit.domain.sample // 5))  # as many as `typical` is of
    helps = np.where(missed, in_general > least, helps)
    has = np.array([each == [0, 1] for each in fit.vocabulary.values])[concept] & (own == 1)
    fair = np.where(has, effect > -in_general, in_general > PROTECTIVE * largest)
    if fit.doubtful is not None:
        literal = engine.concepts.literal[concept] & on_model(engine)
        fair &= literal | ~(fit.doubtful[concept, own] | fit.doubtful[concept, code])
    found = {"row": row, "concept": concept, "code": code, "effect": effect, "missed": missed}
    return pd.DataFrame(found | {"order": -effect.astype(np.float32)})[helps & fair]


def _unexplained(engine: Engine, helps: pd.DataFrame, against: int) -> np.ndarray:
    """The share of each row's margin that is left when all its reasons change, or at best the first."""
    margin, do = engine.output.margin, engine.query.codes.copy()
    first, rows = do.copy(), np.unique(helps.row)
    do[helps.row, helps.concept] = helps.code
    leading = helps[helps["rank"] == 1]
    first[leading.row, leading.concept] = leading.code
    after = engine.answer(np.tile(rows, 2), np.vstack([do[rows], first[rows]]), on_model(engine)).after
    shares, left = np.ones(len(do)), margin(after, against).reshape(2, -1).min(axis=0)
    shares[rows] = (left / margin(engine.before[rows], against).clip(1e-300)).clip(0, 1)
    return shares


def _values(fit: Fit, traits: list[tuple[int, int]]) -> pd.Series:
    """With a dtype that does not depend on which concepts are listed."""
    values = fit.vocabulary.values
    whole = all(isinstance(value, int) for each in values for value in each)
    return pd.Series([values[k][code] for k, code in traits], dtype=np.int64 if whole else object)


def direct_changes(engine: Engine, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Answers]:
    """Set each value that these rows lack, with the rest held: the row, the value's number, the answer."""
    codes = engine.query.codes[rows]
    row, value, do = single_changes(codes, engine.concepts.sizes)
    return rows[row], value, engine.answer(rows[row], np.where(do >= 0, do, codes[row]), on_model(engine))


def on_model(engine: Engine) -> bool:
    return engine.measurable(np.arange(len(engine.concepts.sizes)))


def typical_scores(engine: Engine) -> np.ndarray:
    """Edits that missed are left out. Where all to a value did, the surrogate answers in their place."""
    row, value, answers = direct_changes(engine, np.arange(len(engine.query)))
    changes, counts = answers.after - engine.before[row], ~answers.missed
    for each in np.unique(value[answers.missed]):
        lost, kept = (value == each) & ~counts, (value == each) & counts
        if kept.any():
            changes[lost] = changes[kept].mean(axis=0)
        elif not isinstance(engine.causal, Unconnected):  # which has no surrogate
            guess = engine.answer(row[lost], answers.codes[lost], on_model=False)
            changes[lost] = guess.after - engine.before[row[lost]]
    scores = np.zeros((engine.concepts.sizes.sum(), changes.shape[1]))
    np.add.at(scores, value, changes / len(engine.query))
    return np.asarray(engine.before.mean(axis=0) + scores)
