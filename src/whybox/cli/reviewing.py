"""The commands that sum up a run over many inputs."""

import sys
from dataclasses import replace
from typing import Annotated

from typer import Exit, Option

from whybox.cli.flags import NameFlags, Output, Rows, RunFlags, file_of, format_flag
from whybox.errors import WhyboxError

By = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Groups to set side by side. For images: folder, or a column of --labels."),
]
EffectScale = Annotated[str, Option(help="probability, log-odds or threshold.")]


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
    flags: RunFlags, output: Output = None, format: Annotated[str | None, format_flag("text or json")] = None
) -> None:
    """Check the explanations against the model, on data that the fit has not seen. Exits 1 on a failure."""
    from whybox import checks
    from whybox.cli.opening import open_run
    from whybox.io.writing import chosen_format, json_text, text_output

    format = chosen_format(output, format, ("text", "json"))
    explainer, job = open_run(flags, output)
    rows = job.sample(explainer)
    with text_output(output) as out:
        found = checks.audit(explainer, rows.X, **rows.known)
        print(json_text(found.to_dict()) if format == "json" else found, file=out)
    raise Exit(int(found.failed))


def report(
    flags: RunFlags,
    names: NameFlags,
    output: Output = None,
    format: Annotated[str | None, format_flag("html or json")] = None,
    title: Annotated[str | None, Option(help="The report's heading.")] = None,
    rows: Rows = True,
    by: By = None,
    effect_scale: EffectScale = "probability",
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
    runs.write_report(explainer, found, output, format, rows=rows, title=title, scale=effect_scale)
