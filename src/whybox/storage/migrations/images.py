"""Upgrades of the parts for images from format 2, by tag."""

from whybox.storage.migrations.steps import Upgrade, renamed

UPGRADES: dict[str, Upgrade] = {
    # Format 2 only guessed which parts lie off the subject. What it made of that stays in the fit's table.
    "parts": lambda part: renamed(foreign=None)(part) | {"stamped": []},
    "photo-form": lambda part: part["format"] | {"container": part["container"]},
    "photographs": renamed(form="format"),
    "switches": renamed(confined=None),
}
