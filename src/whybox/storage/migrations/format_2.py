"""Turn the state of a run of format 2 into format 3, one tagged part at a time, from the leaves up."""

from typing import Any

from whybox.storage.migrations import fits, images, tables, texts
from whybox.storage.migrations.steps import Upgrade


def migrated(state: Any) -> Any:
    """Each kind of input upgrades its own parts first, so that those of the whole fit find today's."""
    for module in (texts, images, tables, fits):
        state = _upgraded(state, module.UPGRADES)
    return state


def _upgraded(state: Any, upgrades: dict[str, Upgrade]) -> Any:
    if isinstance(state, list):
        return [_upgraded(each, upgrades) for each in state]
    if not isinstance(state, dict) or state.get("part") in ("frame", "graph"):
        return state
    part = {name: _upgraded(each, upgrades) for name, each in state.items()}
    tag = part.get("part")
    return upgrades[tag](part) if isinstance(tag, str) and tag in upgrades else part
