"""The answer to "can I trust it?", in a sentence or two."""

from whybox.outputs.numbers import counted
from whybox.results import SURROGATE, Audit

OF_THE_MODEL = ("shortcut",)  # findings that doubt the model, and not its explanation


def verdict(found: Audit, has_model: bool, measured_on: str | None, outdone: bool) -> dict[str, str]:
    """A level, a headline, and the reason for it. The concepts are `outdone` if other columns weigh more."""
    failures, warnings = (
        [each for each in found.findings if each.severity == severity and each.code not in OF_THE_MODEL]
        for severity in ("failure", "warning")
    )
    suspect = any(each.code in OF_THE_MODEL for each in found.findings)
    checks = counted(len(found.checks), "check")
    unchecked = not has_model or measured_on == SURROGATE
    if failures:
        text = "Do not rely on this explanation."
        because = f"The audit found {counted(len(failures), 'failure')} in {checks}."
    elif unchecked:
        text, because = "This explanation was not checked against the model.", ""
    elif warnings:
        text = "This explanation holds only in part."
        more = f" The audit has {counted(len(warnings) - 1, 'more warning')}." * (len(warnings) > 1)
        because = warnings[0].message + more
    else:
        text = "This explanation holds."
        because = f"The audit found no failure and no {'other ' * (suspect or outdone)}warning in {checks}."
        if outdone:
            text = "This explanation holds, but its concepts miss what the model relies on most."
            because = f"Judge whether the model should rely on that. {because}"
    if unchecked:
        why = "No edit could be put to the model" if has_model else "The model was not given"
        because += f" {why}, so every effect is a surrogate's estimate."
    if suspect:
        text += " Be wary of the model: it may rely on a shortcut."
    doubted = warnings or unchecked or suspect or outdone
    level = "failure" if failures else "warning" if doubted else "pass"
    return {"level": level, "text": text, "because": because.strip()}
