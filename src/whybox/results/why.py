"""The answer about one input: the smallest edit that turns its decision, and the least that keeps it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from whybox.core.domain import Inputs, Piece
from whybox.io.writing import plain
from whybox.outputs import Output
from whybox.outputs.numbers import MOST_LISTED, listed
from whybox.results import showing
from whybox.results.edits import Edits
from whybox.results.sentences import discounted, in_words

if TYPE_CHECKING:
    from whybox.core.segments import Segments

MOST_NAMED = 12  # passages or columns in a sentence


@dataclass(frozen=True, eq=False, repr=False)
class Why:
    """Print it for its sentence, or `show` it. Scores are the model's own, one for each class."""

    before: np.ndarray
    after: np.ndarray  # without the pieces `removed`
    control: np.ndarray | None  # with the same edit in the wrong place
    alone: np.ndarray | None  # with only the pieces `kept`
    removed: np.ndarray  # the fewest that turn the decision, or else those that weaken it most
    kept: np.ndarray
    turned: bool
    discounted: str  # why a turn is no reason, as in `Decisive`
    changes: list[Piece]  # that the edit makes
    mean_of: int  # calls, for each score
    edits: Edits
    segments: "Segments"
    output: Output
    noun: str
    single: Callable[[Any], Any]  # from a batch of one, to the type that the user gave
    queries: int = 0

    @property
    def counts(self) -> bool:
        """Whether a small edit turns the decision, and beats its control."""
        return self.turned and not self.discounted

    @cached_property
    def counterfactual(self) -> Any:
        """That edit, in the type of the input; or None."""
        return self.single(self.edited.for_user()) if self.counts else None

    @cached_property
    def sufficient(self) -> Any:
        """The least of the input that keeps the decision, in its type; or None."""
        return None if self.alone is None else self.single(self._left.for_user())

    @property
    def place(self) -> Any:
        """What the sentence speaks of: a text's spans, an image's mask, or a row's columns with any spans."""
        return self.segments.place(self.removed)

    @property
    def sentence(self) -> str:
        words, gone = self._answer(self.before), self._named(self.removed)
        if self.counts:
            words += f", because of {gone}: {self._without()}, {self._answer(self.after)}."
        elif self.turned:
            words += f". No reason counts. {discounted(gone, self.discounted, self.noun)}"
        else:
            words += ". No small edit was found that turns this" * bool(self.output.verdict(self.before))
            words += f". {self._weakened or 'No single part is known to move it.'}"
        if self.counts and self.control is not None and np.isfinite(self.control).all():
            words += f" The same edit elsewhere leaves {self._slipped}{self._answer(self.control)}."
        if self._shows_least and len(self.segments.named(self.kept)) <= MOST_LISTED:
            words += f" With only {self._named(self.kept)}, {self._answer(self.alone)}."
        return words + f" Scores are means of about {self.mean_of} calls." * (self.mean_of > 1)

    @property
    def edit(self) -> str:
        """The edit in words, as in "without “cold”"."""
        return self._without(self._named(self.removed))

    def as_own(self, column: int | None) -> str:
        """What follows a fitted explainer's sentence, which is about this score or about classes."""
        if not self.counts:
            return f"No reason of this {self.noun}'s own was found."
        answer = self._answer(self.after)
        if column is not None:
            score = f"{self.output.subject(column)} would be {self.output.number(self.after[column])}"
            answer = f"{score} ({self.output.verdict(self.after)})"
        return f"The reason is this {self.noun}'s own, and no concept: {self.edit}, {answer}."

    @cached_property
    def panels(self) -> list[showing.Panel]:
        """The input with the pieces marked, its edit, and the least of it that keeps the decision."""
        real, drawn = self.edits.real, self.segments.drawn
        shown = [("as it is", drawn(real, self.removed), self.before)]
        if self.removed.any():
            shown.append(("edited", self.edited.render({}, real), self.after))
        if self.alone is not None and self._shows_least:
            shown.append(("least that keeps it", drawn(self._left, self.kept & False), self.alone))
        return [(title, view, self._answer(scores)) for title, views, scores in shown for view in views]

    def show(self) -> None:
        """Print the sentence, and draw the input before and after in the terminal."""
        showing.print_panels(self.sentence, self.panels)

    def to_json(self) -> str:
        """All that it says, without any picture."""
        said = {name: getattr(self, name) for name in ("sentence", "counts", "before", "after", "queries")}
        said |= {"classes": self.output.names, "pieces": self.segments.named(self.removed)}
        return json.dumps(plain(said | {"edit": in_words(self.changes)}), ensure_ascii=False)

    @property
    def edited(self) -> Inputs:
        return self.segments.without(self.edits.real, self.removed[None])

    @property
    def _left(self) -> Inputs:
        return self.segments.alone(self.edits.real, self.kept[None], self.kept[None])

    @property
    def _shows_least(self) -> bool:
        """Not for a row that borrows all its other values, which no reader could make again."""
        return self.alone is not None and bool(self.segments.controlled.all())

    @property
    def _slipped(self) -> str:
        if self.control is None or not self.output.differ(self.before, self.control):
            return ""
        return f"it at {self.output.number(self.control[self.before.argmax()])}, behind "

    @property
    def _weakened(self) -> str:
        output, verb = self.output, "is weakened" if self.output.verdict(self.before) else "moves"
        at = int(output.group(self.before) if output.exclusive else output.focus(self.before, self.after))
        old, new = output.number(self.before[at]), output.number(self.after[at])
        if old == new or self.turned or not self.removed.any():
            return ""
        return f"It {verb} most {self.edit}: {output.subject(at)} is {new}, not {old}."

    def _without(self, what: str = "") -> str:
        """The whole edit follows in brackets, unless it only drops the words that are named."""
        names = self.segments.named(self.removed)
        what = what or ("them" if self.removed.sum() > 1 and (names[1:] or names[0][0].isdigit()) else "it")
        is_plain = len(names) <= MOST_NAMED + 1 and all(
            self.segments.implies(self.removed, each) for each in self.changes
        )
        stated = "" if is_plain else in_words(self.changes)
        verb = f"without {what}" if self.segments.controlled[self.removed].all() else f"with {what} changed"
        return f"{verb} ({stated})" if stated else verb

    def _named(self, marked: np.ndarray) -> str:
        names = self.segments.named(marked) or [""]
        more = len(names) - MOST_NAMED
        return listed([*names[:MOST_NAMED], f"{more} more"] if more > 1 else names)

    def _answer(self, scores: Any) -> str:
        verdict = self.output.verdict(scores) if self.output.decimals is not None else ""
        is_number = self.output.exclusive and not isinstance(self.output.names[0], str)
        return "class " * is_number + self.output.caption(scores) + f" ({verdict})" * bool(verdict)

    def _repr_html_(self) -> str:
        return showing.html_panels(self.sentence, self.panels)

    def __repr__(self) -> str:
        return self.sentence
