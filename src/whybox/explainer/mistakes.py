"""Set the model's reliance on each concept beside what the true outcomes support."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.engine import controls
from whybox.engine.engine import Engine
from whybox.engine.fit import Fit
from whybox.engine.reliance import Reliance, reliance
from whybox.errors import WhyboxError
from whybox.explainer.alignment import per_row
from whybox.explainer.slices import slices
from whybox.maths.blame import Blame
from whybox.maths.supported import by_slope, by_value
from whybox.outputs import Output, unscaled
from whybox.outputs.numbers import counted, percent
from whybox.outputs.protocol import position_in
from whybox.results.sentences import MOST_NAMED, caveat

ORDER = ["blamed", "underused", "cost"]
FIGURES = ["value", "class", "inputs", "effect", "supported", "lower", "upper", "sentence"]


def outcomes(engine: Engine, y: Any) -> np.ndarray:
    """Inputs × the scores that a reader needs: what a model that is always right would answer."""
    given, output = per_row(y, engine.query.inputs.source, "y"), engine.output
    if output.exclusive and given.shape[1] == 1:
        members, labels = pd.factorize(given.iloc[:, 0])
        places = np.array([position_in("class", each, output.names) for each in labels], int)[members]
        return 1.0 * (places[:, None] == output.shown)
    given = given[output.names] if set(given.columns) == set(output.names) else given
    truth, (low, high) = given.apply(pd.to_numeric, errors="coerce").to_numpy(float), output.bounds
    if (
        given.shape[1] != len(output.names)
        or not (np.isfinite(truth) & (low <= truth) & (truth <= high)).all()
    ):
        raise WhyboxError(
            f"Expected y to hold each input's true class, its true quantity, or 0 or 1 for each label, as "
            f"the model answers with {output.answers_with}; got rows such as {given.iloc[0].tolist()[:12]}."
        )
    return truth[:, output.shown]


def losses(engine: Engine, truth: np.ndarray) -> np.ndarray:
    """Each input's squared error, which for probabilities is the Brier score."""
    return np.sum((truth - own_scores(engine)[:, engine.output.shown]) ** 2, axis=1)


def own_scores(engine: Engine) -> np.ndarray:
    if engine.query.scores is None or len(engine.query) < 2:
        raise WhyboxError(
            f"Expected two or more inputs with the model's answers, got {len(engine.query)}. Pass the model "
            "to wb.load, or give scores=."
        )
    if unanswered := int(np.isnan(engine.query.scores).any(axis=1).sum()):
        raise WhyboxError(f"The model gave no answer for {unanswered:,} of the inputs. Leave those out.")
    return engine.query.scores


def mistakes(fit: Fit, engine: Engine, y: Any) -> pd.DataFrame:
    truth, shown, names = outcomes(engine, y), engine.output.shown, fit.vocabulary.names
    loss, codes = losses(engine, truth), engine.query.codes
    against = fit.references.copy()
    edits = [reliance(engine, k, code, unscaled) for k, code in enumerate(against)]
    for k in np.flatnonzero(engine.concepts.probes & [not len(each.rows) for each in edits]).tolist():
        against[k], edits[k] = 1, reliance(engine, k, 1, unscaled)  # all are in colour, so make them grey
    chance = np.full(len(shown), 1 / len(engine.output.names) if engine.output.exclusive else 0.5)
    after = [each.after[:, shown] for each in edits]
    rows, is_noisy = [each.rows for each in edits], engine.model and engine.model.is_noisy
    blame = Blame(truth, engine.before[:, shown], codes, rows, after, engine.concepts.settable, chance)
    (blame.run_paired if is_noisy or np.isin(engine.before, (0, 1)).all() else blame.run)()
    lines = [_beside(fit, engine.output, blame.seen_by(k), k, code) for k, code in enumerate(against)]
    costs = [blame.saved.get(k, 0) / len(loss) for k in range(len(names))]
    verdicts = dict(zip(ORDER, (*blame.verdicts(), costs), strict=True))
    frame = pd.DataFrame({"concept": names} | verdicts).join(pd.DataFrame(lines, columns=FIGURES))
    frame["description"] = fit.descriptions
    frame["measured_on"] = [engine.measured_on(engine.measurable(np.array([k]))) for k in frame.index]
    if engine.concepts.controlled.any() and engine.output.exclusive and engine.model:
        classes = truth[:, 0].astype(int) if len(shown) == 1 else truth.argmax(axis=1)
        frame = frame.join(pd.DataFrame([_mended(engine, classes, *each) for each in enumerate(edits)]))
    frame = frame.sort_values(ORDER, ascending=False, kind="stable", ignore_index=True)
    finding = _finding(frame, loss, fit.domain.noun)
    finding += ["The scores are miscalibrated throughout."] * (blame.recalibrated and not blame.earlier)
    frame.attrs = {"descriptions": fit.unnamed, "loss": loss.mean(), "finding": finding}
    frame.attrs["slices"] = slices(fit, codes, loss)
    return frame


def _finding(frame: pd.DataFrame, loss: np.ndarray, noun: str) -> list[str]:
    none = [f"No concept is shown to be to blame for the errors on these {counted(len(loss), noun)}."]
    return none * (not frame["blamed"].any()) + [
        f"{e.sentence} {'That' if e.blamed else 'It is underused, which'} costs "
        f"{percent(e.cost / loss.mean())} of the loss.{caveat(e.measured_on)}"
        for e in frame[frame["blamed"] | frame["underused"]].head(MOST_NAMED).itertuples()
    ]


def _beside(fit: Fit, output: Output, blame: Blame, k: int, against: int) -> tuple[Any, ...]:
    """`FIGURES`, for the value and class in which outcomes most surely differ, or else the score moves."""
    is_uniform, values = against != fit.references[k], fit.vocabulary.values[k]
    lines = list(by_slope(blame, k) if is_uniform else by_value(blame, k, against))
    if not lines:
        return None, None, 0, *[np.nan] * 4, f"{fit.state(k)}: no input here has it for an edit to take out."
    differs = any(k == concept for concept, _ in blame.chosen)
    code, c, count, effect, gap, margin = max(
        lines, key=lambda e: np.nan_to_num(abs(e.gap if differs else e.effect)) * np.sqrt(e.inputs)
    )
    adds, borne = (output.change(np.nan_to_num(each)).lstrip("+") for each in (effect, effect + gap))
    borne = "too few outcomes are known to judge that" if np.isnan(gap) else f"outcomes support {borne}"
    name = fit.state(k, code) + f" (against {values[against]})" * (not fit.is_binary(k))
    inputs = f"{counted(count, fit.domain.noun)} {'whose score it raises' if is_uniform else 'with it'}"
    sentence = (
        f"{name}: in the {inputs}, the model adds {adds} to {output.subject(output.shown[c])}, and {borne}."
    )
    supported = effect + gap + margin * np.array([0, -1, 1])
    return values[code], output.names[output.shown[c]], count, effect, *supported, sentence


def _mended(engine: Engine, classes: np.ndarray, k: int, edits: Reliance) -> dict[str, int]:
    """How many mistakes a removal mends, how many its control does, and how many right answers it loses."""
    group, truth = engine.output.group, classes[edits.rows]
    wrong, right = group(engine.before[edits.rows]) != truth, group(edits.on_edit) == truth
    tried = wrong & engine.concepts.controlled[k]
    removed = np.tile(np.arange(len(engine.concepts.sizes)) == k, (tried.sum(), 1))
    control = group(controls.control_answers(engine, edits.rows[tried], removed)) == truth[tried]
    marks = {"mistakes": wrong, "mended": wrong & right, "control": control, "broken": ~wrong & ~right}
    return {name: int(each.sum()) for name, each in marks.items()}
