"""Turn a folder of public images into a collection for `measure_discovery.py`.

The images lie in one subfolder for each class. The file that is written holds their frozen class
tokens `X`, their classes `truth`, an id for each image's `burst`, and two sets of labels.
`y_half` labels half of the bursts of a random half of the classes. `y_few` labels up to five
images of each class in the commoner half.
"""

import argparse
import re
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from hypgcd.backbone.network import load_backbone
from hypgcd.backbone.views import Transform

BATCH = 32
SUFFIXES = {".jpg", ".jpeg", ".png", ".ppm"}


def choose(folder: Path, count: int, burst: str, rng: np.random.Generator) -> list[list[Path]]:
    """Return `count` random bursts; a burst's files have one name once `burst` is cut from it."""
    bursts: dict[Path, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES:
            bursts.setdefault(path.with_name(re.sub(burst, "", path.stem)), []).append(path)
    found = list(bursts.values())
    return [found[i] for i in rng.permutation(len(found))[:count]]


@torch.inference_mode()
def embed(paths: list[Path], name: str, size: int) -> np.ndarray:
    """Return the class token of each image's central crop."""
    backbone, transform = load_backbone(name, size, trained_blocks=0), Transform(size)
    mean, std = torch.tensor(backbone.mean), torch.tensor(backbone.std)
    features = []
    for start in range(0, len(paths), BATCH):
        pictures = (Image.open(path).convert("RGB") for path in paths[start : start + BATCH])
        crops = torch.tensor(np.array([transform(picture, "", 0) for picture in pictures]))
        features.append(backbone(((crops / 255 - mean) / std).permute(0, 3, 1, 2)))
    return torch.cat(features).half().numpy()


def draw_labels(truth: np.ndarray, burst: np.ndarray, rng: np.random.Generator) -> dict:
    """Return `y_half` and `y_few`."""
    half, few = np.full((2, len(truth)), -1)
    commonest = np.argsort(-np.bincount(truth), kind="stable")
    for c in rng.permutation(commonest)[: len(commonest) // 2]:
        bursts = rng.permutation(np.unique(burst[truth == c]))
        half[np.isin(burst, bursts[: len(bursts) // 2])] = c
    for c in commonest[: len(commonest) // 2]:
        few[rng.permutation(np.flatnonzero(truth == c))[:5]] = c
    return {"y_half": half, "y_few": few}


def main() -> None:
    """Write the collection."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=1500, help="how many bursts to draw")
    parser.add_argument("--burst", default="", help="a pattern for the frame's number in a name")
    parser.add_argument("--backbone", default="facebook/dinov2-small")
    parser.add_argument("--size", type=int, default=112)
    args = parser.parse_args()
    rng = np.random.default_rng(0)
    bursts = choose(args.images, args.count, args.burst, rng)
    paths = [path for files in bursts for path in files]
    truth = np.unique([str(path.parent) for path in paths], return_inverse=True)[1]
    burst = np.repeat(np.arange(len(bursts)), [len(files) for files in bursts])
    X = embed(paths, args.backbone, args.size)
    np.savez_compressed(args.out, X=X, truth=truth, burst=burst, **draw_labels(truth, burst, rng))


if __name__ == "__main__":
    main()
