"""The default encoder behind a cache on disk, so that other seeds and black boxes do not encode again."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whybox.domains.image.parts.encoder import Encoder
from whybox.domains.image.photos import Photographs
from whybox.io.atomic import replacing


@dataclass
class KeptEncoder:
    """Pass it as `encoder=`. It counts its CPU time on the images that it had to encode."""

    folder: Path
    seconds: float = 0.0

    def __call__(self, images):
        folder = Path(self.folder) / "patches"
        folder.mkdir(parents=True, exist_ok=True)
        paths = [folder / f"{hashlib.sha256(each.tobytes()).hexdigest()[:20]}.npy" for each in images]
        missing, start = [at for at, path in enumerate(paths) if not path.exists()], time.process_time()
        if missing:
            encoded = Encoder.of(None)._encoded(Photographs.load(np.asarray(images)[missing]))
            for at, features in zip(missing, encoded, strict=True):
                with replacing(paths[at]) as draft, draft.open("wb") as file:
                    np.save(file, features)
        self.seconds += time.process_time() - start
        return np.stack([np.load(path) for path in paths])
