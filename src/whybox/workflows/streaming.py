"""Explanations and what-ifs from a file to a file, a chunk at a time, so that memory stays flat."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from whybox.data.images import as_images
from whybox.data.roles import Roles, Rows
from whybox.data.table_options import TableOptions
from whybox.data.tables import Table, open_table
from whybox.data.writing import text_output, write_csv, write_parquet
from whybox.errors import WhyboxError, unknown
from whybox.results import Explanations, WhatIf
from whybox.storage import Run

FORMATS = ("text", "csv", "json", "parquet")
CHUNK_ROWS = 20_480
CHUNK_VALUES = 2**22  # of images


@dataclass(frozen=True)
class Job:
    """What to ask an explainer, and how to read the rows. Without `changes`, it asks for explanations."""

    roles: Roles
    changes: Mapping[str, Any] | None = None
    options: TableOptions = field(default_factory=TableOptions)
    labels: pd.DataFrame | None = None

    def chunks(self, explainer: Any, source: Path) -> Iterator[Rows]:
        if not takes_tables(explainer):
            images = as_images(source, getattr(explainer, "format_", None))
            size = max(CHUNK_VALUES // int(np.prod(images.format.shape)), 1)
            yield from (Rows(images[start : start + size], {}) for start in range(0, len(images), size))
            return
        with open_table(source, self.roles.reading(self.options)) as table:
            if not len(table):
                raise WhyboxError(f"Expected rows in {source}, got only a header.")
            yield from self.rows(table)

    def rows(self, table: Table) -> Iterator[Rows]:
        roles = self.roles.within(table.names)
        return (roles.split(chunk, self.labels) for chunk in table.chunks(CHUNK_ROWS))

    def answer(self, explainer: Any, rows: Rows) -> Explanations | WhatIf:
        if self.changes is None:
            result = explainer.explain(rows.X, **rows.known)
        else:
            result = explainer.what_if(rows.X, self.changes, **rows.known)
        if rows.ids is None:
            return result
        return replace(result, concepts=result.concepts.set_axis(pd.Index(rows.ids)))


def takes_tables(explainer: Any) -> bool:
    return getattr(explainer, "feature_names_in_", None) is not None


def roles_of(explainer: Any) -> Roles:
    """For an explainer that was fitted in Python: columns go by the names of its features and concepts."""
    features = list(explainer.feature_names_in_) if takes_tables(explainer) else []
    return Roles(features, {name: name for name in explainer.concept_names_})


def roles_in(run: Run, explainer: Any) -> Roles:
    try:
        return Roles(**run.columns) if run.columns else roles_of(explainer)
    except TypeError as error:
        raise WhyboxError(f"The run's list of columns is damaged ({error}). Fit again.") from error


def stream(
    explainer: Any,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    changes: Mapping[str, Any] | None = None,
    id: str | None = None,
    scores: str | None = None,
    scheduler: Any = None,
) -> None:
    """Write the explanations of a file's rows, or with `changes` their what-ifs, in the format of `output`.

    `id` and `scores` name columns. With a Dask `scheduler`, an address or a client, `source` is Parquet and
    `output` becomes a folder of Parquet files; the same call resumes an interrupted job.
    """
    job = Job(roles_of(explainer).naming(id, [scores] if scores else []), changes)
    if scheduler is None:
        run(explainer, job, Path(source), Path(output))
    else:
        from whybox.workflows.dask_jobs import spread

        spread(explainer, job, Path(source), Path(output), scheduler)


def run(explainer: Any, job: Job, source: Path, output: Path | None, format: str | None = None) -> None:
    results = (job.answer(explainer, rows) for rows in job.chunks(explainer, source))
    format = format_of(output, format)
    with text_output(None if format == "parquet" else output) as out:
        if format == "parquet" and output is not None:
            write_parquet(map(frame_of, results), output)
        elif format == "csv":
            write_csv(map(frame_of, results), out)
        elif format == "json":
            _write_json(results, out)
        else:
            out.writelines(f"{line}\n" for result in results for line in _lines(result))


def format_of(output: Path | None, format: str | None) -> str:
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    chosen = format.lower() if format else suffix if suffix in FORMATS else "text"
    if chosen not in FORMATS:
        raise unknown("format", format, FORMATS)
    if chosen == "parquet" and output is None:
        raise WhyboxError("Parquet cannot go to the terminal. Name a file with -o.")
    if format is None and suffix not in (*FORMATS, "txt", ""):
        raise WhyboxError(f"Expected {output} to end in .txt, .csv, .json or .parquet. Or give --format.")
    return chosen


def frame_of(result: Explanations | WhatIf) -> pd.DataFrame:
    """The result's own frame, with the rows under the name of the id column."""
    frame, name = result.to_frame(), result.concepts.index.name
    return frame if name is None or name in frame else frame.rename(columns={"row": name})


def _write_json(results: Iterable[Explanations | WhatIf], out: TextIO) -> None:
    opening = "["
    for result in results:
        if isinstance(result, WhatIf):
            listed = json.dumps(frame_of(result).to_dict("records"), ensure_ascii=False, default=str)
        else:
            listed = result.to_json()
        out.write(opening + listed[1:-1])
        opening = ",\n"
    out.write("]\n")


def _lines(result: Explanations | WhatIf) -> Iterator[str]:
    if isinstance(result, Explanations):
        lines: Iterable[str] = (f"{each.row}: {each}" for each in result)
    else:
        lines = (_what_if_line(result, row) for row in range(len(result)))
    # A name in a file must not be able to steer the terminal, or to start a line of its own.
    return (line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _what_if_line(result: WhatIf, row: int) -> str:
    before, after = result.before[row], result.after[row]
    focus = 1 if len(result.classes) == 2 else int(before.argmax())
    low, high = result.lower[row, focus], result.upper[row, focus]
    line = (
        f"{result.concepts.index[row]}: P({result.classes[focus]}) {before[focus]:.3f} -> {after[focus]:.3f}"
    )
    line += f" ({low:.3f} to {high:.3f})" if high > low else ""
    if len(result.classes) > 2 and after.argmax() != focus:
        line += f", now {result.classes[after.argmax()]} ({after.max():.3f})"
    missed = "" if result.achieved[row] else " The edit did not set the concept."
    return f"{line}, on the {result.measured_on}.{missed}"
