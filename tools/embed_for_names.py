"""Embed the collections on which `measure_names.py` scores the proposed names.

`cars` is the data set `cars-cropped`, whole. The others are 1,000 random photos: `birds` of a
quarter of that data set's species, and `flowers` and `groceries` of a checkout of their
repositories, which lies under the data root with that name. Half of their classes are
known, and half of those classes' photos are labelled. The photos are embedded as
`discover` does by default, and a run that is stopped goes on from the cache. Each file holds the
features `X`, the labels `y`, the `truth` and the classes' `names`, with the known classes first.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from hypgcd.backbone.cache import embed_images
from hypgcd.backbone.network import load_backbone
from hypgcd.data.catalogue import resolve_root
from hypgcd.data.collection import Images
from hypgcd.data.datasets import load_dataset

SAMPLE = 1000


def flowers(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of Flowers-102 with its class's name."""
    names = json.loads((root / "cat_to_name.json").read_text())
    return [(path, names[path.parent.name]) for path in sorted(root.glob("flowers/*/*/*.jpg"))]


def groceries(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of the Grocery Store with its class's name, hyphens as spaces."""
    lists = [root / "dataset" / f"{part}.txt" for part in ("train", "val", "test")]
    files = pd.concat(pd.read_csv(file, header=None) for file in lists)[0]
    return [(root / "dataset" / file, Path(file).parent.name.replace("-", " ")) for file in files]


def birds(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of every fourth species of the birds, with the species' name."""
    folders = sorted((root / "images").iterdir())[::4]
    return [(p, f.name[4:].replace("_", " ")) for f in folders for p in sorted(f.glob("*.jpg"))]


READERS = {"birds": birds, "flowers": flowers, "groceries": groceries}


def collection(name: str) -> tuple[Images, np.ndarray, np.ndarray, list[str]]:
    """Return the photos, the labels, the truth and the names."""
    if name == "cars":
        data = load_dataset("cars-cropped")
        return data.train, np.asarray(data.y), np.asarray(data.truth), list(data.class_names)
    rng = np.random.default_rng(0)
    photos = READERS[name](resolve_root(None) / name)
    names = rng.permutation(sorted({label for _, label in photos})).tolist()
    photos = [photos[i] for i in rng.permutation(len(photos))[:SAMPLE]]
    truth = np.array([names.index(label) for _, label in photos])
    y = np.full(SAMPLE, -1)
    for known in range(len(names) // 2):
        y[np.flatnonzero(truth == known)[::2]] = known
    return Images.from_files(path for path, _ in photos), y, truth, names


def main() -> None:
    """Write `OUT/COLLECTION-BACKBONE.npz`."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", choices=["cars", *READERS])
    parser.add_argument("out", type=Path)
    parser.add_argument("--backbone", default="google/siglip2-base-patch16-224")
    args = parser.parse_args()
    images, y, truth, names = collection(args.collection)
    X = embed_images(load_backbone(args.backbone, 224, 0), images, "whole", precision="int8")
    file = args.out / f"{args.collection}-{Path(args.backbone).name}.npz"
    np.savez(file, X=X.numpy(), y=y, truth=truth, names=names)


if __name__ == "__main__":
    main()
