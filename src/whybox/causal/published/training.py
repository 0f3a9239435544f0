"""Train DiConStruct on concepts, distillation and independence together."""

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from whybox.causal.protocol import FitData
from whybox.causal.published.diconstruct import DiConStruct
from whybox.causal.published.layout import TRAINING, Layout
from whybox.errors import WhyboxError
from whybox.lazy import device_from
from whybox.maths.graph import SCORE, followed
from whybox.randomness import torch_rng
from whybox.training import Checkpoint, train

STEPS, BATCH, RATE = 1500, 256, 0.005


def trained(data: FitData) -> DiConStruct:
    if not data.output.exclusive:
        raise WhyboxError("The published method explains only classes. Use the default mechanism.")
    settings, rows, layout = data.settings, data.train, _layout(data)
    independence, concept_weight = float(settings.independence), float(settings.concept_weight)
    codes = np.where(rows.labels >= 0, rows.labels, data.crossed.argmax(axis=2))
    same, device = [layout, *(getattr(settings, name) for name in TRAINING)], device_from(settings.device)
    checkpoint = Checkpoint.of(settings.checkpoint, same, rows.design, codes, rows.scores, rows.weights)
    module, labels = DiConStruct(layout).to(device), torch.tensor(codes).long().to(device)
    x, y, w = (torch.tensor(each).float().to(device) for each in (rows.design, rows.scores, rows.weights))
    order = torch.randperm(len(x), generator=torch_rng())
    watched, used = order.tensor_split([min(max(len(x) // 8, 1), 4000)])

    def losses(at: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the loss of the fit, the weighted dependence of the u, and the discriminator's loss."""
        u = module.abduct(x[at])
        misfit = module.fit_loss(module.predict(u, y[at]), labels[at], y[at], concept_weight)
        dependence, telling = module.independence_losses(u) if independence else x.new_zeros(2)
        return (misfit * w[at]).mean(), independence * dependence, telling

    def loss(_: int) -> Tensor:
        return torch.stack(losses(used[torch.randint(len(used), (BATCH,), generator=torch_rng())])).sum()

    def validate() -> float:
        misfit, dependence, _ = losses(watched)
        # A divergence cannot be negative; an estimate that is shows only a discriminator lagging behind.
        return float(misfit + dependence.clamp(min=0))

    title = "DiConStruct" if settings.verbose else None
    train(module, loss, STEPS, rate=RATE, decay=True, validate=validate, title=title, checkpoint=checkpoint)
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
