"""From flags to the model, the run and the data that they name."""

import re
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox, open_model
from whybox.cli.flags import FileFlags, ImageFlags, ModelFlags, RunFlags, listed
from whybox.data.column_types import ColumnType
from whybox.data.columns import Names, matching
from whybox.data.images import as_images
from whybox.data.roles import Rows, by_id
from whybox.data.table_options import TableOptions
from whybox.data.tables import open_table, whole
from whybox.errors import WhyboxError
from whybox.storage import read_run, restore
from whybox.workflows.jobs import Job, remembered_types, roles_in, takes_tables

SAMPLE_ROWS = 200_000  # far more than an audit or a report reads


def black_box(flags: ModelFlags, images: ImageFlags) -> BlackBox | None:
    if flags.model is None:
        return None
    with redirect_stdout(sys.stderr):
        model = open_model(flags.model, trust=flags.trust)
    return BlackBox(
        model,
        classes=listed(flags.classes) or None,
        output_kind=flags.output_kind and flags.output_kind.lower(),
        batch_size=flags.batch_size,
        resize=size_of(images.resize),
        scale=images.scale,
        mean=_numbers("--mean", images.mean),
        std=_numbers("--std", images.std),
        layout=images.layout,
        channels=images.channels,
    )


def opener(flags: ModelFlags, images: ImageFlags) -> Callable[[], Any]:
    """What a worker calls to get the model. It works in another folder, so a path is made absolute."""
    file = flags.file or ""
    absolute = (
        str(Path(file).resolve()) + str(flags.model).removeprefix(file)
        if Path(file).is_file()
        else flags.model
    )
    return partial(black_box, replace(flags, model=absolute), images)


def size_of(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(\d+)(?:\s*[xX×,]\s*(\d+))?\s*", text)
    if not found:
        raise WhyboxError(f"Expected --resize as 224 or 224x160 (height, width), got {text!r}.")
    return int(found[1]), int(found[2] or found[1])


def _numbers(flag: str, text: str | None) -> list[float] | None:
    try:
        return [float(each) for each in listed(text)] or None
    except ValueError as error:
        raise WhyboxError(f"Expected {flag} as 0.5 or 0.485,0.456,0.406, got {text!r}.") from error


def table_options(files: FileFlags, remembered_na: list[str] | None = None) -> TableOptions:
    types: dict[str, str] = {}
    for text in files.types or []:
        # A type ends each pair, so a name may hold commas.
        found = re.findall(r"(.+?)[=:]\s*(\w+)\s*(?:,|$)", text)
        if not found or not re.search(r"[=:]\s*\w+[\s,]*$", text):
            raise WhyboxError(f"Expected --types as postcode=text,age=integer; got {text!r}.")
        types |= {name.strip().strip('"'): kind for name, kind in found}
    na = [each for text in files.na for each in listed(text)] if files.na else remembered_na
    given: dict[str, Any] = {"types": types, "na": None if na is None else tuple(na)}
    return TableOptions(**asdict(files) | given)


def read_labels(
    path: Path | None, id: str | None, options: TableOptions, known: Mapping[Any, ColumnType]
) -> pd.DataFrame | None:
    if path is None:
        return None
    if id is None:
        raise WhyboxError("--labels needs --id: the column that both files have, and that names each row.")
    with open_table(path, replace(options, sheet=None)) as table:
        wanted = Names(known)
        types = {name: known.get(wanted.find(name), ColumnType()) for name in table.names}
        types |= options.stated(table.names, None)
        types[matching([id], table.names, "id column in the labels named")[0]] = ColumnType("id")
        return by_id(whole(table, types), id)


def open_run(path: Path, flags: RunFlags) -> tuple[Any, Job]:
    """The explainer, and how to read data for it."""
    run = read_run(path)
    box = black_box(flags.model, flags.images)
    with redirect_stdout(sys.stderr):
        explainer = restore(path, run.kind, run.state, box)
    roles = roles_in(run, explainer).naming(flags.columns.id, listed(flags.columns.scores))
    options = table_options(flags.files, roles.na)
    known = remembered_types(explainer, roles) if takes_tables(explainer) else {}
    return explainer, Job(
        roles, options=options, labels=read_labels(flags.columns.labels, roles.id, options, known)
    )


def sample(explainer: Any, job: Job, data: Path) -> Rows:
    """All of `data`, or rows spread evenly over a very long table."""
    if not takes_tables(explainer):
        return Rows(as_images(data, getattr(explainer, "format_", None)), {})
    with open_table(data, job.options) as table:
        count = len(table)
        if not count:
            raise WhyboxError(f"Expected rows in {data}, got only a header.")
        step = -(-count // SAMPLE_ROWS)
        if step > 1:
            print(f"Using one in {step} of the {count:,} rows.", file=sys.stderr)
        kept = [rows.take(np.flatnonzero(rows.X.index % step == 0)) for rows in job.rows(explainer, table)]
        return Rows.joined(kept).named()
