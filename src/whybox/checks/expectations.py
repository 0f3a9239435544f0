"""Hold the model to what the user expects of each concept: no effect, or one in a stated direction.

Each input is edited to every other value, with the other concepts held. What is judged is the mean *size* of
the change that should not be there, so that effects which cancel are not lost.
"""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from whybox.engine import controls
from whybox.engine.describing import described
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.engine.reliance import alone
from whybox.errors import WhyboxError
from whybox.maths.magnitudes import COVERAGE, FEWEST_ROWS
from whybox.outputs import unscaled
from whybox.outputs.numbers import counted, signed
from whybox.outputs.protocol import position_in
from whybox.results import BLACK_BOX, Finding
from whybox.results.audit import BROKEN, HOLDS, UNTESTED, Expectation
from whybox.results.sentences import MOST_NAMED, quoted, setting

TOLERANCE = 0.02  # of the range of the scores, unless the user gives one
SIGNS = {"no effect": 0, "raises": 1, "lowers": -1}


class Stated(NamedTuple):
    name: str  # these two are in the user's words
    words: str
    concept: int
    codes: list[int]  # the values that are compared, in the order in which the score should move
    sign: int
    columns: np.ndarray
    tolerance: float


def parsed(fit: Fit, expect: Any, tolerance: Any) -> list[Stated]:
    if not isinstance(expect, Mapping) or not expect:
        raise WhyboxError(f"Expected expect= to be such as {{'gender': 'no effect'}}, got {expect!r}.")
    tolerance = TOLERANCE * np.ptp(fit.output.span) if tolerance is None else tolerance
    if not isinstance(tolerance, Real) or not 0 < float(tolerance) < np.ptp(fit.output.bounds):
        raise WhyboxError(f"Expected tolerance to be a change in score above 0, got {tolerance!r}.")
    return [_stated(fit, str(name), words, float(tolerance)) for name, words in expect.items()]


def _stated(fit: Fit, name: str, words: Any, tolerance: float) -> Stated:
    found = re.fullmatch(r"(?is)(no effect(?= on |$)|raises|lowers)(?:(?: on)? +(.+))?", str(words).strip())
    if not found:
        raise WhyboxError(
            f"Expected 'no effect', 'raises CLASS' or 'lowers CLASS' of {name!r}, got {words!r}."
        )
    sign, output, vocabulary = SIGNS[found[1].lower()], fit.output, fit.vocabulary
    columns = np.array([position_in("class", found[2], output.names)]) if found[2] else output.shown
    if sign and len(columns) > 1:
        raise WhyboxError(f"Say which class {name!r} {words}, as in '{words} {output.names[0]}'.")
    concept, _, value = (name, "", "") if name in vocabulary.names else name.partition(" = ")
    k = vocabulary.position(concept)
    values, reference = vocabulary.values[k][: fit.concepts.settable[k]], int(fit.references[k])
    codes, declared = list(range(len(values))), fit.declared[k]
    is_ordered = isinstance(values[0], Real) or fit.concepts.relative[k] or (declared and declared.levels)
    if value:
        code = int(vocabulary.encode_changes({concept: value})[k])
        codes = [1 - code if len(values) == 2 else reference, code]
    if len(set(codes)) < 2 or (sign and not value and not is_ordered):
        example = f"{concept} = {values[reference - 1]}"
        raise WhyboxError(f"Name a value to compare with {values[reference]!r}, as in {example!r}.")
    return Stated(name, str(words), k, codes, sign, columns, tolerance)


def judged(fit: Fit, engine: Engine, stated: Stated) -> Expectation:
    name, words, k, codes, sign, columns, tolerance = stated
    rows, output, own = np.arange(len(engine.query)), engine.output, engine.query.codes[:, k]
    opening, is_asked = (
        f"“{name}: {words}”",
        engine.measured_on(engine.measurable(np.array([k]))) == BLACK_BOX,
    )
    if not is_asked or not engine.concepts.visible[k] or not len(rows):
        return Expectation(name, words, UNTESTED, f"{opening} has {UNTESTED}: no edit reached the model.")
    answers = [alone(engine, rows, k, code, unscaled) for code in codes]
    valid = ~np.column_stack([each.missed for each in answers])
    scores = np.stack([each.after[:, columns] for each in answers], axis=1)  # inputs × values × classes
    # An input that has none of the values is compared with its edit to the first.
    start = (own[:, None] == codes).argmax(axis=1)
    valid &= valid[rows, start, None]
    moves = np.where(valid[..., None], scores - scores[rows, start, None], 0)
    amiss = (
        (-sign * np.sign(np.arange(len(codes)) - start[:, None])[..., None] * moves) if sign else abs(moves)
    )
    tested, sizes = valid.sum(axis=1) > 1, amiss.max(axis=(1, 2))
    (size, _, upper), count = _mean(sizes[tested]), int(tested.sum())
    lower = _mean((sizes - _floor(engine, stated))[tested])[1]
    # A mean effect needs no floor: noise cancels in it.
    net = (scores[:, -1] - scores[:, 0])[valid[:, 0] & valid[:, -1]]
    means = np.array([_mean(each * (sign or np.sign(each.sum()))) for each in net.T])
    rise, least, most = means[means[:, 0].argmax()]
    is_broken = lower > tolerance or (most < tolerance if sign else least > tolerance)
    # As if one more input had been seen, in which the score moved over its whole range.
    holds = upper + np.ptp(output.span) / (count + 1) <= tolerance and (not sign or least > tolerance)
    holds &= valid.sum(axis=0).min() >= FEWEST_ROWS and (
        fit.doubtful is None or not fit.doubtful[k, codes].any()
    )
    verdict = BROKEN if is_broken else HOLDS if holds else UNTESTED
    subject = output.subject(columns[0]) if len(columns) == 1 else "some score"
    inputs, amount = counted(count, fit.domain.noun), signed(np.nan_to_num(size)).lstrip("+")
    told = f"an edit moves {subject} by {amount} on average, up or down"
    if sign:
        told = f"it moves {subject} by {signed(sign * np.nan_to_num(rise))}, and the wrong way by {amount}"
    said = {BROKEN: "is broken", HOLDS: "holds", UNTESTED: f"has {UNTESTED}"}[verdict]
    message = f"{opening} {said}: over {inputs}, {told}. The tolerance is {tolerance:.3g}."
    worst = []
    for row in np.argsort(-sizes * (own == np.take(codes, start)), kind="stable")[:MOST_NAMED]:
        value, column = np.unravel_index(amiss[row].argmax(), amiss[row].shape)
        if verdict != HOLDS and sizes[row] > tolerance and own[row] in codes:
            worst.append(_case(fit, engine, row, k, codes[value], columns[column], answers[value].on_edit))
    return Expectation(name, words, verdict, message, size, count, tuple(worst))


def findings(judged: list[Expectation]) -> list[Finding]:
    cure, more = "Retrain, perhaps on data from augment.", "Audit on more inputs, with the model at hand."
    broken, untested = (
        [each for each in judged if each.verdict == verdict] for verdict in (BROKEN, UNTESTED)
    )
    return [Finding("expectation-broken", "failure", e.message, cure, e.figure) for e in broken] + [
        Finding("expectation-untested", "failure", e.message, more, e.figure) for e in untested
    ]


def _mean(values: np.ndarray) -> np.ndarray:
    """The mean and the ends of its interval."""
    if len(values) < 2:
        return np.array([values.sum(), -np.inf, np.inf])
    margin = stdtrit(len(values) - 1, (1 + COVERAGE) / 2) * values.std(ddof=1) / np.sqrt(len(values))
    return values.mean() + margin * np.array([0, -1, 1])


def _floor(engine: Engine, stated: Stated) -> np.ndarray:
    """How far each score moves for no cause: if a noisy model is asked again, or under a control."""
    k, inputs, again = stated.concept, engine.query.inputs, [engine.before]
    if engine.concepts.controlled[k] and not engine.concepts.literal[k]:
        again = [controls.paired(engine, np.arange(len(inputs)), k, 1 - engine.query.codes[:, k])[1].scores]
    elif engine.model and engine.model.noise:
        again = [engine.model.ask(inputs) for _ in stated.codes[1:]]
    return np.abs(np.array(again) - engine.before)[..., stated.columns].max(axis=(0, 2))


def _case(
    fit: Fit, engine: Engine, row: int, k: int, code: int, column: int, scores: np.ndarray
) -> dict[str, Any]:
    do = np.where(np.arange(len(fit.references)) == k, code, -1).astype(np.int8)
    edit = "; ".join(map(quoted, described(engine, np.array([row]), do[None], scores[[row]])[0]))
    edit = edit or setting(fit.state(k), fit.vocabulary.values[k][code], fit.is_binary(k))
    name, before, after = engine.query.inputs.index[row], engine.before[row, column], scores[row, column]
    numbers = " to ".join(map(engine.output.number, (before, after)))
    sentence = f"{edit}: {engine.output.subject(column)} goes from {numbers}."
    case = {"row": name, "value": fit.vocabulary.values[k][code], "before": before, "after": after}
    return case | {"sentence": f"{fit.domain.noun.capitalize()} {name}, {sentence}"}
