"""No file of embeddings, model or result can make a command run a Python file."""

import json
from pathlib import Path

import numpy as np
import pytest
import test_discover
from test_discover import paint

from hypgcd import Review, UserError, discover, embed, load_model, predict

keys = test_discover.keys  # a fixture
CHOOSERS = ("plugins", "method", "algorithm", "dataset", "scale", "start_from")


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paint(Path("photos"), [3, 3])
    Path("plugin.py").write_text("open('ran', 'w').close()")
    yield str(tmp_path / "plugin.py")
    assert not Path("ran").exists()


def test_a_file_of_embeddings_sets_only_the_keys_of_its_features(plugin, keys):
    embed("photos", out="good.npz", **keys)
    arrays = dict(np.load("good.npz"))
    for entry in ("parameters", "weights_files"):
        for key in CHOOSERS:
            about = json.loads(str(arrays["about"]))
            about[entry][key] = plugin
            np.savez("bad.npz", **arrays | {"about": json.dumps(about)})
            with pytest.raises(UserError, match="may name only"):
                discover("bad.npz", out="result")


def test_a_model_or_a_result_that_names_a_file_does_not_run_it(plugin, keys):
    discover("photos", out="result", clusters=2, **keys)
    Path("result/decisions.sqlite").unlink()  # so that the model's files are read
    file = Path("result/model/model.json")
    saved = json.loads(file.read_bytes())

    def name_in(choosers):
        named = {key: [plugin] if key == "plugins" else plugin for key in choosers}
        file.write_text(json.dumps(saved | {"parameters": saved["parameters"] | named}))

    name_in(["algorithm"])
    with pytest.raises(UserError, match="a model holds no code"):
        load_model("result")
    name_in(set(CHOOSERS) - {"algorithm"})
    assert load_model("result").method.config.plugins == []
    predict("result", "photos", out="more.csv")
    Review("result").refit()
