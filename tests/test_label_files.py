"""Labels and pictures as other tools write them, followed all the way to the result."""

import csv
import json
import random
import subprocess
import sys
import zipfile
from unittest import mock

import numpy as np
import openpyxl
import pytest
from PIL import Image

from hypgcd import embed
from hypgcd.backbone.network import tiny_backbone
from hypgcd.basics import UserError
from hypgcd.cli import main
from hypgcd.data.datasets import load_dataset
from hypgcd.data.folders import find_images, relative_name
from hypgcd.data.pixels import Scaling
from hypgcd.labels.boxes import read_boxes
from hypgcd.labels.reading import label_files, read_labels, read_row_labels
from hypgcd.labels.sheets import LabelOptions
from hypgcd.training.recipes import resolve
from hypgcd.training.runs import load_problem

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
ADDAX = lines(
    "absolute_path,relative_path,data_type,label,confidence,human_verified",
    *(
        f"E:/x,{FLAT[i]},img,{c or 'Ardea'},{'NA' if c else 0.9},{bool(c)}"
        for i, c in enumerate(CLASSES)
    ),
)
MEGADETECTOR = {
    "detection_categories": {"1": "animal", "4": "Lutra lutra"},
    "classification_categories": {"0": "Ardea", "1": "Sus"},
    "images": [
        {"file": file, "detections": detections, "manually_checked": file != FLAT[3]}
        for file, detections in zip(
            FLAT,
            [
                [{"category": "4", "conf": 1}, {"category": "1", "conf": 1}],
                [{"category": "4", "conf": 1}, {"category": "2", "conf": 0.1}],
                [{"category": "1", "conf": 1, "classifications": [["1", 0.1], ["0", 0.9]]}],
                [{"category": "4", "conf": 1}],
            ],
            strict=True,
        )
    ],
}
CVAT = f"""<annotations><version>1.1</version><meta><label><name>Sus</name></label></meta>
    <image name="{FLAT[0]}"><tag label="Lutra lutra" source="manual"/></image>
    <image name="{FLAT[1]}"><polygon label="Lutra lutra" source="semi-auto"/></image>
    <image name="{FLAT[2]}"><box label="Ardea"/><box label="Sus" source="auto"/></image>
    <image name="{FLAT[3]}"><tag label="Ardea" source="auto"/></image></annotations>"""
FIFTYONE = {
    "classes": ["Lutra lutra", "Ardea"],
    "labels": {
        "DSC 11": 0.0,
        "DSC 12": {"label": 0, "confidence": None},
        "DSC 13": [{"label": "Ardea", "bounding_box": [0, 0, 1, 1]}],
        "DSC 14": {"label": 1, "confidence": 0.8},
    },
}
OTTER, HERON = "Lutra lutra/", "Ardea/"
CASES = {  # the files of labels, the folder of each photo, and words of the account
    "camtrap-dp": (CAMTRAP, ["media/"] * 4, "Camtrap DP"),
    "ecotaxa": ({"export.tsv": ECOTAXA}, [""] * 4, "EcoTaxa"),
    "label-studio": ({"project-12.csv": STUDIO}, ["", "", "day 2/", ""], "Label Studio"),
    "one-hot": ({"_classes.csv": ONE_HOT}, [""] * 4, "one column for each class"),
    "coco": ({"all.json": json.dumps(COCO)}, ["weir/"] * 4, "COCO"),
    "r": ({"labels.csv": FROM_R}, [""] * 4, "paths in 'Photo' and labels in 'Species'"),
    "addaxai": ({"results_detections.csv": ADDAX}, [""] * 4, "labels in 'label'"),
    "megadetector": ({"md.json": json.dumps(MEGADETECTOR)}, [""] * 4, "MegaDetector"),
    "cvat": ({"annotations.xml": CVAT}, ["images/default/"] * 4, "CVAT"),
    "fiftyone": ({"labels.json": json.dumps(FIFTYONE)}, ["data/"] * 4, "FiftyOne"),
    "no-label": ({}, [OTTER, OTTER, HERON, "no_label/"], "folders"),
    "flat-test": ({}, [f"train/{OTTER}"] * 2 + [f"train/{HERON}", "test/"], "folders"),
    "stations": ({}, [f"Weir/{OTTER}", f"Mill/{OTTER}", f"Mill/{HERON}", "Weir/"], "folders"),
}


def make(folder, photos, files):
    for shade, name in enumerate(photos):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), 30 * shade).save(folder / name)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def read(folder, sheet=None, **options):
    """Return what was found, and the label of each photo in a folder by its path."""
    names = [relative_name(file, folder) for file in find_images(folder)[0]]
    options = LabelOptions(**options)
    found = label_files(
        names, folder, sheet and read_labels(folder / sheet, options, folder), options
    )
    return found, dict(zip(names, found.labels, strict=True))


def entries_of(folder, files, **options):
    """Write the files and read the first; return each path's names as they were written."""
    make(folder, [], {n: c if isinstance(c, str) else json.dumps(c) for n, c in files.items()})
    found = {}
    for entry in read_labels(folder / next(iter(files)), LabelOptions(**options)).entries:
        found[entry.path] = sorted({*found.get(entry.path, []), *entry.labels} - {""})
    return found


@pytest.mark.parametrize("case", CASES)
def test_each_tool_gives_the_same_labels_to_discover_and_to_training(case, tmp_path):
    files, homes, words = CASES[case]
    paths = [home + name for home, name in zip(homes, FLAT, strict=True)]
    make(tmp_path, paths, files)
    found, labels = read(tmp_path, next(iter(files), None))
    assert labels == dict(zip(paths, CLASSES, strict=True)) and words in found.how
    if case in ("camtrap-dp", "coco"):
        assert found.groups == ["v1", "v1", "v2", "v3"]
    if files:
        data = load_dataset(tmp_path / next(iter(files)))
        truth = {
            n: data.class_names[c]
            for n, c in zip(data.train.names, data.truth, strict=True)
            if c >= 0
        }
        assert truth == {str(tmp_path / path): label for path, label in labels.items() if label}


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
    found, labels = read(tmp_path, "train/metadata.jsonl")
    assert labels == expected and "train/1.png is 'ash' or 'oak' (row 2)" in found.notes[-1]
    assert read(tmp_path, ".")[1] == expected | {"test/0.png": "ash"}
    assert "Not read: test/metadata.csv, train/" in read(tmp_path)[0].notes[-1]
    assert "only test images: ash." in " ".join(load_dataset(tmp_path).notes)
    (tmp_path / "test/metadata.csv").write_text("file_name,label\n0.png,oak")
    data = load_dataset(tmp_path)
    assert data.class_names == ["oak"] and data.test_truth.tolist() == [0]


def test_camtrap_dp_joins_files_and_events(tmp_path):
    media = lines(
        "mediaID,deploymentID,timestamp,filePath,fileName,fileMediatype",
        "1,east,2024-03-01T10:00:00+01:00,east/a.jpg,a.jpg,image/jpeg",
        "2,east,2024-03-01T10:00:05+01:00,east/b.jpg,b.jpg,image/jpeg",
        "3,west,2024-03-01T10:00:02+01:00,https://host/3/file,a.jpg,image/jpeg",
        "4,east,2024-03-01T10:00:06+01:00,east/d.jpg,d.jpg,image/jpeg",
    )
    seen = lines(
        "observationID,deploymentID,mediaID,eventID,eventStart,eventEnd,observationType,"
        "scientificName,classificationMethod",
        "1,east,NA,x,2024-03-01T09:00:00Z,2024-03-01T09:00:05Z,animal,Lynx lynx,human",
        "2,east,2,x,,,blank,,human",
        "3,east,1,x,,,animal,Felis catus,machine",
        "4,west,3,y,,,animal,Sus scrofa,",
        "5,east,4,z,,,animal,NA,human",
        "6,east,4,z,,,animal,Lynx,human",
    )
    package = {"resources": [{"name": n, "path": f"{n}.csv"} for n in ("media", "observations")]}
    files = {"observations.csv": seen, "media.csv": media, "datapackage.json": json.dumps(package)}
    make(tmp_path, ["east/a.jpg", "east/b.jpg", "east/d.jpg", "west/a.jpg"], files)
    for name in files:
        found, _ = read(tmp_path, name)
        assert found.labels == ["Lynx lynx", "blank", None, "Sus scrofa"]
        assert found.groups == ["x", "x", "z", "y"] and "whole sequence: 1." in found.notes[-1]
    (tmp_path / "media.csv").unlink()
    with pytest.raises(UserError, match=r"media\.csv is missing"):
        read(tmp_path, "observations.csv")


WILDLIFE = "identified_by,wi_taxon_id,class,order,family,genus,species,common_name"
TIT = "Ana,1,Aves,Passeriformes,Paridae,Parus,major,Great Tit"
BIRD, REPTILE = "Ana,2,Aves,,,,,Bird", "Ana,3,Reptilia,,,,,Reptile"


@pytest.mark.parametrize("layout", ["{place}/DCIM/{name}", "deployment/7/{id}.JPG"])
def test_wildlife_insights_tells_deployments_and_ranks_apart(tmp_path, layout):
    rows = [
        ("Weir", "1.JPG", TIT, "Great Tit"),
        ("Mill", "1.JPG", REPTILE, "Reptile"),
        ("Mill", "2.JPG", BIRD, None),
        ("Mill", "3.JPG", "Ana,4,,,,,,Blank", "Blank"),
        ("Mill", "4.JPG", "Ana,5,,,,,,Animal", None),
        ("Mill", "5.JPG", TIT.replace("Ana", "Computer vision"), None),
        ("Dam", "5.JPG", TIT, "not downloaded"),
    ]
    table = lines(
        f"deployment_id,image_id,filename,location,{WILDLIFE}",
        *(
            f"{p},u{i},{n},gs://b/deployment/7/u{i}.JPG,{seen}"
            for i, (p, n, seen, _) in enumerate(rows)
        ),
    )
    expected = {
        layout.format(place=place, name=name, id=f"u{i}"): label
        for i, (place, name, _, label) in enumerate(rows[:-1])
    }
    make(tmp_path, expected, {"images.csv": table})
    assert read(tmp_path, "images.csv")[1] == expected


def test_a_name_that_two_deployments_share_labels_no_loose_photo(tmp_path):
    rows = [f"Weir,1.JPG,{TIT}", "Mill,1.JPG,Computer vision,,,,,,,", f"Mill,2.JPG,{TIT}"]
    make(
        tmp_path, ["1.JPG", "2.JPG"], {"i.csv": lines(f"deployment_id,filename,{WILDLIFE}", *rows)}
    )
    found, _ = read(tmp_path, "i.csv")
    assert found.labels == [None, "Great Tit"] and "in a folder 'Weir'" in found.left_out[0]


def test_a_sequences_label_goes_to_its_first_frame_and_yields_to_a_frames_own(tmp_path):
    frames = [f"{n}.jpg" for n in range(4)]
    coco = {
        "images": [
            {"id": n, "file_name": f"{n}.jpg", "seq_id": "ab"[n // 2]} for n in (1, 3, 0, 2)
        ],
        "categories": [{"id": 0, "name": "empty"}, {"id": 1, "name": "Great Tit"}],
        "annotations": [
            *(
                {"image_id": n, "category_id": 1, "sequence_level_annotation": True}
                for n in range(4)
            ),
            {"image_id": 3, "category_id": 0},
            {"image_id": 0, "category_id": 0, "score": 0.9},
        ],
    }
    files = {
        "coco.json": json.dumps(coco),
        "sequences.csv": lines(f"deployment_id,sequence_id,{WILDLIFE}", f"d,a,{TIT}", f"d,b,{TIT}"),
        "images.csv": lines(
            "deployment_id,image_id,sequence_id,filename,location",
            *(f"d,u{n},{'ab'[n // 2]},{n}.jpg," for n in range(4)),
        ),
    }
    make(tmp_path, frames, files)
    for name in files:
        found, _ = read(tmp_path, name)
        last = "empty" if name == "coco.json" else None
        assert found.labels == ["Great Tit", None, "Great Tit", last]
        assert found.groups == list("aabb") and "first frame only" in found.notes[-1]
        assert found.shared == dict.fromkeys(frames[: 3 if last else 4], "Great Tit")
    data = load_dataset(tmp_path / "images.csv")
    assert sorted(data.train.names) == [str(tmp_path / name) for name in frames[::2]]
    blank = files["sequences.csv"].replace(f"b,{TIT}", "b,Ana,4,,,,,,Blank")
    make(tmp_path, [], {"sequences.csv": blank})
    assert read(tmp_path, "images.csv")[0].labels == ["Great Tit", None, "Blank", "Blank"]


def test_training_labels_or_hides_a_burst_whole(tmp_path):
    coco = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "seq_id": "ab"[n // 2]} for n in range(4)],
        "categories": [{"id": 1, "name": "Great Tit"}],
        "annotations": [{"image_id": n, "category_id": 1} for n in range(4)],
    }
    make(tmp_path, [f"{n}.jpg" for n in range(4)], {"coco.json": json.dumps(coco)})
    for seed in range(4):  # no frame is scored whose sibling was given
        data = load_dataset(tmp_path / "coco.json", split_seed=seed)
        assert sorted(np.array(data.train.groups)[data.y >= 0]) in (["a", "a"], ["b", "b"])


def test_training_chooses_columns_and_spellings_as_discover_does(tmp_path):
    rows = [f"{n}.png,{3 - n}.png,fly,{name}" for n, name in enumerate(["AA", "Aa", "NA", "?"])]
    make(tmp_path, [f"{n}.png" for n in range(4)], {"s.csv": lines("old,new,class,species", *rows)})
    with pytest.raises(UserError, match=r"--path-column .* as a key"):
        load_dataset(tmp_path / "s.csv")
    keys = {"path_column": 2, "label_column": "species", "exact_labels": True, "no_label": ["?"]}
    data = load_problem(resolve("gcd-lorentz", dataset=str(tmp_path / "s.csv"), **keys))
    names = [*data.class_names, None]
    truth = {path[-5]: names[c] for path, c in zip(data.train.names, data.truth, strict=True)}
    assert truth == {"3": "AA", "2": "Aa", "1": "NA", "0": None}
    assert (
        load_dataset(
            tmp_path / "s.csv", known_classes=["Aa"], **keys | {"path_column": "new"}
        ).class_names[0]
        == "Aa"
    )


def test_label_studio_gives_the_same_in_every_form(tmp_path):
    def answer(*names, **more):
        return {"result": [{"from_name": "flaw", "value": {"choices": list(names)}}]} | more

    paths = ["/data/local-files/?d=my%20site/a.jpg", "https://host/b.jpg?key=1", "c.jpg", "d.jpg"]
    work = [
        [answer("dent")] * 2,
        [answer("dent", "chip")],
        [answer("chip", was_cancelled=True)],
        [],
    ]
    tasks = [
        {"data": {"image": path, "flaw": "x"}, "annotations": done, "predictions": [answer("chip")]}
        for path, done in zip(paths, work, strict=True)
    ]
    cells = ["dent", {"choices": ["dent", "chip"]}, None, None]
    short = [
        {"annotation_id": 1, "annotator": 1, "image": path, "flaw": cell}
        for path, cell in zip(paths, cells, strict=True)
    ]
    table = lines(
        "annotation_id,annotator,flaw,image,was_cancelled",
        f'1,1,"[{{""x"": 5, ""rectanglelabels"": [""dent""]}}]",{paths[0]},False',
        f'2,1,"{{""choices"": [""dent"", ""chip""]}}",{paths[1]},False',
        "3,1,chip,c.jpg,True",
        ",,,d.jpg,",
    )
    expected = dict(zip(paths, [["dent"], ["chip", "dent"], [], []], strict=True))
    for file in ({"a.json": tasks}, {"a.json": short}, {"a.csv": table}):
        assert entries_of(tmp_path, file) == expected


def test_a_models_guess_is_no_label_wherever_it_stands(tmp_path):
    def coco(key):
        given = [{"image_id": 0, "category_id": 2}, {"image_id": 1, "category_id": 2, key: 0.9}]
        images = [{"id": 0, "file_name": "a.jpg"}, {"id": 1, "file_name": "b.jpg"}]
        return {"a.json": COCO | {"images": images, "annotations": given}}

    faint = {"category": "2", "conf": 0.02}
    checked = {
        "detection_categories": {"2": "person", "4": "Ardea"},
        "images": [
            {"file": file, "manually_checked": True, "detections": [faint, *more]}
            for file, more in [("a.jpg", [{"category": "4", "conf": 0.9}]), ("b.jpg", [])]
        ],
    }
    for file in [*map(coco, ("score", "conf", "confidence")), {"a.json": checked}]:
        assert entries_of(tmp_path, file) == {"a.jpg": ["Ardea"], "b.jpg": []}
    ranks = ECOTAXA.replace("category", "hierarchy")
    found = entries_of(tmp_path, {"a.tsv": ranks}, label_column="object_annotation_hierarchy")
    assert found == {path: [c] if c else [] for path, c in zip(FLAT, CLASSES, strict=True)}


def test_a_label_stays_with_its_camera(tmp_path):
    names = ["A/1.jpg", "B/1.jpg", "B/2.jpg"]
    for text in [
        "RootFolder,File,RelativePath,Species\nA,1.jpg,,fox\nA,2.jpg,,deer",
        "Station,File,Species\nA,1.jpg,fox\nC,2.jpg,deer\nB,1.jpg,\n,A/1.jpg,fox",
        "relative_path,absolute_path,label\n1.jpg,/x/A/1.jpg,fox\n1.jpg,/x/C/1.jpg,deer",
    ]:
        (tmp_path / "t.csv").write_text(text)
        found = label_files(names, tmp_path, read_labels(tmp_path / "t.csv"))
        assert found.labels == ["fox", None, None] and "is missing" in found.notes[0]


def test_further_columns_take_no_label_away(tmp_path):
    for text in [
        "file,camera,label\na.jpg,1,0\nb.jpg,1,1",
        "file,site,camera,label\na.jpg,0,1,0\nb.jpg,1,0,1",
        "file,station,label\na.jpg,North,0\na.jpg,north,0\nb.jpg,North,1",
        "absolute_path,relative_path,label\n/x/a.jpg,0/a.jpg,0\n/x/b.jpg,1/b.jpg,1",
        "file,label,body_score,checked\na.jpg,0,3.5,\nb.jpg,1,2.0,yes",
        "filename,label,File Name\na.jpg,0,a.jpg\nb.jpg,1,b.jpg",
        "file,0,1,2,age,deployment\na.jpg,1,0,0,NA,weir\nb.jpg,0,1,0,7,weir",
    ]:
        (tmp_path / "t.csv").write_text(text)
        found = label_files(["0/a.jpg", "1/b.jpg"], tmp_path, read_labels(tmp_path / "t.csv"))
        assert found.labels == ["0", "1"], text


def test_a_frames_own_observation_keeps_its_events_species_off(tmp_path):
    rows = [",animal,Vulpes vulpes,human,", "m0,blank,,human,", "m1,unknown,,human,"]
    rows += ["m2,animal,,human,", "m3,animal,Meles meles,,0.41", "m4,animal,Meles meles,human,0.9"]
    (tmp_path / "observations.csv").write_text(
        "observationID,eventID,mediaID,observationType,scientificName,classificationMethod,"
        "classificationProbability\n" + lines(*(f"o{i},e,{row}" for i, row in enumerate(rows)))
    )
    media = (f"m{i},e,{i}.jpg" for i in range(5))
    (tmp_path / "media.csv").write_text(lines("mediaID,eventID,filePath", *media))
    for column in (None, "scientificName"):
        sheet = read_labels(tmp_path / "observations.csv", LabelOptions(label_column=column))
        found = label_files([f"{i}.jpg" for i in range(5)], tmp_path, sheet)
        assert found.labels == ["blank", None, "Vulpes vulpes", "Vulpes vulpes", "Meles meles"]


def test_addaxai_gives_its_verified_detections_and_their_boxes(tmp_path):
    def box(conf, x, kind, verified):
        found = {"category": "1", "conf": conf, "bbox": [x, 0, 0.25, 0.5], "verified": verified}
        return found | {"classifications": [[kind, 1]]}

    images = [
        {"detections": [box(0.9, 0, "2", True), box(0.1, 0.5, "1", True)]},
        {"detections": [box(0.9, 0.25, "1", False)]},
        {"detections": [box(0.9, 0, "2", True)]},
        {"detections": [], "manually_checked": True},
    ]
    names, path = [f"{i}.jpg" for i in range(4)], tmp_path / "addaxai-recognitions.json"
    document = {
        "images": [image | {"file": name} for image, name in zip(images, names, strict=True)],
        "detection_categories": {"1": "animal"},
        "classification_categories": {"1": "fox", "2": "false detection"},
    }
    path.write_text(json.dumps(document))
    assert label_files(names, tmp_path, read_labels(path)).labels == ["fox", None, None, "empty"]
    assert [b and b[0] for b in read_boxes(path, names, tmp_path, [])] == [0.5, 0.25, None, None]


def test_what_could_be_read_in_two_ways_is_not_guessed(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_text(text)
        sheet = read_labels(tmp_path / name, LabelOptions(**options))
        return label_files(["a.jpg", "b.jpg"], tmp_path, sheet, LabelOptions(**options))

    with pytest.raises(UserError, match="whether the label is in 'Art'"):
        read("t.csv", "File,Art,Adult,Young,Unknown\na.jpg,fox,1,0,0\nb.jpg,deer,0,1,0")
    with pytest.raises(UserError, match="--path-column"):
        read("t.csv", "File,Species,File,Species\na.jpg,fox,b.jpg,deer", label_column="4")
    assert read("_classes.csv", "filename, fox\na.jpg, 1\nb.jpg, 0").labels == ["fox", None]
    image = '<image name="a.jpg"><tag label="night"/><box label="fox"/></image>'
    cvat = "a.xml", f"<annotations>{image}</annotations>"
    assert read(*cvat).labels[0] is None and read(*cvat, no_label=["night"]).labels[0] == "fox"
    with pytest.raises(UserError, match="no attribute 'speceis'"):
        read(*cvat, label_column="speceis")
    guess = {"image_id": 1, "category_id": 2, "attributes": {"score": 0.31}}
    coco = COCO | {"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [guess]}
    assert read("a.json", json.dumps(coco)).labels[0] is None


def test_a_damaged_sidecar_is_listed(tmp_path):
    xmp = '<x xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><li>fox</li></dc:subject></x>'
    (tmp_path / "a.xmp").write_text(xmp)
    (tmp_path / "b.xmp").write_text(xmp[:-9])
    found = label_files(["a.jpg", "b.jpg", "c.jpg"], tmp_path, None, LabelOptions(keywords=True))
    assert found.labels == ["fox", None, None] and found.notes[0].endswith("damaged: b.jpg.")


def test_an_attribute_of_cvat_that_nobody_set_is_no_label(tmp_path):
    image = '<image name="{}"><tag label="fox"><attribute name="Sex">{}</attribute></tag></image>'
    images = image.format("a.jpg", "male") + image.format("b.jpg", "__undefined__")
    make(tmp_path, ["a.jpg", "b.jpg"], {"a.xml": f"<annotations>{images}</annotations>"})
    assert read(tmp_path, "a.xml", label_column="sex")[0].labels == ["male", None]


def test_ranks_are_known_however_they_are_written(tmp_path):
    rows = ["a.jpg,Ana,1,Aves,P,P,Parus,minor,", f"b.jpg,{BIRD.replace('Aves', 'AVES')}"]
    found = entries_of(tmp_path, {"images.csv": lines(f"filename,{WILDLIFE}", *rows)})
    assert found == {"a.jpg": ["Parus minor"], "b.jpg": []}
    make(tmp_path, [f"media/{name}" for name in FLAT], CAMTRAP)
    for name, label in [("Lutra sp.", None), ("Mammalia", "Mammalia")]:
        seen = CAMTRAP["observations.csv"].replace("Ardea", name)
        make(tmp_path, [], {"observations.csv": seen})
        found, _ = read(tmp_path, "observations.csv")
        assert found.labels[2] == label and name in " ".join(found.notes)


def test_a_sequence_starts_at_its_lowest_number(tmp_path):
    coco = COCO | {
        "images": [{"id": n, "file_name": f"{n}.jpg", "seq_id": "a"} for n in (9, 10)],
        "annotations": [
            {"image_id": n, "category_id": 2, "sequence_level_annotation": True} for n in (9, 10)
        ],
    }
    make(tmp_path, ["9.jpg", "10.jpg"], {"a.json": json.dumps(coco)})
    assert read(tmp_path, "a.json")[1] == {"9.jpg": "Ardea", "10.jpg": None}


def test_a_missing_value_takes_no_class_with_it(tmp_path):
    sheet = lines("url,kind", "https://host/a.png?key=1,NA", "https://host/b.png?key=2,Na")
    make(tmp_path, ["a.png", "b.png"], {"s.csv": sheet})
    assert read(tmp_path, "s.csv")[0].labels == [None, "Na"]


def test_several_labels_are_all_passed_on(tmp_path):
    records = zip("abc", (3.0, [3, 4], -1), strict=True)
    for file in [
        {
            "metadata.jsonl": lines(
                *(json.dumps({"file_name": f"{n}.png", "label": x}) for n, x in records)
            )
        },
        {
            "a.json": "\n".join(
                ['{"path": "a.png", "y": 3}', '{"path": "b.png", "y": [3, 4]}', '{"path": "c.png"}']
            )
        },
        {"_classes.csv": "filename, 3, 4, label\na.png, 1, 0, 0\nb.png, 1, 1, 0\nc.png, 0, 0, 0"},
        {"a.jsonl": [{"path": "a.png", "y": 3}, {"path": "b.png", "y": [3, 4]}, {"path": "c.png"}]},
        {"metadata.csv": "file_name,label\na.png,3\nb.png,\"['3', '4']\"\nc.png,-1"},
        {"a.csv": "file,labels\na.png,['3']\nb.png,\"['3', '4']\"\nc.png,[]"},
        {"a.csv": "3;4;split;file\nx;;train;a.png\nyes;X;train;b.png\nNA;NA;test;c.png"},
        {"a.csv": ",image,3,4\n0,a.png,1.0,0.0\n1,b.png,TRUE,1\n2,c.png,0,"},
        {
            "labels.json": {
                "classes": None,
                "labels": {"a.png": "3", "b.png": ["3", "4"], "c.png": None},
            }
        },
    ]:
        assert entries_of(tmp_path, file) == {"a.png": ["3"], "b.png": ["3", "4"], "c.png": []}


def test_what_holds_no_labels_is_refused_with_the_cause(tmp_path):
    unchecked = {"images": [{"file": "a.jpg", "detections": []}], "detection_categories": {}}
    for file, cause in [
        ({"metadata.csv": "file_name,text\na.jpg,A fox at night"}, "captions"),
        ({"a.json": unchecked}, "only guesses.*--boxes"),
        ({"a.json": {"predictions": [{"filepath": "a.jpg"}]}}, "SpeciesNet"),
        ({"a.csv": "classification_id,annotations,subject_ids\n1,[],9"}, "Zooniverse.*Aggregate"),
        ({"a.xml": "<annotations><track/></annotations>"}, "CVAT for images"),
        (
            {"a.xml": "<annotation><filename>a.jpg</filename></annotation>"},
            "none of Camtrap DP, COCO",
        ),
        ({"a.json": [["a.jpg", "fox"]]}, "no table or list of records"),
        ({"a.csv": "id,file\n7,a.jpg\n8,b.jpg"}, "add --label-column 'id'"),
        ({"labels.json": {"classes": ["fox"], "labels": {"a": 1}}}, "no index into its 1 classes"),
        ({"a.xml": "<annotations>"}, "not valid XML"),
        ({"a.json": {"images": [], "categories": [{"id": 1}]}}, "lacks 'name'"),
        ({"a.json": '{"images": ['}, "not valid JSON"),
        ({"a.jsonl": '{"file_name": "a.jpg"}\n{"file'}, "line 2"),
    ]:
        with pytest.raises(UserError, match=cause):
            entries_of(tmp_path, file)
    make(tmp_path, [], {"rows.json": '[{"label": "fox"}]'})
    with pytest.raises(UserError, match="without names take their labels from CSV"):
        read_row_labels(tmp_path / "rows.json", 1)


@pytest.mark.parametrize("word", ["NA", "NaN", "nan", "None", "NULL", "<NA>", "n/a"])
def test_a_missing_value_is_no_class_unless_the_user_says_so(tmp_path, word):
    sheet = lines("file,label", "a.png,a", "b.png,A", f"c.png,{word}", "d.png,")
    make(tmp_path, [f"{name}.png" for name in "abcde"], {"s.csv": sheet})
    assert read(tmp_path, "s.csv")[0].labels == ["a", "A", None, None, None]
    assert read(tmp_path, "s.csv", exact_labels=True)[0].labels == ["a", "A", word, None, None]


def test_flags_settle_what_is_open(tmp_path):
    sheet = lines("file,species", 'a.png,"NA"', "b.png,mink")
    keyword = '<subject xmlns="http://purl.org/dc/elements/1.1/"><Bag><li>wasp</li></Bag></subject>'
    files = {"s.csv": sheet, "pear/ripe/a.png.xmp": f"<RDF>{keyword}</RDF>"}
    make(tmp_path, ["pear/ripe/a.png", "plum/ripe/b.png"], files)
    found, _ = read(tmp_path)
    assert found.labels == ["ripe", "ripe"] and "--keywords" in found.notes[-1]
    assert read(tmp_path, keywords=True)[0].labels == ["wasp", None]
    assert read(tmp_path, label_level=1, no_label="Plum")[0].labels == ["pear", None]
    found, _ = read(tmp_path, "s.csv")
    assert found.labels == ["NA", "mink"] and "--no-label NA" in found.notes[0]
    found, _ = read(tmp_path, "s.csv", no_label=["NA"])
    assert found.labels == [None, "mink"] and found.notes == ["'NA' was read as no label."]
    for options, cause in [
        ({"label_level": 3}, "that many folders deep"),
        ({"keywords": "Species"}, "keyword under 'Species'"),
        ({"keywords": True, "sheet": "s.csv"}, "Give one"),
    ]:
        with pytest.raises(UserError, match=cause):
            read(tmp_path, **options)


def damaged(value, generator):
    """Return a copy of a JSON value in which one part has another type."""
    if isinstance(value, dict | list) and value and generator.random() < 0.85:
        key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = damaged(value[key], generator)
        return value
    return generator.choice([None, 7, "x", [], [[1]], {}, {"a": None}])


def test_damaged_json_is_read_or_refused_but_never_crashes(tmp_path):
    generator, refused = random.Random(0), 0
    for document in [COCO, MEGADETECTOR, FIFTYONE] * 100:
        (tmp_path / "a.json").write_text(json.dumps(damaged(document, generator)))
        try:
            label_files(FLAT, tmp_path, read_labels(tmp_path / "a.json"))
        except UserError:
            refused += 1
    assert 50 < refused < 300


UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from hypgcd.labels.reading import read_labels

resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in sorted(Path(sys.argv[1]).iterdir()):
    try:
        print(path.name, read_labels(path).entries[0].labels)
    except ValueError as error:
        print(path.name, error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_huge_tables_in_small_files_are_read_or_refused_under_a_cap(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["a.jpg", "fox"])
    for place in ("XFD1", "XFD1048576"):
        book.active[place].number_format = "0.00"
    book.save(tmp_path / "corner.xlsx")
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "stray.xlsx")
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.infolist()[0].file_size = 2 * 10**9
    with open(tmp_path / "long.csv", "wb") as file:
        file.truncate(2 * 10**9)
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    files = {
        "keys.json": json.dumps([{f"key {n}": n} for n in range(20_000)]),
        "nested.json": "[" * 100_000,
        "ragged.csv": "a.jpg" + ",x" * 30_000 + "\nb.jpg,fox" * 20_000,
        "entities.xml": f'<!DOCTYPE a [<!ENTITY e0 "text">{entities}]><a>&e9;</a>',
    }
    make(tmp_path, [], files)
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP, tmp_path], capture_output=True, text=True
    )
    said = dict(line.split(" ", 1) for line in done.stdout.splitlines())
    assert done.returncode == 0, done.stderr
    assert said.pop("corner.xlsx") == "['fox']" and "too deeply" in said.pop("nested.json")
    assert len(said) == 6 and all("limit" in text for text in said.values()), said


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
        mock.patch("hypgcd.data.pixels._depth", return_value=Scaling(False, 16)),
        mock.patch("hypgcd.data.collection.write_notes"),
    ):
        before = embed(folder, out=tmp_path / "before.npz", **keys)["X"]
    after = embed(folder, out=tmp_path / "after.npz", **keys)["X"]
    assert not np.allclose(*before, atol=0.01) and np.allclose(*after, atol=1e-5)
    assert np.array_equal(before[0], after[0])
