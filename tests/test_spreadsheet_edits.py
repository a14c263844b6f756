"""What a person does to `predictions.csv` in a spreadsheet, while the result moves on."""

import shutil
import subprocess

import pytest
import test_review
from test_discover import read, write
from test_review import row, sizes, sort_photos, standing

from hypgcd import Review, UserError, discover
from hypgcd.app import quality
from hypgcd.app import review as session

first, home, review = test_review.first, test_review.home, test_review.review  # fixtures


@pytest.fixture(autouse=True)
def no_audit(monkeypatch):
    monkeypatch.setattr(quality, "audit", lambda *_, **__: None)  # most of a run's time


class Spreadsheet:
    """Holds the table as it was when it was opened."""

    def __init__(self, review):
        self.file = review.folder / "predictions.csv"
        self.rows = {path[-8:-4]: cells for path, cells in read(self.file).items()}

    def save(self, photo=None, **cells):
        self.rows.get(photo, {}).update(cells)
        write(self.file, [dict.fromkeys(cells, "") | row for row in self.rows.values()])

    def replace_all(self, names):
        for cells in self.rows.values():
            cells.update({column: names[c] for column, c in cells.items() if c in names})


def test_the_untouched_cells_of_an_old_table_reverse_nothing(review):
    sheet = Spreadsheet(review)
    review.label([row(review, "0-03")], "red")
    review.name("new-001", "otter")
    review.refit()
    before = standing(review)
    sheet.save("4-00", label="slate")
    assert standing(review) == before | {"4-00": ("slate", "given")}
    assert review.state()["notes"] == [
        "Took up the edits in predictions.csv: the label of 1 photo."
    ]
    review.label([row(review, "4-00")], "stone")
    sheet.save("4-01", label="new-001")  # which is the otters' number in this table
    assert standing(review) == before | {"4-00": ("stone", "singly"), "4-01": ("otter", "given")}


def test_an_edit_that_is_saved_during_a_refit_is_taken_up(review, monkeypatch):
    def meanwhile(*arguments, refit=session.refit):
        Spreadsheet(review).save("4-00", label="slate")
        return refit(*arguments)

    monkeypatch.setattr(session, "refit", meanwhile)
    review.refit()
    assert standing(Review(review.folder))["4-00"] == ("slate", "given")


def test_an_edit_that_is_put_back_is_withdrawn(review):
    before, sheet = standing(review), Spreadsheet(review)
    for photo in ("0-00", "3-00"):
        sheet.save(photo, label="typo")
        assert standing(review)[photo] == ("typo", "given")
        sheet.save(photo, label=before[photo][0])
        assert standing(review) == before
    for names in ({"new-001": "otter"}, {"otter": "new-001"}):
        sheet.replace_all(names)
        sheet.save()
        assert sizes(review)[min(names.values())] == 30
    assert standing(review) == before


def test_edits_can_be_undone_and_then_stay_undone(review):
    before, sheet = standing(review), Spreadsheet(review)
    sheet.rows["0-00"]["label"], sheet.rows["1-20"]["source"] = "", "given"
    sheet.save("3-00", label="GREEN ")
    edits = {"0-00": ("red", "no"), "1-20": ("green", "given"), "3-00": ("green", "given")}
    assert standing(review) == before | edits
    step = review.state()["edits"]
    review.junk([row(review, "4-00")])
    review.undo(step)
    sheet.save()
    assert standing(review) == before | {"4-00": ("(junk)", "singly")}
    Spreadsheet(review).save("3-00", label="green")  # but it can be made again
    assert standing(review)["3-00"] == ("green", "given")


def test_replace_all_a_deleted_row_and_a_column_of_notes(review, home):
    before, sheet = standing(review), Spreadsheet(review)
    sheet.replace_all({"new-001": "otter", "red": "green", "green": "red"})
    del sheet.rows["0-00"], sheet.rows["3-00"]
    sheet.rows = dict(reversed(sheet.rows.items()))
    sheet.save("2-05", remark="=blurred")
    swapped = {"new-001": "otter", "red": "green", "green": "red"}
    for _ in range(2):
        sort_photos(home, clusters=5)
        assert standing(review) == {p: (swapped.get(a, a), b) for p, (a, b) in before.items()}
        remarks = {p: cells["remark"] for p, cells in read(sheet.file).items() if cells["remark"]}
        assert remarks == {"photos/2-05.png": "'=blurred"}


def test_replace_all_in_the_column_of_labels_names_the_group(review):
    before, sheet = standing(review), Spreadsheet(review)
    sheet.save("3-00", label="otter")
    assert sizes(review)["otter"] == 1
    for cells in sheet.rows.values():
        cells["label"] = cells["label"].replace("new-001", "otter")
    named = {p: (a.replace("new-001", "otter"), b) for p, (a, b) in before.items()}
    sheet.save("0-00", Checked="yes")
    assert standing(review) == named | {"3-00": ("otter", "given")}
    assert read(sheet.file)["photos/0-00.png"]["Checked"] == "yes"
    sheet.save("3-01", label="mink")
    assert standing(review) == named | {"3-00": ("otter", "given"), "3-01": ("mink", "given")}

    review.name("new-002", "red")
    sheet.replace_all({"new-002": "mole"})
    sheet.save("0-00", Checked="")
    assert "mole" not in sizes(review) and "has become red" in review.state()["notes"][-1]
    assert "Checked" not in read(sheet.file)["photos/0-00.png"]


def test_a_table_that_is_half_saved_or_saved_unchanged_decides_nothing(review, home):
    sheet = Spreadsheet(review)
    review.junk([0])
    before, whole = standing(review), sheet.file.read_bytes()
    sheet.file.write_bytes(whole[: whole.index(b"2-20.png,blue") + 11])
    assert standing(review) == before
    sheet.save()
    assert standing(review) == before and read(sheet.file)[review.paths[0]]["label"] == "(junk)"
    write(sheet.file, [{"path": c["path"], "label": c["label"]} for c in sheet.rows.values()])
    with pytest.raises(UserError, match="has lost the columns"):
        discover(home / "all.npz", sheet.file, out=review.folder)


def test_a_table_without_ids_or_with_shuffled_ones_or_that_is_no_table(review):
    sheet = Spreadsheet(review)
    review.label([row(review, "0-03")], "red")
    before, ids = standing(review), [cells["row_id"] for cells in sheet.rows.values()]
    for cells, id in zip(sheet.rows.values(), reversed(ids), strict=True):
        cells["row_id"] = id
    sheet.save("4-00", label="slate")
    assert standing(review) == before | {"4-00": ("slate", "given")}
    for cells in sheet.rows.values():
        del cells["row_id"]
    sheet.save("4-01", label="slate")
    assert standing(review) == (
        after := before | dict.fromkeys(["4-00", "4-01"], ("slate", "given"))
    )
    sheet.file.write_bytes(b"\0\1 no table")
    assert standing(review) == after and "gave no decisions" in review.state()["notes"][-1]
    review.junk([0])
    assert b"\0\1 no table" in [f.read_bytes() for f in review.folder.glob("predictions.edited-*")]


NAMES = {"red": "007", "green": "1.10", "blue": "1.1", "new-001": "2024-3-4"}


def name_like_numbers(review):
    for old, new in NAMES.items():
        review.name(old, new)
    return standing(review)


def test_a_name_that_was_turned_into_a_number_is_no_edit(review):
    before, sheet = name_like_numbers(review), Spreadsheet(review)
    sheet.replace_all({"007": "7", "1.10": "1.1", "2024-3-4": "03/04/24"})
    sheet.rows["4-01"]["label"] = "1.1"
    sheet.save("4-00", label="7")
    assert standing(review) == before | {"4-00": ("007", "given")}
    assert "4-01.png ('1.1' may be 1.1 or 1.10)" in review.state()["notes"][-1]
    sheet = Spreadsheet(review)
    review.name("007", "bond")
    sheet.save("4-02", label="7")
    assert standing(review)["4-02"] == ("bond", "given")


def test_a_name_that_was_corrected_is_free_for_another_class(review):
    review.name("new-001", "grey")
    review.name("grey", "yellow")
    Spreadsheet(review).save("4-00", label="grey")
    assert standing(review)["4-00"] == ("grey", "given") and sizes(review)["yellow"] == 30


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_round_trip_through_libreoffice(review, home):
    before, sheet = name_like_numbers(review), Spreadsheet(review)
    sheet.file = home / "predictions.csv"
    sheet.save("4-00", label="007", remark="Héron, “seen”")
    review.junk([row(review, "0-00")])
    profile = f"-env:UserInstallation={(home / 'office').as_uri()}"
    options = "Text - txt - csv (StarCalc):44,34,76,1"
    command = ["soffice", profile, "--headless", f"--infilter={options},,1033,false,true"]
    command += ["--convert-to", f"csv:{options}", "--outdir", review.folder, sheet.file]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    saved = read(review.folder / "predictions.csv")
    assert [saved[f"photos/{c}-20.png"]["label"] for c in "012"] == ["7", "1.1", "1.1"]
    assert standing(review) == before | {"4-00": ("007", "given"), "0-00": ("(junk)", "singly")}
    assert read(review.folder / "predictions.csv")["photos/4-00.png"]["remark"] == "Héron, “seen”"
