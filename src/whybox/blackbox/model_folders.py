"""Opening a Hugging Face classifier from the folder that `save_pretrained` wrote. None of its code runs."""

import json
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from whybox.errors import WhyboxError

LOCAL = {"local_files_only": True, "trust_remote_code": False}


def read_folder(folder: Path, transformers: ModuleType) -> Any:
    """A pipeline that classifies texts or images."""
    if not (folder / "config.json").is_file():
        raise WhyboxError(f"Expected a Hugging Face model in the folder {folder}, which has no config.json.")
    if not any(folder.glob("*.safetensors")):
        raise WhyboxError(
            f"Expected weights as safetensors in {folder}, since other formats can run code. "
            "Save the model again with save_pretrained."
        )
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    if "auto_map" in config and config.get("model_type") not in transformers.CONFIG_MAPPING:
        raise WhyboxError(
            f"The model in {folder} needs code of its own, which whybox does not run from a folder. "
            "Build its pipeline in a file, and give file.py:name."
        )
    name = (config.get("architectures") or ["a model of no named architecture"])[0]
    if name.endswith("ForSequenceClassification"):
        network = _network(folder, transformers.AutoModelForSequenceClassification)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **LOCAL)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):  # an empty one is made up in silence
            raise WhyboxError(f"There is no tokenizer in {folder}. Add it with tokenizer.save_pretrained.")
        return transformers.pipeline("text-classification", network, tokenizer=tokenizer)
    if "ForImageClassification" in name:
        network = _network(folder, transformers.AutoModelForImageClassification)
        processor = transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL)
        return transformers.pipeline("image-classification", network, image_processor=processor)
    raise WhyboxError(f"Expected a classifier of texts or images in {folder}, got {name}.")


def _network(folder: Path, kind: Any) -> Any:
    network, loaded = kind.from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **LOCAL
    )
    if missing := sorted(loaded["missing_keys"]):
        raise WhyboxError(f"The weights in {folder} lack {missing[0]}, so the model would answer at random.")
    return network
