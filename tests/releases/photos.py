"""The stored runs of photographs: their inputs, model and encoder, which never change, and their questions.

The files were made by `python -m releases.photos`, with tests/ and the source of commit a365f01 on the path.
It writes only those that are missing.
"""

import gzip
import json

import numpy as np
import pandas as pd
from releases import frozen
from releases.answers import _explained, _fields, flattened
from releases.release_2 import FOLDER

import whybox as wb

SIDE = 32
GROUNDS, DISCS, SPOT = [(60, 150, 60), (60, 90, 170)], [(240, 220, 40), (245, 245, 245)], (250, 20, 20)
NAMES = ("photos", "photo-labels")


def pictures(count, seed):
    """A disc with a darker heart on a ground, and on every fourth a red spot; with their labels."""
    rng, (down, across) = np.random.RandomState(seed), np.indices((SIDE, SIDE))
    images, at = np.zeros((count, SIDE, SIDE, 3)), np.arange(count)
    grounds = rng.randint(2, size=count)
    for row, image in enumerate(images):
        (y, x), (top, left) = rng.randint(13, 19, 2), rng.randint(0, SIDE - 6, 2)
        image[:] = GROUNDS[grounds[row]]
        for radius, shade in ((10, 1), (5, 0.9)):
            image[np.hypot(down - y, across - x) < radius] = shade * np.array(DISCS[row % 2])
        if row % 4 == 0:
            image[top : top + 6, left : left + 6] = SPOT
    labels = pd.DataFrame({"spotted": at % 4 == 0, "on green": grounds == 0})
    return (images + rng.normal(0, 3, images.shape)).clip(0, 255).astype(np.uint8), labels


def model(images):
    spot, disc = ((np.abs(images.astype(int) - each).sum(-1) / -90) for each in (SPOT, DISCS[0]))
    return frozen.sigmoid(200 * np.exp(spot).mean((1, 2)) + 12 * np.exp(disc).mean((1, 2)) - 6)


def encoder(images):
    """Each patch's likeness to some colours."""
    small = images.reshape(len(images), 16, 2, 16, 2, 3).mean((2, 4))
    return np.exp(-((small[..., None, :] - np.indices((3, 3, 3)).reshape(3, -1).T * 127) ** 2).sum(-1) / 9000)


def opened(name, folder=FOLDER):
    return wb.load(folder / f"{name}.whybox", model, encoder=encoder)


def coarse(images):
    """The means of blocks of 8 × 8 pixels."""
    return images.reshape(len(images), 4, 8, 4, 8, -1).mean((2, 4)) / (255 if images.dtype == np.uint8 else 1)


def answers(explainer):
    X = pictures(4, 5)[0]
    found = _fields(explainer, "concept_names_ classes_ holdout_") | {"flows_": explainer.flows_.to_dict()}
    found |= {"transform": explainer.transform(X), "explain": _explained(explainer.explain(X))}
    found["effects"] = explainer.effects(X)
    found["locate"] = {name: coarse(each) for name, each in explainer.locate(X).items() if each is not None}
    for name, values in explainer.concept_values_.items():
        for value in values:
            answer = explainer.what_if(X, {name: value})
            found[f"what_if {name} {value}"] = _fields(answer, "before after achieved measured_on")
            if answer.inputs is not None:
                found[f"what_if {name} {value}"]["inputs"] = coarse(answer.inputs)
    if isinstance(explainer, wb.ConceptDiscovery):
        found |= _fields(explainer, "descriptions_ removals_")
        found["ignored_"] = [_fields(e, "description goes_with changed control") for e in explainer.ignored_]
        found["decisive"] = _fields(explainer.decisive(X), "removed kept before control counts area")
    return dict(flattened(found, "with the model"))


def write(name, path):
    X, labels = pictures(100, 0)
    if name == "photos":
        settings = {"recipe": "photos", "encoder": encoder, "max_queries": 1000, "verbose": False}
        wb.save(wb.ConceptDiscovery(model, random_state=0, **settings).fit(X), path)
    else:
        settings = {"editor": opened("photos"), "n_bootstraps": 4, "random_state": 0}
        wb.save(wb.ConceptSCM(model, [], **settings).fit(X, labels), path)


if __name__ == "__main__":
    for name in NAMES:
        if not (run := FOLDER / f"{name}.whybox").exists():
            write(name, run)
        if not (kept := FOLDER / f"{name}.json.gz").exists():
            kept.write_bytes(gzip.compress(json.dumps(answers(opened(name))).encode(), mtime=0))
