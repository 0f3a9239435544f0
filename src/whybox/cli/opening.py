"""From flags to the model, the run and the data that they name."""

import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from whybox.blackbox import BlackBox, open_model
from whybox.cli import labelling
from whybox.cli.flags import FileFlags, ImageFlags, ModelFlags, RunFlags, file_of, listed
from whybox.errors import WhyboxError
from whybox.io.roles import Rows
from whybox.io.table_options import TableOptions
from whybox.io.tables import open_table
from whybox.storage import read_run, restore
from whybox.workflows.jobs import Job, images_in, remembered_types, roles_in, takes_tables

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


def encoder_of(flags: ModelFlags) -> dict[str, Any]:
    """The argument `encoder`, if it is given: a function for file.py:name, and else a name or a folder."""
    if flags.encoder is None:
        return {}
    is_code = ":" in flags.encoder and not Path(flags.encoder).exists()
    with redirect_stdout(sys.stderr):
        return {"encoder": open_model(flags.encoder) if is_code else flags.encoder}


def opener(flags: ModelFlags, images: ImageFlags) -> Callable[[], dict[str, Any]]:
    """What a worker calls to get the model and the encoder. It works in another folder."""
    return partial(
        _opened, replace(flags, model=_absolute(flags.model), encoder=_absolute(flags.encoder)), images
    )


def _opened(flags: ModelFlags, images: ImageFlags) -> dict[str, Any]:
    return {"model": black_box(flags, images), **encoder_of(flags)}


def _absolute(source: str | None) -> str | None:
    file = file_of(source)
    return (
        str(Path(file).resolve()) + str(source).removeprefix(file) if file and Path(file).exists() else source
    )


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


def open_run(path: Path, flags: RunFlags, by: str | None = None, truth: bool = False) -> tuple[Any, Job]:
    """The explainer, and how to read data for it. With `truth`, a discovery's true classes are read too."""
    run, columns = read_run(path), flags.columns
    with redirect_stdout(sys.stderr):
        explainer = restore(path, run.kind, run.state, **_opened(flags.model, flags.images))
    roles = roles_in(run, explainer).naming(columns.id, listed(columns.scores), columns.text)
    options, beside = table_options(flags.files, roles.na), {"by": by} if by else {}
    truth = truth and getattr(explainer, "_removable", False)
    if not takes_tables(explainer):
        if columns.text:
            raise WhyboxError(f"{path} was not fitted on texts. Leave out --text.")
        labels = labelling.of_images(columns.labels, roles.id, options)
    elif truth and labelling.is_column(columns.labels):
        labels, beside["y"] = None, str(columns.labels)
    else:
        labels = labelling.read_labels(columns.labels, roles.id, options, remembered_types(explainer, roles))
    if truth:
        beside |= labelling.true_classes(labels, [*roles.concepts.values(), by], explainer.classes_)
    return explainer, Job(replace(roles, beside=beside), options=options, labels=labels)


def sample(explainer: Any, job: Job, data: Path) -> Rows:
    """All of `data`, or rows spread evenly over a very long table."""
    if not takes_tables(explainer):
        return labelling.labelled_images(images_in(explainer, data), job.labels, job.roles)
    with open_table(data, replace(job.options, prose=job.roles.text)) as table:
        count = len(table)
        if not count:
            raise WhyboxError(f"Expected rows in {data}, got only a header.")
        step = -(-count // SAMPLE_ROWS)
        if step > 1:
            print(f"Using one in {step} of the {count:,} rows.", file=sys.stderr)
        kept = [rows.take(np.flatnonzero(rows.X.index % step == 0)) for rows in job.rows(explainer, table)]
        return Rows.joined(kept).named()
