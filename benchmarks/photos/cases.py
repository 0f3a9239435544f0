"""Background against object, blood cells beside the experts, and models with no reason."""

import numpy as np

import whybox as wb
from benchmarks.discovery.cells import load_cells
from benchmarks.discovery.tasks import black_box as small_box
from benchmarks.ledger import Ledger
from benchmarks.photos.boxes import SIDES, body, fitted
from benchmarks.photos.fits import arguments, findings, fit
from benchmarks.photos.tasks import load
from whybox.samples.photos import SCENES, draw_photos

THINGS = ["lemon tree", "house", "balloon"]


def drawn(count, agreeing, seed):
    """Drawings, with the positions of their things and their scenes. A share has its thing's own scene."""
    rng = np.random.default_rng(seed)
    things = rng.integers(3, size=count)
    scenes = np.where(rng.random(count) < agreeing, things, rng.integers(3, size=count))
    world = draw_photos(np.take(THINGS, things), np.take(list(SCENES), scenes), np.zeros(count, bool), rng)
    return world, {"object": things, "background": scenes}


def background(reads, kind, seed, data, cache):
    (lesson, labels), (world, truth) = drawn(300, 0, 0), drawn(260, 0.9, 1)
    box = fitted(body(kind, data, cache), THINGS, (lesson.images, labels[reads]))
    finder, figures = fit(box, world.images[60:], seed, cache)
    places = finder.locate(world.images[:60]).values()
    return figures | {
        "accuracy": box.accuracy(world.images, truth["object"]),
        "on object": [float(world.objects[:60][each].mean()) for each in places if each.any()],
        "worth a look": finder.removals_["worth_a_look"].tolist(),
    }


def cells(seed, data, cache):
    """The black box is the CNN on which benchmarks.discovery.harder measures the default recipe."""
    task, attributes = load_cells(data)
    train, test = (np.random.default_rng(0).permutation(len(each)) for each in (task.train, task.test))
    finder, figures = fit(small_box("cnn", task), task.train[train[:300]], seed, cache)
    images, attributes = task.test[test[:200]], attributes.iloc[test[:200]].reset_index(drop=True)
    matches = wb.match_concepts(finder, images, attributes).drop_duplicates("concept")
    return figures | {"matches": matches.to_dict("records")}


def no_reason(model, seed, data, cache):
    """One model is constant. The other knows each photograph's class, and has a sixth for any edit."""
    task = load("flowers", data)
    images = np.concatenate([task.train[:150], task.test[:60]])
    known = dict(
        zip(map(np.ndarray.tobytes, images), [*task.labels[:150], *task.test_labels[:60]], strict=True)
    )

    def answer(batch):
        classes = [0 if model == "constant" else known.get(each.tobytes(), 5) for each in batch]
        return 0.94 * np.eye(6)[classes] + 0.01

    finder, figures = fit(answer, images[:150], seed, cache)
    return figures | {"findings": findings(finder, images[150:])}


if __name__ == "__main__":
    (where, seeds), ledger = arguments(__doc__), Ledger(__file__)
    for seed in seeds:
        for kind in SIDES:
            for reads in ("background", "object"):
                ledger.run((reads, kind, seed), background, reads, kind, seed, *where)
        ledger.run(("cells", seed), cells, seed, *where)
        for model in ("constant", "any fill"):
            ledger.run((model, seed), no_reason, model, seed, *where)
