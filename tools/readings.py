"""Measure a run's stored embeddings, and add the figures to its `readings.json`.

Git ignores the embeddings, so the book reads these figures instead. A measurement is named
SPACE/WHAT. The space is the backbone's `features`, the head's `points`, or those points in the
Poincaré `ball`, as `tangents` at the origin, or as `directions` on the sphere. What is measured is
the accuracy of `kmeans`, the estimate `k`, or a diagnostic that the record lacks, such as `delta`.
"""

import argparse

from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import normalize

from hypgcd import KMeans, gcd_accuracy
from hypgcd.basics import write_json
from hypgcd.cluster.estimate import estimate_k
from hypgcd.geometry import Euclidean, Geometry, Poincare, Sphere, make_geometry
from hypgcd.training.diagnostics import diagnose
from hypgcd.training.folders import Run

DIGITS = 5  # more than any table shows


def in_space(run: Run, stored: dict[str, Tensor], space: str) -> tuple[Tensor, Geometry]:
    """Return the run's embeddings in one of the spaces, with the geometry of that space."""
    curvature = run.history[-1].get("curvature", run.parameters["curvature"])
    points, geometry = stored["points"], make_geometry(run.parameters["geometry"], curvature, False)
    match space:
        case "features":
            return normalize(stored["features"]), Euclidean()
        case "points":
            return points, geometry
        case "ball":
            return geometry.convert(points, Poincare(curvature)), Poincare(curvature)
        case "tangents":
            return geometry.logmap0(points), Euclidean()
        case "directions":
            return normalize(geometry.logmap0(points)), Sphere()
    raise SystemExit(f"There is no space '{space}'.")


def measure(run: Run, name: str) -> float:
    """Take one measurement. K-Means has the run's own seed and number of starts."""
    space, what = name.split("/")
    stored, seed = load_file(run.folder / "embeddings.safetensors"), run.parameters["seed"]
    x, geometry = in_space(run, stored, space)
    y, truth = stored["y"], stored["truth"]
    if what not in ("kmeans", "k"):
        return diagnose(x, geometry, truth)[what]
    if what == "k":
        return estimate_k(x, y, geometry, random_state=seed).k
    k, starts = run.metrics["clusters"]["n"], run.parameters["kmeans_starts"]
    labels = KMeans(k, geometry, starts, random_state=seed, fair_start=False).fit_predict(x, y)
    scored = (y < 0) & (truth >= 0)
    return gcd_accuracy(truth[scored], labels[scored.numpy()], []).all


def main() -> None:
    """Add the named measurements to a run's record."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="the folder of a finished run")
    parser.add_argument("names", nargs="+", help="measurements, such as points/kmeans")
    args = parser.parse_args()
    run = Run.load(args.run)
    added = {name: round(measure(run, name), DIGITS) for name in args.names}
    write_json(run.folder / "readings.json", dict(sorted((run.readings | added).items())))


if __name__ == "__main__":
    main()
