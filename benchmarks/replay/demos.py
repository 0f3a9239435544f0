"""Run each demo, and replay every edit in its sentences and its reports."""

import sys
import tempfile
from contextlib import redirect_stdout
from unittest.mock import patch

import whybox as wb
from benchmarks.ledger import Ledger
from benchmarks.replay.everything import replayed
from whybox.cli import main

DEMOS = ("lending", "health", "text", "digits", "shortcut", "photos")


def printed_by(name):
    """A demo trains its own model, so that is taken from the reports that it asks for."""
    reports = []

    def report(explainer, X, *arguments, **keywords):
        reports.append((explainer, X, made := wb.report(explainer, X, *arguments, **keywords)))
        return made

    with patch("whybox.workflows.demos.steps.report", report), tempfile.TemporaryDirectory() as folder:
        assert main(["demo", name, "-o", folder]) == 0
    return [each for fit, X, made in reports for each in replayed(fit, fit.model, X, made.to_html())]


def tally(found):
    return {
        "printed": len(found),
        "held": sum(held for _, held in found),
        "false": [t for t, held in found if not held][:5],
    }


if __name__ == "__main__":
    ledger = Ledger(__file__)
    with redirect_stdout(sys.stderr):
        for name in DEMOS:
            ledger.run([name], lambda name: tally(printed_by(name)), name)
