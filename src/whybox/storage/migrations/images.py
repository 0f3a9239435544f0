"""Upgrades of the parts for images from format 2, by tag."""

from whybox.storage.migrations.steps import Upgrade, renamed

UPGRADES: dict[str, Upgrade] = {
    "photo-form": lambda part: part["format"] | {"container": part["container"]},
    "photographs": renamed(form="format"),
    "switches": renamed(confined=None),
}
