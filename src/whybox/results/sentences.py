"""The words of an explanation. A score is that of the edit beside it, unless it is called an average."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whybox.core.declared import is_key
from whybox.core.domain import Piece
from whybox.outputs import Output
from whybox.outputs.numbers import amount, beside, few, listed
from whybox.results.what_if import BLACK_BOX

MOST_NAMED = 3  # concepts in a sentence
LONGEST_EDIT = 400  # characters in which a sentence states one edit
# The fields of an `Outcome` that come from the engine as they are.
MEASURED = ("after", "on_edit", "mean_of", "followed", "achieved", "missed")
NONE = "(none)"  # the value of a swap in a text that holds none of its words
MOSTLY = 0.6  # of an effect, through other concepts


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What setting some concepts of one input does. Scores are per class."""

    after: list[float]
    decision: Any
    achieved: bool
    on_edit: list[float]  # the model's answer to the edit that is shown, which holds the other concepts
    mean_of: int  # how many edits `after` is the mean of; 0 if a surrogate answered
    followed: bool  # whether `after` lets other concepts follow, as the graph says


@dataclass(frozen=True, kw_only=True)
class Alternative(Outcome):
    """One concept of one input set to another value."""

    concept: str
    value: Any
    set_to: Any
    lower: list[float]
    upper: list[float]
    missed: bool  # whether the edit failed, and so is no evidence
    path: tuple[str, ...] = ()  # of named concepts: from this one to the score, by way of most of the effect
    indirect: float = 0.0  # the share of the effect that goes through other concepts

    def route(self, descriptions: Mapping[str, str]) -> str:
        """For instance "partly through high_bp"; empty if the effect is direct."""
        between = " → ".join(labelled(name, descriptions) for name in self.path[1:-1])
        return between and f"{'mostly' if self.indirect > MOSTLY else 'partly'} through {between}"


@dataclass(frozen=True, kw_only=True)
class Change(Outcome):
    """Concepts which, set together, alter an input's decision."""

    changes: dict[str, Any]
    measured_on: str
    edit: str = ""  # in words


def labelled(name: str, descriptions: Mapping[str, str]) -> str:
    """A concept's name for a reader. A discovery's key, such as c0, comes with its description."""
    return f"{name} [{descriptions[name]}]" if descriptions.get(name) else name


def names_itself(label: str, value: Any) -> bool:
    """Whether a value is the level of a family that has no name yet, and begins with one of its columns."""
    key, _, title = label.partition(" [")
    return is_key(key) and isinstance(value, str) and value.partition(" ")[0] in title


def valued(label: str, value: Any) -> str:
    """For instance "job = full", or of a family "c0 [age over 30]"."""
    return f"{label.partition(' [')[0]} [{value}]" if names_itself(label, value) else f"{label} = {value}"


def setting(name: str, value: Any, is_binary: bool) -> str:
    """For instance "with job set to full"; or "with assets", for the concept "no assets" set to 0."""
    if not is_binary:
        return f"with {value}" if names_itself(name, value) else f"with {name} set to {value}"
    return f"{'with' if bool(value) != name.startswith('no ') else 'without'} {name.removeprefix('no ')}"


def caveat(measured_on: str) -> str:
    """What ends a sentence that the black box did not confirm."""
    return " Measured on the surrogate, not on the black box." * (measured_on != BLACK_BOX)


def discounted(removed: str, why: str, noun: str) -> str:
    """Say why a removal that changes the answer is no reason."""
    if why == "noise":
        return f"Removing {removed} changed the answer, but further calls did not bear that out."
    if why == "blank":
        return f"Removing {removed} only leads to the answer that a blank {noun} gets."
    return f"Removing {removed} changes the answer, but so does the same edit in the wrong place."


def because(reasons: Sequence[Alternative], descriptions: Mapping[str, str]) -> str:
    """For instance "because it has bottom stroke (otherwise F), and does not have … (otherwise B)"."""
    clauses = [(e.value, f"{labelled(e.concept, descriptions)} (otherwise {e.decision})") for e in reasons]
    present, absent = ([words for has, words in clauses if bool(has) == side] for side in (True, False))
    halves = [f"has {few(present)}"] if present else []
    halves += [f"does not have {few(absent, 'or')}"] if absent else []
    return f"because it {', and '.join(halves)}"


@dataclass(frozen=True)
class Wording:
    """The sentences about one input. They use the user's units, and never 0 and 1 for no and yes."""

    output: Output
    before: np.ndarray
    what_ifs: Sequence[Alternative]
    pieces: Sequence[Sequence[Piece]]  # that the edit of each what-if changes
    descriptions: Mapping[str, str]

    def largest(self) -> str:
        """The largest what-if of each concept, for up to three concepts; and those that no edit could set."""
        output, clauses = self.output, list[str]()
        spoken = int(output.focus(self.before)) if len(output.shown) == 1 or output.exclusive else -1
        for each, pieces, at in self._largest:
            verb = f"{output.subject(at)} would be " if at != spoken else "" if clauses else "it would be "
            edit = in_words(pieces, each.concept, each.set_to)
            asked = self._setting(each.concept, each.set_to, True) + f" ({edit})" * bool(edit)
            ends = [output.number(side[at]) for side in (each.lower, each.upper)]
            interval = f" ({ends[0]} to {ends[1]})" * (ends[0] != ends[1])
            clauses.append(
                f"{asked}, {verb}{self._scores(each, at, interval, each.route(self.descriptions))}"
            )
            spoken = at
        worked = {each.concept for each in self.what_ifs if not each.missed}
        held, rest = {e.concept: e.value for e in self.what_ifs if e.concept not in worked}, ""
        for words, lacking in (("It has no word of", True), ("No edit could change", False)):
            names = [labelled(name, self.descriptions) for name, e in held.items() if (e == NONE) == lacking]
            rest += f" {words} {few(names, 'or')}." if names else ""
        return _sentence("; ".join(clauses) or "no single concept is known to move it") + rest

    def fewest(self, change: Change | None) -> str:
        """Empty if it is among the largest what-ifs, which say where the decision turns."""
        if change is None:
            return "No small change of concepts was found that alters the decision."
        if change.changes in [{each.concept: each.set_to} for each, _, _ in self._largest]:
            return ""
        steps = listed([self._setting(name, value, False) for name, value in change.changes.items()])
        at = int(self.output.focus(self.before, np.array(change.after)))
        edit = f" ({change.edit})" * bool(change.edit)
        return _sentence(f"{steps}{edit}, {self.output.subject(at)} would be {self._scores(change, at)}")

    def remainder(self, unexplained: float, at: int, with_context: bool) -> str:
        part, explaining = self.output.change(unexplained), "concepts" + " and the context" * with_context
        return f"The {explaining} leave {part} of {self.output.subject(at)} unexplained."

    @property
    def _largest(self) -> list[tuple[Alternative, Sequence[Piece], int]]:
        """Each with its pieces, and the score that it is told by."""
        output, (low, high), moves = self.output, self.output.span, []
        for each, pieces in zip(self.what_ifs, self.pieces, strict=True):
            at = int(output.focus(self.before, np.array(each.after)))
            furthest = max(each.after[at], each.on_edit[at], key=lambda score: abs(score - self.before[at]))
            known = each.upper[at] - each.lower[at] < high - low and not each.missed
            if known and output.number(furthest) != output.number(self.before[at]):
                moves.append((abs(furthest - self.before[at]), (each, pieces, at)))
        largest: dict[str, tuple[Alternative, Sequence[Piece], int]] = {}
        for _, move in sorted(moves, key=lambda move: -move[0]):
            largest.setdefault(move[0].concept, move)
        return list(largest.values())[:MOST_NAMED]

    def _setting(self, concept: str, value: Any, alone: bool) -> str:
        values = {v for each in self.what_ifs if each.concept == concept for v in (each.value, each.set_to)}
        name = labelled(concept, self.descriptions)
        is_binary = values == {0, 1}
        return (
            f"had {name} been {value}"
            if alone and not (is_binary or names_itself(name, value))
            else setting(name, value, is_binary)
        )

    def _scores(self, each: Outcome, at: int, interval: str = "", route: str = "") -> str:
        """For instance "0.30, or 0.22 (0.20 to 0.25) on average over what follows in the graph"."""
        output, scores = self.output, (each.on_edit, each.after)
        own, mean = (beside(score[at], output.threshold, output.decimals) for score in scores)
        turn, mean_turn = (self._turn(np.array(score)) for score in scores)
        how = interval + f" {averaged(each)}" * bool(averaged(each)) + f", {route}" * bool(route)
        if not each.mean_of:
            return mean + mean_turn + how
        if not averaged(each) or (own, turn) == (mean, mean_turn):
            return own + turn
        return f"{own}{turn}, or {mean}{mean_turn * (mean_turn != turn)}{how}"

    def _turn(self, after: np.ndarray) -> str:
        turns = self.output.verdict(after) and self.output.differ(self.before, after)
        return f" ({self.output.verdict(after)})" if turns else ""


def averaged(each: Outcome) -> str:
    """What `after` is the mean of; empty if it is the score of the edit that is shown."""
    if each.followed:
        return "on average over what follows in the graph"
    return f"on average over {each.mean_of} such edits" if each.mean_of > 1 else ""


def in_words(pieces: Sequence[Piece], concept: str | None = None, value: Any = None) -> str:
    """All of an edit's pieces, or none. It need not repeat that a `concept`'s own column gets the `value`."""
    others = [each for each in pieces if concept is None or (each[0], each[2]) != (concept, value)]
    words = "; ".join(map(quoted, others))
    return words if len(words) <= LONGEST_EDIT else "by an edit that is too long to state here"


class Worded(str):
    """In the place of a piece's name, all that is said of that piece."""


def quoted(piece: Piece) -> str:
    """For instance "loan 900, not 1,400"; or of words, which have no name, "“lovely” for “rude”"."""
    name, old, new = piece
    if isinstance(name, Worded):
        return name
    if name is not None:
        return f"{column(name)} {amount(new)}, not {amount(old)}"
    if old is None:
        return f"the text “{new}”"
    if not (old and new):
        return f"adding “{new}” at the end" if new else f"dropping “{old}”"
    short, long = sorted((str(old), str(new)), key=len)
    for side, rest in (("before", long.removesuffix(f" {short}")), ("after", long.removeprefix(f"{short} "))):
        if rest != long:
            return f"{'adding' if short == old else 'dropping'} “{rest}” {side} “{short}”"
    return f"“{new}” for “{old}”"


def column(name: Any) -> str:
    """What goes before a cell's value. An array's columns have only positions."""
    return name if isinstance(name, str) else f"column {name} at"


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."
