"""Real inputs and their edits as panels: each a view, a label and the model's answer."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whybox.blackbox import LanguageModel
from whybox.core.views import MarkedText, Segment, View
from whybox.engine.describing import described
from whybox.outputs.numbers import beside
from whybox.reporting.embedding import Embedder
from whybox.reporting.prompts import before_and_after
from whybox.reporting.sample import Sample
from whybox.results.sentences import quoted

Panel = dict[str, Any]
DISCOUNTS = {"blank": "it only leads to the answer on a blank", "control": "the control does as much"}
DISCOUNTS["noise"] = "further calls do not bear it out"
LONGEST_PROMPT = 12_000  # characters that are shown whole: a few pages, of which a report has about a hundred


@dataclass(frozen=True)
class Panels:
    """A list of panels is empty where the inputs cannot be drawn."""

    sample: Sample
    embed: Embedder
    column: int | None = None  # the score that every answer gives; None for the answer's own class and score

    def answer(self, scores: np.ndarray) -> dict[str, str]:
        output = self.sample.output
        if self.column is None:
            return {"subject": "", "answer": output.caption(scores), "verdict": ""}
        number = beside(float(scores[self.column]), output.threshold, output.decimals)
        return {"subject": output.subject(self.column), "answer": number, "verdict": output.verdict(scores)}

    def real(self, rows: np.ndarray, concepts: Iterable[int], label: str = "") -> list[Panel]:
        """Real inputs, with these concepts marked."""
        engine, inputs = self.sample.engine, self.sample.engine.query.inputs.take(rows)
        labels, codes = self.sample.labels, self.sample.codes[rows]
        places = {labels[k]: engine.concepts.locate(inputs, codes, k) for k in concepts}
        return [
            self.embed(view) | {"label": label} | self.answer(engine.before[row])
            for view, row in zip(inputs.render(places), rows, strict=False)
        ]

    def edited(
        self, row: int, views: list[View], after: np.ndarray, label: str, why: str = ""
    ) -> list[Panel]:
        """The views of one edit of one input. `why` says why a change of class is no evidence."""
        before = self.sample.engine.before[row]
        notes = {"label": label, "was": self.answer(before)["answer"], "doubt": DISCOUNTS.get(why, "")}
        changed = self.sample.output.differ(before, after) and not why
        return [self.embed(view) | self.answer(after) | notes | {"changed": changed} for view in views]

    def setting(self, row: int, concept: int, code: int, after: np.ndarray, why: str = "") -> list[Panel]:
        """The input with one concept set and the others held, to which the model answered `after`."""
        sample, rows, label = self.sample, np.array([row]), self.sample.setting(concept, code)
        if sample.is_marked(concept):
            views = sample.edited(rows, concept, code).render({}, sample.engine.query.inputs.take(rows))
            return self.edited(row, views, after, label, why)
        # Cells are stated as in a sentence, with as many digits as it takes to get the same answer.
        wanted = np.where(sample.only(concept, 1), code, sample.codes[rows])
        words = "; ".join(map(quoted, described(sample.engine, rows, wanted, after[None])[0]))
        label = f"{sample.noun.capitalize()} {sample.engine.query.inputs.index[row]}, {label}"
        return self.edited(row, [MarkedText([Segment("", words)])], after, label, why)

    def pair(self, row: int, concept: int, code: int, after: np.ndarray, why: str = "") -> list[Panel]:
        """The same, after the real input if it is a picture. Any other view of an edit holds the real one."""
        if (box := self.sample.explainer.blackbox_) and isinstance(box.model, LanguageModel):
            return self._prompts(box.model, row, concept, code, after, why)
        edit = self.setting(row, concept, code, after, why)
        is_picture = any("picture" in each for each in edit)
        return self.real(np.array([row]), [concept], "as it is") + edit if is_picture else edit

    def _prompts(
        self, model: LanguageModel, row: int, concept: int, code: int, after: np.ndarray, why: str
    ) -> list[Panel]:
        sample, rows = self.sample, np.array([row])
        inputs = sample.engine.query.inputs.take(rows), sample.edited(rows, concept, code)
        (old, new), whole = before_and_after(model.template, *inputs), Embedder(characters=LONGEST_PROMPT)
        real = whole(old) | {"label": "before"} | self.answer(sample.engine.before[row])
        label = f"after, {sample.setting(concept, code)}"
        return [real, *replace(self, embed=whole).edited(row, [new], after, label, why)]
