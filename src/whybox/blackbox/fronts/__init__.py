"""A front for each library's models, which feeds them and says what their answers mean."""

from collections.abc import Callable
from typing import Any

from torch import nn

from whybox.blackbox.declaration import Front
from whybox.blackbox.fronts.boosters import booster_front
from whybox.blackbox.fronts.estimators import METHODS, Estimator
from whybox.blackbox.fronts.functions import Function
from whybox.blackbox.fronts.hugging_face import pipeline_front
from whybox.blackbox.fronts.onnx_model import OnnxModel
from whybox.blackbox.fronts.torch_module import TorchModule, exported_front
from whybox.errors import WhyboxError

# Matched by name, so that no extra is imported.
FRONTS: dict[str, Callable[[Any], Front]] = {
    "onnxruntime.InferenceSession": OnnxModel,
    "torch.ExportedProgram": exported_front,
}


def front_of(model: Any) -> Front:
    if isinstance(model, type):
        raise WhyboxError(f"Expected a trained model, got the class {model.__name__}. Pass an instance.")
    if isinstance(model, nn.Module):
        return TorchModule(model)
    if front := FRONTS.get(f"{type(model).__module__.partition('.')[0]}.{type(model).__name__}"):
        return front(model)
    if known := booster_front(model) or pipeline_front(model):
        return known
    if hasattr(model, "predict_proba") or (hasattr(model, "predict") and not callable(model)):
        return Estimator(model)
    if not callable(model):
        raise WhyboxError(
            "Expected the model to be a function, a torch module or an object with predict_proba, got "
            f"{type(model).__name__}. For a model in a file, use whybox.blackbox.open_model(path)."
        )
    owner, method = getattr(model, "__self__", None), getattr(model, "__name__", None)
    if owner is None or isinstance(owner, nn.Module) or method not in METHODS:
        return Function(model)
    if not hasattr(owner, "predict_proba") and (booster := booster_front(owner)):
        return booster
    return Estimator(owner, method)
