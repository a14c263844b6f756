"""Labels and pictures as other tools write them, followed all the way to the result."""

import csv
import json
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from hypgcd import embed
from hypgcd.backbone.network import tiny_backbone
from hypgcd.basics import UserError
from hypgcd.cli import main
from hypgcd.data.pixels import Reading
from hypgcd.photos.folder import read_photos, tell_labels

CLASSES = ["Lutra lutra", "Lutra lutra", "Ardea", None]
FLAT = [f"DSC {n}.jpg" for n in (11, 12, 13, 14)]


def lines(*rows):
    return "\n".join(rows) + "\n"


CAMTRAP = {
    "observations.csv": lines(
        "observationID,deploymentID,mediaID,eventID,eventStart,eventEnd,observationLevel,"
        "observationType,scientificName,classificationMethod",
        "1,weir,,v1,2023-09-01T21:00:00Z,2023-09-01T21:00:09Z,event,animal,Lutra lutra,human",
        "2,weir,p2,v2,2023-09-03T21:00:00Z,2023-09-03T21:00:00Z,media,animal,Ardea,human",
        "3,weir,p3,v3,2023-09-04T21:00:00Z,2023-09-04T21:00:00Z,media,animal,Ardea,machine",
    ),
    "media.csv": lines(
        "mediaID,deploymentID,timestamp,filePath,fileMediatype",
        *(
            f"p{i},weir,2023-09-0{day}T23:00:0{second}+02:00,media/{FLAT[i]},image/jpeg"
            for i, (day, second) in enumerate([(1, 0), (1, 9), (3, 0), (4, 0)])
        ),
    ),
}
ECOTAXA = lines(
    "object_id\timg_file_name\tobject_annotation_category\tobject_annotation_status\tobject_lat",
    "[t]\t[t]\t[t]\t[t]\t[f]",
    *(
        f"o{i}\t{FLAT[i]}\t{name or 'Ardea'}\t{'validated' if name else 'predicted'}\t43.7"
        for i, name in enumerate(CLASSES)
    ),
)
STUDIO = lines(
    '"annotation_id","annotator","created_at","id","image","kind","lead_time"',
    *(
        f'{i},2,"2023-09-09",{i},"/data/upload/12/0badf00{i}-DSC_1{i + 1}.jpg","{name}",1.5'
        for i, name in enumerate(CLASSES[:3])
    ),
)
ONE_HOT = lines(
    "filename, Ardea, Lutra lutra, Unlabeled",
    *map(", ".join, zip(FLAT, ["0, 1, 0", "0, 1, 0", "1, 0, 0", "0, 0, 1"], strict=True)),
)
COCO = {
    "images": [{"id": i, "file_name": f"weir/{FLAT[i]}", "seq_id": f"v{i or 1}"} for i in range(4)],
    "categories": [{"id": 2, "name": "Ardea"}, {"id": 5, "name": "Lutra lutra"}],
    "annotations": [{"image_id": i, "category_id": c} for i, c in [(0, 5), (0, 5), (1, 5), (2, 2)]],
}
FROM_R = lines(
    '"","Photo","Species"',
    *(f'"{i + 1}","{FLAT[i]}",' + (f'"{c}"' if c else "NA") for i, c in enumerate(CLASSES)),
)
OTTER, HERON = "Lutra lutra/", "Ardea/"
CASES = {  # the files of labels, the folder of each photo, and words of the account
    "camtrap-dp": (CAMTRAP, ["media/"] * 4, "Camtrap DP"),
    "ecotaxa": ({"export.tsv": ECOTAXA}, [""] * 4, "EcoTaxa"),
    "label-studio": ({"project-12.csv": STUDIO}, ["", "", "day 2/", ""], "Label Studio"),
    "one-hot": ({"_classes.csv": ONE_HOT}, [""] * 4, "one column for each class"),
    "coco": ({"all.json": json.dumps(COCO)}, ["weir/"] * 4, "COCO"),
    "r": ({"labels.csv": FROM_R}, [""] * 4, "paths in 'Photo' and labels in 'Species'"),
    "flat-test": ({}, [f"train/{OTTER}"] * 2 + [f"train/{HERON}", "test/"], "folders"),
    "stations": ({}, [f"Weir/{OTTER}", f"Mill/{OTTER}", f"Mill/{HERON}", "Weir/"], "folders"),
}


def make(folder, photos, files):
    for shade, name in enumerate(photos):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 30 * shade).save(folder / name)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def by_path(photos, values):
    return dict(zip(photos.paths, values, strict=True))


@pytest.mark.parametrize("case", CASES)
def test_each_tool_gives_the_same_labels(case, tmp_path, capsys):
    files, homes, words = CASES[case]
    paths = [home + name for home, name in zip(homes, FLAT, strict=True)]
    make(tmp_path, paths, files)
    photos = read_photos(tmp_path, tmp_path / next(iter(files)) if files else None)
    assert by_path(photos, photos.labels) == dict(zip(paths, CLASSES, strict=True))
    assert not photos.skipped and ("--label-level" in " ".join(photos.notes)) == (not files)
    if case in ("camtrap-dp", "coco"):
        groups = by_path(photos, photos.extra["group"])
        assert [groups[path] for path in paths] == ["v1", "v1", "v2", "v3"]
    tell_labels(photos)
    said = capsys.readouterr().out
    assert words in said and "Ardea: 1; Lutra lutra: 2; no label: 1." in said


def test_each_split_has_its_own_metadata(tmp_path):
    files = {
        "train/metadata.jsonl": lines(
            '{"file_name": "0.png", "label": "oak"}',
            '{"file_name": "1.png", "label": ["oak", "ash"]}',
            '{"file_name": "2.png", "label": "elm"}',
        ),
        "test/metadata.csv": lines("file_name,label", "0.png,ash"),
    }
    make(tmp_path, ["train/0.png", "train/1.png", "test/0.png", "test/2.png"], files)
    expected = {"train/0.png": "oak", "train/1.png": None, "test/0.png": None, "test/2.png": None}
    one, both = (read_photos(tmp_path, tmp_path / name) for name in ("train/metadata.jsonl", "."))
    assert by_path(one, one.labels) == expected
    assert by_path(both, both.labels) == expected | {"test/0.png": "ash"}
    assert "train/1.png is 'ash' or 'oak' (row 2)" in one.notes[-1]
    assert "Not read: test/metadata.csv, train/" in read_photos(tmp_path).notes[-1]


def test_flags_settle_what_is_open(tmp_path):
    sheet = lines("file,species", 'a.png,"NA"', "b.png,mink")
    make(tmp_path, ["pear/ripe/a.png", "plum/ripe/b.png"], {"s.csv": sheet})
    assert read_photos(tmp_path).labels == ["ripe", "ripe"]
    assert set(read_photos(tmp_path, label_level=1, no_label="Plum").labels) == {"pear", None}
    assert "--no-label NA" in read_photos(tmp_path, tmp_path / "s.csv").notes[0]
    photos = read_photos(tmp_path, tmp_path / "s.csv", no_label=["NA"])
    assert set(photos.labels) == {None, "mink"} and photos.notes == ["'NA' was read as no label."]
    with pytest.raises(UserError, match="that many folders deep"):
        read_photos(tmp_path, label_level=3)


def test_the_command_says_what_it_read_and_keeps_the_burst(tmp_path, capsys):
    make(tmp_path / "in", [f"weir/{name}" for name in FLAT], {"all.json": json.dumps(COCO)})
    keys = [f"backbone={tiny_backbone(tmp_path / 'vit.safetensors')}", "image_size=14"]
    flags = ["--labels", f"{tmp_path}/in/all.json", "--no-label", "ardea", "--out", f"{tmp_path}/o"]
    assert main(["discover", f"{tmp_path}/in", *keys, *flags]) == 0
    said = capsys.readouterr().out
    assert "read from COCO, with paths in 'file_name'" in said and "lutra: 2; no label: 2" in said
    with open(tmp_path / "o/predictions.csv", encoding="utf-8-sig") as file:
        assert [row["group"] for row in csv.DictReader(file)] == ["v1", "v1", "v2", "v3"]


def test_a_12_bit_picture_embeds_like_its_copy_whatever_the_cache_held(tmp_path, monkeypatch):
    monkeypatch.setenv("HYPGCD_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "in").mkdir()
    grey = np.random.default_rng(0).integers(256, size=(20, 20))
    Image.fromarray(grey.astype(np.uint8)).save(folder / "a.png")
    Image.fromarray(np.rint(grey * 4095 / 255).astype(np.uint16)).save(folder / "b.png")
    keys = {"backbone": tiny_backbone(tmp_path / "vit.safetensors"), "image_size": 14}
    with (  # as in release 0.1.0
        mock.patch("hypgcd.data.pixels._depth", return_value=Reading(False, 16)),
        mock.patch("hypgcd.data.collection._readings", return_value={}),
    ):
        before = embed(folder, out=tmp_path / "before.npz", **keys)["X"]
    after = embed(folder, out=tmp_path / "after.npz", **keys)["X"]
    assert not np.allclose(*before, atol=0.01) and np.allclose(*after, atol=1e-5)
    assert np.array_equal(before[0], after[0])
