"""What the commands that answer for each row share: a job, run here or on a cluster."""

from dataclasses import replace
from pathlib import Path

from whybox.cli.flags import Delivery, RunFlags
from whybox.cli.opening import open_run, opener
from whybox.errors import WhyboxError
from whybox.io.atomic import check_writable
from whybox.workflows import dask_jobs, streaming
from whybox.workflows.jobs import Question


def answer(
    run: Path, data: Path, question: Question, flags: RunFlags, to: Delivery, edits: Path | None = None
) -> None:
    edits = edits and edits.absolute()
    if to.scheduler is None:
        check_writable(to.output, run, data, *flags.inputs)
        format = streaming.format_of(to.output, to.format)
        explainer, job = open_run(run, flags)
        streaming.run(explainer, replace(job, question=question, edits=edits), data, to.output, format)
    elif to.output is None or (to.format or "parquet").lower() != "parquet":
        raise WhyboxError("With --scheduler the results go to a folder of Parquet files. Name it with -o.")
    else:
        explainer, job = open_run(run, flags)
        on_workers = opener(flags.model, flags.images)
        dask_jobs.spread(
            explainer, replace(job, question=question, edits=edits), data, to.output, to.scheduler, on_workers
        )
