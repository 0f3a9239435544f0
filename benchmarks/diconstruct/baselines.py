"""The slides' baselines: concept bottleneck models (Koh et al., 2020), and networks with a single task."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from whybox.causal.published.training import BATCH, RATE, STEPS
from whybox.training import train

# For each: whether the output reads only the concepts, what it learns, and λ, the weight of the concept loss.
BASELINES = {
    "joint bottleneck": (True, "target", 1.0),
    "distilled bottleneck": (True, "score", 1.0),
    "single task: the target": (False, "target", 0.0),
    "single task: the concepts": (False, None, 1.0),
    "single task: the score": (False, "score", 0.0),
}


class Network(nn.Module):
    def __init__(self, features, concepts, bottleneck):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(features, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU())
        self.concepts, self.bottleneck = nn.Linear(64, concepts), bottleneck
        self.output = nn.Linear(concepts if bottleneck else 64, 1)

    def forward(self, features):
        hidden = self.trunk(features)
        concepts = self.concepts(hidden)
        return concepts, self.output(concepts if self.bottleneck else hidden)[:, 0]


def baseline(name, features, labels, goals, split, seed):
    """Each row's concept probabilities and output; None for what this baseline does not learn."""
    bottleneck, goal, weight = BASELINES[name]
    x, c, y = (
        torch.tensor(np.asarray(each, dtype=np.float32))
        for each in (features, labels, goals[goal or "score"])
    )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        rows = torch.tensor(np.flatnonzero(split == "train"))
        watched, used = rows[torch.randperm(len(rows))].tensor_split([len(rows) // 8])
        network = Network(x.shape[1], c.shape[1], bottleneck)

        def loss(at):
            concepts, output = network(x[at])
            return weight * c.shape[1] * cross_entropy(concepts, c[at]) + bool(goal) * cross_entropy(
                output, y[at]
            )

        train(
            network,
            lambda _: loss(used[torch.randint(len(used), (BATCH,))]),
            STEPS,
            rate=RATE,
            decay=True,
            validate=lambda: float(loss(watched)),
        )
    with torch.no_grad():
        concepts, output = (each.sigmoid().double().numpy() for each in network(x))
    return concepts if weight else None, output if goal else None
