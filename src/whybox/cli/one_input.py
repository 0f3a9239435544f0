"""The command that asks about one input, with no run."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whybox as wb
from whybox.cli.flags import FileFlags, ImageFlags, ModelFlags, listed
from whybox.errors import WhyboxError


def why(
    given: Annotated[str, Argument(metavar="INPUT", help="A text, an image file, or a table with --row.")],
    model: ModelFlags,
    images: ImageFlags,
    files: FileFlags,
    row: Annotated[str | None, Option(help="The table's row: its --id, or its number from 0.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The column that names each row.")] = None,
    text: Annotated[
        str | None, Option(metavar="COLUMN", help="The model's texts, if it reads no other.")
    ] = None,
    ignore: Annotated[str | None, Option(metavar="A,B", help="Not inputs: the outcome, for one.")] = None,
    constraints: Annotated[Path | None, Option(metavar="FILE.toml", help="Which rows are possible.")] = None,
    threshold: Annotated[float | None, Option(help="The score at which the decision changes.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .json file, or a plot: .png, .svg.")
    ] = None,
) -> None:
    """Find the smallest edit of one text, image or row that turns the model's decision. It needs no fit."""
    if model.model is None:
        raise WhyboxError("why needs the model. Give --model file.py:name, a file, or a Hugging Face name.")
    if output and output.suffix.lower() not in (".json", ".png", ".svg", ".pdf"):
        raise WhyboxError(f"Expected the output to end in .json, .png, .svg or .pdf, got {output}.")
    from whybox.cli import opening
    from whybox.domains.image.files import names_image
    from whybox.domains.table.rules.files import read_toml
    from whybox.io.atomic import check_writable, replacing
    from whybox.io.roles import Roles
    from whybox.workflows.fitting import Fit, Job

    is_file = os.path.isfile(given)  # noqa: PTH113  (a Path refuses a long text)
    if is_file and row is None and not names_image(given):
        raise WhyboxError(
            f'{given} is a file. Name a row of its table with --row, or give a text as "$(cat FILE)".'
        )
    check_writable(output, given if is_file else None, model.file, constraints)
    declared = read_toml(constraints)[1] if constraints else None
    box = opening.black_box(model, images)
    job = Job(Path(given), Roles(id=id, text=text), opening.table_options(files))
    x, among = (
        _row_of(Fit(job, Path(), (), listed(ignore), True)._read(box, [])[1], row) if row else (given, None)
    )
    with redirect_stdout(sys.stderr):
        found = wb.why(box, x, among, constraints=declared, threshold=threshold)
    found.show()
    if output:
        with replacing(output) as draft:
            if output.suffix.lower() == ".json":
                draft.write_text(found.to_json() + "\n", encoding="utf-8")
            else:
                wb.plot(found).savefig(draft, format=output.suffix[1:].lower())


def _row_of(rows: Any, name: str) -> tuple[Any, Any]:
    """The row or the text of this name, and all the others."""
    X = rows.named().X
    at = X.index.astype(str).get_indexer([name])[0]
    if at < 0:
        raise WhyboxError(f"There is no row {name!r}. The table's are {X.index[0]!r} to {X.index[-1]!r}.")
    return (X.iloc[at], None) if X.ndim == 1 else (X.iloc[[at]], X if len(X) > 1 else None)
