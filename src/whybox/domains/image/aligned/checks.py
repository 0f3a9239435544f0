"""The audit's checks of pixels: do edits look like real images of their new class, and are they small?"""

import numpy as np
import torch
from torch.nn.functional import interpolate

from whybox.domains.image import metrics
from whybox.engine.audit_record import AuditRecord, Check, Results, mean
from whybox.outputs.numbers import listed

FEWEST_FLIPS = 5
TINY = 0.3  # an edit of a smaller size leaves the image looking like its old class
EVEN = 0.9  # an edit with this share of its change alike in every pixel is a tint

SIZE = Check(
    "size", "large-edits", "lower", 0.95, 1.25,
    "How large is an edit, beside swapping the whole image for one of the new class?",
    "The usual edit is {figure} as large as swapping the whole image.",
    "These concepts name classes more than parts. Ask for more of them.",
)  # fmt: skip
REALISTIC = Check(
    "realistic", "speckle", "higher", 0.4, 0.4,
    "How many edits of {about} resemble real images, as a whole or where they changed?",
    "The edits of {about} change the answer, but only {figure} resemble real images. They are speckle.",
    "Do not read this as a concept. Use the default recipe.",
)  # fmt: skip
SHORTCUT = Check(
    "changed", "shortcut", "lower", 0.03, None,
    "How many answers does {about}, which {why}, change by itself?",
    "Suspected shortcut: {about} alone changes {figure} of the answers. Real images show it, and it {why}.",
    "Ask whether the model should depend on it. If not, retrain it on data from augment.",
)  # fmt: skip


def pixels(record: AuditRecord) -> Results:
    """The judges are the fit's witnesses: real images that no loss saw, with the model's classes."""
    if record.claims is None:
        return
    fit, (old, new), claimed = record.fit, record.classes, record.claims >= 0
    witnesses, labels = fit.record.witnesses.astype(np.float32) / 255, fit.record.witness_labels

    def resized(pixels: np.ndarray) -> np.ndarray:
        return interpolate(torch.tensor(pixels), witnesses.shape[2:], mode="bilinear", antialias=True).numpy()

    def median_size(at: np.ndarray, targets: np.ndarray) -> float:
        sizes = metrics.relative_size(images[at], edits[at], targets[at], witnesses, labels)
        return float(np.nanmedian(sizes)) if np.isfinite(sizes).any() else np.nan

    real, *codes = record.asked()
    edited = fit.concepts.edit(real, *codes).pixels
    images, edits = resized(real.pixels), resized(edited)
    votes = metrics.witness_votes(edits, witnesses, labels)
    yield {"witness_on_real": mean(metrics.witness_votes(images, witnesses, labels) == old)}
    yield {"witness": mean(votes[claimed] == record.claims[claimed])}
    yield record.judge(SIZE, median_size(claimed, record.claims))
    if edited.shape[1] == 1:
        shares = metrics.one_way(real.pixels, edited)[claimed]
        yield {"one_way": mean(shares[np.isfinite(shares)])}
    # What the model ignores keeps even a sound edit from looking like its new class, so it is blanked.
    heeded = np.prod([1 - resized(e.region[None, None].astype("float32")) for e in fit.ignored], axis=0)
    alike = metrics.witness_votes(edits * heeded, witnesses * heeded, labels) == new
    for k, name in enumerate(record.names):
        own = record.concept == k
        if (turned := own & (new != old)).sum() < max(FEWEST_FLIPS, SHORTCUT.limit * own.sum()):
            continue
        shown = metrics.reproduced(images[own], edits[own], record.engine.query.codes[:, k] == 1)[turned[own]]
        change, witness, size = (
            (edits - images)[turned],
            mean((votes == new)[turned]),
            median_size(turned, new),
        )
        even = mean(change.mean(axis=(2, 3)) ** 2) / max(mean(change**2), 1e-12)
        figures = {"witness": witness, "size": size, "reproduced": mean(shown), "even": even}
        yield {f"{key}[{name}]": value for key, value in figures.items()}
        yield record.judge(REALISTIC, mean(alike[turned] | shown), name, of=name)
        evidence = {
            "leaves the image unlike its new class": max(witness, mean(alike[turned])) < REALISTIC.limit,
            "is a small change": size < TINY,
            "is an even tint": even > EVEN,
            "is read while another trait of the class is ignored": fit.ignored and fit.record.is_cue[k],
        }
        # It counts only if real images show most of its edits.
        if (why := [text for text, holds in evidence.items() if holds]) and shown.sum() >= (~shown).sum():
            yield record.judge(SHORTCUT, turned.sum() / own.sum(), name, of=name, why=listed(why))
