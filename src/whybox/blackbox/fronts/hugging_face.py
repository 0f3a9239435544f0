"""A Hugging Face pipeline that classifies texts or images, asked for the score of every label."""

from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from whybox.blackbox.fronts.functions import attributes_of
from whybox.data.frames import is_frame, to_pandas
from whybox.errors import WhyboxError


class HuggingFacePipeline:
    decide = None

    def __init__(self, pipeline: Any) -> None:
        self.pipeline, own = pipeline, attributes_of(pipeline.model)
        kind = "multilabel" if own.kind == "multilabel-logits" else own.kind or "probabilities"
        self.declared = replace(own, name=f"a pipeline of {own.name}", kind=kind)

    def __call__(self, batch: Any) -> Any:
        config = self.pipeline.model.config
        if getattr(batch, "ndim", 0) > 2:
            inputs: list[Any] = [Image.fromarray(each) for each in np.asarray(batch)]
        elif is_frame(batch):
            frame = to_pandas(batch)
            if frame.shape[1] != 1:
                raise WhyboxError(f"Expected one column of text for the pipeline, got {list(frame.columns)}.")
            inputs = frame.iloc[:, 0].tolist()
        else:
            inputs = list(batch)
        if len(set(config.id2label.values())) < config.num_labels:
            raise WhyboxError(
                "Two of this pipeline's labels have one name. Pass its network, pipeline.model."
            )
        answers = self.pipeline(inputs, top_k=config.num_labels)
        return answers if config.num_labels > 1 else [row[0]["score"] for row in answers]
