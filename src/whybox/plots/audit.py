"""An audit's checks: each figure beside its baseline, with the verdict in words."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from whybox.plots.style import AMBER, GOOD, INK, MUTED, RAISES, figure, quiet, wrapped
from whybox.results import Audit

COLOURS = {"pass": GOOD, "failure": RAISES, "warning": AMBER, "note": MUTED}


def plot_audit(audit: Audit) -> Figure:
    checks = audit.checks
    made = figure(9, 1.4 + 0.45 * len(checks), "The audit found a failure" if audit.failed else "The audit")
    axes = quiet(made.subplots())
    for at, check in enumerate(checks):
        colour = COLOURS[check.verdict]
        shown = np.clip(check.figure, -0.05, 1.1)
        if check.baseline is not None:
            axes.plot([np.clip(check.baseline, -0.05, 1.1), shown], [at, at], color=colour, alpha=0.4)
            axes.plot(np.clip(check.baseline, -0.05, 1.1), at, "|", color=INK, markersize=11)
        axes.plot(shown, at, "o", color=colour, markersize=8)
        if check.limit is not None:
            axes.plot(
                np.clip(check.limit, -0.05, 1.1),
                at,
                ">" if check.good == "higher" else "<",
                color=INK,
                mfc="white",
            )
        axes.text(1.16, at, f"{check.answer}  {check.verdict}", va="center", fontsize=9, color=INK)
    axes.set_yticks(range(len(checks)), [wrapped(check.question, 58) for check in checks])
    axes.set(xlim=(-0.08, 1.5), xticks=np.linspace(0, 1, 5), ylim=(len(checks) - 0.4, -0.6))
    keys = [Line2D([], [], marker=marker, linestyle="", color=INK) for marker in "o|"]
    keys.append(Line2D([], [], marker=">", linestyle="", color=INK, mfc="white"))
    made.legend(
        keys,
        ["figure", "baseline", "limit, pointing the good way"],
        loc="outside lower right",
        ncols=3,
        frameon=False,
        fontsize=9,
    )
    return made
