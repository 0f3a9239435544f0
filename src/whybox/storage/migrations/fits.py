"""Upgrades of the parts that every fit has from format 2, by tag."""

from whybox.storage.migrations.steps import Part, Upgrade, renamed


def _named_fit(old: Part) -> Part:
    """The graph's worst failure was kept apart from the others, with a strength of 0 if there was none."""
    failures = [old.pop("denied"), *old.pop("also_denied", [])]
    violated = [each for each in failures if each["items"][0]]
    return renamed(teacher="classifier", modality="domain", homes="members")(old) | {
        "violated_independences": violated
    }


UPGRADES: dict[str, Upgrade] = {
    "discovery-fit": renamed(modality="domain"),
    "equations": renamed(rivals="equivalent_dags", draws="paths"),
    "home": lambda part: renamed(site="field")(part) | {"part": "field-concepts"},
    "rules-and-phrases": renamed(homes="members"),
    "scm-fit": _named_fit,
}
