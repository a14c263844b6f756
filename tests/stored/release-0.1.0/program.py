"""A user's program, written against release 0.1.0. Change it only as CHANGELOG.md tells users to.

Run under that release, in this folder, it wrote `written/`.
"""

import json
import pickle
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from hypgcd import CategoryDiscovery, KMeans, discover, gcd_accuracy, load_model, predict
from hypgcd.backbone.network import tiny_backbone
from hypgcd.data.datasets import load_dataset
from hypgcd.geometry import Lorentz
from hypgcd.training.folders import run_name
from hypgcd.training.recipes import resolve
from hypgcd.training.runs import run, toy

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 40), "blue": (30, 40, 220)}
METHODS = ("gcd-poincare", "simgcd-euclidean")
AS_RELEASED = {"gcd-poincare": {"gradient_rule": "rescale", "mean_gradient_norm": 0.25}}


def points():
    truth = np.arange(90) % 3
    x = 3 * np.eye(3, 4)[truth] + 0.3 * np.random.default_rng(0).normal(size=(90, 4))
    return x.astype("float32"), np.where((truth < 2) & (np.arange(90) < 45), truth, -1), truth


def inputs():
    x = points()[0]
    return {"kmeans": Lorentz(curvature=0.05).expmap0(torch.tensor(x)), "discovery": x}


def cluster():
    _, y, _ = points()
    return {
        "kmeans": KMeans(3, geometry=Lorentz(curvature=0.05), random_state=0).fit(
            inputs()["kmeans"], torch.tensor(y)
        ),
        "discovery": CategoryDiscovery().fit(inputs()["discovery"], y),
    }


def labels_of(estimators):
    return {name: e.predict(inputs()[name]).tolist() for name, e in estimators.items()}


def accuracy():
    guess = np.arange(90) // 2 % 3
    return list(gcd_accuracy(points()[2], guess, known_classes=[0, 1]))


def config(method):
    if not Path("vit.safetensors").exists():
        tiny_backbone("vit.safetensors", embed_dim=8, depth=2, num_heads=2)
    small = {"hidden_dim": 8, "bottleneck_dim": 4, "embedding_dim": 4, "max_images": 64}
    return toy(".", method, out=method, **small, **AS_RELEASED.get(method, {}))


def scores_of(method):
    digits = load_dataset("digits").train.take([0, 1, 2])
    return load_model(Path(method, "model"), "cpu").predict_proba(digits).tolist()


def names():
    return [run_name(resolve(m, "birds", "paper", seed=1, **AS_RELEASED.get(m, {}))) for m in METHODS]


def paint():
    rng, rows = np.random.default_rng(0), ["path,label"]
    Path("photos").mkdir()
    for name, colour in COLOURS.items():
        for i in range(12):
            pixels = rng.normal(colour, 10, (14, 14, 3)).clip(0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(f"photos/{name}-{i}.png")
            rows += [f"{name}-{i}.png,{name}"] * (name != "blue" and i < 6)
    Path("labels.csv").write_text("\n".join(rows))


def sort_photos(labels="labels.csv"):
    keys = {"backbone": config(METHODS[0]).backbone, "image_size": 14, "device": "cpu"}
    return discover("photos", labels, out="result", clusters=3, **keys)


def main():
    estimators = cluster()
    Path("estimators.pickle").write_bytes(pickle.dumps(estimators))
    losses = {method: [e["loss"] for e in run(config(method)).history] for method in METHODS}
    paint()
    sort_photos()
    predict("result/model", "photos", out="predicted.csv", device="cpu")
    found = {"labels": labels_of(estimators), "accuracy": accuracy(), "names": names()}
    found |= {"losses": losses, "scores": {method: scores_of(method) for method in METHODS}}
    Path("found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main()
