"""Explanations of a batch, kept as arrays. A sentence is made when it is read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
import pandas as pd

from whybox.data.notebook import html_table
from whybox.results import sentences
from whybox.results.named import NamedParts
from whybox.results.sentences import Alternative, Change


@dataclass(frozen=True, eq=False, repr=False)
class Explanations(Sequence["Explanation"]):
    """For N rows, K classes and A alternatives (a concept and a value that it could take).

    Where an alternative is the row's own value, `after` equals `before`.
    """

    classes: np.ndarray  # K
    concepts: pd.DataFrame  # N × concepts, with the index of the inputs
    before: np.ndarray  # N × K
    decision: np.ndarray  # N, positions in `classes`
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

    @property
    def threshold(self) -> float | None:
        return self.named.threshold if self.named else None

    @property
    def unexplained(self) -> np.ndarray | None:
        """N × K: the score, less what the concepts alone predict."""
        return self.named.unexplained if self.named else None

    @property
    def focus(self) -> np.ndarray:
        """N: the class that a sentence speaks of. For named concepts and two classes, the second."""
        return np.ones_like(self.decision) if self.named and len(self.classes) == 2 else self.decision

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
        """A row per input and alternative. Probabilities are those of the class in `focus`."""
        held = np.zeros((len(self), len(self.alternatives)), dtype=object)
        for column, (name, _) in enumerate(self.alternatives):
            held[:, column] = self.concepts[name].to_numpy(dtype=object)
        names = np.array([name for name, _ in self.alternatives], dtype=object)
        values = np.array([value for _, value in self.alternatives], dtype=object)
        rows, columns = np.nonzero(held != values)
        focus = self.focus[rows]
        own = (rows, columns, focus)
        table = {
            "row": self.concepts.index.to_flat_index()[rows],
            "decision": self.classes[self.decision[rows]],
            "concept": names[columns],
            "value": held[rows, columns],
            "set_to": values[columns],
            "before": self.before[rows, focus],
            "after": self.after[own],
            "lower": (self.after if self.lower is None else self.lower)[own],
            "upper": (self.after if self.upper is None else self.upper)[own],
            "decision_after": self.classes[self.decision_after[rows, columns]],
            "achieved": self.achieved[rows, columns],
            "measured_on": self.measured_on,
        }
        if self.named:
            table["class"] = self.classes[focus]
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
        return self.batch.classes[self.batch.decision[self.position]]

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
                decision=batch.classes[batch.decision_after[row, column]],
                achieved=bool(batch.achieved[row, column]),
                path=batch.named.paths[batch.named.path[row, column]] if batch.named else (),
                indirect=float(batch.named.indirect[row, column]) if batch.named else 0.0,
            )
            for column, (name, value) in enumerate(batch.alternatives)
            if held[name] != value
        ]

    @property
    def reasons(self) -> list[Alternative]:
        """The what-ifs that change the decision."""
        return [each for each in self.what_ifs if each.decision != self.decision]

    @property
    def focus(self) -> int:
        return (
            1
            if self.batch.named and len(self.batch.classes) == 2
            else int(self.batch.decision[self.position])
        )

    @property
    def unexplained(self) -> float | None:
        parts = self.batch.unexplained
        return None if parts is None else float(parts[self.position, self.focus])

    @property
    def fewest_changes(self) -> Change | None:
        """The fewest named concepts found to alter the decision. The search runs when this is first read."""
        return self.batch.named.fewest(self.position) if self.batch.named else None

    @property
    def sentence(self) -> str:
        batch = self.batch
        if batch.named is None:
            return sentences.because(
                self.decision, self.reasons, batch.descriptions, self.measured_on, batch.noun
            )
        before = float(batch.before[self.position, self.focus])
        trusted = [each for each in self.what_ifs if each.upper[self.focus] - each.lower[self.focus] < 1]
        parts = (
            sentences.opening(self.decision, batch.classes[self.focus], before, batch.threshold),
            sentences.what_if_sentence(trusted, self.focus, before),
            sentences.change_sentence(self.fewest_changes),
            sentences.closing(self.unexplained, self.measured_on),
        )
        return " ".join(parts)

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
        lines = [(e.concept, e.value, e.set_to, e.after[self.focus], e.decision) for e in self.what_ifs]
        table = pd.DataFrame(lines, columns=["concept", "value", "set_to", "after", "decision"])
        return html_table(table, self.sentence)

    def __repr__(self) -> str:
        return self.sentence


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else str(value)
