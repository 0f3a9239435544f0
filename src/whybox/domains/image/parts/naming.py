"""Suggest names for parts, by showing a few examples of each to an image-text model."""

import json
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from importlib import import_module

import numpy as np
import torch
from PIL import Image
from scipy import ndimage

from whybox.domains.image.parts.naming_words import WORDS
from whybox.domains.image.photos import Photos
from whybox.errors import WhyboxError
from whybox.pretrained import Pretrained

NAMER = "google/siglip-base-patch16-224"
EXAMPLES = 4  # of each concept; one takes a second on a CPU
MOST_WORDS = 2000
CAPTION = "a photo of {}."
FADED = 0.75  # how far all but the part is faded to grey
LEAST_SCORE = 0.002  # SigLIP's chances run low: an apt word often gets 0.01, and an unrelated one 0.00001
OVER_CONTROL = 1.5  # in odds

Masks = Sequence[np.ndarray] | np.ndarray


def suggested_names(
    inputs: Photos,
    masks: Iterable[Masks],
    words: Iterable[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    device: str = "auto",
) -> list[tuple[str | None, float]]:
    """Return the word that best fits each concept, or None if none does, and its score from 0 to 1.

    `masks` holds, for each concept, every input's mask. `model` is a SigLIP model's name or folder.
    """
    words = WORDS if words is None else _checked(words)
    namer = Pretrained.find(model or NAMER, device, "model=")
    names: list[tuple[str | None, float]] = []
    for own in masks:
        shown = [(inputs.picture(at), own[at]) for at in examples(own)]
        names.append(_best_word(namer, shown, words) if shown else (None, 0.0))
    return names


def _best_word(
    namer: Pretrained, shown: list[tuple[np.ndarray, np.ndarray]], words: tuple[str, ...]
) -> tuple[str | None, float]:
    """A word that fits as well with the part hidden names its surroundings, and is not given."""
    own, control = (
        _logits(namer, [crop(*each, hidden) for each in shown], words).mean(0) for hidden in (False, True)
    )
    best, score = int(own.argmax()), float(own.max().sigmoid())
    fits = score > LEAST_SCORE and own[best] - control[best] > np.log(OVER_CONTROL)
    return words[best] if fits else None, score


def examples(masks: Masks) -> np.ndarray:
    """Choose a few inputs in which the part is larger than usual, but not the largest."""
    areas = np.array([each.mean() for each in masks])
    rows = np.argsort(areas, kind="stable")[np.count_nonzero(areas == 0) :]
    return np.unique(rows[(np.linspace(0.5, 0.9, EXAMPLES) * len(rows)).astype(int)]) if len(rows) else rows


def crop(picture: np.ndarray, mask: np.ndarray, hidden: bool = False) -> Image.Image:
    """Cut out a square round the mask's largest region, with all else faded, or with the mask `hidden`."""
    regions, _ = ndimage.label(mask)
    down, across = ndimage.find_objects(regions)[np.bincount(regions[mask]).argmax() - 1]
    half = 0.65 * max(down.stop - down.start, across.stop - across.start)
    x, y = (across.start + across.stop) / 2, (down.start + down.stop) / 2
    inside = ndimage.gaussian_filter(mask.astype(float), half / 20)[..., None]
    fade = inside if hidden else FADED * (1 - inside)
    shown = np.broadcast_to(picture * (1 - fade) + 0.5 * fade, (*mask.shape, 3))
    box = max(x - half, 0), max(y - half, 0), min(x + half, mask.shape[1]), min(y + half, mask.shape[0])
    return Image.fromarray((shown * 255).round().astype(np.uint8)).crop(box)


def _checked(words: Iterable[str]) -> tuple[str, ...]:
    listed = tuple(words) if isinstance(words, Iterable) and not isinstance(words, str) else ()
    if not listed or not all(isinstance(each, str) and each.strip() for each in listed):
        raise WhyboxError('words must be a list of names to choose from, such as ["a ruler", "grass"].')
    if len(listed) > MOST_WORDS:
        raise WhyboxError(f"There are {len(listed):,} words to choose from; the limit is {MOST_WORDS:,}.")
    return listed


@torch.no_grad()
def _logits(namer: Pretrained, crops: list[Image.Image], words: tuple[str, ...]) -> torch.Tensor:
    """Return the log-odds that each word describes each crop."""
    network = namer.model()
    if not hasattr(network, "logit_bias"):
        raise WhyboxError(f"{namer.name} is not a SigLIP model, such as {NAMER}, so it cannot suggest names.")
    settings = namer.image_settings()
    size = settings["size"]["width"], settings["size"]["height"]
    pixels = np.array([each.resize(size, Image.Resampling.BICUBIC) for each in crops]) / 255
    pixels = ((pixels - settings["image_mean"]) / settings["image_std"]).transpose(0, 3, 1, 2)
    seen = network.vision_model(
        torch.tensor(pixels, dtype=torch.float32, device=network.device)
    ).pooler_output
    cosines = torch.nn.functional.normalize(seen) @ _captions(namer, words).to(seen.device).T
    return (cosines * network.logit_scale.exp() + network.logit_bias).cpu()


@lru_cache(2)
def _captions(namer: Pretrained, words: tuple[str, ...]) -> torch.Tensor:
    """Embed each word's caption, as a unit vector. SigLIP was trained on captions padded to full length."""
    network = namer.model()
    # Through transformers, this tokenizer would need another package.
    tokenizer = import_module("tokenizers").Tokenizer.from_str(json.dumps(namer.settings("tokenizer.json")))
    pad = namer.settings("tokenizer_config.json")["pad_token"]
    length = network.config.text_config.max_position_embeddings
    tokenizer.enable_truncation(length)
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id(pad), length=length)
    tokens = torch.tensor(
        [tokenizer.encode(CAPTION.format(each.lower())).ids for each in words], device=network.device
    )
    return torch.nn.functional.normalize(
        torch.cat([network.text_model(each).pooler_output for each in tokens.split(16)])
    )
