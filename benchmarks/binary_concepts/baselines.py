"""Saliency maps, sparse coding and continuous causal factors beside binary concepts, on the letters."""

import numpy as np
import torch
from captum.attr import GuidedBackprop, IntegratedGradients, LayerAttribution, LayerGradCam
from matplotlib.figure import Figure

from benchmarks.binary_concepts.pictures import rendered, save
from benchmarks.binary_concepts.rivals import CAUSAL, CausalFactors, SparseCoding
from benchmarks.binary_concepts.setting import RECIPES, box_of, shuffled_test, small
from benchmarks.discovery.scoring import judge, score, timed_fit
from benchmarks.discovery.tasks import as_tensor, load_task, network, trained
from benchmarks.ledger import Ledger, data_folder
from whybox.maths import patterns
from whybox.training import train

STEPS = 1000
RESERVED = 1685  # as many witnesses as a fit of whybox reserves


def saliency(net, images, classes):
    cam = LayerGradCam(net, net[2]).attribute(images, classes, relu_attributions=True)
    return {
        "Guided Backprop": GuidedBackprop(net).attribute(images.clone().requires_grad_(), classes),
        "Integrated Gradients": IntegratedGradients(net).attribute(images, target=classes),
        "Grad-CAM": LayerAttribution.interpolate(cam, images.shape[2:], "bilinear"),
    }


@torch.no_grad()
def flipped(rival, net, images, factors):
    """The switches, the decodings with each flipped, the change of each, and their transitions."""
    code, switches, other = rival.read(images)
    decoded, chosen = rival.decoder(code).sigmoid(), torch.eye(code.shape[1], dtype=torch.bool)[factors]
    turned = torch.stack([rival.decoder(other.where(one, code)).sigmoid() for one in chosen], 1)
    after = net(turned.flatten(0, 1)).argmax(1).view(len(images), -1).numpy()
    switches = switches[:, factors].long().numpy()
    shares = patterns.transition_shares(switches, net(decoded).argmax(1).numpy(), after, net[-1].out_features)
    return switches, turned, turned - decoded[:, None], shares


def rival_run(rival, net, box, pool, test):
    """Of its factors, a rival is judged on the three that move the most answers in the training images."""
    reserved, images = pool[:RESERVED], pool[RESERVED:]

    def loss(step):
        return rival.loss(images[torch.randint(len(images), (128,))], step / STEPS)

    train(rival, loss, STEPS, rate=2e-3, decay=True)
    shares = flipped(rival, net, images[:1000], list(rival.candidates))[3]
    factors = np.argsort([-patterns.total_transition_effect(each[None]) for each in shares])[:CAUSAL].tolist()
    held = rival.read(images)[1][:, factors].long().numpy()
    switches, turned, changes, shares = flipped(rival, net, test, factors)
    claims = patterns.claimed(switches, *patterns.pattern_classes(held, box.predict_proba(images).argmax(1)))
    rows, concepts = np.nonzero(claims >= 0)
    edits = (test[rows] + changes[rows, concepts]).clamp(0, 1)
    witnesses = reserved.numpy(), box.predict_proba(reserved).argmax(1)
    figures = judge(
        test[rows].numpy(), edits.numpy(), box.predict_proba(edits), claims[rows, concepts], *witnesses
    )
    return figures | {
        "coverage": float((claims >= 0).any(1).mean()),
        "tte": patterns.total_transition_effect(shares),
    }, turned


def draw(images, maps, edits, box):
    """A row per image: its saliency maps, then each method's three flips with the classifier's answer."""
    titles = ["Image", *(name.replace(" ", "\n") for name in maps)]
    titles += [name if at == 1 else "" for name in edits for at in range(CAUSAL)]
    figure = Figure((0.85 * len(titles), 1.02 * len(images) + 0.5), layout="constrained")
    groups = figure.subfigures(
        1, 1 + len(edits), width_ratios=[1 + len(maps), *[CAUSAL] * len(edits)], wspace=0.03
    )
    grid = np.hstack(
        [each.subplots(len(images), CAUSAL if at else 1 + len(maps)) for at, each in enumerate(groups)]
    )
    for row, panels in enumerate(grid):
        pictures = [
            images[row],
            *(each[row] for each in maps.values()),
            *(one for each in edits.values() for one in each[row]),
        ]
        for column, (axes, picture) in enumerate(zip(panels, pictures, strict=True)):
            picture, is_map = torch.as_tensor(picture).detach().float(), 0 < column <= len(maps)
            top = float(picture.abs().max())
            axes.imshow(
                picture[0],
                **(
                    {"cmap": "RdBu", "vmin": -top, "vmax": top}
                    if is_map
                    else {"cmap": "gray", "vmin": 0, "vmax": 1}
                ),
            )
            axes.set(
                xticks=[],
                yticks=[],
                xlabel="" if is_map else box.classes_[box.predict_proba(picture[None]).argmax()],
            )
            axes.set_title(titles[column] if row == 0 else "", fontsize=9).set_in_layout(
                row == 0 and column <= len(maps)
            )
    save(rendered(figure, 90), "baselines")


def measure(data):
    task = load_task("letters", data)
    net = trained(lambda: network("cnn", task), task, "cnn").requires_grad_(False)
    box, test = box_of(net, task), as_tensor(shuffled_test(task))
    pool = as_tensor(task.train[np.random.default_rng(0).permutation(len(task.train))])
    classes = net(test).argmax(1)
    shown, figures, edits = [int((classes == each).nonzero()[0]) for each in range(len(task.classes))], {}, {}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        shape = tuple(pool.shape[1:])
        rivals = {
            "Sparse coding": SparseCoding(shape),
            "Causal factors": CausalFactors(shape, lambda images: net(images).softmax(1)),
        }
        for name, rival in rivals.items():
            figures[name], turned = rival_run(rival, net, box, pool, test)
            edits[name] = turned[shown]
    for name, recipe in (("Tran et al.", small(RECIPES["letters"])), ("whybox's default", "default")):
        finder, _ = timed_fit(box, pool, 0, n_concepts=CAUSAL, recipe=recipe)
        figures[name], flips = score(finder, pool, test, brief=True), finder.flips(test[shown])
        edits[name] = flips.edits if recipe == "default" else flips.decoded_edits
    draw(test[shown], saliency(net.requires_grad_(), test[shown], classes[shown]), edits, box)
    return {"methods": figures}


if __name__ == "__main__":
    Ledger(__file__).run(["letters"], measure, data_folder(__doc__))
