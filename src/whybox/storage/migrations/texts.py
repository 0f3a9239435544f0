"""Upgrades of the parts for texts from format 2, by tag."""

from whybox.storage.migrations.steps import Upgrade

UPGRADES: dict[str, Upgrade] = {}
