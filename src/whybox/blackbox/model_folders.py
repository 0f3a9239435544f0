"""Opening a Hugging Face classifier, by its name or from its folder. None of its code runs."""

from types import ModuleType
from typing import Any

from whybox.errors import WhyboxError
from whybox.pretrained import Pretrained


def classifier(source: Any, transformers: ModuleType) -> Any:
    """A pipeline that classifies texts or images."""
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
