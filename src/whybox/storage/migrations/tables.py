"""Upgrades of a table's parts from format 2, by tag."""

import numpy as np

from whybox.storage.migrations.steps import Part, Upgrade, renamed


def _with_typical(fit: Part) -> Part:
    """The typical scores, which reasons need, were kept beside what recourse needs."""
    return fit | {"typical": fit["groundwork"].pop("typical")} if fit.get("groundwork") else fit


def _joined(old: Part) -> Part:
    members = zip([old["rules"], *old["phrases"]], [{"part": "whole-input"}, *old["columns"]], strict=True)
    homes = [
        {
            "part": "home",
            "concepts": each,
            "places": np.flatnonzero(old["owners"] == at).tolist(),
            "site": site,
        }
        for at, (each, site) in enumerate(members)
    ]
    return {"part": old["part"], "homes": homes, "descriptions": old["descriptions"]}


UPGRADES: dict[str, Upgrade] = {
    "scm-fit": _with_typical,
    "rules-and-phrases": _joined,
    "levers": renamed(domains="ranges"),
    "rule-editor": renamed(domains="ranges"),
}
