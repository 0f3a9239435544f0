"""Answers from a file to a file, a chunk at a time, so that memory stays flat."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from whybox.errors import WhyboxError
from whybox.io.atomic import check_writable
from whybox.io.column_types import TableOptions
from whybox.io.writing import chosen_format, plain, printable, text_output, write_csv, write_parquet
from whybox.maths.scores import unanswered
from whybox.results import Drivers, Explanations, Reasons, Recourse, WhatIf
from whybox.workflows.dask_jobs import spread
from whybox.workflows.jobs import Job, Result, frame_of, roles_of

FORMATS = ("text", "csv", "json", "parquet")


def stream(
    explainer: Any,
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    changes: Mapping[str, Any] | None = None,
    against: Any = None,
    to: Any = None,
    options: int = 1,
    id: str | None = None,
    scores: str | None = None,
    text: str | None = None,
    edits: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    types: Mapping[str, str] | None = None,
    na: str | Iterable[str] | None = None,
    **reading: str,
) -> None:
    """Write an answer for each input in a file, a chunk at a time: by default its explanation.

    Args:
        explainer: A fitted explainer.
        source: A table, a folder of Parquet files, images, or an array of inputs in a .npy or .npz.
        output: A file that ends in .txt, .csv, .json or .parquet.
        changes: Write the what-ifs of these changes instead. They list each edited text.
        against: Write the reasons for this decision instead.
        to: Write the recourse to this decision instead.
        options: How many different ways that recourse seeks.
        id: The column that names each row.
        scores: The column of logged scores.
        text: The column of texts.
        edits: A new folder for the images that a what-if changes.
        scheduler: A Dask client or its address. Then `source` may not be a CSV or a workbook, `output`
            becomes a folder of Parquet files, and the same call resumes an interrupted job.
        types: Types that overrule the fit's, such as {"postcode": "text"}.
        na: What stands for an empty cell.
        **reading: `decimal`, `thousands`, `encoding`, `date_format` and `sheet`, as their flags.

    Example:
        >>> import tempfile, whybox as wb
        >>> X, _ = wb.samples.planted_lending(100)
        >>> scm = wb.ConceptSCM(lambda rows: rows["share"] / 2).fit(X, {"large loan": "share > 0.8"})
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     X.to_csv(f"{folder}/in.csv")
        ...     stream(scm, f"{folder}/in.csv", f"{folder}/out.csv", changes={"large loan": 0})
    """
    markers = None if na is None else (na,) if isinstance(na, str) else tuple(map(str, na))
    table = TableOptions(**reading, types=types or {}, na=markers)
    questions = [
        (changes, "what_if", {"changes": changes}),
        (against, "_reasons", {"against": against, "top": 4, "keep_empty": False}),
        (to, "recourse", {"to": to, "options": options}),
    ]
    given = [(method, arguments) for asked, method, arguments in questions if asked is not None]
    (method, arguments), *others = given or [("explain", {})]
    if others:
        raise WhyboxError("Expected one of changes, against and to. Stream each question to its own file.")
    if edits is not None and changes is None:
        raise WhyboxError("edits= is the folder for a what-if's images. Give changes= too, or leave it out.")
    roles = roles_of(explainer).naming(id, [scores] if scores else [], text)
    folder = None if edits is None else Path(edits).absolute()
    job = Job(Path(source), roles, table, None, method, arguments, folder)
    if scheduler is None:
        run(explainer, job, Path(output))
    else:
        spread(explainer, job, Path(output), scheduler)


def run(explainer: Any, job: Job, output: Path | None, format: str | None = None) -> None:
    check_writable(output, job.source)
    format = chosen_format(output, format, FORMATS)
    job.claim_edits(explainer)
    with (
        closing(job.chunks(explainer)) as chunks,
        text_output(None if format == "parquet" else output) as out,
    ):
        results = (job.answer(explainer, rows) for rows in job.asked(chunks))
        if format == "parquet" and output is not None:
            write_parquet(map(frame_of, results), output)
        elif format == "csv":
            write_csv(map(frame_of, results), out)
        elif format == "json":
            _write_json(results, out)
        else:
            out.writelines(f"{printable(line)}\n" for result in results for line in _lines(result))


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
        return (f"{each.row}: {each}" for each in result)
    if isinstance(result, Drivers):
        return (line for row in result.found for line in result.listed(row))
    if isinstance(result, Reasons | Recourse):
        return (f"{each['row']}: {each['sentence']}" for each in result.records())
    return (what_if_line(result, row) for row in range(len(result)))


def what_if_line(result: WhatIf, row: int) -> str:
    output, before, after = result.output, result.before[row], result.after[row]
    if unanswered(before + after):
        about = "it" if unanswered(before) else "the edit"
        return f"{result.concepts.index[row]}: the model gave no answer to {about}."
    focus, count = int(output.focus(before, after)), result.mean_of[row]
    shown = after if result.on_inputs is None else result.on_inputs[row]
    old, new, mean, low, high = (
        output.number(each[focus]) for each in (before, shown, after, result.lower[row], result.upper[row])
    )
    line = f"{result.concepts.index[row]}: {output.subject(focus)} {old} -> {new}"
    if result.followers[row].any() and result.on_inputs is not None:
        followers = result.concepts.iloc[row, result.followers[row]].items()
        line += f" with {', '.join(f'{name} = {value}' for name, value in followers)} in turn"
    line += f", now {output.verdict(shown)}" if output.differ(before, shown) else ""
    line += f", or {mean} on average over {count} edits" if count > 1 else ""
    line += " by the graph" if result.followed[row] else ""
    line += f" ({low} to {high})" if low != high else ""
    missed = "" if result.achieved[row] else " The edit did not set the concept."
    edited = result.inputs.iloc[row] if isinstance(result.inputs, pd.Series) else None
    return f"{line}, on the {result.measured_on}.{missed}" + ("" if edited is None else f" “{edited}”")
