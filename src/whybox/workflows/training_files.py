"""Augmented data as files that training reads: a table, arrays, or a folder of images for each class."""

import sys
from contextlib import redirect_stdout
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from whybox.domains.image.saving import write_png
from whybox.errors import WhyboxError
from whybox.explainer.augment import augmented
from whybox.io.atomic import check_writable, claim_folder, replacing
from whybox.io.column_types import ColumnType
from whybox.io.columns import find
from whybox.io.roles import Rows
from whybox.io.tables import whole
from whybox.io.writing import chosen_format
from whybox.workflows.jobs import Job, takes_tables


def write_augmented(explainer: Any, job: Job, concept: str, output: Path) -> int:
    """Return the number of inputs that were written."""
    fit, is_table = explainer._fit, takes_tables(explainer)
    k, is_folder = fit.vocabulary.position(concept), not is_table and output.suffix.lower() != ".npz"
    if is_folder and fit.domain.image_format is None:
        raise WhyboxError("These inputs are written as arrays. End the output's name in .npz.")
    rows = (Rows.joined(list(job.chunks(explainer))) if is_table else job.inputs(explainer)).with_outcomes()
    (claim_folder if is_folder else check_writable)(output, job.source)
    with redirect_stdout(sys.stderr):
        engine = explainer._engine(rows.X, rows.known.get("concepts"), scored=False)
        batches, labels = augmented(fit, engine, rows.known["y"], k), np.asarray(rows.known["y"])
        if is_folder:
            count = 0
            for at, _, copies in batches:
                for label, name, pixels in zip(labels[at], copies.index, copies.pixels, strict=True):
                    png = f"{count}-{_file_name(PurePosixPath(str(name)).stem[:50])}.png"
                    write_png(pixels, output / _file_name(label) / png)
                    count += 1
            return count
        positions, codes, made = zip(*((*each[:2], each[2].for_user()) for each in batches), strict=True)
    at = np.concatenate(positions)
    with replacing(output) as draft, draft.open("wb") as file:
        if not is_table:
            np.savez(file, images=np.concatenate(made), labels=np.array(labels[at].tolist()))
            return len(at)
        is_csv = chosen_format(output, None, ("csv", "parquet")) == "csv"
        column = job.roles.concepts.get(fit.vocabulary.names[k])
        values = {column: np.array(fit.vocabulary.values[k])[np.concatenate(codes)]}
        table = _table(job, rows, at, pd.DataFrame(pd.concat(made)), values, is_csv)
        # Cells stay as they came, with no apostrophe before a sign: a program reads this, not a spreadsheet.
        marks: dict[str, Any] = {"decimal": job.options.decimal, "date_format": job.options.date_format}
        table.to_csv(file, index=False, **marks) if is_csv else table.to_parquet(file, index=False)
    return len(at)


def _table(
    job: Job, rows: Rows, at: np.ndarray, made: pd.DataFrame, values: dict[Any, Any], as_typed: bool
) -> pd.DataFrame:
    """All of the file's columns. Those that no edit changed are as it has them."""
    with job.table() as source:
        types = dict.fromkeys(source.names, ColumnType("id" if as_typed else "any"))
        types |= {} if as_typed else job.options.stated(source.names)
        types |= {find(job.roles.text, source.names): ColumnType("prose")} if job.roles.text else {}
        table = whole(source, types).iloc[at].reset_index(drop=True)
    real = pd.DataFrame(rows.X).iloc[at]
    changed = {name: each.array for name, each in made.items() if not each.equals(real[name])}
    labelled = {name: each for name, each in values.items() if name in table and name not in real}
    outcomes = pd.DataFrame(rows.known["y"]).iloc[at]
    lacking = {name: each.array for name, each in outcomes.items() if name not in table}
    for name, column in (changed | labelled | lacking).items():
        table[find(name, table.columns) or name] = column
    return table


def _file_name(text: Any) -> str:
    """Other signs than letters and digits are spelled as in an address, so that no name leads elsewhere."""
    name = "".join(each if each.isalnum() else quote(each, " ()&+,='") for each in str(text))
    return name if name.strip(". ") and not name.startswith(".") else f"_{name}"
