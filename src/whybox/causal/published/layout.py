"""The shape of a DiConStruct, and the arguments of its training."""

from dataclasses import dataclass

from whybox.tags import stored

TRAINING = ("independence", "concept_weight", "shared_layers", "concept_layers", "clamp", "local_score")


@stored("diconstruct-layout")
@dataclass(frozen=True)
class Layout:
    """The score is the last node, and `order` has parents first."""

    features: int
    sizes: list[int]
    parents: list[list[int]]
    order: list[int]
    shared_layers: int
    concept_layers: int
    local: bool
    local_score: bool
