"""How well a fit does on rows that it has not seen."""

import numpy as np

from whybox.concepts.labels.teacher import Teacher
from whybox.maths.additive import Sample
from whybox.metrics.scores import constant_fidelity, fidelity, r_squared
from whybox.outputs.classes import Link
from whybox.scm.discrete.model import DiscreteModel
from whybox.scm.discrete.outcome import fit_outcome
from whybox.scm.published.diconstruct import with_base
from whybox.scm.published.model import Published
from whybox.scm.training_rows import TrainingRows


def misread(labels: np.ndarray, crossed: np.ndarray | None) -> np.ndarray:
    """Each teacher's cross-fitted error rate."""
    if crossed is None:
        return np.zeros(labels.shape[1])
    known = labels >= 0
    return ((crossed.argmax(axis=2) != labels) & known).sum(axis=0) / known.sum(axis=0).clip(1)


def held_out_figures(
    data: TrainingRows, teacher: Teacher | None, causal: DiscreteModel | Published, sample: Sample, link: Link
) -> dict[str, float]:
    held, sizes = data.held, data.vocabulary.sizes
    if isinstance(causal, Published):
        nodes = causal.nodes(held.design, held.scores)
        read, predicted = causal.padded(nodes).argmax(axis=2), with_base(nodes[-1]).softmax(dim=1).numpy()
    else:
        assert teacher is not None
        read = teacher.logits(held.design).argmax(axis=2)
    codes, linked = np.where(held.labels >= 0, held.labels, read), link(held.scores)
    alone = Sample(sample.rows, sample.codes, sample.context[:, :0], sample.weights)
    plain = fit_outcome(list(range(len(sizes))), sizes, [alone], link(data.train.scores))
    figures = {"completeness": r_squared(plain(codes, held.context[:, :0])[:, 0], linked, held.weights)}
    if isinstance(causal, DiscreteModel):
        predicted = link.inverse(causal.outcome(codes, held.context)[:, 0])
    figures |= {
        "fidelity": fidelity(predicted, held.scores),
        "constant_fidelity": constant_fidelity(held.scores),
    }
    return figures
