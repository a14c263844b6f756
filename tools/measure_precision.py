"""Measure what the 8-bit frozen pass costs `CategoryDiscovery`, on the features of `discover`.

Usage: python tools/measure_precision.py SIZE DATASET [STRIDE], such as `small birds`. A stride of
4 keeps every fourth class. The features are cached, so an interrupted run carries on. The record
goes to outputs/precision/.
"""

import sys
from pathlib import Path

import numpy as np
import torch

from hypgcd import CategoryDiscovery, gcd_accuracy
from hypgcd.backbone.cache import open_tokens
from hypgcd.backbone.network import load_backbone
from hypgcd.backbone.views import Transform
from hypgcd.basics import write_json
from hypgcd.bench.command import hardware
from hypgcd.data.datasets import load_dataset

SEEDS = range(3)


def measure(size: str, dataset: str, stride: str = "1") -> dict[str, object]:
    """Embed a data set in both precisions; fit on each, with K given and with K estimated."""
    data, backbone = load_dataset(dataset), load_backbone(f"facebook/dinov2-{size}", 224, 0)
    rows = np.flatnonzero(data.truth % int(stride) == 0)
    images, y, truth = data.train.take(rows), data.y[rows], data.truth[rows]
    features = {
        precision: open_tokens(backbone, images, Transform(224, "whole"), 1, precision=precision)
        for precision in ("int8", "float32")
    }
    embedded = {precision: source.embed() for precision, source in features.items()}
    cosine, k, fits = torch.cosine_similarity(*embedded.values()), len(set(truth)), []
    # A control for the estimator's own scatter: a change far too small to lose information.
    embedded["a tenth"] = embedded["float32"].lerp(embedded["int8"], 0.1)
    for precision, x in embedded.items():
        for clusters in (k,) if precision == "a tenth" else (k, "auto"):
            for seed in SEEDS:
                found = CategoryDiscovery(clusters, seed).fit(x.numpy(), y)
                accuracy = gcd_accuracy(truth[y < 0], found.labels_[y < 0], y[y >= 0])
                fit = {"precision": precision, "k": "given" if clusters == k else "estimated"}
                fits.append(fit | {"seed": seed, "all": accuracy.all, "n": found.n_clusters_})
    about = {"backbone": size, "dataset": dataset, "images": len(rows), "classes": k}
    cosines = {"mean": float(cosine.mean()), "least": float(cosine.min())}
    return about | {"stride": int(stride), "cosine": cosines, "fits": fits, "hardware": hardware()}


if __name__ == "__main__":
    folder = Path(__file__).parent.parent / "outputs" / "precision"
    write_json(folder / f"{sys.argv[2]}-{sys.argv[1]}.json", measure(*sys.argv[1:]))
