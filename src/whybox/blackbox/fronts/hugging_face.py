"""A Hugging Face pipeline that classifies texts or images, asked for the score of every label."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from whybox.blackbox.fronts.functions import attributes_of
from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError

CHARACTERS_A_BATCH = 4096  # with their padding: about a thousand tokens, which keep a processor busy
UNLIMITED = 10**6  # a tokenizer that was saved with no length reports more tokens than this


class HuggingFacePipeline:
    decide = None

    def __init__(self, pipeline: Any) -> None:
        self.pipeline, own = pipeline, attributes_of(pipeline.model)
        self.declared = replace(own, name=f"a pipeline of {own.name}", kind=_kind(pipeline, own.kind))

    def __call__(self, batch: Any) -> Any:
        config = self.pipeline.model.config
        if len(set(config.id2label.values())) < config.num_labels:
            raise WhyboxError(
                "Two of this pipeline's labels have one name. Pass its network, pipeline.model."
            )
        inputs, options = _inputs(batch), {"top_k": config.num_labels}
        if all(isinstance(each, str) for each in inputs) and "Text" in type(self.pipeline).__name__:
            answers = self._on_texts(inputs, options | _truncation(self.pipeline))
        else:
            answers = self.pipeline(inputs, **options)
        return answers if config.num_labels > 1 else [row[0]["score"] for row in answers]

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


def _kind(pipeline: Any, network: str | None) -> str:
    """What comes out of the function that the pipeline applies to its `network`'s answers."""
    function = pipeline._postprocess_params.get("function_to_apply")
    function = str(getattr(function, "value", function)).lower() if function else None
    if function == "none":
        return network or "logits"
    if function == "sigmoid" and pipeline.model.config.num_labels > 1:
        return "multilabel"
    if function or not network:
        return "probabilities"
    return "multilabel" if network == "multilabel-logits" else network


def _inputs(batch: Any) -> list[Any]:
    if getattr(batch, "ndim", 0) > 2:
        return [Image.fromarray(each) for each in np.asarray(batch)]
    if not is_frame(batch):
        return [Image.fromarray(each) if isinstance(each, np.ndarray) else each for each in batch]
    frame = to_pandas(batch)
    if frame.shape[1] != 1:
        raise WhyboxError(f"Expected one column of text for the pipeline, got {list(frame.columns)}.")
    return frame.iloc[:, 0].tolist()


def _truncation(pipeline: Any) -> dict[str, Any]:
    """Cut a text to what the network can hold, unless the pipeline was told how to."""
    longest, network = pipeline.tokenizer.model_max_length, pipeline.model
    if longest > UNLIMITED:
        longest = getattr(network.config, "max_position_embeddings", longest)
        # RoBERTa's positions start after its padding token.
        padding = getattr(getattr(network.base_model, "embeddings", None), "padding_idx", None)
        longest -= 0 if padding is None else padding + 1
    cut = {"truncation": True, "max_length": longest} if 0 < longest < UNLIMITED else {}
    return {name: each for name, each in cut.items() if name not in pipeline._preprocess_params}
