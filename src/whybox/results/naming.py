"""What plots and reports share: the names of effects, and which inputs to show."""

from typing import Any

import numpy as np
import pandas as pd

from whybox.results.sentences import labelled


def concept_label(frame: pd.DataFrame, name: Any) -> str:
    return labelled(str(name), frame.attrs.get("descriptions", {}))


def effect_names(effects: pd.DataFrame) -> pd.Series:
    """A binary concept goes by its name, and a category by its name and value."""
    values = effects["value"].astype(str)
    names = effects["concept"].map(lambda name: concept_label(effects, name))
    return names.where(values.eq("1").groupby(effects["concept"]).transform("all"), names + " = " + values)


def in_turn(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The first row of each group, then the second of each, and so on. They come back in order of group."""
    turns = pd.Series(rows).groupby(groups[rows]).cumcount().to_numpy()
    kept = rows[np.argsort(turns, kind="stable")][:count]
    return kept[np.argsort(groups[kept], kind="stable")]
