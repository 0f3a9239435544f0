"""Say when concepts are no more than the model's class in another code."""

from collections.abc import Iterator

from whybox.results import Check, Finding

NEAR_ZERO = 0.2  # four even classes have this figure when one input in twenty has another class's pattern


def restating(figure: float, noun: str) -> Iterator[tuple[Check, Finding | None]]:
    """The check of "beyond the class", unless the concepts never vary."""
    if not figure >= 0:
        return
    message = f"These concepts tell the classes apart, and do not tell one {noun}'s reasons from another's."
    advice = (
        f"Read them as an account of the classes. Every {noun} of a class gets much the same explanation."
    )
    finding = Finding("restates-class", "note", message, advice, figure, 0.0) if figure < NEAR_ZERO else None
    question = "How much do the concepts say beyond the model's class?"
    yield (
        Check(
            "beyond_the_class",
            question,
            figure,
            0.0,
            "the class in another code",
            "note" if finding else "pass",
        ),
        finding,
    )
