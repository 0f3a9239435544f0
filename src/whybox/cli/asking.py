"""The commands that answer for each input, here or on a cluster."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from whybox.cli.flags import Output, RunFlags, Scheduler, format_flag, pairs
from whybox.errors import WhyboxError


@dataclass(frozen=True)
class Question:
    flags: RunFlags
    output: Output = None
    format: Annotated[str | None, format_flag("text, csv, json or parquet")] = None
    scheduler: Scheduler = None
    row: Annotated[str | None, Option(metavar="ID", help="Only this input: its id, or its number.")] = None

    def ask(self, method: str, edits: Path | None = None, **arguments: Any) -> None:
        from whybox.cli import opening
        from whybox.workflows import dask_jobs, streaming

        if self.scheduler and (self.format or "parquet").lower() != "parquet":
            raise WhyboxError("With --scheduler the results go to Parquet files. Leave out --format.")
        if self.scheduler and self.row is not None:
            raise WhyboxError("One row needs no cluster. Leave out --scheduler.")
        explainer, job = opening.open_run(self.flags, None if self.scheduler else self.output)
        job = replace(job, method=method, arguments=arguments, edits=edits and edits.absolute())
        job = replace(job, only=self.row)
        if self.scheduler is None:
            streaming.run(explainer, job, self.output, self.format)
        elif self.output is None:
            raise WhyboxError("With --scheduler the results go to a folder. Name it with -o.")
        else:
            dask_jobs.spread(explainer, job, self.output, self.scheduler, opening.opener(self.flags))


def explain(
    question: Question,
    drivers: Annotated[bool, Option("--drivers", help="Say what drives it, and what is unusual.")] = False,
    concepts_only: Annotated[
        bool, Option("--no-own-reasons", help="Do not search an input to which no concept gives a reason.")
    ] = False,
) -> None:
    """Say why the model answered as it did, for each row, text or image."""
    if drivers:
        question.ask("_drivers")
    else:
        question.ask("explain", own_reasons=not concepts_only)


def what_if(
    changes: Annotated[list[str], Option("--set", metavar="CONCEPT=VALUE", help="Repeat it to set several.")],
    question: Question,
    edits: Annotated[Path | None, Option(metavar="FOLDER", help="A new folder for edited images.")] = None,
) -> None:
    """Give the model's answer on each row, text or image, had its concepts been otherwise."""
    question.ask("what_if", edits, changes=pairs(changes, "--set smokes=0"))


def reasons(
    against: Annotated[str, Option(metavar="DECISION", help="The adverse class, or low or high.")],
    question: Question,
    top: Annotated[int, Option(help="The most reasons for one decision.")] = 4,
    keep_empty: Annotated[
        bool, Option("--keep-empty", help="Give a decision with no reason a line of rank 0.")
    ] = False,
) -> None:
    """Give the principal reasons for each adverse decision."""
    question.ask("_reasons", against=against, top=top, keep_empty=keep_empty)


def recourse(
    to: Annotated[str, Option(metavar="DECISION", help="The wanted class; of a quantity, low or high.")],
    question: Question,
    options: Annotated[int, Option(help="How many different ways to seek for each row, up to 3.")] = 1,
) -> None:
    """Give the fewest and cheapest changes to each row that turn the model's decision."""
    question.ask("recourse", to=to, options=options)
