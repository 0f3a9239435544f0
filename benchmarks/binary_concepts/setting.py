"""The paper's classifier and settings (Table 1 and Appendix A.5), and the small networks that stand in."""

import math
from dataclasses import replace
from functools import cache

import numpy as np
from torch import nn
from torch.nn.functional import interpolate

import whybox as wb
from benchmarks.discovery.tasks import as_tensor, load_task, network, trained
from whybox.domains.image.switches.recipe import PAPER

RECIPES = {
    "digits": PAPER,
    "letters": replace(PAPER, global_variants=7, compact=50.0, compact_ramp=0),
    "clothes": replace(PAPER, compact=10.0, flow=25.0),
}


def table_1(classes):
    """Table 1 lists its last two layers twice; a classifier can use only one of each."""
    return nn.Sequential(
        nn.Conv2d(1, 32, 4, 2, 1),
        nn.ReLU(),
        nn.Conv2d(32, 64, 4, 2, 1),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(4096, 64),
        nn.ReLU(),
        nn.Linear(64, 256),
        nn.ReLU(),
        nn.Linear(256, classes),
    )


def small(recipe):
    """The published objective on the dense networks, with a schedule of seconds."""
    return replace(
        recipe,
        networks="dense",
        reconstruction=recipe.reconstruction * 32**2 / 28**2,
        epochs=None,
        steps=600,
        batch=64,
        rate=3e-3,
        flow_samples=8,
        compact_ramp=recipe.compact_ramp // 5,
        most_images=8000,
    )


def box_of(net, task):
    return wb.BlackBox(net, classes=task.classes, output_kind="logits")


def shuffled_test(task, count=1000):
    return task.test[np.random.default_rng(0).permutation(len(task.test))[:count]]


@cache
def small_setting(name, data):
    """A small MLP as a torch module, and the training and test images as it takes them."""
    task = load_task(name, data)
    net = trained(lambda: network("mlp", task), task, "mlp")
    return box_of(net, task), as_tensor(task.train), as_tensor(shuffled_test(task, 500))


@cache
def full_setting(name, data):
    """The same with the classifier of Table 1, on images of 32 × 32; and its accuracy."""

    def resized(images):
        return (interpolate(as_tensor(images), 32, mode="bilinear")[:, 0] * 255).round().byte().numpy()

    task = load_task(name, data)
    task = replace(task, train=resized(task.train), test=resized(task.test))
    steps = 20 * math.ceil(len(task.train) / 256)
    net = trained(lambda: table_1(len(task.classes)), task, "table-1", steps, 256, 5e-4)
    accuracy = float((net(as_tensor(task.test)).argmax(1).numpy() == task.test_labels).mean())
    return box_of(net, task), as_tensor(task.train), as_tensor(shuffled_test(task)), accuracy
