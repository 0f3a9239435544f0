"""whybox graph"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from whybox.cli.flags import FileFlags, Output, Scheduler, Seed, chosen_format, listed
from whybox.errors import WhyboxError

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
    format: Annotated[
        str | None, Option(help="csv, json or dot. Default: as the output's name ends.")
    ] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Learn a causal graph over concepts, for an expert to correct and give to distill --graph."""
    format = chosen_format(output, format, ("csv", "json", "dot", "gv"))
    from whybox.data.columns import matching
    from whybox.data.tables import read_table
    from whybox.data.writing import check_writable, text_output
    from whybox.storage import load
    from whybox.structure import graph_text, learn_graph
    from whybox.workflows.dask_jobs import through_joblib

    check_writable(output, table)
    if table.suffix.lower() == ".whybox":
        found = getattr(load(table), "graph_", None)
        if found is None:
            raise WhyboxError(f"{table} comes from discover, and only a run from distill has a graph.")
    else:
        labels = read_table(table, **asdict(files))
        labels = labels.drop(columns=matching([id] if id else [], labels.columns))
        if concepts:
            labels = labels[matching(listed(concepts), labels.columns)].set_axis(listed(concepts), axis=1)
        with through_joblib(scheduler):
            found = learn_graph(
                labels,
                method,
                required=_edges(require),
                forbidden=_edges(forbid),
                tiers=[listed(each) for each in tier] if tier else None,
                n_bootstraps=n_bootstraps,
                random_state=seed,
            )
    with text_output(output) as out:
        out.write(graph_text(found, "dot" if format == "gv" else format))


def _edges(given: list[str] | None) -> list[Any]:
    return [listed(edge.replace("->", ",")) for edge in given or []]
