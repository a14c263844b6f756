"""Time the work on a GPU, with random weights and generated pictures, so nothing is downloaded.

Usage: python tools/measure_gpu.py [PART ...], where a part is frozen, steps, kmeans or whole; the
default is all four. Each part writes its record to outputs/gpu/. The network has the shape of
DINOv2 ViT-B/14, and the pictures have the 32 pixels of CIFAR-100 and are enlarged to 224.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import adjusted_rand_score

from hypgcd.backbone.cache import open_tokens
from hypgcd.backbone.network import load_backbone, tiny_backbone
from hypgcd.backbone.views import Transform
from hypgcd.basics import write_json
from hypgcd.bench.harness import median_seconds
from hypgcd.cluster.kmeans import KMeans
from hypgcd.data.collection import Images
from hypgcd.devices import device_name, pick_device, usable_cores
from hypgcd.geometry import Euclidean, Lorentz, Poincare
from hypgcd.training.model import fit
from hypgcd.training.provenance import this_code
from hypgcd.training.recipes import resolve, stems

DEVICE = pick_device("cuda")
SIZE, WIDTH, DEPTH, BATCH = 224, 768, 12, 128
IMAGES, CLASSES, KNOWN = 50_000, 100, 80  # as in CIFAR-100
Rows = list[dict[str, object]]


def labels(n: int) -> torch.Tensor:
    """Give row i the class i mod 100, and label half of each known class."""
    rows = torch.arange(n)
    return torch.where((rows % CLASSES < KNOWN) & (rows // CLASSES % 2 == 0), rows % CLASSES, -1)


def pictures(n: int) -> Images:
    """Draw a pattern of 4 × 4 colours for each class, and add noise to each picture."""
    rng = np.random.default_rng(0)
    patterns = rng.integers(48, 208, (CLASSES, 4, 4, 3), np.uint8).repeat(8, 1).repeat(8, 2)
    noise = rng.integers(96, size=(n, 32, 32, 3), dtype=np.uint8)
    return Images.from_arrays(list(patterns[np.arange(n) % CLASSES] - 48 + noise))


def frozen(weights: Path) -> Rows:
    """Embed pictures and fill a cache, and compare the features with the CPU's in float32."""
    many, few, rows = pictures(40 * BATCH), pictures(BATCH), []
    tokens = partial(open_tokens, load_backbone(weights, SIZE), transform=Transform(SIZE))
    expected = tokens(few, views="live").embed()
    centre = expected.mean(0)  # a random network gives all pictures much the same features
    for device, precision in [("cpu", "float32"), (DEVICE, "float32"), (DEVICE, "reduced")]:
        images = few if device == "cpu" else many
        source = partial(tokens, device=str(device), precision=precision)
        found = source(few, views="live").embed().cpu()
        live = source(images, views="live")

        def fill() -> None:
            with tempfile.TemporaryDirectory(dir=weights.parent) as root:
                source(images, views=2, root=root)  # noqa: B023

        seconds = median_seconds(lambda: live.embed().cpu(), fill, repeats=3)  # noqa: B023
        cosine = torch.cosine_similarity((found - centre).double(), (expected - centre).double())
        rows.append(
            {
                "device": torch.device(device).type,
                "precision": precision,
                "embedded_a_second": len(images) / seconds[0],
                "cached_a_second": 2 * len(images) / seconds[1],
                "least_cosine": float(cosine.min()),
            }
        )
    return rows


def train(weights: Path, recipe: str, n: int, **keys: object) -> dict[str, object]:
    """Fit a recipe; an epoch's time includes waiting for the GPU, and the first is left out."""
    keys |= {"backbone": weights, "image_size": SIZE, "batch_size": BATCH, "device": "cuda"}
    config, images = resolve(recipe, "cifar100", **keys), pictures(n)
    names, start = list(map(str, range(KNOWN))), time.perf_counter()
    torch.cuda.reset_peak_memory_stats()
    with tempfile.TemporaryDirectory(dir=weights.parent) as folder:
        done = fit(config, images, labels(n), names, CLASSES, Path(folder))
    epoch = statistics.median(line["seconds"] for line in done.history[1:])
    return {
        "recipe": recipe,
        "views": config.views,
        "images": n,
        "epochs": len(done.history),
        "step_seconds": epoch / (n // BATCH),
        "epoch_seconds": epoch,
        "cache_seconds": done.cache_seconds,
        "seconds": time.perf_counter() - start,
        "peak_gpu_bytes": torch.cuda.max_memory_allocated(),
    }


def steps(weights: Path) -> Rows:
    """Time every recipe on two cached views, and some on fresh crops."""
    cases = [(name, 2) for name in stems("methods") if name not in ("mtmc", "sptnet")]
    cases += [("gcd-lorentz", "live"), ("sptnet", "live")]
    own = {"discovery": {"fine_tune": True}, "sptnet": {"start_epochs": 1, "phase_steps": 4}}
    return [
        train(weights, name, 16 * BATCH, views=views, epochs=4, **own.get(name, {}))
        for name, views in cases
    ]


def kmeans(_: Path) -> Rows:
    """Cluster the same 50,000 points on both devices, with the same seed."""
    generator, rows = torch.Generator().manual_seed(0), []
    centres = torch.randn(CLASSES, 256, generator=generator)[torch.arange(IMAGES) % CLASSES]
    tangents = (centres + 3 * torch.randn(centres.shape, generator=generator)) / 50
    for geometry in (Euclidean(), Lorentz(), Poincare()):
        x, y = geometry.embed(tangents).float(), labels(IMAGES).numpy()
        cpu, gpu = (KMeans(CLASSES, geometry, random_state=0) for _ in range(2))
        seconds = median_seconds(
            partial(cpu.fit, x, y), partial(gpu.fit, x.to(DEVICE), y), repeats=3
        )
        rows.append(
            {
                "geometry": type(geometry).__name__,
                "cpu_seconds": seconds[0],
                "gpu_seconds": seconds[1],
                "inertia_ratio": gpu.inertia_ / cpu.inertia_,
                "adjusted_rand_index": adjusted_rand_score(cpu.labels_, gpu.labels_),
            }
        )
    return rows


def whole(weights: Path) -> Rows:
    """Fit Lorentz GCD to as many pictures as CIFAR-100 has, starting with an empty cache."""
    return [train(weights, "gcd-lorentz", IMAGES, views=2, epochs=5, cache_storage="int8")]


PARTS = {part.__name__: part for part in (frozen, steps, kmeans, whole)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    machine = {
        "gpu": device_name(DEVICE),
        "cpu": device_name(torch.device("cpu")),
        "cores": usable_cores(),
        "torch": torch.__version__,
    }
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HYPGCD_CACHE"] = folder
            shape = {"patch_size": 14, "embed_dim": WIDTH, "num_heads": WIDTH // 64, "depth": DEPTH}
            rows = PARTS[name](tiny_backbone(Path(folder, "vit.safetensors"), **shape))
        record = {"machine": machine, "code": dict(this_code()), "rows": rows}
        write_json(Path(__file__).parent.parent / "outputs" / "gpu" / f"{name}.json", record)
        print(*rows, sep="\n", file=sys.stderr)
