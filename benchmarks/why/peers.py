"""LIME's and SHAP's rankings of one input's pixels or words, with whybox's fill. Each is kept on disk."""

import hashlib
from functools import wraps

import numpy as np
import pandas as pd

from whybox.domains.image.regions import hidden
from whybox.domains.text.pieces import words
from whybox.domains.text.rewording import reworded

HOLE = -1.0  # what the peers paint over a pixel, by which the model's wrapper knows where to fill
LIME_TEXTS = 500  # samples, as many as SHAP takes. Its default of 5,000 takes two minutes for a short review


def kept(rank):
    """From `rank(box, x, ask)`, to a function of a cache too, which also returns the number of queries."""

    @wraps(rank)
    def cached(box, x, cache):
        key = hashlib.sha256(np.asarray(x).tobytes() + box.classes_.tobytes()).hexdigest()[:16]
        path, counts = cache / f"{rank.__name__}-{key}.npz", []
        if not path.exists():
            one = pd.DataFrame([x], columns=box.template.fields) if isinstance(x, list) else [x]
            own = box.predict_proba(one)[0].argmax()

            def ask(inputs):
                counts.append(len(inputs))
                return box.predict_proba(inputs)[:, [own]]

            np.savez(path, values=rank(box, x, ask), queries=sum(counts))
        return np.load(path)["values"], int(np.load(path)["queries"])

    return cached


def without_pixels(photo, mask):
    return (hidden(photo.astype(np.float32) / 255, mask).clip(0, 1) * 255).round().astype(np.uint8)


def without_words(text, mask):
    return reworded(text, {span: "" for span, gone in zip(words(text), mask, strict=True) if gone})


def _filling(photo, ask):
    return lambda batch: ask([without_pixels(photo, (each == HOLE).any(axis=2)) for each in batch])


@kept
def lime_photo(box, photo, ask):
    from lime.lime_image import LimeImageExplainer

    explainer = LimeImageExplainer(random_state=0)
    found = explainer.explain_instance(photo / 255, _filling(photo, ask), hide_color=HOLE, random_seed=0)
    return np.array([weight for _, weight in sorted(found.local_exp[0])])[found.segments]


@kept
def shap_photo(box, photo, ask):
    import shap

    explainer = shap.Explainer(_filling(photo, ask), _image_masker(photo.shape))
    return explainer(photo[None] / 255, silent=True).values[0].reshape(photo.shape).sum(axis=2)


def _image_masker(shape, made={}):  # noqa: B006
    import shap

    if shape not in made:
        made[shape] = shap.maskers.Image(np.full(shape, HOLE))
    return made[shape]


@kept
def lime_text(box, text, ask):
    """LIME deletes words itself."""
    from lime.lime_text import LimeTextExplainer

    found = LimeTextExplainer(random_state=0).explain_instance(
        text, ask, labels=[0], num_features=len(text), num_samples=LIME_TEXTS
    )
    indexed, weights = found.domain_mapper.indexed_string, np.zeros(len(text))
    for word, weight in found.local_exp[0]:
        weights[indexed.string_position(word)] = weight
    return np.array([weights[start:end].sum() for start, end in words(text)])


@kept
def shap_text(box, text, ask):
    """A word is deleted if its first token is masked, and has the sum of its tokens' values."""
    import shap

    starts, ends = np.array(box.tokenizer(text, return_offsets_mapping=True)["offset_mapping"]).T
    own = np.array([(first <= starts) & (starts < last) & (ends > 0) for first, last in words(text)])

    class Deleting(shap.maskers.Text):
        def __call__(self, mask, _):
            present = self._standardize_mask(mask, text)[own.argmax(axis=1)]
            return (np.array([without_words(text, ~present)]),)

    return own @ shap.Explainer(ask, Deleting(box.tokenizer))([text], silent=True).values[0].ravel()


@kept
def shap_fields(box, fields, ask):
    """Of the words of a prompt's fields, of which it keeps the template whole too."""
    import shap

    ends = np.cumsum([len(words(each)) for each in fields])
    joined = " ".join(each[a:b] for each in fields for a, b in words(each))

    class Deleting(shap.maskers.Text):
        def __call__(self, mask, _):
            gone = np.split(~self._standardize_mask(mask, joined), ends)
            return (np.array(["\t".join(map(without_words, fields, gone))]),)

    def asking(lines):
        return ask(pd.DataFrame([each.split("\t") for each in lines], columns=box.template.fields))

    return shap.Explainer(asking, Deleting(" "))([joined], silent=True).values[0].ravel()
