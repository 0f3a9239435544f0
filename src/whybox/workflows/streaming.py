"""Answers from a file to a file, a chunk at a time, so that memory stays flat."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from whybox.errors import WhyboxError, unknown
from whybox.io.atomic import check_writable
from whybox.io.table_options import TableOptions
from whybox.io.writing import plain, text_output, write_csv, write_parquet
from whybox.results import Explanations, Reasons, Recourse, WhatIf
from whybox.workflows.dask_jobs import spread
from whybox.workflows.edited_images import check_folder
from whybox.workflows.jobs import Job, Question, Result, frame_of, roles_of

FORMATS = ("text", "csv", "json", "parquet")


def stream(
    explainer: Any,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    changes: Mapping[str, Any] | None = None,
    against: Any = None,
    to: Any = None,
    id: str | None = None,
    scores: str | None = None,
    text: str | None = None,
    edits: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    types: Mapping[str, str] | None = None,
    na: str | Iterable[str] | None = None,
    **reading: str,
) -> None:
    """Write the explanations of a file's rows, in the format of `output`.

    With `changes` it writes their what-ifs, with `against` their reasons, and with `to` their recourse.
    `id`, `scores` and `text` name columns. A what-if lists each edited text, and writes the images that it
    changes to the folder `edits`. With a Dask `scheduler`, an address or a client, `source` is Parquet or
    images, and `output` becomes a folder of Parquet files; the same call resumes an interrupted job.

    Columns are read by the fit's types, or by `types`, such as {"postcode": "text"}. `na` is what stands for
    an empty cell. `reading` takes `decimal`, `thousands`, `encoding`, `date_format` and `sheet`.
    """
    markers = None if na is None else (na,) if isinstance(na, str) else tuple(map(str, na))
    options = TableOptions(**reading, types=types or {}, na=markers)
    given = (Question.what_if, changes), (Question.reasons, against), (Question.recourse, to)
    question, *others = [ask(each) for ask, each in given if each is not None] or [Question()]
    if others:
        raise WhyboxError("Expected one of changes, against and to. Stream each question to its own file.")
    if edits is not None and changes is None:
        raise WhyboxError("edits= is the folder for a what-if's images. Give changes= too, or leave it out.")
    roles = roles_of(explainer).naming(id, [scores] if scores else [], text)
    job = Job(roles, question, options, edits=None if edits is None else Path(edits).absolute())
    if scheduler is None:
        run(explainer, job, Path(source), Path(output))
    else:
        spread(explainer, job, Path(source), Path(output), scheduler)


def run(explainer: Any, job: Job, source: Path, output: Path | None, format: str | None = None) -> None:
    check_writable(output, source)
    format = format_of(output, format)
    check_folder(job.edits, explainer, source)
    with (
        closing(job.chunks(explainer, source)) as chunks,
        text_output(None if format == "parquet" else output) as out,
    ):
        results = (job.answer(explainer, rows) for rows in chunks)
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


def _write_json(results: Iterable[Result], out: TextIO) -> None:
    opening = "["
    for result in results:
        if isinstance(result, Explanations):
            listed = result.to_json()
        else:
            records = frame_of(result).to_dict("records") if isinstance(result, WhatIf) else result.records()
            listed = json.dumps(plain(list(records)), ensure_ascii=False)
        if listed != "[]":
            out.write(opening + listed[1:-1])
            opening = ",\n"
    out.write("[]\n" if opening == "[" else "]\n")


def _lines(result: Result) -> Iterator[str]:
    if isinstance(result, Explanations):
        lines: Iterable[str] = (f"{each.row}: {each}" for each in result)
    elif isinstance(result, Reasons | Recourse):
        lines = (f"{each['row']}: {each['sentence']}" for each in result.records())
    else:
        lines = (_what_if_line(result, row) for row in range(len(result)))
    # A name in a file must not be able to steer the terminal, or to start a line of its own.
    return (line if line.isprintable() else repr(line)[1:-1] for line in lines)


def _what_if_line(result: WhatIf, row: int) -> str:
    output, before, after = result.output, result.before[row], result.after[row]
    focus, count = int(output.focus(before, after)), result.mean_of[row]
    shown = after if result.on_inputs is None else result.on_inputs[row]
    old, new, mean, low, high = (
        output.number(each[focus]) for each in (before, shown, after, result.lower[row], result.upper[row])
    )
    line = f"{result.concepts.index[row]}: {output.subject(focus)} {old} -> {new}"
    followers = (
        [f"{name} = {new}" for name, new in result.concepts.iloc[row, result.followers[row]].items()]
        if result.followers[row].any() and result.on_inputs is not None
        else []
    )
    line += f" with {', '.join(followers)} in turn" if followers else ""
    line += f", now {output.verdict(shown)}" if output.differ(before, shown) else ""
    line += f", or {mean} on average over {count} edits" if count > 1 else ""
    line += " by the graph" if result.followed[row] else ""
    line += f" ({low} to {high})" if low != high else ""
    missed = "" if result.achieved[row] else " The edit did not set the concept."
    edited = result.inputs.iloc[row] if isinstance(result.inputs, pd.Series) else None
    return f"{line}, on the {result.measured_on}.{missed}" + ("" if edited is None else f" “{edited}”")
