"""Explanations of a batch, kept as arrays. A sentence is made when it is read."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from whybox.core.domain import Piece
from whybox.io.frames import column_arrays
from whybox.io.notebook import html_table
from whybox.io.writing import plain
from whybox.maths.scores import unanswered
from whybox.outputs import Output
from whybox.results import sentences
from whybox.results.decisive import Decisive
from whybox.results.display import Worded
from whybox.results.drivers import Drivers
from whybox.results.edits import Edits
from whybox.results.named import NamedParts
from whybox.results.sentences import Alternative, Change, averaged, caveat, discounted, labelled
from whybox.results.what_if import BLACK_BOX
from whybox.results.why import Why


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Worded, Sequence["Explanation"]):
    """For N rows, K classes and A alternatives (a concept and a value that it could take).

    Where an alternative is the row's own value, `after` equals `before`.
    """

    classes: np.ndarray  # K
    concepts: pd.DataFrame  # N × concepts, with the index of the inputs
    before: np.ndarray  # N × K
    decision: np.ndarray  # N, positions in `classes`; for labels N × K, whether each holds
    alternatives: tuple[tuple[str, Any], ...]  # A
    after: np.ndarray  # N × A × K
    on_edit: np.ndarray  # N × A × K; this and the next four are as in `Alternative`
    mean_of: np.ndarray  # N × A
    followed: np.ndarray
    achieved: np.ndarray
    missed: np.ndarray
    measured_on: str
    output: Output
    single_edits: Edits
    pieces: Callable[[int], list[list[Piece]]] | None  # that the edit of each what-if of an input changes
    lower: np.ndarray | None = None  # N × A × K; None where `after` is a single measurement
    upper: np.ndarray | None = None
    unclear: np.ndarray | None = None  # N × A, of a model that samples: moves that are within its noise
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of concepts that are not yet renamed
    named: NamedParts | None = None  # what only a causal graph of named concepts gives
    noun: str = "image"  # what an input is called
    discounted: np.ndarray | None = None  # N × A: as in `Decisive`, for each removal
    decisive: Decisive | None = None  # of parts and phrases
    own_reasons: Callable[[int], Why | None] | None = None  # searches among an input's own pieces
    drivers_of: Callable[[np.ndarray], Drivers] | None = None  # some inputs, by their positions

    graded: bool = False  # do discovered concepts move a score by degrees, rather than make up classes?

    @cached_property
    def edits(self) -> Edits:
        """The record of the what-ifs, of their controls, and of each input's fewest changes or own reason."""
        return self._record(range(len(self)))

    def _record(self, positions: Iterable[int]) -> Edits:
        record = self.single_edits
        for position in positions:
            _ = self[position].fewest_changes
            if (own := self[position].own) and own.counts:
                record = record.with_own(own.edits, position)
        return record.extended(self.named.edits_of_fewest if self.named else [])

    @property
    def threshold(self) -> float | None:
        return self.named.threshold if self.named else None

    @property
    def unexplained(self) -> np.ndarray | None:
        """N × K: the score, less what the concepts alone predict."""
        return self.named.unexplained if self.named else None

    @cached_property
    def focus(self) -> np.ndarray:
        """N: the score that `to_frame` gives of each input."""
        furthest = self.before + np.abs(self.after - self.before[:, None]).max(axis=1, initial=0)
        return self.decision if self._by_flips else self.output.focus(self.before, furthest)

    @property
    def _by_flips(self) -> bool:
        """Is it told as "this class, because …"?"""
        return self.named is None and self.output.exclusive

    @property
    def by_reasons(self) -> bool:
        """Does a sentence give the concepts that decide the class, rather than the largest what-ifs?"""
        return self._by_flips and not self.graded

    def __len__(self) -> int:
        return len(self.before)

    @overload
    def __getitem__(self, position: int) -> "Explanation": ...
    @overload
    def __getitem__(self, position: slice) -> list["Explanation"]: ...
    def __getitem__(self, position: int | slice) -> "Explanation | list[Explanation]":
        rows = range(len(self))[position]
        return Explanation(self, rows) if isinstance(rows, int) else [Explanation(self, row) for row in rows]

    def to_frame(self) -> pd.DataFrame:
        """A row per input and alternative. Scores are of the class in `focus`, or of each label in turn."""
        names, values = np.array(self.alternatives, dtype=object).reshape(-1, 2).T
        held = self.concepts.astype(object)[list(names)].to_numpy()
        rows, columns = np.nonzero(held != values)
        focus = self.output.tabled(self.focus)[rows]
        rows, columns, focus = rows.repeat(focus.shape[1]), columns.repeat(focus.shape[1]), focus.ravel()
        own = (rows, columns, focus)
        table = {
            "row": self.concepts.index.to_flat_index()[rows],
            "decision": self.output.decision_on(self.before[rows], focus),
            "concept": names[columns],
            "value": held[rows, columns],
            "set_to": values[columns],
            "before": self.before[rows, focus],
            "after": self.after[own],
            "lower": (self.after if self.lower is None else self.lower)[own],
            "upper": (self.after if self.upper is None else self.upper)[own],
            "decision_after": self.output.decision_on(self.after[rows, columns], focus),
            "achieved": self.achieved[rows, columns],
            "measured_on": self.measured_on,
        }
        if self.unclear is not None:
            table["unclear"] = self.unclear[rows, columns]
        if self.discounted is not None:
            table["discounted"] = self.discounted[rows, columns]
        if not self._by_flips:
            table["class"] = self.classes[focus]
        if self.named:
            paths = np.array([" → ".join(path) for path in self.named.paths])
            table["path"] = paths[self.named.path[rows, columns]]
            table["unexplained"] = np.nan if self.unexplained is None else self.unexplained[rows, focus]
        if self.pieces:
            table |= {"on_edit": self.on_edit[own], "mean_of": self.mean_of[rows, columns]}
        frame = pd.DataFrame(table).infer_objects()
        if (silent := (self.missed & (self.mean_of == 0))[rows, columns]).any():
            of_edit = frame.columns.intersection(["after", "lower", "upper", "decision_after", "on_edit"])
            frame[of_edit] = frame[of_edit].where(pd.Series(~silent), axis=0)
        return frame

    def to_json(self) -> str:
        return json.dumps(plain([each.to_dict() for each in self]), ensure_ascii=False)

    def _printed(self) -> tuple[Iterable[tuple[Any, str]], list[str]]:
        return ((each.row, each.sentence) for each in self), []


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One row of `Explanations`. Print it for its sentence."""

    batch: Explanations
    position: int

    @property
    def row(self) -> Any:
        return self.batch.concepts.index[self.position]

    @property
    def before(self) -> np.ndarray:
        """The model's scores of the input as it is."""
        return self.batch.before[self.position]

    @property
    def decision(self) -> Any:
        """The class; a list of the labels that hold; or a quantity, "low" or "high" against a threshold."""
        return self.batch.output.decision(self.before)

    @property
    def concepts(self) -> dict[str, Any]:
        names, columns = self.batch.concepts.columns, column_arrays(self.batch.concepts)
        return {name: own[self.position] for name, own in zip(names, columns, strict=True)}

    @property
    def measured_on(self) -> str:
        return self.batch.measured_on

    @property
    def what_ifs(self) -> list[Alternative]:
        """Each value that a concept of this row does not have, and what it would do."""
        batch, row, held = self.batch, self.position, self.concepts
        lower = batch.after if batch.lower is None else batch.lower
        upper = batch.after if batch.upper is None else batch.upper
        return [
            Alternative(
                concept=name,
                value=held[name],
                set_to=value,
                lower=lower[row, column].tolist(),
                upper=upper[row, column].tolist(),
                decision=batch.output.decision(batch.after[row, column]),
                **{name: getattr(batch, name)[row, column].tolist() for name in sentences.MEASURED},
                path=batch.named.paths[batch.named.path[row, column]] if batch.named else (),
                indirect=float(batch.named.indirect[row, column]) if batch.named else 0.0,
            )
            for column, (name, value) in enumerate(batch.alternatives)
            if held[name] != value
        ]

    @property
    def pieces(self) -> list[list[Piece]]:
        """What the edit of each of `what_ifs` changes: (column, old, new), or (None, old, new) of words."""
        return self.batch.pieces(self.position) if self.batch.pieces else [[] for _ in self.what_ifs]

    @property
    def edits(self) -> Edits:
        """The record of every edit that this explanation rests on."""
        return self.batch._record([self.position]).of_input(self.position)

    @cached_property
    def drivers(self) -> Drivers:
        """An alert's view: each concept that drives the answer, and which of its columns are unusual."""
        assert self.batch.drivers_of is not None
        return replace(self.batch.drivers_of(np.array([self.position])), index=self.batch.concepts.index)

    @property
    def reasons(self) -> list[Alternative]:
        """The what-ifs that change the decision, less those that do not beat the noise or their control."""
        changing = (
            each for each in self._clear if self.batch.output.differ(self.before, np.array(each.after))
        )
        return [each for each in changing if each.concept not in self.discounted]

    @property
    def _clear(self) -> list[Alternative]:
        """The what-ifs, of which those within the model's noise move nothing."""
        if (marks := self.batch.unclear) is None:
            return self.what_ifs
        unclear, before = (
            dict(zip(self.batch.alternatives, marks[self.position], strict=True)),
            self.before.tolist(),
        )
        return [
            replace(e, after=before, on_edit=before) if unclear[e.concept, e.set_to] else e
            for e in self.what_ifs
        ]

    @cached_property
    def discounted(self) -> dict[str, str]:
        """Why each concept's removal does not count, where it does not."""
        marks = () if self.batch.discounted is None else self.batch.discounted[self.position]
        return {name: str(why) for (name, _), why in zip(self.batch.alternatives, marks, strict=False) if why}

    @property
    def focus(self) -> int:
        """The score that its sentence speaks of: of two classes the second, of labels the one moved most."""
        output = self.batch.output
        return int(output.focus(self.before) if output.exclusive else self.batch.focus[self.position])

    @property
    def unexplained(self) -> float | None:
        parts = self.batch.unexplained
        return None if parts is None else float(parts[self.position, self.focus])

    @property
    def fewest_changes(self) -> Change | None:
        """The fewest named concepts found to alter the decision. The search runs when this is first read."""
        decides = self.batch.output.verdict(self.before)
        return self.batch.named.fewest(self.position) if self.batch.named and decides else None

    @property
    def own(self) -> Why | None:
        """What `wb.why` finds, where no concept gives a reason. The search runs when this is first read."""
        batch = self.batch
        if batch.own_reasons is None or unanswered(self.before) or not batch.output.verdict(self.before):
            return None
        if batch.decisive is not None:
            has_reason = bool(batch.decisive.counts[self.position])
        else:
            has_reason = bool(self.fewest_changes or self.reasons)
        return None if has_reason else batch.own_reasons(self.position)

    @property
    def sentence(self) -> str:
        if unanswered(self.before):
            return f"The model gave no answer to this {self.batch.noun}."
        noisy = self.batch.unclear is not None and (self.batch.mean_of[self.position] > 1).any()
        words = self._sentence
        if own := self.own:
            column = int(self.batch.output.focus(self.before, own.after))
            words += f" {own.as_own(None if self.batch.by_reasons else column)}"
        return words + " The model samples, so each score is a mean of several calls." * bool(noisy)

    @property
    def _sentence(self) -> str:
        batch, named, before = self.batch, self.batch.named, self.before
        if batch.by_reasons:
            return self._because
        words = sentences.Wording(batch.output, before, self._clear, self.pieces, batch.descriptions)
        parts = [batch.output.opening(before), words.largest(), *self._no_reasons]
        if named and batch.output.verdict(before):
            parts.append(words.fewest(self.fewest_changes))
        if named and self.unexplained is not None:
            parts.append(words.remainder(self.unexplained, self.focus, named.with_context))
        elif named and self.measured_on != BLACK_BOX:
            parts.append("The row's own score is not known.")
        return " ".join(filter(None, parts)) + (caveat(self.measured_on) or " Measured on the black box.")

    @property
    def _no_reasons(self) -> list[str]:
        about, noun = self.batch.descriptions, self.batch.noun
        return [discounted(labelled(name, about), why, noun) for name, why in self.discounted.items()]

    @property
    def _because(self) -> str:
        batch, where = self.batch, self.measured_on
        if batch.decisive is not None:
            return batch.decisive.sentence(self.position)
        if reasons := self.reasons:
            return f"{self.decision}, {sentences.because(reasons, batch.descriptions)}.{caveat(where)}"
        if self.discounted:
            return " ".join([f"{self.decision}. No reason counts.", *self._no_reasons])
        none = f"No flip of a single concept changes the {where}'s answer on this {batch.noun}."
        return f"{self.decision}. {none}{caveat(where)}"

    def to_dict(self) -> dict[str, Any]:
        fewest = self.fewest_changes
        named = {"fewest_changes": vars(fewest) if fewest else None, "unexplained": self.unexplained}
        return {
            "row": self.row,
            "sentence": self.sentence,
            "decision": self.decision,
            "classes": self.batch.classes.tolist(),
            "before": self.before.tolist(),
            "concepts": self.concepts,
            "what_ifs": [
                vars(each) | {"edit": "; ".join(map(sentences.quoted, pieces))}
                for each, pieces in zip(self.what_ifs, self.pieces, strict=True)
            ],
            "measured_on": self.measured_on,
        } | (named if self.batch.named else {})

    def to_json(self) -> str:
        return json.dumps(plain(self.to_dict()), ensure_ascii=False)

    def _repr_html_(self) -> str:
        about, number, at = self.batch.descriptions, self.batch.output.number, self.focus
        lines = [
            (labelled(e.concept, about), e.value, e.set_to, number(e.after[at]), e.decision, averaged(e))
            for e in self.what_ifs
        ]
        table = pd.DataFrame(lines, columns=["concept", "value", "set_to", "after", "decision", ""])
        return html_table(table, self.sentence)

    def __repr__(self) -> str:
        return self.sentence
