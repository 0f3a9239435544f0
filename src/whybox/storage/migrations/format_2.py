"""Turn the state of a run of format 2 into format 3, one tagged part at a time, from the leaves up."""

from typing import Any

from whybox.storage.migrations import fits, images, tables, texts

UPGRADES = fits.UPGRADES | images.UPGRADES | tables.UPGRADES | texts.UPGRADES


def migrated(state: Any) -> Any:
    if isinstance(state, list):
        return [migrated(each) for each in state]
    if not isinstance(state, dict) or state.get("part") in ("frame", "graph"):
        return state
    part = {name: migrated(each) for name, each in state.items()}
    tag = part.get("part")
    return UPGRADES[tag](part) if isinstance(tag, str) and tag in UPGRADES else part
