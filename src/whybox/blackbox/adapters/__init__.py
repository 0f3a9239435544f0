"""An adapter for each library's models, which feeds them and says what their answers mean."""

from typing import Any

from whybox.blackbox.adapters.boosters import booster_adapter
from whybox.blackbox.adapters.hugging_face import pipeline_adapter
from whybox.blackbox.adapters.onnx_model import OnnxModel
from whybox.blackbox.adapters.protocol import Function, ModelAdapter
from whybox.blackbox.metered import MeteredModel, Sampler
from whybox.errors import WhyboxError
from whybox.io.frames import library_of
from whybox.lazy import is_module


def adapter_for(model: Any) -> ModelAdapter:
    if isinstance(model, type):
        raise WhyboxError(f"Expected a trained model, got the class {model.__name__}. Pass an instance.")
    if isinstance(model, MeteredModel):
        return Sampler(model)
    name = f"{library_of(model)}.{type(model).__name__}"  # so that no extra is imported
    if name == "onnxruntime.InferenceSession":
        return OnnxModel(model)
    if is_module(model) or name == "torch.ExportedProgram":
        from whybox.blackbox.adapters.torch_module import TorchModule

        return TorchModule(model if is_module(model) else model.module())
    if known := booster_adapter(model) or pipeline_adapter(model):
        return known
    from whybox.blackbox.adapters.estimators import METHODS, Estimator  # which imports much of scikit-learn

    if hasattr(model, "predict_proba") or (hasattr(model, "predict") and not callable(model)):
        return Estimator(model)
    if not callable(model):
        raise WhyboxError(
            "Expected the model to be a function, a torch module or an object with predict_proba, got "
            f"{type(model).__name__}. For a model in a file, use whybox.blackbox.open_model(path)."
        )
    owner, method = getattr(model, "__self__", None), getattr(model, "__name__", None)
    if owner is None or is_module(owner) or method not in METHODS:
        return Function(model)
    if not hasattr(owner, "predict_proba") and (booster := booster_adapter(owner)):
        return booster
    return Estimator(owner, method)
