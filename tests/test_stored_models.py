"""Models that an earlier release wrote must open, and predict what they predicted then."""

import json
import shutil
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file

from hypgcd import UserError, load_model
from hypgcd.backbone.network import load_backbone
from hypgcd.data.datasets import load_dataset
from hypgcd.training.model import pretrained, tokens_for
from hypgcd.training.runs import run, toy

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


@pytest.fixture(params=["dinov3", "clip"])
def uncorrected(request, monkeypatch):
    """Give a model fitted with timm's default pooling or activation, and serve its backbone."""
    folder = STORED / "format-1" / request.param
    small = partial(timm.create_model, patch_size=7, embed_dim=16, depth=2, num_heads=2)
    monkeypatch.setattr(timm, "create_model", small)
    weights = str(folder / "pretrained.safetensors")
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: weights)
    return folder


def test_a_model_keeps_the_features_that_it_was_fitted_in(uncorrected, tmp_path):
    images, model = load_dataset("digits").train.take([0, 1, 2]), load_model(uncorrected, "cpu")
    model.save(tmp_path / "named")
    model.method.backbone.save(tmp_path / "trained.safetensors")
    from_file = load_backbone(tmp_path / "trained.safetensors", 14)
    assert from_file.spec == model.method.backbone.spec
    for again in (model, load_model(tmp_path / "named", "cpu")):
        for file, found in [("features", again.embed), ("scores", again.predict_proba)]:
            expected = json.loads((uncorrected / f"{file}.json").read_text())
            np.testing.assert_allclose(found(images), expected, atol=1e-4)


def test_uncorrected_tokens_are_not_reused(uncorrected):
    images, model = load_dataset("digits").train.take([0, 1, 2]), load_model(uncorrected, "cpu")
    old, live = model.method.backbone, model.method.config
    new, cached = pretrained(live), live.replace(views=2)
    new.load_state_dict(old.state_dict())
    stale, fresh = (tokens_for(cached, backbone, images).embed() for backbone in (old, new))
    assert old.frozen_fingerprint() != new.frozen_fingerprint()
    assert (fresh - stale).abs().max() > 0.005
    torch.testing.assert_close(fresh, tokens_for(live, new, images).embed(), rtol=0, atol=0.003)


def test_a_new_model_has_the_corrected_features(uncorrected, tmp_path):
    name = load_model(uncorrected, "cpu").method.config.backbone
    for folder, file in [("named", None), ("whole", uncorrected / "pretrained.safetensors")]:
        config = toy(tmp_path, backbone=name, backbone_weights=file, out=tmp_path / folder)
        spec = load_model(run(config.replace(epochs=0)).folder, "cpu").method.backbone.spec
        assert spec.options in ({"global_pool": "token"}, {"act_layer": "quick_gelu"})


def test_frozen_features_are_recorded_with_no_trained_block(tmp_path):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "net.safetensors")
    config = toy(tmp_path, backbone="test_resnet", backbone_weights=tmp_path / "net.safetensors")
    first = run(config)
    saved = json.loads((first.folder / "model" / "model.json").read_text())
    assert (config.trained_blocks, saved["parameters"]["trained_blocks"]) == (1, 0)
    assert load_model(first.folder, "cpu").method.backbone.trained_blocks == 0
    assert first.parameters["trained_blocks"] == 0
    assert run(config).metrics["seconds"] == first.metrics["seconds"]
