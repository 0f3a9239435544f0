"""A Series or a frame that a model returns, put back in the order of the inputs by its index."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whybox.blackbox.outputs import Output, join
from whybox.errors import WhyboxError
from whybox.io.frames import row_count, take

Ask = Callable[[Any], tuple[Output, pd.Index | None]]


class Aligner:
    """Edits of one row share its label. A model that reorders rows is therefore given each label once."""

    reorders = False

    def __call__(self, ask: Ask, batch: Any) -> Output:
        if self.reorders and hasattr(batch, "iloc") and not batch.index.is_unique:
            return self._in_rounds(ask, batch, batch.index)
        output, labels = ask(batch)
        if labels is None or len(output.values) == 1 or labels.equals(own := _labels_of(batch, labels)):
            return output
        places = pd.RangeIndex(len(labels))
        if not _same_labels(labels, own):
            if not _same_labels(labels, places):
                raise WhyboxError(
                    f"The model's answers have labels such as {labels[:3].tolist()}, which are not the "
                    "inputs' index. Return them under that index, or as an array in the inputs' order."
                )
            own = places
        elif not own.is_unique or (_same_labels(own, places) and not own.equals(places)):
            # Labels repeat, or they could as well be positions. Sorted and unique, they mean one thing.
            self.reorders |= not own.is_unique
            return self._in_rounds(ask, batch, own)
        self.reorders |= not labels.equals(own)
        return output._replace(values=output.values[labels.get_indexer(own)])

    def _in_rounds(self, ask: Ask, batch: Any, own: pd.Index) -> Output:
        codes = pd.Series(own.factorize(sort=True, use_na_sentinel=False)[0]).sort_values()
        rounds = [each.index.to_numpy() for _, each in codes.groupby(codes.groupby(codes).cumcount())]
        output = join([self(ask, take(batch, rows)) for rows in rounds])
        return output._replace(values=output.values[np.argsort(np.concatenate(rounds))])


def _labels_of(batch: Any, labels: pd.Index) -> pd.Index:
    """What the inputs go by: the column that the answers' index is named for, their index, or their text."""
    if isinstance(batch, pd.DataFrame) and labels.name is not None and labels.name in batch.columns:
        return pd.Index(batch[labels.name])
    if hasattr(batch, "iloc"):
        return batch.index
    texts = isinstance(batch, list) and all(isinstance(each, str) for each in batch)
    return pd.Index(batch) if texts else pd.RangeIndex(row_count(batch))


def _same_labels(one: pd.Index, other: pd.Index) -> bool:
    return bool(one.isin(other).all() and other.isin(one).all())
