"""Score the names that `discover --names` proposes: measure_names.py COLLECTION...

Each collection is 1,000 random photos. `cars` takes them from 36 random classes of the data set
`cars-cropped`. `flowers` and `groceries` take them from a checkout of their repositories, which
lies under the data root with that name.
Half of the classes are known, and half of their photos are labelled. The first list has every name
of the whole data set, and the second lacks those of half of the new classes.
The record goes to outputs/discover/names.csv.
"""

import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from hypgcd import Review, discover
from hypgcd.data.catalogue import resolve_root
from hypgcd.data.datasets import load_dataset

RECORD = Path(__file__).parents[1] / "outputs" / "discover" / "names.csv"
SAMPLE, CAR_CLASSES = 1000, 36


def cars(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of the cropped Stanford Cars with its class's name."""
    data = load_dataset("cars-cropped")
    names = np.array(data.class_names)[data.truth].tolist()
    return list(zip(data.train.sources, names, strict=True))


def birds(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of the birds with its species."""
    data = load_dataset("birds")
    names = [name.split(".")[-1].replace("_", " ") for name in data.class_names]
    return list(zip(data.train.sources, np.array(names)[data.truth].tolist(), strict=True))


def flowers(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of Flowers-102 with its class's name."""
    names = json.loads((root / "cat_to_name.json").read_text())
    return [(path, names[path.parent.name]) for path in sorted(root.glob("flowers/*/*/*.jpg"))]


def groceries(root: Path) -> list[tuple[Path, str]]:
    """Return each photo of the Grocery Store with its class's name, hyphens as spaces."""
    lists = [root / "dataset" / f"{part}.txt" for part in ("train", "val", "test")]
    files = pd.concat(pd.read_csv(file, header=None) for file in lists)[0]
    return [(root / "dataset" / file, Path(file).parent.name.replace("-", " ")) for file in files]


def lay_out(collection: str, home: Path) -> tuple[list[str], list[str], list[str]]:
    """Write the photos and the labels; return all names, the new ones, and each photo's."""
    rng = np.random.default_rng(0)
    read = {"birds": birds, "cars": cars, "flowers": flowers, "groceries": groceries}[collection]
    photos = read(resolve_root(None) / collection)
    names = rng.permutation(sorted({name for _, name in photos})).tolist()
    classes = names[:CAR_CLASSES] if collection in ("birds", "cars") else names
    photos = [photos[i] for i in rng.permutation(len(photos)) if photos[i][1] in classes][:SAMPLE]
    known, new = classes[: len(classes) // 2], classes[len(classes) // 2 :]
    (home / "photos").mkdir()
    rows, seen = [], Counter()
    for number, (file, name) in enumerate(photos):
        shutil.copy(file, home / "photos" / f"{number:04}.jpg")
        seen[name] += 1
        rows.append((f"{number:04}.jpg", name if name in known and seen[name] % 2 else ""))
    pd.DataFrame(rows, columns=["path", "label"]).to_csv(home / "labels.csv", index=False)
    return names, new, [name for _, name in photos]


def measure(collection: str, home: Path) -> Iterator[dict[str, object]]:
    """Yield a row for each list and each new group; its true name is that of most of its photos."""
    names, new, truth = lay_out(collection, home)
    for kind, listed in {"whole": names, "half": sorted({*names} - {*new[::2]})}.items():
        (file := home / "names.txt").write_text("\n".join(listed))
        discover(home / "photos", home / "labels.csv", out=home / kind, names=file)
        review = Review(home / kind)
        for group in (group for group in review.groups() if group["new"]):
            name = Counter(truth[row] for row in review.photos(group["name"])).most_common(1)[0][0]
            proposed = [each["name"] for each in group["proposed"]]
            yield {
                "collection": collection,
                "list": kind,
                "size": group["size"],
                "listed": name in listed,
                "proposed": bool(proposed),
                "first": name in proposed[:1],
                "among three": name in proposed,
            }


if __name__ == "__main__":
    rows = pd.read_csv(RECORD).to_dict("records") if RECORD.exists() else []
    for collection in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            rows = [row for row in rows if row["collection"] != collection]
            rows += measure(collection, Path(folder))
        pd.DataFrame(rows).to_csv(RECORD, index=False)
