"""Measure whether a saved model predicts the same where the arithmetic rounds differently.

Usage: python tools/measure_agreement.py. A model is fitted to the 8-bit features of the birds, less
some unlabelled photos. It then predicts those from their 8-bit features, from 8-bit features of a
process held to older instructions, and from float32 features, which are nearly a GPU's.
The record goes to outputs/precision/.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from hypgcd import CategoryDiscovery
from hypgcd.backbone.cache import open_tokens
from hypgcd.backbone.network import load_backbone
from hypgcd.backbone.views import Transform
from hypgcd.basics import write_json
from hypgcd.bench.command import hardware
from hypgcd.data.collection import Images
from hypgcd.data.datasets import load_dataset

HELD_OUT, REPEATED = 1500, 300  # the older instructions are slow, so they embed fewer
OLDER = {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41"}


def features(images: Images, precision: str, views: Any = 1) -> np.ndarray:
    """Return the features that `discover` and `predict` use."""
    backbone, transform = load_backbone("facebook/dinov2-small", 224, 0), Transform(224, "whole")
    return open_tokens(backbone, images, transform, views, precision=precision).embed().numpy()


if __name__ == "__main__":
    data = load_dataset("birds")
    held = np.flatnonzero(data.y < 0)[:HELD_OUT]
    x, kept = features(data.train, "int8"), np.setdiff1d(np.arange(len(data.y)), held)
    model, record = CategoryDiscovery("auto", 0).fit(x[kept], data.y[kept]), {}
    others = {"float32": features(data.train.take(held), "float32")}
    os.environ |= OLDER
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        images = data.train.take(held[:REPEATED])
        others["older instructions"] = pool.submit(features, images, "int8", "live").result()
    for name, other in others.items():
        ours = x[held[: len(other)]]
        same = int((model.predict(ours) == model.predict(other)).sum())
        change = np.abs(model.predict_proba(ours) - model.predict_proba(other)).max()
        record[name] = {"photos": len(other), "same": same, "largest_change": float(change)}
    path = Path(__file__).parent.parent / "outputs" / "precision" / "agreement.json"
    write_json(path, {"against": record, "hardware": hardware()})
