"""The commands that sum up many inputs: effects, a comparison, a graph, the audit and the report."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import whybox as wb
from whybox.cli.flags import (
    FileFlags,
    NameFlags,
    Output,
    Rows,
    RunFlags,
    Scheduler,
    Seed,
    file_of,
    format_flag,
    listed,
)
from whybox.errors import WhyboxError

By = Annotated[str | None, Option(metavar="COLUMN", help="Groups to compare. Of image files, also: folder.")]
EffectScale = Annotated[str, Option(help="probability, log-odds or threshold.")]
Expect = Annotated[Path | None, Option(metavar="FILE.toml", help="Its table 'expect'. Default: the fit's.")]
UNTESTED = 3  # the exit code when all that fails is the evidence for an expectation
EDGE = "CAUSE,EFFECT"


def effects(
    flags: RunFlags,
    by: By = None,
    effect_scale: EffectScale = "probability",
    output: Output = None,
    format: Annotated[str | None, format_flag("text, csv or json")] = None,
) -> None:
    """Give each concept's mean effect; with --by, for each group, and its share of the gap between them."""
    from whybox.cli import opening, printing
    from whybox.io.writing import chosen_format, text_output

    format = chosen_format(output, format, ("text", "csv", "json"))
    explainer, job = opening.open_run(flags, output, by)
    rows = job.sample(explainer)
    with text_output(output) as out:
        frames = {"effects": explainer.effects(rows.X, effect_scale, **rows.known)}
        if len(frames["effects"].attrs.get("sizes", ())) > 1 and format != "csv":
            frames["gaps"] = explainer.gaps(rows.X, scale=effect_scale, **rows.known)
        printing.write_effects(frames, explainer._output, format, out)


def compare(
    other: Annotated[str, Option(metavar="MODEL", help="The second model, named as for --model.")],
    flags: RunFlags,
    other_classes: Annotated[str | None, Option(metavar="A,B", help="Its classes, in its order.")] = None,
    other_output_kind: Annotated[str | None, Option(help="What it returns, as for --output-kind.")] = None,
    effect_scale: EffectScale = "probability",
    output: Output = None,
    format: Annotated[str | None, format_flag("text, csv, json, or html for the report")] = None,
    rows: Rows = True,
) -> None:
    """Put the same edits to the run's model and to another, and say where they rely on different concepts."""
    if flags.model.model is None:
        raise WhyboxError("compare asks both models. Give the run's own with --model.")
    from whybox.cli import opening, printing
    from whybox.explainer.comparison import compared
    from whybox.io.writing import chosen_format, text_output
    from whybox.workflows.runs import write_report

    format = chosen_format(output, format, ("text", "csv", "json", "html"))
    explainer, job = opening.open_run(flags, output, other_file=file_of(other))
    named = replace(flags.model, model=other, classes=other_classes, output_kind=other_output_kind)
    box = opening.black_box(named, flags.images, **explainer.blackbox_.preprocessing.settings)
    found = replace(job, roles=job.roles.with_features(box.columns or ())).sample(explainer)
    if format == "html":
        write_report(explainer, found, output, format, rows=rows, other=box, scale=effect_scale)
        return
    with text_output(output) as out:
        both = compared(explainer, box, found.X, effect_scale, found.known.get("concepts"))
        printing.write_comparison(both, explainer._output, rows, format, out)


def audit(
    flags: RunFlags,
    expect: Expect = None,
    output: Output = None,
    format: Annotated[str | None, format_flag("text or json")] = None,
) -> None:
    """Check the explanations against the model, on data that the fit has not seen. Exits 1 on a failure."""
    from whybox.cli.opening import gate_of, open_run
    from whybox.io.writing import chosen_format, json_text, text_output

    format = chosen_format(output, format, ("text", "json"))
    explainer, job = open_run(flags, output, other_file=expect)
    rows = job.sample(explainer)
    with text_output(output) as out:
        found = wb.audit(explainer, rows.X, **rows.known, **gate_of(expect, job))
        print(json_text(found.to_dict()) if format == "json" else found, file=out)
    failures = {each.code for each in found.findings if each.severity == "failure"}
    raise Exit(UNTESTED if failures == {"expectation-untested"} else int(found.failed))


def report(
    flags: RunFlags,
    names: NameFlags,
    output: Output = None,
    format: Annotated[str | None, format_flag("html or json")] = None,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    rows: Rows = True,
    by: By = None,
    effect_scale: EffectScale = "probability",
    expect: Expect = None,
    against: Annotated[
        str | None, Option(metavar="DECISION", help="Its cases get reasons and advice.")
    ] = None,
) -> None:
    """Write the report: the finding, the audit, the concepts, cases and provenance."""
    from whybox.cli import opening
    from whybox.io.writing import chosen_format
    from whybox.workflows import runs

    format, words = chosen_format(output, format, ("html", "json")), opening.words_of(names)
    if output is None and format == "html" and sys.stdout.isatty():
        raise WhyboxError("A page cannot be read in the terminal. Name a file, as in -o report.html.")
    explainer, job = opening.open_run(flags, output, by, names.words, truth=True)
    found = job.sample(explainer)
    runs.suggest_names(explainer, found.X, words)
    runs.write_report(
        explainer,
        found,
        output,
        format,
        rows=rows,
        title=title,
        against=against,
        scale=effect_scale,
        **opening.gate_of(expect, job),
    )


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
    from whybox.io.writing import chosen_format, text_output
    from whybox.structure import graph_text
    from whybox.workflows.dask_jobs import through_joblib
    from whybox.workflows.input_files import read_columns

    format = chosen_format(output, format, ("csv", "json", "dot", "gv"))
    check_writable(output, table)
    if table.suffix.lower() == ".whybox":
        found = wb.load(table).graph_
    else:
        labels = read_columns(table, table_options(files), listed(concepts), id)
        lists = {"required": require, "forbidden": forbid, "tiers": tier}
        known: Any = {k: [listed(e.replace("->", ",")) for e in each] for k, each in lists.items() if each}
        with through_joblib(scheduler):
            found = wb.learn_graph(labels, method, **known, n_bootstraps=n_bootstraps, random_state=seed)
    with text_output(output) as out:
        out.write(graph_text(found, "dot" if format == "gv" else format))
