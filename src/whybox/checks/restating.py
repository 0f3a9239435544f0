"""Say when concepts are no more than the model's class in another code."""

from collections.abc import Iterator

from whybox.checks.verdicts import Judged, Measured, judge


def restating(figure: float, noun: str) -> Iterator[Judged]:
    """The check of "beyond the class", unless the concepts never vary."""
    if figure >= 0:
        yield judge(Measured("beyond_the_class", figure, 0.0), noun)
