"""A validator's commands: why the model errs, what changed, and data to retrain it on."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whybox.cli.flags import Output, Rows, RunFlags, format_flag
from whybox.cli.reviewing import EffectScale
from whybox.errors import WhyboxError

FORMATS = ("text", "csv", "json", "html")
Format = Annotated[str | None, format_flag("text, csv, json, or html for the report")]


def mistakes(flags: RunFlags, output: Output = None, format: Format = None, rows: Rows = True) -> None:
    """Say which concepts the model's errors are due to, and where it errs most. Give outcomes by --labels."""
    from whybox.cli import opening, printing
    from whybox.io.writing import chosen_format, text_output
    from whybox.workflows.runs import write_report

    format = chosen_format(output, format, FORMATS)
    explainer, job = opening.open_run(flags, output, truth=True)
    found = job.sample(explainer).labelled()
    if format == "html":
        write_report(explainer, found, output, format, rows=rows)
        return
    with text_output(output) as out:
        frame = explainer.mistakes(found.X, **found.known)
        printing.write_findings("mistakes", frame, explainer._output, format, out)


def shift(
    flags: RunFlags,
    new: Annotated[Path, Argument(metavar="NEW", help="The later sample. DATA is the earlier one.")],
    loss: Annotated[
        bool, Option("--loss", help="Explain the loss, as --labels does, by the folders.")
    ] = False,
    effect_scale: EffectScale = "probability",
    output: Output = None,
    format: Format = None,
    rows: Rows = True,
) -> None:
    """Say why the mean score, the rate of a decision or the loss changed between two samples."""
    from whybox.cli import opening, printing
    from whybox.io.writing import chosen_format, text_output
    from whybox.workflows.runs import write_report

    format = chosen_format(output, format, FORMATS)
    explainer, job = opening.open_run(flags, output, other_file=new, truth=True)
    samples = [replace(job, source=each).sample(explainer) for each in (flags.data, new)]
    loss = loss or any("y" in each.known for each in samples)
    old, later = (each.labelled() if loss else each for each in samples)
    names = {*old.known, *later.known}
    with text_output(None if format == "html" else output) as out:
        known = {name: (old.known.get(name), later.known.get(name)) for name in names}
        frame = explainer.shift(old.X, later.X, effect_scale, **known)
        if format != "html":
            printing.write_findings("shift", frame, explainer._output, format, out)
            return
    write_report(explainer, later, output, format, rows=rows, shift=frame)


def augment(
    flags: RunFlags,
    concept: Annotated[str, Option(help="The concept that shall tell nothing of the label.")],
    output: Annotated[Path, Option("--output", "-o", help="A new .csv, .parquet or .npz, or a new folder.")],
) -> None:
    """Write training data that has each input with every value of a concept. Give labels by --labels."""
    from whybox.cli import opening
    from whybox.workflows.training_files import write_augmented

    if output.is_file():
        raise WhyboxError(f"{output} exists, and training data is never replaced. Choose a new name.")
    explainer, job = opening.open_run(flags, None, truth=True)
    print(f"Wrote {write_augmented(explainer, job, concept, output):,} inputs to {output}.")
