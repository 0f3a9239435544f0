"""What the server holds: a run with its model, and the inputs of its data."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from fastapi import HTTPException

import whybox as wb
from whybox.errors import WhyboxError, encodable
from whybox.io.roles import Rows
from whybox.reporting.sample import Sample
from whybox.results import Audit
from whybox.results.sentences import labelled
from whybox.server.inputs import Reader
from whybox.server.worker import Worker, is_the_models
from whybox.workflows.input_files import with_folder_classes
from whybox.workflows.jobs import MOST_ROWS, Job, slices, takes_tables

View = dict[str, str]
"""What the page's address states. Concepts and values go by their positions, which no renaming moves."""


def within(view: View, prefix: str) -> View:
    return {key.removeprefix(prefix): each for key, each in view.items() if key.startswith(prefix)}


class Session:
    def __init__(self, explainer: Any, job: Job, name: str) -> None:
        """`name` is the run file's, without its suffix."""
        self.explainer, self.job, self.name, self.worker = explainer, job, name, Worker()
        self.labelled = job.sample(explainer, sys.maxsize)
        ids = self.labelled.X.index if takes_tables(explainer) else self.labelled.ids
        self.ids, self.reader = pd.Index(ids).map(encodable), Reader.of(explainer, job)
        self.dropped: dict[str, str] = {}  # the page's last few images, so that its address can name them
        # A model that samples numbers its calls, so no other question may come between those of one.
        if not explainer.blackbox_.metered:
            explainer.blackbox_._caller.each = self._attending

    @property
    def data(self) -> Rows:
        """Without their true classes, which only the report takes."""
        return self.labelled._replace(known={k: v for k, v in self.labelled.known.items() if k != "y"})

    @property
    def concepts(self) -> list[dict[str, Any]]:
        """Each one's names, and its values as a reader is shown them."""
        fit = self.explainer._fit
        return [
            {
                "at": k,
                "name": name,
                "label": labelled(name, fit.unnamed),
                "levels": ["no", "yes"] if values == [0, 1] else values,
                "settable": fit.concepts.settable[k],
            }
            for k, (name, values) in enumerate(self.explainer.concept_values_.items())
        ]

    def codes_in(self, view: View, prefix: str) -> dict[int, int]:
        sizes, asked = self.explainer._fit.vocabulary.sizes, within(view, prefix)
        known = {(str(k), str(code)) for k, size in enumerate(sizes) for code in range(size)}
        if not known.issuperset(asked.items()):
            raise WhyboxError("This address names a concept or a value that the run lacks. Choose again.")
        return {int(k): int(code) for k, code in asked.items()}

    def row(self, id: str) -> Rows:
        if not len(at := np.flatnonzero(self.ids == id)):
            raise WhyboxError(f"No {self.explainer._domain.noun} has the id {id!r}. Find one in the list.")
        return self.data.take(at[:1])

    @contextmanager
    def opened(self, inputs: list[Any]) -> Iterator[Rows]:
        """A model that fails on a value that no known row has has had a bad request."""
        with self.reader.opened(inputs) as rows:
            try:
                yield rows
            except WhyboxError as error:
                if is_the_models(error) and (novelty := self.reader.novelty(rows.X, self.data.X)):
                    raise HTTPException(
                        422, encodable(f"{novelty}, unlike the data's rows. {error}")
                    ) from None
                raise

    def sample(self, rows: Rows, explainer: Any = None) -> Sample:
        """What the report's parts are made from, but with no audit."""
        return Sample.of(explainer or self.explainer, rows.X, rows.known, Audit({}, (), ()), True)

    @cached_property
    def index(self) -> tuple[np.ndarray, np.ndarray]:
        """The model's scores of all the data, and the concepts' codes."""
        chunks = map(self.data.take, slices(self.data))
        engines = (self.explainer._engine(each.X, **each.known) for each in chunks)
        scores, codes = zip(*((each.before, each.query.codes) for each in engines), strict=True)
        return np.concatenate(scores), np.concatenate(codes)

    @cached_property
    def report(self) -> str:
        rows = self.labelled.take(slice(None, None, math.ceil(len(self.ids) / MOST_ROWS)))
        if self.explainer._output.exclusive:
            rows = with_folder_classes(rows, self.explainer.classes_)
        return wb.report(self.explainer, rows.X, **rows.known).to_html()

    def why(self, X: Any) -> Any:
        """About the one input in `X`. The cells of a row are borrowed from the data."""
        explainer, domain = self.explainer, self.explainer._domain
        x, among = domain.open(X).for_model(), None
        if len(getattr(x, "shape", ())) == 2:
            among = domain.open(self.data.X).for_model()
        return wb.why(
            explainer.blackbox_,
            x[0] if among is None else x,
            among,
            constraints=explainer.constraints,
            threshold=explainer._output.threshold,
        )

    def rename(self, new: list[str]) -> None:
        """In memory, to these names in the concepts' order."""
        if len(new) != len(old := self.explainer.concept_names_):
            raise WhyboxError(f"Expected a name for each of the {len(old)} concepts, got {len(new)}.")
        self.explainer.rename(
            names := {was: encodable(now).strip() for was, now in zip(old, new, strict=True)}
        )
        self.job = replace(self.job, roles=self.job.roles.renamed(names))
        self.reader = Reader.of(self.explainer, self.job)
        if "concepts" in (known := self.labelled.known):
            known["concepts"] = known["concepts"].rename(columns=names)
        vars(self).pop("report", None)

    def _attending(self, call: Any, batches: Any) -> Iterator[Any]:
        for batch in batches:
            self.worker.attend()
            yield call(batch)
