"""whybox distill"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.cli.flags import (
    ColumnFlags,
    Features,
    FileFlags,
    Ignore,
    ImageFlags,
    ModelFlags,
    NewRun,
    Rows,
    Scheduler,
    Seed,
    listed,
)
from whybox.errors import WhyboxError

COLUMNS = "A,B"


def distill(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV, TSV, gzip, xlsx or Parquet file.")],
    output: NewRun,
    model: ModelFlags,
    columns: ColumnFlags,
    files: FileFlags,
    concepts: Annotated[
        str | None,
        Option(
            metavar="FILE.toml|A,B",
            help="A file of rules or words, columns of labels, or both. Default columns: all of --labels.",
        ),
    ] = None,
    graph: Annotated[
        str | None,
        Option(metavar="FILE|LEARNER", help="A file, pc, ges, lingam or notears. Default: no edges."),
    ] = None,
    features: Features = None,
    ignore: Ignore = None,
    context: Annotated[str | None, Option(metavar=COLUMNS, help="Inputs to adjust for, such as age.")] = None,
    immutable: Annotated[str | None, Option(metavar=COLUMNS, help="Concepts that may not change.")] = None,
    threshold: Annotated[float | None, Option(help="The score at which the decision changes.")] = None,
    holdout: Annotated[str | None, Option(metavar="COLUMN", help="Yes on the rows to hold out.")] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="Sample weights.")] = None,
    mechanism: Annotated[str, Option(help="discrete, or the published global or local.")] = "discrete",
    seed: Seed = 0,
    scheduler: Scheduler = None,
    rows: Rows = True,
) -> None:
    """Explain a model, or its logged scores, in concepts that are rules, words, or labelled on some rows."""
    if model.model is None and columns.scores is None:
        raise WhyboxError("distill needs the model's answers. Give --model, or --scores with their column.")
    from whybox.cli import finishing, opening, training_table
    from whybox.cli.declared import Declared
    from whybox.io.columns import matching, rejoined
    from whybox.scm import ConceptSCM
    from whybox.scm.homes.request import BUILTIN
    from whybox.workflows.dask_jobs import through_joblib

    box = opening.black_box(model, ImageFlags())
    declared = Declared.among(concepts)
    if not (declared.labels or declared.rules or columns.labels):
        raise WhyboxError(
            "Name the columns of concept labels with --concepts a,b,c, or give --labels or a .toml file. "
            "whybox discover writes such a file."
        )
    finishing.prepare(output, table, model.file, columns.labels, graph, declared.file)
    named = training_table.Named(declared, listed(features), listed(ignore), holdout, weights)
    roles, data, extras = training_table.read(table, named, box, model, columns, files)
    scm = ConceptSCM(
        box,
        graph,
        mechanism=mechanism,
        context=matching(rejoined(listed(context), roles.features), roles.features, "input for --context"),
        constraints=declared.constraints,
        threshold=threshold,
        output_kind=None if box or roles.logits or not model.output_kind else model.output_kind.lower(),
        immutable=rejoined(listed(immutable), [*declared.rules, *roles.concepts]),
        editor=BUILTIN if roles.text and not roles.features and mechanism == "discrete" else None,
        verbose=True,
        random_state=seed,
        **opening.encoder_of(model),
    )
    with (
        finishing.checkpoint(output, data.X, box, seed) as scm.checkpoint,
        through_joblib(scheduler),
        redirect_stdout(sys.stderr),
    ):
        given = declared.beside(data.known.get("concepts"), roles.text if roles.features else None)
        scm.fit(data.X, **data.known | {"concepts": given}, **extras)
        finishing.save(scm, output, roles)
    finishing.report_beside(scm, output, data.take(scm.holdout_).named(), rows)
