"""whybox discover"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from whybox.cli.flags import (
    ColumnFlags,
    Features,
    FileFlags,
    Ignore,
    ImageFlags,
    ModelFlags,
    NameFlags,
    Rows,
    Scheduler,
    Seed,
    listed,
)
from whybox.errors import WhyboxError


def discover(
    data: Annotated[
        Path, Argument(metavar="DATA", help="A table; or a folder, .zip, .npy or .npz of images.")
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", help="The run, with its report beside it; or for a table's rules, a .toml."),
    ],
    model: ModelFlags,
    form: ImageFlags,
    columns: ColumnFlags,
    files: FileFlags,
    names: NameFlags,
    features: Features = None,
    ignore: Ignore = None,
    constraints: Annotated[
        Path | None, Option(metavar="FILE.toml", help="A file whose constraints say which rows are possible.")
    ] = None,
    n_concepts: Annotated[str, Option(metavar="N|auto", help="How many concepts to find.")] = "auto",
    recipe: Annotated[
        str, Option(help="default; photos, for images that are not aligned; or paper, as published.")
    ] = "default",
    max_queries: Annotated[int | None, Option(help="The most inputs to show the model in the fit.")] = None,
    n_runs: Annotated[int, Option(help="Fit this many seeds, to check that they agree.")] = 1,
    steps: Annotated[int | None, Option(help="Shorten or lengthen the training.")] = None,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    seed: Seed = 0,
    scheduler: Scheduler = None,
    rows: Rows = True,
) -> None:
    """Find the concepts that a model uses: rules in a table, phrases of texts, or parts of images.

    An interrupted fit resumes when run again.
    """
    if model.model is None:
        raise WhyboxError("discover needs the model. Give --model file.py:name, or a model file.")
    if n_concepts.lower() != "auto" and not n_concepts.isdecimal():
        raise WhyboxError(f"Expected --n-concepts to be a whole number or auto, got {n_concepts!r}.")
    from whybox.cli import discovering, finishing, opening
    from whybox.discovery import ConceptDiscovery
    from whybox.workflows.dask_jobs import through_joblib

    def fitted(X: Any, spent: int = 0, **settings: Any) -> ConceptDiscovery:
        finder = ConceptDiscovery(
            box,
            int(n_concepts) if n_concepts.isdecimal() else "auto",
            recipe=recipe,
            max_queries=None if max_queries is None else max_queries - spent,
            n_runs=n_runs,
            steps=steps,
            device=device,
            random_state=seed,
            **opening.encoder_of(model),
            **settings,
        )
        with through_joblib(scheduler), redirect_stdout(sys.stderr):
            return finder.fit(X)

    words, box = finishing.words_of(names), opening.black_box(model, form)
    assert box is not None
    task = discovering.Task(data, output, model, box, fitted, rows, seed)
    if discovering.is_table(data):
        if words is not None:
            raise WhyboxError("Names are suggested for parts of images. Rules and phrases name themselves.")
        if columns.text and not (features or constraints or box.columns):
            task.on_texts(columns, files)
        else:
            task.on_table(columns, files, listed(features), listed(ignore), constraints)
    elif features or ignore or constraints or columns.scores or columns.text:
        raise WhyboxError(f"{data} is read as images, which have no columns. Leave out the flags for tables.")
    elif recipe != "photos" and (columns.labels or words is not None):
        raise WhyboxError(
            "--labels and suggested names go with --recipe photos. Add that, or leave them out."
        )
    else:
        task.on_images(form, columns, files, recipe, max_queries, words)
