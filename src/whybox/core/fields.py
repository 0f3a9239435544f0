"""Where in an input some concepts live: in all of it, or in one of its fields."""

from dataclasses import dataclass
from typing import Any, Protocol

from whybox.core.domain import Inputs
from whybox.tags import stored


class InputField(Protocol):
    def view(self, inputs: Any) -> Any:
        """That part of the inputs, as inputs of its own kind."""

    def put(self, inputs: Any, edited: Any) -> Any:
        """The inputs with an edited view in that part's place."""

    def places(self, within: Any) -> Any:
        """Places in the view, as `locate` gives them."""


@stored("whole-input")
@dataclass(frozen=True)
class Whole:
    def view(self, inputs: Inputs) -> Inputs:
        return inputs

    def put(self, inputs: Inputs, edited: Inputs) -> Inputs:
        return edited

    def places(self, within: Any) -> Any:
        return within
