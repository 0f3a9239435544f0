"""The WBCAtt white blood cells as a task."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.discovery.tasks import Task


def load_cells(data):
    """The task, and the experts' attributes of its test images."""
    folder = Path(data) / "wbcatt"
    table = pd.read_csv(folder / "attributes.csv").sample(frac=1, random_state=0)
    with ZipFile(folder / "images.zip") as archive:
        images = np.stack([np.asarray(Image.open(io.BytesIO(archive.read(path)))) for path in table["path"]])
    classes, labels = np.unique(table["class"], return_inverse=True)
    test = (table["split"] == "test").to_numpy()
    attributes = table[test].drop(columns=["path", "class", "split"]).reset_index(drop=True)
    return Task("cells", list(classes), images[~test], labels[~test], images[test], labels[test]), attributes
