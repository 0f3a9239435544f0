"""The default encoder behind a cache on disk, so that other seeds and black boxes do not encode again."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from whybox.data.atomic import replacing
from whybox.pretrained import Pretrained


@torch.no_grad()
def encode(images):
    """Patch features (N × 256 × 384), and the class token's attention to each patch (N × 256)."""
    network = Pretrained.find("facebook/dinov2-small").model()
    network.set_attn_implementation("eager")
    sized = np.stack([Image.fromarray(each).resize((224, 224), Image.Resampling.BILINEAR) for each in images])
    pixels = (sized / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    out = network(torch.tensor(pixels).float().permute(0, 3, 1, 2), output_attentions=True)
    return out.last_hidden_state[:, 1:].numpy(), out.attentions[-1][:, :, 0, 1:].mean(1).numpy()


@dataclass
class KeptEncoder:
    """Pass it as `encoder=`. It counts the images that it had to encode, and its CPU time on them."""

    folder: Path
    encoded: int = 0
    seconds: float = 0.0

    def __call__(self, images):
        paths = [
            Path(self.folder) / "patches" / f"{hashlib.sha256(each.tobytes()).hexdigest()[:20]}.npy"
            for each in images
        ]
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        missing, start = [at for at, path in enumerate(paths) if not path.exists()], time.process_time()
        for first in range(0, len(missing), 4):
            rows = missing[first : first + 4]
            for at, features, attention in zip(rows, *encode([images[at] for at in rows]), strict=True):
                with replacing(paths[at]) as draft, draft.open("wb") as file:
                    np.save(file, np.column_stack([features, attention]).astype(np.float16))
        self.encoded += len(missing)
        self.seconds += time.process_time() - start
        both = np.stack([np.load(path) for path in paths]).astype(np.float32)
        return both[..., :-1], both[..., -1]
