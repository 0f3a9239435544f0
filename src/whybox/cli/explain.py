"""whybox explain"""

from whybox.cli.flags import Data, Delivery, Run, RunFlags


def explain(run: Run, data: Data, to: Delivery, flags: RunFlags) -> None:
    """Say why the model answered as it did, for each row, text or image."""
    from whybox.cli.answering import answer
    from whybox.workflows.jobs import Question

    answer(run, data, Question(), flags, to)
