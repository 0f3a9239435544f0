"""Upgrades of the parts that every fit has from format 2, by tag."""

from whybox.storage.migrations.steps import Upgrade, renamed

UPGRADES: dict[str, Upgrade] = {
    "discovery-fit": renamed(modality="domain"),
    "equations": renamed(rivals="equivalent_dags"),
    "scm-fit": renamed(teacher="classifier", modality="domain"),
}
