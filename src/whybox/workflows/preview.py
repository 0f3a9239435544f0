"""Before a fit on images: a look at the answers, in which wrong preprocessing shows, and a split."""

import numpy as np
import pandas as pd

from whybox.blackbox import BlackBox
from whybox.blackbox.reading import label_key
from whybox.discovery.fitting import LABELLING
from whybox.domains.image.switches.recipe import DEFAULT
from whybox.errors import warn
from whybox.io.images import Images
from whybox.outputs import output_of
from whybox.training import seed_from

CHECK = "Check --scale, --mean, --std, --layout and --resize against how the model was trained."
SAMPLE, PHOTOS = 500, 100
UNSEEN, FEWEST_UNSEEN, MOST_UNSEEN = 0.15, 50, 500


def preview_sample(images: Images, max_queries: int | None, recipe: str) -> tuple[Images, int]:
    """The images to look at, and the queries that this takes from the fit: none, if it labels them anyway."""
    if recipe == "photos":  # its fit labels a sample of its own
        count = min(len(images), PHOTOS, max((max_queries or 20 * PHOTOS) // 20, 1))
        return images[np.linspace(0, len(images) - 1, count).astype(int)], count
    if len(images) <= DEFAULT.most_images and (max_queries is None or len(images) <= LABELLING * max_queries):
        return images, 0
    count = SAMPLE if max_queries is None else int(np.clip(max_queries // 20, 1, min(SAMPLE, len(images))))
    return images[np.linspace(0, len(images) - 1, count).astype(int)], count


def split(total: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions for the fit, and for its report. The fit reserves the audit's witnesses itself."""
    order = np.random.default_rng(seed_from(seed)).permutation(total)
    count = min(int(UNSEEN * total), MOST_UNSEEN)
    count = count if count >= FEWEST_UNSEEN else 0
    return np.sort(order[count:]), np.sort(order[:count])


def preview(box: BlackBox, images: Images) -> str:
    """How many images the model puts in each class, and its accuracy if their folders name classes."""
    scores = box.preview(images)
    if box.answers_with != "classes":
        ranges = zip(box.classes_[:20], scores.min(0), scores.max(0), strict=False)
        shown = ", ".join(f"{name} from {low:.4g} to {high:.4g}" for name, low, high in ranges)
        return f"The model's answers for {len(images):,} images: {shown}."
    answers = output_of(box, scores).group(scores)
    counts = pd.Series(answers).value_counts()
    shown = ", ".join(f"{box.classes_[at]}: {count:,}" for at, count in counts.head(20).sort_index().items())
    lines = [f"The model's classes for {len(images):,} images: {shown}{', …' * (len(counts) > 20)}."]
    if counts.iloc[0] >= 0.98 * len(images):
        warn(f"The model gives nearly every image the class {box.classes_[counts.index[0]]}. {CHECK}")
    if images.folder_labels is not None:
        lines.append(_accuracy(box.classes_, answers, images.folder_labels))
    return "\n".join(lines)


def _accuracy(classes: np.ndarray, answers: np.ndarray, folders: np.ndarray) -> str:
    positions = {label_key(name).casefold(): at for at, name in enumerate(classes.tolist())}
    names = sorted({label_key(name) for name in folders.tolist()})
    truth = np.array([positions.get(label_key(name).casefold(), -1) for name in folders.tolist()])
    if (truth < 0).any():
        return (
            f"The images' labels ({', '.join(names[:12])}) are not all among the model's classes, so its "
            "accuracy is unknown. If they are classes, give --classes in the model's order."
        )
    accuracy, guess = (answers == truth).mean(), np.bincount(truth).max() / len(truth)
    if accuracy < guess + 0.25 * (1 - guess):
        warn(f"The model does little better than always giving the commonest class ({guess:.0%}). {CHECK}")
    return f"Its accuracy against the images' labels is {accuracy:.1%}."
