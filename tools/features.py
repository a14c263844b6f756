"""Store the frozen DINOv2 features of a data set as `features/NAME.npz` under the data root.

Some slow cells of the book read these files. Each holds the features `X`, the labels `y`, which
are -1 for an unlabelled image, and the `truth`.
"""

import argparse
import re
import sys

import numpy as np

from hypgcd.backbone.cache import embed_images
from hypgcd.backbone.network import load_backbone
from hypgcd.basics import UserError
from hypgcd.data.catalogue import resolve_root
from hypgcd.data.datasets import load_dataset

SMALL_COPIES = {"cars": "cars-small", "cifar100": "cifar100-small"}  # what the book embeds


def main() -> None:
    """Embed the training images of the data set that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="data set, DINOv2's size and image side: birds-small-112")
    name = parser.parse_args().name
    if not (parts := re.fullmatch(r"(\w+)-(small|base)-(\d+)", name)):
        parser.error(f"{name} should read like birds-small-112 or birds-base-224")
    images, size, side = parts.groups()
    data = load_dataset(SMALL_COPIES.get(images, images))
    X = embed_images(load_backbone(f"facebook/dinov2-{size}", int(side)), data.train, device="auto")
    path = resolve_root(None) / "features" / f"{name}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, X=X.half().numpy(), y=data.y, truth=data.truth)
    print(f"Wrote {path}")


if __name__ == "__main__":
    try:
        main()
    except UserError as error:
        sys.exit(str(error))
