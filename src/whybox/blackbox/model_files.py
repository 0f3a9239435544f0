"""Opening a model from a file, or from Python code that the user names."""

import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import joblib

from whybox.blackbox.language.model import read_language_model
from whybox.errors import WhyboxError
from whybox.io.atomic import protect_model
from whybox.pretrained import Pretrained, is_hub_name

# skops leaves these to the caller: they hold arrays and no code, but it does not check their indices.
SKOPS_ARRAYS = {
    "numpy.dtype",
    "sklearn.compose._column_transformer._RemainderColsList",  # a list, in scikit-learn 1.6
    "sklearn.tree._tree.Tree",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
}
RUNS_CODE = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".ts", ".torchscript", ".pt2")
SOURCES = "Give a file, a folder, file.py:name, module:name, or a Hugging Face model as owner/name."
TRUST = "Add --trust if you know where it came from."
OTHER_FILES = (".py", ".bin", ".safetensors", ".h5", ".keras", ".zip", ".whybox")


def open_model(source: str | os.PathLike[str], *, trust: bool = False) -> Any:
    """Open a model from a file, from code, or from Hugging Face.

    Args:
        source: `file.py:name` or `module:name`; an ONNX, skops, LightGBM, XGBoost or CatBoost file; a
            language model's TOML file; or a Hugging Face classifier of texts or images in safetensors, as a
            folder or as `owner/name`.
        trust: Also open pickle, joblib, TorchScript and torch export files, which can run any code; and let
            a TOML file name another machine, or the variable that holds a key.

    Returns:
        The model in its library's own type, for an explainer or a `BlackBox`.

    Example:
        >>> float(open_model("scipy.special:expit")(0))
        0.5
    """
    path = Path(source)
    named = re.fullmatch(r"(.+\.py|[\w.]+):([\w.]+)", str(source))
    suffix = "" if path.is_dir() else path.suffix.lower()
    if not named and not path.exists():
        if is_hub_name(source) and len(path.parts) == 2 and suffix not in (*READERS, *OTHER_FILES):
            print(f"{source} is no file or folder here, so it is taken from Hugging Face.", file=sys.stderr)
            return _classifier(source)
        raise WhyboxError(f"There is no model file {path}. {SOURCES}")
    if not named and not path.is_dir() and suffix not in READERS:
        raise WhyboxError(f"Expected a model's file to end in {', '.join(READERS)}; got {path}. {SOURCES}")
    if not named and suffix in RUNS_CODE and not trust:
        raise WhyboxError(f"Opening {path} can run any code. {TRUST} Or save the model as ONNX or skops.")
    if named or suffix in RUNS_CODE:  # as Python does for a script; and a pickle names its classes' modules
        is_file = named and named[1].endswith(".py")
        sys.path.insert(0, str(Path(named[1]).resolve().parent if named and is_file else Path.cwd()))
    protect_model(Path(named[1]) if named else path)
    try:
        return _from_code(*named.groups()) if named else READERS.get(suffix, _folder)(path, trust)
    except WhyboxError:
        raise
    except Exception as error:  # each library, and the user's own code, has errors of its own
        reason = str(error).strip().partition("Stack trace")[0][:400]
        raise WhyboxError(f"Cannot open the model {source}. {type(error).__name__}: {reason}") from error


def _from_code(where: str, name: str) -> Any:
    path = Path(where)
    if path.suffix != ".py":
        return attrgetter(name)(importlib.import_module(where))
    if not path.is_file():
        raise WhyboxError(f"There is no file {path}. Check the path before the colon.")
    # Under its own name where that is free, so that pickles of its classes load.
    alias = f"_whybox_{path.stem}" if path.stem in sys.modules else path.stem
    spec: Any = importlib.util.spec_from_file_location(alias, path)
    module = sys.modules[alias] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return attrgetter(name)(module)


def _extra(module: str, extra: str) -> ModuleType:
    if importlib.util.find_spec(module.partition(".")[0]) is None:
        raise WhyboxError(f"This model needs {module}. In whybox's folder: pip install '.[{extra}]'")
    return importlib.import_module(module)


def _folder(path: Path, _: bool) -> Any:
    if not (path / "config.json").is_file():
        raise WhyboxError(f"Expected a Hugging Face model in the folder {path}, which has no config.json.")
    if not any(path.glob("*.safetensors")):
        raise WhyboxError(f"Expected weights as safetensors, which run no code, in {path}. Save them again.")
    for file in path.iterdir():
        protect_model(file)
    return _classifier(path)


def _onnx(path: Path, _: bool) -> Any:
    runtime = _extra("onnxruntime", "onnx")
    options = runtime.SessionOptions()
    options.log_severity_level = 4  # its errors come back as exceptions too
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0)
    return runtime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _skops(path: Path, trust: bool) -> Any:
    skops = _extra("skops.io", "skops")
    types = skops.get_untrusted_types(file=path)
    foreign = sorted(set(types) - SKOPS_ARRAYS)
    if foreign and not trust:
        raise WhyboxError(f"{path} calls {', '.join(foreign)}. {TRUST}")
    return skops.load(path, trusted=types)


def _lightgbm(path: Path, _: bool) -> Any:
    text = path.read_text(encoding="utf-8")
    if not text.startswith("tree") or "end of trees" not in text:  # LightGBM aborts the process on these
        raise WhyboxError(f"Expected a whole LightGBM model in {path}, as Booster.save_model writes it.")
    return _extra("lightgbm", "lightgbm").Booster(model_file=path)


def _torch(path: Path, _: bool) -> Any:
    import torch

    if path.suffix.lower() == ".pt2":
        return torch.export.load(path).module()
    try:
        return torch.jit.load(path, map_location="cpu")
    except RuntimeError:
        model = torch.load(path, map_location="cpu", weights_only=False)
    if isinstance(model, dict):
        raise WhyboxError(f"{path} holds weights, not a model. Build it in a file, and give file.py:name.")
    return model


READERS: dict[str, Callable[[Path, bool], Any]] = {
    ".toml": read_language_model,
    ".onnx": _onnx,
    ".skops": _skops,
    **dict.fromkeys((".txt", ".lgb"), _lightgbm),
    **dict.fromkeys((".json", ".ubj"), lambda path, _: _extra("xgboost", "xgboost").Booster(model_file=path)),
    ".cbm": lambda path, _: _extra("catboost", "catboost").CatBoost().load_model(str(path)),
    **dict.fromkeys(RUNS_CODE[:3], lambda path, _: joblib.load(path)),
    **dict.fromkeys(RUNS_CODE[3:], _torch),
}


def _classifier(source: Any) -> Any:
    """Open a Hugging Face classifier of texts or images as a pipeline. None of its code runs."""
    transformers = _extra("transformers", "encoders")
    model = Pretrained.find(source, argument="the model")
    config = model.settings("config.json")
    if "auto_map" in config and config.get("model_type") not in transformers.CONFIG_MAPPING:
        raise WhyboxError(
            f"The model {source} needs code of its own, which whybox does not run. "
            "Build its pipeline in a file, and give file.py:name."
        )
    name = (config.get("architectures") or ["a model of no named architecture"])[0]
    if name.endswith("ForSequenceClassification"):
        network = model.network("AutoModelForSequenceClassification")
        return transformers.TextClassificationPipeline(model=network, tokenizer=model.tokenizer())
    if "ForImageClassification" in name or "pretrained_cfg" in config:  # the latter is timm's
        network = model.network("AutoModelForImageClassification")
        processor = model.processor("AutoImageProcessor")
        return transformers.ImageClassificationPipeline(model=network, image_processor=processor)
    raise WhyboxError(f"Expected a classifier of texts or images in {source}, got {name}.")
