"""What results with scores share."""

from functools import cached_property

import numpy as np

from whybox.outputs import Classes, Output


class Scored:
    classes: np.ndarray
    output: Output | None

    @cached_property
    def kind(self) -> Output:
        """How to decide and word the scores. A result that was built without an `output` has classes."""
        return self.output or Classes(names=np.asarray(self.classes).tolist(), hard=False, floor=1e-7)
