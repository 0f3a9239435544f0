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


def image_sentence(
    decision: Any, reasons: Sequence[Alternative], descriptions: Mapping[str, str], measured_on: str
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
            f"{decision}. No flip of a single concept changes the {measured_on}'s answer on this image."
        )
    if measured_on != BLACK_BOX:
        sentence += " Measured on the surrogate, not on the black box."
    return sentence


def listed(items: Sequence[str], word: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"
