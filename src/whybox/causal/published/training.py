"""Train DiConStruct on concepts, distillation and independence together."""

import hashlib
from pathlib import Path

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from whybox.causal.protocol import FitData
from whybox.causal.published.diconstruct import DiConStruct, Layout
from whybox.errors import WhyboxError
from whybox.maths.graph import SCORE, followed
from whybox.randomness import torch_rng
from whybox.training import Checkpoint, device_from, train

STEPS, BATCH, RATE = 1500, 256, 0.005
PATIENCE = 15  # checks without a gain, as in the authors' scripts
TRAINING = ("independence", "concept_weight", "shared_layers", "concept_layers", "clamp", "local_score")


def trained(data: FitData) -> DiConStruct:
    if not data.output.exclusive:
        raise WhyboxError("The published method explains only classes. Use the default mechanism.")
    settings, rows, layout = data.settings, data.train, _layout(data)
    independence, concept_weight = float(settings.independence), float(settings.concept_weight)
    codes = np.where(rows.labels >= 0, rows.labels, data.crossed.argmax(axis=2))
    device, checkpoint = device_from(settings.device), None
    if settings.checkpoint is not None:
        same = repr([layout, [getattr(settings, name) for name in (*TRAINING, "random_state")]]).encode()
        content = b"".join(each.tobytes() for each in (rows.design, codes, rows.scores, rows.weights))
        checkpoint = Checkpoint(Path(settings.checkpoint), hashlib.sha256(same + content).hexdigest())
    module = DiConStruct(layout).to(device)
    x, y, w = (
        torch.tensor(each, dtype=torch.float32).to(device)
        for each in (rows.design, rows.scores, rows.weights)
    )
    labels, order = torch.tensor(codes).long().to(device), torch.randperm(len(x), generator=torch_rng())
    watched, used = order.tensor_split([min(max(len(x) // 8, 1), 4000)])

    def fit_loss(at: Tensor) -> tuple[Tensor, list[Tensor]]:
        u = module.abduct(x[at])
        losses = module.fit_loss(module.predict(u, y[at]), labels[at], y[at], concept_weight)
        return (losses * w[at]).mean(), u

    def loss(_: int) -> Tensor:
        value, u = fit_loss(used[torch.randint(len(used), (BATCH,), generator=torch_rng())])
        if not independence:
            return value
        dependence, telling = module.independence_losses(u)
        return value + independence * dependence + telling

    def validate() -> float:
        value, u = fit_loss(watched)
        # A divergence cannot be negative; an estimate that is shows only a discriminator lagging behind.
        return float(
            value + (independence * module.independence_losses(u)[0].clamp(min=0) if independence else 0)
        )

    train(
        module,
        loss,
        STEPS,
        rate=RATE,
        decay=True,
        validate=validate,
        every=25,
        patience=PATIENCE,
        title="DiConStruct" if settings.verbose else None,
        checkpoint=checkpoint,
    )
    return module


def _layout(data: FitData) -> Layout:
    settings, graph = data.settings, followed(data.graph)
    nodes, local = [*data.vocabulary.names, SCORE], settings.mechanism == "local"
    return Layout(
        features=data.train.design.shape[1],
        sizes=[*data.vocabulary.sizes.tolist(), len(data.output.names)],
        parents=[sorted(map(nodes.index, graph.predecessors(node))) for node in nodes],
        order=[nodes.index(node) for node in nx.lexicographical_topological_sort(graph, key=nodes.index)],
        shared_layers=int(settings.shared_layers),
        concept_layers=int(settings.concept_layers),
        local=local,
        local_score=local and bool(settings.local_score),
    )
