"""The words of an explanation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.modalities.protocol import Piece
from whybox.outputs import Output
from whybox.outputs.numbers import amount, listed
from whybox.results.what_if import BLACK_BOX

MOST_WHAT_IFS = 3
MOST_QUOTED = 2  # changed cells in one what-if
MOST_QUOTED_LETTERS = 90
MOST_REASONS = 4  # that an input has, and again that it lacks
MOSTLY = 0.6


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

    @property
    def route(self) -> str:
        """For instance "partly through high_bp"; empty if the effect is direct."""
        between = " → ".join(self.path[1:-1])
        return between and f"{'mostly' if self.indirect > MOSTLY else 'partly'} through {between}"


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
    halves = [f"has {listed(_few(present))}"] if present else []
    halves += [f"does not have {listed(_few(absent), 'or')}"] if absent else []
    if halves:
        sentence = f"{decision}, because it {', and '.join(halves)}."
    else:
        sentence = (
            f"{decision}. No flip of a single concept changes the {measured_on}'s answer on this {noun}."
        )
    if measured_on != BLACK_BOX:
        sentence += " Measured on the surrogate, not on the black box."
    return sentence


@dataclass(frozen=True)
class Wording:
    """The sentences about one input. They use the user's units, and never 0 and 1 for no and yes."""

    output: Output
    edited: Mapping[tuple[str, Any], Sequence[Piece]]  # for each concept and value, what its edit changes
    descriptions: Mapping[str, str]

    def what_ifs(self, what_ifs: Sequence[Alternative], before: np.ndarray) -> str:
        """The largest what-if of each concept, for up to three concepts."""
        output, (low, high), moves = self.output, self.output.span, []
        for each in what_ifs:
            at = int(output.focus(before, np.array(each.after)))
            known = each.upper[at] - each.lower[at] < high - low
            if known and output.number(each.after[at]) != output.number(before[at]):
                moves.append((abs(each.after[at] - before[at]), each, at))
        largest: dict[str, tuple[Alternative, int]] = {}
        for _, each, at in sorted(moves, key=lambda move: -move[0]):
            largest.setdefault(each.concept, (each, at))
        clauses: list[str] = []
        spoken = int(output.focus(before)) if len(output.shown) == 1 or output.exclusive else -1
        for each, at in list(largest.values())[:MOST_WHAT_IFS]:
            verb = f"{output.subject(at)} would be " if at != spoken else "" if clauses else "it would be "
            outcome = self._outcome(each, at) + self._turn(each, before)
            clauses.append(f"{self._setting(each.concept, each.set_to, True)}, {verb}{outcome}")
            spoken = at
        return _sentence("; ".join(clauses) or "no single concept is known to move it")

    def fewest(self, change: Change | None) -> str:
        if change is None:
            return "No small change of concepts was found that alters the decision."
        steps = listed([self._setting(name, value, False) for name, value in change.changes.items()])
        return _sentence(f"{steps}, it would be {self.output.verdict(np.array(change.after))}")

    def remainder(self, unexplained: float | None, column: int, with_context: bool) -> str:
        if unexplained is None:
            return "The row's own score is not known."
        part, explaining = (
            self.output.change(unexplained),
            "concepts" + " and the context" * with_context,
        )
        return f"The {explaining} leave {part} of {self.output.subject(column)} unexplained."

    def _setting(self, concept: str, value: Any, alone: bool) -> str:
        """For instance "with assets (3,000, not 0)", for the concept "no assets" set to 0."""
        if {each for name, each in self.edited if name == concept} != {0, 1}:
            name, words = (
                concept,
                f"had {concept} been {value}" if alone else f"with {concept} set to {value}",
            )
        else:
            name, opposite = concept.removeprefix("no "), concept.startswith("no ")
            about = f" [{self.descriptions[concept]}]" if concept in self.descriptions else ""
            words = f"{'with' if bool(value) != opposite else 'without'} {name}{about}"
        pieces = self.edited[concept, value]
        # A concept that is its own column has just been said, and a long list is for the table.
        if not alone or not 0 < len(pieces) <= MOST_QUOTED or concept in [piece for piece, _, _ in pieces]:
            return words
        return f"{words} ({'; '.join(quoted(each, each[0] != name) for each in pieces)})"

    def _turn(self, each: Alternative, before: np.ndarray) -> str:
        """Of several classes, the one that takes over, which the score of the old one does not tell."""
        output, after = self.output, np.array(each.after)
        turns = output.exclusive and len(output.shown) > 1 and output.differ(before, after)
        return f", giving {output.verdict(after)}" if turns else ""

    def _outcome(self, each: Alternative, at: int) -> str:
        """For instance "0.22 (0.20 to 0.25), partly through high_bp"."""
        low, after, high = (self.output.number(side[at]) for side in (each.lower, each.after, each.upper))
        words = after + (f" ({low} to {high})" if low != high else "")
        words += f", {each.route}" * bool(each.route)
        return words + ("" if each.achieved else " (an edit that may not show this)")


def quoted(piece: Piece, named: bool = True) -> str:
    """For instance "loan 900, not 1,400"; or of words, which have no name, "“lovely” for “rude”"."""
    name, old, new = piece
    if name is not None:
        return f"{f'{name} ' * named}{amount(new)}, not {amount(old)}"
    gone, come = (f"“{_short(str(each))}”" for each in (old, new))
    return f"{come} for {gone}" if old and new else f"adding {come}" if new else f"dropping {gone}"


def _short(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= MOST_QUOTED_LETTERS else f"{words[: MOST_QUOTED_LETTERS - 1]}…"


def _few(clauses: list[str]) -> list[str]:
    more = len(clauses) - MOST_REASONS
    return clauses if more < 2 else [*clauses[:MOST_REASONS], f"{more} more"]


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
