"""Turn a folder of public images into a collection for `measure_discovery.py`.

The images lie in one subfolder for each class. The file that is written holds their frozen class
tokens `X`, their layer summaries `summary`, their classes `truth`, an id for each image's `burst`,
and two sets of labels. `y_half` labels half of the bursts of a random half of the classes. `y_few`
labels up to five images of each class in the commoner half.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from discovery_tasks import draw_labels

from hypgcd.backbone.cache import embed_images
from hypgcd.backbone.network import load_backbone
from hypgcd.data.collection import Images

SUFFIXES = {".jpg", ".jpeg", ".png"}


def choose(folder: Path, count: int, burst: str, rng: np.random.Generator) -> list[list[Path]]:
    """Return `count` random bursts; a burst's files have one name once `burst` is cut from it."""
    bursts: dict[Path, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in SUFFIXES:
            bursts.setdefault(path.with_name(re.sub(burst, "", path.stem)), []).append(path)
    found = list(bursts.values())
    return [found[i] for i in rng.permutation(len(found))[:count]]


def embed(paths: list[Path], name: str, size: int) -> dict[str, np.ndarray]:
    """Return each image's class token and layer summary, made as `discover` makes them."""
    backbone = load_backbone(name, size, trained_blocks=0, summary=True)
    features = embed_images(backbone, Images.from_files(paths), "whole", precision="int8")
    X, summary = np.hsplit(features.half().numpy(), [-backbone.summary_dim])
    return {"X": X, "summary": summary}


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
    arrays = embed(paths, args.backbone, args.size) | draw_labels(truth, burst, rng)
    np.savez_compressed(args.out, truth=truth, burst=burst, **arrays)


if __name__ == "__main__":
    main()
