"""Explanations of a batch, kept as arrays. A sentence is made when it is read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

import numpy as np
import pandas as pd

from whybox.data.notebook import html_table
from whybox.outputs import Output
from whybox.results import sentences
from whybox.results.decisive import Decisive, discounted
from whybox.results.named import NamedParts
from whybox.results.scored import Scored
from whybox.results.sentences import Alternative, Change
from whybox.results.what_if import BLACK_BOX


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Scored, Sequence["Explanation"]):
    """For N rows, K classes and A alternatives (a concept and a value that it could take).

    Where an alternative is the row's own value, `after` equals `before`.
    """

    classes: np.ndarray  # K
    concepts: pd.DataFrame  # N × concepts, with the index of the inputs
    before: np.ndarray  # N × K
    decision: np.ndarray  # N, positions in `classes`; for labels N × K, whether each holds
    alternatives: tuple[tuple[str, Any], ...]  # A
    after: np.ndarray  # N × A × K
    decision_after: np.ndarray  # N × A
    achieved: np.ndarray  # N × A
    measured_on: str
    lower: np.ndarray | None = None  # N × A × K; None where `after` is a single measurement
    upper: np.ndarray | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of concepts that are not yet renamed
    images: np.ndarray | None = None  # N × C × H × W, uint8
    edits: np.ndarray | None = None  # N × concepts × C × H × W, uint8: each concept flipped
    named: NamedParts | None = None  # what only a causal graph of named concepts gives
    noun: str = "image"  # what an input is called
    output: Output | None = None
    discounted: np.ndarray | None = None  # N × A: as in `Decisive`, for each removal
    decisive: Decisive | None = None  # of parts and phrases

    @property
    def threshold(self) -> float | None:
        return self.named.threshold if self.named else None

    @property
    def unexplained(self) -> np.ndarray | None:
        """N × K: the score, less what the concepts alone predict."""
        return self.named.unexplained if self.named else None

    @cached_property
    def focus(self) -> np.ndarray:
        """N: the class that a sentence speaks of. Of two, the second; of labels, the one moved most."""
        furthest = self.before + np.abs(self.after - self.before[:, None]).max(axis=1, initial=0)
        return self.decision if self._by_flips else self.kind.focus(self.before, furthest)

    @property
    def _by_flips(self) -> bool:
        """Is it told as "this class, because …"?"""
        return self.named is None and self.kind.exclusive

    def __len__(self) -> int:
        return len(self.before)

    @overload
    def __getitem__(self, position: int) -> "Explanation": ...
    @overload
    def __getitem__(self, position: slice) -> list["Explanation"]: ...
    def __getitem__(self, position: int | slice) -> "Explanation | list[Explanation]":
        rows = range(len(self))[position]
        return Explanation(self, rows) if isinstance(rows, int) else [Explanation(self, row) for row in rows]

    def __iter__(self) -> Iterator["Explanation"]:
        return (Explanation(self, row) for row in range(len(self)))

    def to_frame(self) -> pd.DataFrame:
        """A row per input and alternative. Scores are of the class in `focus`, or of each label in turn."""
        held = np.zeros((len(self), len(self.alternatives)), dtype=object)
        for column, (name, _) in enumerate(self.alternatives):
            held[:, column] = self.concepts[name].to_numpy(dtype=object)
        names = np.array([name for name, _ in self.alternatives], dtype=object)
        values = np.array([value for _, value in self.alternatives], dtype=object)
        rows, columns = np.nonzero(held != values)
        focus = self.kind.tabled(self.focus)[rows]
        rows, columns, focus = rows.repeat(focus.shape[1]), columns.repeat(focus.shape[1]), focus.ravel()
        own = (rows, columns, focus)
        table = {
            "row": self.concepts.index.to_flat_index()[rows],
            "decision": self.kind.decision_on(self.before[rows], focus),
            "concept": names[columns],
            "value": held[rows, columns],
            "set_to": values[columns],
            "before": self.before[rows, focus],
            "after": self.after[own],
            "lower": (self.after if self.lower is None else self.lower)[own],
            "upper": (self.after if self.upper is None else self.upper)[own],
            "decision_after": self.kind.decision_on(self.after[rows, columns], focus),
            "achieved": self.achieved[rows, columns],
            "measured_on": self.measured_on,
        }
        if self.discounted is not None:
            table["discounted"] = self.discounted[rows, columns]
        if not self._by_flips:
            table["class"] = self.classes[focus]
        if self.named:
            table["path"] = np.array([" → ".join(path) for path in self.named.paths])[
                self.named.path[own[:2]]
            ]
            table["unexplained"] = np.nan if self.unexplained is None else self.unexplained[rows, focus]
        return pd.DataFrame(table).infer_objects()

    def to_json(self) -> str:
        return json.dumps([each.to_dict() for each in self], default=_plain, ensure_ascii=False)

    def _repr_html_(self) -> str:
        table = pd.DataFrame([{"row": each.row, "explanation": each.sentence} for each in self[:10]])
        return html_table(table, f"The first {len(table)} of {len(self):,} explanations.")

    def __repr__(self) -> str:
        lines = [f"{each.row}: {each}" for each in self[:10]]
        return "\n".join(lines + ([f"… and {len(self) - 10:,} more"] if len(self) > 10 else []))


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One row of `Explanations`. Print it for its sentence."""

    batch: Explanations
    position: int

    @property
    def row(self) -> Any:
        return self.batch.concepts.index[self.position]

    @property
    def decision(self) -> Any:
        """The class; a list of the labels that hold; or a quantity, "low" or "high" against a threshold."""
        return self.batch.kind.decision(self.batch.before[self.position])

    @property
    def concepts(self) -> dict[str, Any]:
        frame = self.batch.concepts
        return {name: frame[name].iloc[self.position] for name in frame.columns}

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
                after=batch.after[row, column].tolist(),
                lower=lower[row, column].tolist(),
                upper=upper[row, column].tolist(),
                decision=batch.kind.decision(batch.after[row, column]),
                achieved=bool(batch.achieved[row, column]),
                path=batch.named.paths[batch.named.path[row, column]] if batch.named else (),
                indirect=float(batch.named.indirect[row, column]) if batch.named else 0.0,
            )
            for column, (name, value) in enumerate(batch.alternatives)
            if held[name] != value
        ]

    @property
    def reasons(self) -> list[Alternative]:
        """The what-ifs that change the decision, less removals that do not beat their control."""
        before, differ = self.batch.before[self.position], self.batch.kind.differ
        changing = (each for each in self.what_ifs if differ(before, np.array(each.after)))
        return [each for each in changing if each.concept not in self._discounted]

    @cached_property
    def _discounted(self) -> dict[str, str]:
        """Why each concept's removal does not count, where it does not."""
        marks = () if self.batch.discounted is None else self.batch.discounted[self.position]
        return {name: str(why) for (name, _), why in zip(self.batch.alternatives, marks, strict=False) if why}

    @property
    def focus(self) -> int:
        return int(self.batch.focus[self.position])

    @property
    def unexplained(self) -> float | None:
        parts = self.batch.unexplained
        return None if parts is None else float(parts[self.position, self.focus])

    @property
    def fewest_changes(self) -> Change | None:
        """The fewest named concepts found to alter the decision. The search runs when this is first read."""
        decides = self.batch.kind.verdict(self.batch.before[self.position])
        return self.batch.named.fewest(self.position) if self.batch.named and decides else None

    @property
    def sentence(self) -> str:
        batch, named, before = self.batch, self.batch.named, self.batch.before[self.position]
        if batch._by_flips and batch.decisive is not None:
            return batch.decisive.sentence(self.position)
        if batch._by_flips and self._discounted and not self.reasons:
            why = " ".join(discounted(name, why, batch.noun) for name, why in self._discounted.items())
            return f"{self.decision}. No reason counts. {why}"
        if batch._by_flips:
            return sentences.because(
                self.decision, self.reasons, batch.descriptions, self.measured_on, batch.noun
            )
        edited = named.edited(self.position) if named and named.edited else [[]] * len(batch.alternatives)
        words = sentences.Wording(
            batch.kind, dict(zip(batch.alternatives, edited, strict=True)), batch.descriptions
        )
        parts = [batch.kind.opening(before), words.what_ifs(self.what_ifs, before)]
        if named and batch.kind.verdict(before):
            parts.append(words.fewest(self.fewest_changes))
        if named:
            parts.append(words.remainder(self.unexplained, self.focus, named.with_context))
        where = "the black box" if self.measured_on == BLACK_BOX else "the surrogate, not on the black box"
        return " ".join([*parts, f"Measured on {where}."])

    def to_dict(self) -> dict[str, Any]:
        fewest = self.fewest_changes
        named = {"fewest_changes": vars(fewest) if fewest else None, "unexplained": self.unexplained}
        return {
            "row": self.row,
            "sentence": self.sentence,
            "decision": self.decision,
            "classes": self.batch.classes.tolist(),
            "before": self.batch.before[self.position].tolist(),
            "concepts": self.concepts,
            "what_ifs": [vars(each) for each in self.what_ifs],
            "measured_on": self.measured_on,
        } | (named if self.batch.named else {})

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), default=_plain, ensure_ascii=False)

    def _repr_html_(self) -> str:
        lines = [
            (e.concept, e.value, e.set_to, self.batch.kind.number(e.after[self.focus]), e.decision)
            for e in self.what_ifs
        ]
        table = pd.DataFrame(lines, columns=["concept", "value", "set_to", "after", "decision"])
        return html_table(table, self.sentence)

    def __repr__(self) -> str:
        return self.sentence


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)
