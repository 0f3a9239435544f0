"""whybox recourse"""

from typing import Annotated

from typer import Option

from whybox.cli.flags import Data, Delivery, Run, RunFlags


def recourse(
    run: Run,
    data: Data,
    wanted: Annotated[
        str, Option("--to", metavar="DECISION", help="The wanted class; of a quantity, low or high.")
    ],
    to: Delivery,
    flags: RunFlags,
) -> None:
    """Give the fewest and smallest changes to each row that turn the model's decision."""
    from whybox.cli.answering import answer
    from whybox.workflows.jobs import Question

    answer(run, data, Question.recourse(wanted), flags, to)
