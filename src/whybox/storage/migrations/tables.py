"""Upgrades of a table's parts from format 2, by tag."""

from whybox.storage.migrations.steps import Upgrade, renamed

UPGRADES: dict[str, Upgrade] = {"levers": renamed(domains="ranges"), "rule-editor": renamed(domains="ranges")}
