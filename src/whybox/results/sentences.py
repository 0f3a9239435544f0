"""The words of an explanation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from whybox.results.what_if import BLACK_BOX


@dataclass(frozen=True)
class Alternative:
    """One concept of one row set to another value. Probabilities are per class."""

    concept: str
    value: Any
    set_to: Any
    after: list[float]
    lower: list[float]
    upper: list[float]
    decision: Any
    achieved: bool
    path: tuple[str, ...] = ()  # of named concepts: from this one to the score, by way of most of the effect
    indirect: float = 0.0  # the share of the effect that goes through other concepts


@dataclass(frozen=True)
class Change:
    """Concepts which, set together, alter a row's decision. Probabilities are per class."""

    changes: dict[str, Any]
    after: list[float]
    decision: Any
    achieved: bool
    measured_on: str


def because(
    decision: Any,
    reasons: Sequence[Alternative],
    descriptions: Mapping[str, str],
    measured_on: str,
    noun: str,
) -> str:
    """For instance "E, because it has bottom stroke (otherwise F) and does not have … (otherwise B)"."""

    def clause(reason: Alternative) -> str:
        about = f" [{descriptions[reason.concept]}]" if reason.concept in descriptions else ""
        return f"{reason.concept}{about} (otherwise {reason.decision})"

    present = [clause(reason) for reason in reasons if reason.value]
    absent = [clause(reason) for reason in reasons if not reason.value]
    halves = [f"has {listed(present)}"] if present else []
    halves += [f"does not have {listed(absent, 'or')}"] if absent else []
    if halves:
        sentence = f"{decision}, because it {', and '.join(halves)}."
    else:
        sentence = (
            f"{decision}. No flip of a single concept changes the {measured_on}'s answer on this {noun}."
        )
    if measured_on != BLACK_BOX:
        sentence += " Measured on the surrogate, not on the black box."
    return sentence


def opening(decision: Any, subject: Any, before: float, threshold: float | None) -> str:
    if threshold is None and subject == decision:
        return f"Class {decision}, with probability {_number(before)}."
    side = "" if threshold is None else f", {'at or above' if subject == decision else 'under'} {threshold:g}"
    return f"Class {decision}: the probability of {subject} is {_number(before)}{side}."


def what_if_clause(each: Alternative, focus: int) -> str:
    """For instance "had smokes been 0, 0.22 (0.20 to 0.25), partly through high_bp"."""
    low, high = _number(each.lower[focus]), _number(each.upper[focus])
    clause = f"had {each.concept} been {each.set_to}, {_number(each.after[focus])}"
    clause += f" ({low} to {high})" if low != high else ""
    if len(each.path) > 2:
        clause += f", {'mostly' if each.indirect > 0.6 else 'partly'} through {' → '.join(each.path[1:-1])}"
    return clause + ("" if each.achieved else " (an edit that may not show this)")


def what_if_sentence(what_ifs: Sequence[Alternative], focus: int, before: float) -> str:
    """The largest what-if of each concept, for up to three concepts."""
    largest: dict[str, Alternative] = {}
    for each in sorted(what_ifs, key=lambda each: -abs(each.after[focus] - before)):
        if _number(each.after[focus]) != _number(before):
            largest.setdefault(each.concept, each)
    if not largest:
        return "No single concept is known to move it."
    return "H" + "; ".join(what_if_clause(each, focus) for each in list(largest.values())[:3])[1:] + "."


def change_sentence(change: Change | None) -> str:
    if change is None:
        return "No small change of concepts was found that alters the decision."
    steps = listed([f"{name} to {value}" for name, value in change.changes.items()])
    return f"Setting {steps} would make it class {change.decision}."


def closing(unexplained: float | None, measured_on: str) -> str:
    where = "the black box" if measured_on == BLACK_BOX else "the surrogate, not on the black box"
    if unexplained is None:
        return f"The row's own score is not known. Measured on {where}."
    part = f"{'-' if unexplained < 0 else '+'}{_number(abs(unexplained))}"
    return f"The concepts leave {part} of the score unexplained. Measured on {where}."


def _number(probability: float) -> str:
    return (
        f"{probability:.3f}" if 0.0005 <= min(probability, 1 - probability) < 0.02 else f"{probability:.2f}"
    )


def listed(items: Sequence[str], word: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"
