"""whybox graph"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.cli.flags import FileFlags, Output, Scheduler, Seed, format_flag, listed

EDGE = "CAUSE,EFFECT"


def graph(
    table: Annotated[Path, Argument(metavar="TABLE", help="Concept labels; or a run, to get its graph.")],
    files: FileFlags,
    concepts: Annotated[str | None, Option(metavar="A,B", help="Default: every column but --id.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The column that names each row.")] = None,
    method: Annotated[str, Option(help="pc, ges, lingam or notears.")] = "pc",
    require: Annotated[list[str] | None, Option(metavar=EDGE, help="An edge that must be there.")] = None,
    forbid: Annotated[list[str] | None, Option(metavar=EDGE, help="An edge that must not.")] = None,
    tier: Annotated[list[str] | None, Option(metavar="A,B", help="Repeat it, earliest causes first.")] = None,
    n_bootstraps: Annotated[int, Option(help="Resamples behind each edge's support.")] = 20,
    output: Output = None,
    format: Annotated[str | None, format_flag("csv, json or dot")] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Learn a causal graph over concepts, for an expert to correct and give to distill --graph."""
    from whybox.cli.opening import table_options
    from whybox.io.atomic import check_writable
    from whybox.io.column_types import ColumnType
    from whybox.io.columns import matching, rejoined
    from whybox.io.tables import open_table, whole
    from whybox.io.writing import chosen_format, text_output
    from whybox.storage import load
    from whybox.structure import graph_text, learn_graph
    from whybox.workflows.dask_jobs import through_joblib

    format = chosen_format(output, format, ("csv", "json", "dot", "gv"))
    check_writable(output, table)
    if table.suffix.lower() == ".whybox":
        found = load(table).graph_
    else:
        options = table_options(files)
        with open_table(table, options) as opened:
            ids = matching([id] if id else [], opened.names)
            names = rejoined(listed(concepts), opened.names) or [n for n in opened.names if n not in ids]
            stated = options.stated(opened.names)
            types = {each: stated.get(each, ColumnType()) for each in matching(names, opened.names)}
            labels = whole(opened, types)[matching(names, types)].set_axis(names, axis=1)
        required, forbidden = (
            [rejoined(listed(edge.replace("->", ",")), names) for edge in each or []]
            for each in (require, forbid)
        )
        with through_joblib(scheduler):
            found = learn_graph(
                labels,
                method,
                required=required,
                forbidden=forbidden,
                tiers=[rejoined(listed(each), names) for each in tier] if tier else None,
                n_bootstraps=n_bootstraps,
                random_state=seed,
            )
    with text_output(output) as out:
        out.write(graph_text(found, "dot" if format == "gv" else format))
