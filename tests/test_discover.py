"""`hypgcd discover` and `hypgcd predict`, on coloured pictures that a random ViT tells apart."""

import csv
import io
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from hypgcd import Review, UserError, discover, load_model, predict
from hypgcd.app import quality
from hypgcd.backbone.network import tiny_backbone
from hypgcd.cli import main
from hypgcd.data.collection import Images
from hypgcd.discovery import CategoryDiscovery, audit
from hypgcd.training.model import Model

COLOURS = {
    "Héron": (220, 30, 30),
    "=007": (30, 200, 40),
    "Nil": (30, 40, 220),
    "yellow": (230, 220, 30),
    "grey": (60, 60, 60),
}
KNOWN = ["Héron", "=007", "Nil"]


def paint(folder, counts, seed=0):
    """Write pictures named after their colour's number; return each path's true class."""
    rng, truth = np.random.default_rng(seed), {}
    folder.mkdir(parents=True, exist_ok=True)
    for number, (name, count) in enumerate(zip(COLOURS, counts, strict=False)):
        for i in range(count):
            pixels = rng.normal(COLOURS[name], 25, (20 + i % 3 * 9, 30, 3)).clip(0, 255)
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}-{i:02}.png")
            truth[f"{number}-{i:02}.png"] = name
    return truth


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row["path"]: row for row in csv.DictReader(file)}


def write(path, rows):
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def keys(tmp_path):
    return {"backbone": tiny_backbone(tmp_path / "vit.safetensors"), "image_size": 14}


@pytest.fixture
def photos(tmp_path):
    truth = paint(tmp_path / "photos", [24, 24, 24, 30, 20])
    rows = [
        {"File": path, "Species": name if name in KNOWN and path[2:4] < "12" else "", "site": "+a"}
        for path, name in truth.items()
    ]
    (tmp_path / "photos" / "broken.jpg").write_bytes(b"")
    return tmp_path / "photos", write(tmp_path / "labels.csv", rows), truth


def expected(name):
    return {"yellow": "new-001", "grey": "new-002", "=007": "'=007"}.get(name, name)


def test_discover_correct_and_predict(photos, keys, tmp_path, capsys):
    folder, labels, truth = photos
    before, out = {p: p.read_bytes() for p in folder.iterdir()}, folder / "results"
    words = ["discover", str(folder), "--out", str(out), *(f"{k}={v}" for k, v in keys.items())]
    assert main([*words, "--labels", str(labels)]) == 0
    assert "Took 36 rows as labels" in capsys.readouterr().out
    rows = read(out / "predictions.csv")
    header = "path,label,is_new,confidence,source,predicted,runner_up,site,"
    header += "photo_time,photo_camera,row_id"
    assert ",".join(rows["0-00.png"]) == header and list(rows) == sorted(truth)
    assert {p: row["label"] for p, row in rows.items()} == {p: expected(truth[p]) for p in truth}
    assert [row["source"] for row in rows.values()].count("given") == 36
    assert all(
        (row["is_new"] == "true") == row["label"].startswith("new-") for row in rows.values()
    )
    assert list(read(out / "skipped.csv")) == ["broken.jpg"]
    features = load_model(out).embed(Images.from_files([folder / p for p in rows]))
    np.testing.assert_allclose(np.load(out / "embeddings.npy"), features, atol=1e-5)

    for path in ("3-00.png", "3-01.png", "3-02.png"):
        rows[path]["label"] = "Canary"
    edited = write(out / "predictions.csv", list(rows.values())).read_bytes()
    for _ in range(2):
        assert main([*words, "--labels", str(out / "predictions.csv")]) == 0
        printed = capsys.readouterr().out
        assert "Canary: 3;" in printed and "Caching" not in printed
    assert [p.read_bytes() for p in out.glob("predictions.edited-*")] == [edited]
    rows = read(out / "predictions.csv")
    assert rows["3-29.png"]["label"] == "Canary" and rows["4-00.png"]["label"] == "new-002"
    assert ",".join(rows["0-00.png"]) == header and rows["4-00.png"]["site"] == "'+a"
    assert all(path.read_bytes() == content for path, content in before.items())

    shutil.move(out / "model", tmp_path / "elsewhere")
    keys["backbone"].unlink()
    more, table = paint(tmp_path / "more", [2] * 5, seed=1), tmp_path / "more.csv"
    command = ["predict", str(tmp_path / "elsewhere"), str(tmp_path / "more"), "--out"]
    assert main([*command, str(table)]) == 0
    assert all(row["label"] == rows[path]["label"] for path, row in read(table).items())
    assert len(read(table)) == len(more) and main([*command, str(table)]) == 0
    assert main([*command, str(labels)]) == main([*command, str(out / "predictions.csv")]) == 2


def test_a_wrong_label_is_kept_and_pointed_out(photos, keys, tmp_path):
    folder, labels, _ = photos
    labels.write_bytes(labels.read_bytes().replace("0-03.png,Héron".encode(), b"0-03.png,Nil"))
    summary = discover(folder, labels, out=tmp_path / "out", **keys)
    row = read(tmp_path / "out" / "predictions.csv")["0-03.png"]
    assert (row["label"], row["predicted"]) == ("Nil", "Héron") and float(row["confidence"]) < 0.5
    assert "labelled Nil; looks like Héron" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert 0.8 < summary["held_out"]["known"] < 1


@pytest.mark.parametrize(
    ("counts", "labelled"),
    [
        ([20, 20, 20], [0, 0, 0]),
        ([20, 20, 20], [8, 0, 0]),
        ([20, 20, 20], [1, 1, 1]),
        ([20, 20], [10, 10]),
        ([3, 3], [3, 3]),
        ([1], [0]),
    ],
    ids=["no labels", "one class", "one label each", "nothing new", "all labelled", "one image"],
)
def test_few_labels_as_folder_names(counts, labelled, keys, tmp_path):
    for path in paint(tmp_path / "photos", counts):
        if int(path[2:4]) < labelled[int(path[0])]:
            (tmp_path / "photos" / f"class {path[0]}").mkdir(exist_ok=True)
            (tmp_path / "photos" / path).rename(tmp_path / "photos" / f"class {path[0]}" / path)
    summary = discover(tmp_path / "photos", out=tmp_path / "out", **keys)
    rows = read(tmp_path / "out" / "predictions.csv")
    pairs = {(path[-8], row["label"]) for path, row in rows.items()}
    assert len(pairs) == len({label for _, label in pairs}) == len(counts)
    assert summary["new_groups"] == labelled.count(0)


def test_mistakes_are_named_and_results_survive_a_failure(photos, keys, tmp_path, monkeypatch):
    folder, labels, _ = photos
    (tmp_path / "empty").mkdir()
    (tmp_path / "theirs" / "model").mkdir(parents=True)
    out = tmp_path / "out"
    for images, sheet, more, message in [
        (tmp_path / "empty", None, {}, "no usable"),
        (folder, labels, {"clusters": 500}, "500 clusters cannot be formed"),
        (folder, None, {"method": "gcd-lorentz"}, "Too few labels"),
        (
            folder,
            labels,
            {"method": "hyp-gcd", "projector": "none", "trained_blocks": 0},
            "nothing",
        ),
        (folder, labels, {"clusters": 2}, "3 known classes"),
        (folder, labels, {"method": "simgcd"}, "neither a file nor a shipped stem"),
        (folder, labels, {"out": tmp_path / "theirs"}, "not ours"),
    ]:
        with pytest.raises(UserError, match=message):
            discover(images, sheet, **({"out": out} | keys | more))
    discover(folder, labels, out=out, **keys)
    before = {p: p.read_bytes() for p in out.rglob("*") if p.is_file()}

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Model, "save", full_disk)
    with pytest.raises(UserError, match="No space left"):
        discover(folder, labels, out=out, clusters=4, **keys)
    assert {p: p.read_bytes() for p in out.rglob("*") if p.is_file()} == before


def test_a_trained_method_can_be_chosen(photos, keys, tmp_path):
    folder, labels, truth = photos
    small = {"method": "gcd-lorentz", "epochs": 1, "hidden_dim": 32, "clusters": 5, "lr": 1e-3}
    summary = discover(folder, labels, out=tmp_path / "out", **keys, **small)
    rows = read(tmp_path / "out" / "predictions.csv")
    assert all(rows[path]["label"] == expected(name) for path, name in truth.items())
    assert summary["held_out"] == {"known": 1, "new": 1, "labels": 18}


def test_fine_tuning_is_off_unless_asked_for(photos, keys, tmp_path):
    folder, labels, truth = photos
    told = {}
    for choice in (None, "auto", "true"):
        own = {"clusters": 5} | ({"fine_tune": choice} if choice else {})
        told[choice] = discover(folder, labels, out=tmp_path / str(choice), **keys, **own)
        rows = read(tmp_path / str(choice) / "predictions.csv")
        assert all(rows[path]["label"] == expected(name) for path, name in truth.items())
    assert told[None]["about_method"].endswith("not trained.")
    assert "no clear gain" in told["auto"]["about_method"]
    assert "trained for 18 epochs" in told["true"]["about_method"]
    assert told["true"]["held_out"]["labels"] == 18  # from a held-out run, not the audit


def test_the_summary_gives_the_precision_and_a_range_for_k(photos, keys, tmp_path, monkeypatch):
    folder, labels, _ = photos
    monkeypatch.setattr(CategoryDiscovery, "k_range_", (3, 40))
    for interval, words in [((0.404, 0.75), "Probably 40% to 75% of"), (None, "We cannot tell")]:

        def audited(*arguments, interval=interval, **options):
            return replace(audit(*arguments, **options), precision_range=interval)

        monkeypatch.setattr(quality, "audit", audited)
        summary = discover(folder, labels, out=tmp_path / "out", **keys)
        assert words in summary["about_quality"] and "from 3 to 40" in summary["about_k"]
        assert summary["about_quality"].startswith(words) == bool(interval)


def test_a_box_is_embedded_and_drawn_and_an_empty_frame_is_set_aside(keys, tmp_path):
    (folder := tmp_path / "photos").mkdir()
    rng, found = np.random.default_rng(0), []
    for i in range(14):  # the background follows i // 2, and the subject i
        pixels = rng.normal([(30, 40, 220), (230, 220, 30)][i // 2 % 2], 5, (80, 80, 3))
        pixels[20:40, 40:60] = rng.normal([(220, 30, 30), (30, 200, 40)][i % 2], 5, (20, 20, 3))
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{i:02}.png")
        boxes = [{"category": "1", "conf": 0.9, "bbox": [0.5, 0.25, 0.25, 0.25]}] * (i < 12)
        found.append({"file": f"{i:02}.png", "detections": boxes})
    (boxes := tmp_path / "boxes.json").write_text(json.dumps({"images": found}))
    sheet = write(tmp_path / "labels.csv", [{"file": "13.png", "label": "missed"}])
    out = tmp_path / "out"
    words = [f"{key}={value}" for key, value in keys.items()]
    flags = ["--labels", sheet, "--boxes", boxes, "--clusters", 3, "--out", out]
    assert main(["discover", str(folder), *words, *map(str, flags)]) == 0
    labels = {int(path[:2]): row["label"] for path, row in read(out / "predictions.csv").items()}
    assert (
        labels == {i: labels[i % 2] for i in range(12)} | {13: "missed"} and labels[0] != labels[1]
    )
    assert list(read(out / "skipped.csv")) == ["12.png"]
    picture = Image.open(io.BytesIO(Review(out).picture(0)))
    assert (
        picture.size == (80, 80) and picture.getpixel((50, 20))[1] > 150
    )  # yellow, on red and blue
    predict(out, folder, out=tmp_path / "more.csv", boxes=boxes)
    assert [row["label"] for row in read(tmp_path / "more.csv").values()] == [*labels.values()][:12]
    empty = [entry | {"detections": []} for entry in found] + [found[0] | {"file": "other.png"}]
    (none := tmp_path / "empty.json").write_text(json.dumps({"images": empty}))
    with pytest.raises(UserError, match="found every photo"):
        predict(out, folder, out=tmp_path / "more.csv", boxes=none)
    with pytest.raises(UserError, match="give its file with --boxes"):
        predict(out / "model", folder, out=tmp_path / "more.csv")
    with pytest.raises(UserError, match="Give --boxes again"):
        discover(folder, out=out, **keys)

    coco = {  # a sequence's label keeps no empty frame, even one that the last run labelled
        "images": [{"id": i, "file_name": f"{i}.png", "seq_id": "s"} for i in (10, 11, 13)],
        "categories": [{"id": 1, "name": "elk"}],
        "annotations": [
            {"image_id": i, "category_id": 1, "sequence_level_annotation": True}
            for i in (10, 11, 13)
        ],
    }
    (sheet := tmp_path / "coco.json").write_text(json.dumps(coco))
    discover(folder, sheet, out=out, boxes=boxes, clusters=3, **keys)
    assert list(read(out / "skipped.csv")) == ["12.png", "13.png"]
    given = [
        path for path, row in read(out / "predictions.csv").items() if row["source"] == "given"
    ]
    assert given == ["10.png", "11.png"]  # every frame of it that has a box
