"""What a model answers with: how scores are linked, decided and compared."""

from whybox.outputs.classes import Classes
from whybox.outputs.protocol import Output, Scale, unscaled

__all__ = ["Classes", "Output", "Scale", "unscaled"]
