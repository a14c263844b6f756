"""`discover --names`, with a text model that knows colours by the pictures' own features."""

import shutil

import numpy as np
import pytest
import test_review
from test_backbone_text import tiny_siglip
from test_discover import read, write
from test_review import HOSTILE, sort_photos

from hypgcd import CategoryDiscovery, Review, UserError, discover, embed, load_model
from hypgcd.app import proposals
from hypgcd.backbone.cache import embed_images
from hypgcd.backbone.network import load_backbone
from hypgcd.data.collection import Images

first, home = test_review.first, test_review.home  # fixtures
NAMES = ["red", "green", "blue", "yellow", HOSTILE]


def propose(home, names=NAMES):
    """Run with a list. Each name's vector points from the mean picture to that of its colour."""
    tiny_siglip(model := home / "siglip")
    images = Images.from_files([home / f"photos/{i}-00.png" for i in range(5)])
    x = embed_images(load_backbone(model, 224, 0), images, "whole").numpy()
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    rows = np.linalg.pinv(np.column_stack([x, np.ones(5)])) @ (14 * np.eye(5) - 8)
    vectors = dict(zip(NAMES, rows.T.astype("f"), strict=True))
    (home / "names.txt").write_text("\n".join(names))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proposals, "embed_names", lambda ns, _: np.array([vectors[n] for n in ns]))
        sort_photos(home, clusters=5, names=home / "names.txt", text_model=str(model))


def best(review):
    return {g["name"]: [each["name"] for each in g["proposed"]][:1] for g in review.groups()}


def test_a_proposal_is_shown_everywhere_and_is_no_label(home):
    propose(home)
    review, table = Review(home / "result"), read(home / "result/predictions.csv")
    none = {"blue": [], "green": [], "red": []}
    assert best(review) == {"new-001": ["yellow"], "new-002": [HOSTILE]} | none
    assert all(p["score"] >= 0.01 for group in review.groups() for p in group["proposed"])
    assert table["photos/3-00.png"]["label"] == "new-001" and not review.state()["undo"]
    assert table["photos/3-00.png"]["proposed_names"].startswith("yellow (")
    assert not table["photos/0-20.png"]["proposed_names"]
    report = (home / "result/report.html").read_text()
    assert "<b>yellow</b>" in report and HOSTILE not in report
    assert not (home / "result/model/names.npz").exists()

    review.name("new-001", "yellow")
    review.refit()
    assert best(review) == {"new-002": [HOSTILE], "yellow": []} | none
    sort_photos(home, clusters=5)  # keeps the list
    assert best(Review(home / "result")) == best(review) and best(review)["new-002"] == [HOSTILE]
    shutil.rmtree(home / "photos")
    sort_photos(home, clusters=5)
    assert not any(best(Review(home / "result")).values())


def test_a_pasted_list_of_proposals_is_no_name(home):
    propose(home)
    rows = read(table := home / "result/predictions.csv")
    rows["photos/3-00.png"]["label"] = rows["photos/3-00.png"]["proposed_names"]
    write(table, list(rows.values()))
    review = Review(home / "result")
    assert "list of proposals" in review.state()["notes"][0] and len(review.groups()) == 5


def test_a_proposal_says_if_it_would_merge(home):
    propose(home)
    review = Review(home / "result")
    review.name("red", "Yellow")
    assert [group["proposed"][0]["merges"] for group in review.groups()[:2]] == [True, False]


def test_nothing_is_proposed_if_nothing_fits(home):
    propose(home, NAMES[:4])
    assert best(Review(home / "result"))["new-002"] == []


def test_what_is_missing_is_named(home, monkeypatch):
    (names := home / "names.txt").write_text("red")
    with pytest.raises(UserError, match="goes with --names"):
        sort_photos(home, text_model="x")
    monkeypatch.setattr("hypgcd.backbone.text.find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"pip install \".\[names\]\""):
        sort_photos(home, names=names)
    shutil.rmtree(home / "photos")
    with pytest.raises(UserError, match="needs the photos"):
        sort_photos(home, names=names)


@pytest.mark.parametrize("embedded", [False, True])
def test_names_inform_their_own_backbones_groups_and_remain_guesses(home, monkeypatch, embedded):
    taught, fit = [], CategoryDiscovery.fit

    def spy(self, X, y=None, groups=None):
        taught.append(int(y.max()) + 1)
        return fit(self, X, y, groups)

    monkeypatch.setattr(CategoryDiscovery, "fit", spy)
    propose(home)
    assert max(taught) == 3
    taught.clear()
    embed(home / "photos", out=home / "own.npz", backbone=home / "siglip")
    source, keys = (
        (home / "own.npz", {}) if embedded else (home / "photos", {"backbone": home / "siglip"})
    )
    discover(source, home / "labels.csv", out=home / "result", clusters=5, **keys)
    review = Review(home / "result")
    assert taught[0] == 5 and len(review.groups()) == 5
    assert sorted(best(review).values()) == [[], [], [], [HOSTILE], ["yellow"]]
    row = read(home / "result/predictions.csv")["3-00.png"]
    assert row["label"].startswith("new-") and not review.state()["undo"]
    assert load_model(home / "result/model").class_names == ["blue", "green", "red"]
    review.refit()
    assert taught[-1] == 5 and sum(group["new"] for group in review.groups()) == 2
