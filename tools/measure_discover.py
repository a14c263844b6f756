"""Time `hypgcd discover` on the birds, cold and warm, and score it against the truth.

Usage: python tools/measure_discover.py BIRDS OUT, where BIRDS holds labels.csv and truth.csv.
The record goes to outputs/discover/birds.json; OUT keeps the results and the cache.
If OUT has the cache already, the record keeps its cold figures and the rest is renewed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from hypgcd import gcd_accuracy
from hypgcd.basics import write_json
from hypgcd.bench.command import hardware


def measure(images: Path, labels: Path, out: Path) -> dict[str, int]:
    """Run the command once; return its seconds and its peak resident memory."""
    command = [sys.executable, "-P", "-m", "hypgcd", "discover", str(images)]
    command += ["--labels", str(labels), "--out", str(out / "result")]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"HYPGCD_CACHE": str(out / "cache")})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("hypgcd discover failed.")
    return {"seconds": round(time.perf_counter() - start), "peak MB": usage.ru_maxrss // 1024}


if __name__ == "__main__":
    birds, out = map(Path, sys.argv[1:])
    path = Path(__file__).parent.parent / "outputs" / "discover" / "birds.json"
    runs = {"cold": json.loads(path.read_bytes())["cold"]} if (out / "cache").exists() else {}
    for name in ("cold", "warm")[len(runs) :]:
        runs[name] = measure(birds, birds / "labels.csv", out)
    table = pd.read_csv(out / "result" / "predictions.csv", index_col="path")
    truth = pd.read_csv(birds / "truth.csv", index_col="path").label[table.index]
    given = table.source == "given"
    accuracy = gcd_accuracy(list(truth[~given]), list(table.label[~given]), list(truth[given]))
    summary = json.loads((out / "result" / "discover.json").read_bytes())
    record = {
        "hardware": hardware(),
        **runs,
        "accuracy": {part: round(share, 3) for part, share in accuracy._asdict().items()},
        "clusters": {"estimated": table.label.nunique(), "true": truth.nunique()},
        "its own estimate": summary["about_quality"],
    }
    write_json(path, record)
