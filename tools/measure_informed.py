"""Score groups that candidate names inform, on SigLIP 2's own features.

The collections and lists are those of measure_names.py.
The record goes to outputs/discover/informed.csv.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure_names import RECORD, lay_out

from hypgcd import CategoryDiscovery
from hypgcd.app.proposals import informed
from hypgcd.backbone.cache import embed_images
from hypgcd.backbone.network import load_backbone
from hypgcd.backbone.text import TEXT_MODEL, embed_names, name_logits
from hypgcd.cluster.metrics import gcd_accuracy
from hypgcd.data.collection import Images


def measure(collection: str, home: Path) -> Iterator[dict[str, object]]:
    """Yield the accuracy of each way to group, with and without labels, for each list."""
    names, new, truth = lay_out(collection, home)
    labels = pd.factorize(pd.read_csv(home / "labels.csv").label, sort=True)[0]
    images = Images.from_files(sorted((home / "photos").iterdir()))
    tower, vectors = load_backbone(TEXT_MODEL, 224, 0), embed_names(names)
    X = embed_images(tower, images, "whole", precision="int8").numpy()
    for labelled, y in {"half": labels, "none": np.full(len(labels), -1)}.items():
        plain = CategoryDiscovery(random_state=0).fit_predict(X, y)
        for kind, listed in {"whole": vectors, "half": vectors[~np.isin(names, new[::2])]}.items():
            taught = informed(y, X, {"vectors": listed, "informs": True}, None)
            groups = {
                "names alone": name_logits(X, listed).argmax(1),
                "groups alone": plain,
                "informed": CategoryDiscovery(random_state=0).fit_predict(X, taught),
            }
            scored = np.array(truth)[y < 0]
            yield {"collection": collection, "labels": labelled, "list": kind} | {
                way: round(gcd_accuracy(scored, found[y < 0], []).all, 4)
                for way, found in groups.items()
            }


if __name__ == "__main__":
    rows = []
    for collection in ("birds", "flowers", "groceries", "cars"):
        with tempfile.TemporaryDirectory() as folder:
            rows += measure(collection, Path(folder))
    pd.DataFrame(rows).to_csv(RECORD.with_name("informed.csv"), index=False)
