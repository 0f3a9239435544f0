"""A Hugging Face pipeline that classifies texts or images, asked for the score of every label."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from PIL import Image

from whybox.blackbox.adapters.protocol import ModelAdapter, attributes_of
from whybox.errors import WhyboxError
from whybox.io.arrays import as_array
from whybox.io.frames import is_frame, to_pandas
from whybox.pretrained import most_tokens

CHARACTERS_A_BATCH = 4096  # with their padding: about a thousand tokens, which keep a processor busy
PIPELINES = {"TextClassificationPipeline", "ImageClassificationPipeline"}
PAIR = ["text", "text_pair"]
DARKEST = 16  # floats up to here, but over 1, are more likely on another scale than out of 255


def pipeline_adapter(model: Any) -> "HuggingFacePipeline | None":
    """None for any other model, and for a subclass that answers in a way of its own."""
    bases = {base.__name__ for base in type(model).__mro__ if base.__module__.startswith("transformers.")}
    if bases & PIPELINES:
        with suppress(TypeError):
            signature(model.postprocess).bind(None, top_k=1, function_to_apply=None)
            return HuggingFacePipeline(model, "TextClassificationPipeline" in bases)
    return None


class HuggingFacePipeline(ModelAdapter):
    def __init__(self, pipeline: Any, reads_text: bool) -> None:
        own, self.reads_text = attributes_of(pipeline.model), reads_text
        self.pipeline = _relabelled(pipeline, own.classes) if own.classes else pipeline
        self.link = _link(pipeline, own.kind)
        several = self.link == "sigmoid" and pipeline.model.config.num_labels > 1
        kind = (own.kind or "logits") if self.link == "none" else "multilabel" if several else "probabilities"
        unclear = own.unclear if kind == "logits" else None
        name = f"a pipeline of {own.name}"
        self.declared = replace(own, name=name, kind=None if unclear else kind, unclear=unclear)

    def __call__(self, batch: Any) -> Any:
        count = self.pipeline.model.config.num_labels
        inputs, options = _inputs(batch), {"top_k": count, "function_to_apply": self.link}
        if not self.reads_text:
            answers = self.pipeline(_pictures(inputs, self.pipeline.image_processor), **options)
        elif all(isinstance(each, str) for each in inputs):
            answers = self._on_texts(inputs, options | _truncation(self.pipeline))
        else:
            answers = self.pipeline(inputs, **options | _truncation(self.pipeline))
        return answers if count > 1 else [row[0]["score"] for row in answers]

    def _on_texts(self, texts: list[str], options: dict[str, Any]) -> list[Any]:
        """Texts of like length go together, unless padding could change an answer."""
        tokenizer, pad = self.pipeline.tokenizer, getattr(self.pipeline.model.config, "pad_token_id", None)
        masked = tokenizer.padding_side == "right" and "attention_mask" in tokenizer.model_input_names
        if self.pipeline._batch_size or not masked or pad is None or pad != tokenizer.pad_token_id:
            return self.pipeline(texts, **options)
        left, answers = sorted(dict.fromkeys(texts), key=len), dict[str, Any]()
        while left:
            count = max(CHARACTERS_A_BATCH // max(len(left[-1]), 32), 1)
            part, left[-count:] = left[-count:], []
            answers |= zip(part, self.pipeline(part, batch_size=count, **options), strict=True)
        return [answers[each] for each in texts]


def _link(pipeline: Any, network: str | None) -> str:
    """The function that the pipeline was told to apply, or else the one that its `network` calls for.

    It is always named, since older pipelines choose the wrong one for images.
    """
    if function := pipeline._postprocess_params.get("function_to_apply"):
        return str(getattr(function, "value", function)).lower()
    if network == "quantity":
        return "none"
    return "sigmoid" if network or pipeline.model.config.num_labels == 1 else "softmax"


def _relabelled(pipeline: Any, names: list[Any]) -> Any:
    """A pipeline tells classes apart by name alone. Where two share one, a copy is given these `names`."""
    if len(set(pipeline.model.config.id2label.values())) == len(names):
        return pipeline
    pipeline = copy(pipeline)
    pipeline.model = copy(pipeline.model)
    pipeline.model.config = copy(pipeline.model.config)
    pipeline.model.config.id2label = dict(enumerate(names))
    return pipeline


def _inputs(batch: Any) -> list[Any]:
    if not is_frame(batch):
        return list(batch)
    frame = to_pandas(batch)
    if set(PAIR) <= set(frame.columns):
        return frame[PAIR].to_dict("records")
    if frame.shape[1] != 1:
        raise WhyboxError(f"Expected one column for the pipeline, or {PAIR}, got {list(frame.columns)}.")
    return frame.iloc[:, 0].tolist()


def _pictures(inputs: list[Any], processor: Any) -> list[Any]:
    """Arrays and tensors of any layout as pictures of bytes, which is what a processor rescales."""
    if not hasattr(inputs[0], "shape"):
        return inputs
    images = [np.atleast_3d(as_array(each)) for each in inputs]
    images = [each if each.shape[2] in (1, 3, 4) else each.transpose(1, 2, 0) for each in images]
    if images[0].dtype != np.uint8:
        if not getattr(processor, "do_rescale", True):  # it was set up for floats
            return images
        low, high = min(map(np.min, images)), max(map(np.max, images))
        if low < -0.01 or 1.01 < high <= DARKEST or high > 255.5:
            raise WhyboxError(
                f"Expected pixels from 0 to 1 or from 0 to 255, got {low:.3g} to {high:.3g}. A pipeline "
                "standardises them itself: leave out mean= and std=, and give scale= the value of white."
            )
        scale = 255.0 if high <= DARKEST else 1.0
        images = [(each * np.float32(scale)).round().clip(0, 255).astype(np.uint8) for each in images]
    return [Image.fromarray(each[..., 0] if each.shape[2] == 1 else each) for each in images]


def _truncation(pipeline: Any) -> dict[str, Any]:
    """Cut a text to what the network can hold, unless the pipeline was told how to."""
    longest = most_tokens(pipeline.model, pipeline.tokenizer)
    cut = {"truncation": True, "max_length": longest} if longest else {}
    return {name: each for name, each in cut.items() if name not in pipeline._preprocess_params}
