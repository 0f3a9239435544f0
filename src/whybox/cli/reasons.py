"""whybox reasons"""

from typing import Annotated

from typer import Option

from whybox.cli.flags import Data, Delivery, Run, RunFlags


def reasons(
    run: Run,
    data: Data,
    against: Annotated[
        str, Option(metavar="DECISION", help="The adverse class; of a quantity, low or high.")
    ],
    to: Delivery,
    flags: RunFlags,
    top: Annotated[int, Option(help="The most reasons for one decision.")] = 4,
    keep_empty: Annotated[
        bool, Option("--keep-empty", help="In a table, give a decision that has no reason a line of rank 0.")
    ] = False,
) -> None:
    """Give the principal reasons for each adverse decision."""
    from whybox.cli.answering import answer
    from whybox.workflows.jobs import Question

    answer(run, data, Question.reasons(against, top, keep_empty), flags, to)
