"""Models that an earlier release wrote must open, and predict what they predicted then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from hypgcd import UserError, load_model
from hypgcd.images.datasets import load_dataset

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["gcd-lorentz", "hyp-simgcd", "discovery"])
def test_format_1_opens(name):
    folder = STORED / "format-1" / name
    scores = load_model(folder, "cpu").predict_proba(load_dataset("digits").train.take([0, 1, 2]))
    np.testing.assert_allclose(scores, json.loads((folder / "scores.json").read_text()), atol=0.02)


def test_a_damaged_or_newer_model_is_refused(tmp_path):
    for number, (file, change, message) in enumerate(
        [
            ("model.json", lambda b: b.replace(b'"format": 1', b'"format": 2'), "upgrade hypgcd"),
            ("model.json", lambda b: b.replace(b'"hidden_dim": 8', b'"hidden_dim": 9'), "not fit"),
            ("model.json", lambda b: b.replace(b'"fingerprint": "', b'"fingerprint": "x'), "other"),
            ("weights.safetensors", lambda b: b[:100], "no readable model"),
        ]
    ):
        folder = shutil.copytree(STORED / "format-1" / "gcd-lorentz", tmp_path / str(number))
        (folder / file).write_bytes(change((folder / file).read_bytes()))
        with pytest.raises(UserError, match=message):
            load_model(folder)
