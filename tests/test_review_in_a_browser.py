"""The review and the report, driven in headless Chromium as a person would drive them."""

import re
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import test_review
from browser import chromium, served
from playwright.sync_api import expect
from test_discover import read
from test_proposed_names import propose
from test_review import HOSTILE, JUNK, sizes, standing
from test_spreadsheet_edits import Spreadsheet
from werkzeug.serving import make_server

from hypgcd import Review
from hypgcd.app.server import make_app

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
first, home = test_review.first, test_review.home  # fixtures
PATIENCE = 60_000  # milliseconds, for a busy machine
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """Give a function that opens an address; fail on any error, alert or foreign request."""
    context, faults = browser.new_context(reduced_motion="reduce"), []
    context.set_default_timeout(PATIENCE)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("dialog", faults.append)
    context.on(
        "request", lambda r: re.match("http://127.0.0.1|file:|data:", r.url) or faults.append(r)
    )

    def tab(address, width=1000, height=700):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        page.goto(address)
        return page

    yield tab
    context.close()
    assert not faults


@contextmanager
def in_a_thread(result, port=0, path="/s3cret/"):
    """Serve without the seconds that a new process takes to start."""
    server = make_server(
        "127.0.0.1", port, make_app(Review(result), path.strip("/")), threaded=True
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.port}{path}"
    server.shutdown()


def press(page, *keys):
    for key in keys:
        page.wait_for_selector("body[aria-busy=false]")
        page.keyboard.press(key)


def choose(page, name):
    page.get_by_role("combobox").fill(name)
    page.keyboard.press("Enter")


def done(page, text):
    expect(page.locator("#toast")).to_have_text(text)
    page.wait_for_selector("body[aria-busy=false]")


def shows(page, title):
    expect(page.locator("main h1")).to_have_text(title)
    page.wait_for_selector("body[aria-busy=false]")


def test_from_a_first_grouping_to_an_export_through_a_killed_server(home, tab):
    with served(result := home / "result") as address:
        page = tab(address)
        expect(page.locator(".group h3")).to_have_text(
            ["new-001", "new-002", "blue", "green", "red"]
        )
        press(page, "ArrowRight", "Enter")
        shows(page, "new-001")
        assert 0 < page.locator(".tile").count() < 30  # only those in view
        expect(page.locator(".tile img").first).to_have_js_property("naturalWidth", 30)

        press(page, "n")
        choose(page, HOSTILE)
        shows(page, HOSTILE)
        page.locator(".tile").nth(1).click()
        page.locator(".tile").nth(3).click(modifiers=["Shift"])
        press(page, "x")
        done(page, "Marked 3 photos as junk")
        press(page, "Control+z")
        done(page, "Undone: Marked 3 photos as junk")
        press(page, "a", "c")
        done(page, "Confirmed 30 photos")
        expect(page.locator(".tile .decided").first).to_be_visible()

        press(page, "[")
        shows(page, "new-002")
        press(page, "End", "m")
        choose(page, "grey")
        done(page, "Moved 1 photo to grey")
        press(page, "l")
        expect(page.locator("#news")).to_contain_text("19 from new-002 to grey")
        press(page, "v")
        expect(page.locator(".tile").first).to_contain_text("was new-002")
        press(page, "ArrowRight", "x")
        done(page, "Marked 1 photo as junk")

    expect(page.locator("#offline")).to_contain_text("does not answer")
    press(page, "x")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    with in_a_thread(result, urlsplit(address).port, urlsplit(address).path):
        expect(page.locator("#offline")).to_be_hidden()
        page.reload()
        shows(page, "Moved by the last refit")
        assert sizes(Review(result))[JUNK] == 1
        press(page, "z")
        done(page, "Undone: Marked 1 photo as junk")
        press(page, "5")
        shows(page, "Export")
        press(page, "f")
        expect(page.locator("#exported")).to_contain_text("Exported 122 photos")
        out = Path(page.locator("#exported code").inner_text())
    table = read(out / "labels.csv")
    assert len(list((out / "grey").iterdir())) == 20
    assert [table["photos/3-00.png"][c] for c in ("label", "checked")] == [HOSTILE, "in bulk"]


def test_a_key_or_a_click_decides_what_the_person_saw(home, tab):
    review = Review(home / "result")
    rows = review.photos("new-001")
    with in_a_thread(home / "result") as address:
        page = tab(f"{address}#photos?group=new-001")
        shows(page, "new-001")
        press(page, "Home", "ArrowRight", "ArrowRight", "m")
        review.junk(rows[:1])
        review.name("red", "scarlet")
        expect(page.locator("#undo")).to_have_attribute("title", "Undo: Renamed red as scarlet")
        page.get_by_role("option", name="red").click()
        expect(page.get_by_role("option", name="scarlet")).to_be_visible()
        choose(page, "A")
        done(page, "Moved 1 photo to A")
        press(page, "Control+Shift+Z", "m")
        choose(page, "a")
        done(page, "Moved 1 photo to a")
    assert (review.photos("A"), review.photos("a")) == ([rows[2]], [rows[3]])


def test_two_tabs_the_viewer_the_map_and_a_split(home, tab):
    with in_a_thread(home / "result") as address:
        page, other = tab(f"{address}#map"), tab(f"{address}#photos?group=green")
        shows(other, "green")
        press(other, "/")
        other.keyboard.type("1-1")
        shows(other, "Search for “1-1”")  # the group's own listing has the burst too
        expect(other.locator(".burst")).to_have_text("× 3")
        other.locator(".tile:has(.burst)").click()
        expect(other.locator(".count")).to_have_text("3 photos selected")

        page.get_by_role("link", name="blue").locator("text").click()
        shows(page, "blue")
        press(page, "End", "Enter")
        viewer = page.locator(".viewer")
        expect(viewer).to_contain_text("photos/0-03.png")
        expect(viewer.locator(".stage img")).to_have_js_property("naturalWidth", 30)
        expect(viewer.locator(".strip button")).to_have_count(8)
        press(page, "q")
        done(page, "Moved 1 photo to red")
        press(page, "Escape", "g")
        choose(page, "gree")  # Enter only points at a name that was not typed whole
        page.keyboard.press("Enter")
        done(page, "Merged blue into green")
        expect(other.locator("#undo")).to_have_attribute("title", "Undo: Merged blue into green")
        press(other, "x")
        done(other, "Marked 3 photos as junk")
        expect(page.locator("aside")).to_contain_text(JUNK)
        shows(page, "green")
        press(page, "s")
        page.get_by_role("combobox", name="Name").fill("half")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text("from green as half")
    assert {"half", JUNK} <= sizes(Review(home / "result")).keys()


def test_moved_photos_questions_and_a_spot_check_on_a_narrow_screen(home, tab):
    def fits():
        return page.evaluate(
            "[document.body, document.querySelector('main')].every(e => e.scrollWidth <= 390)"
        )

    (home / "moved").mkdir()
    (home / "photos").rename(home / "moved" / "photos")
    with in_a_thread(home / "result") as address:
        page = tab(f"{address}#questions", width=390)
        for folder in ("result", "moved"):
            page.get_by_role("textbox", name="The folder").fill(str(home / folder))
            press(page, "Enter")
            if folder == "result":
                expect(page.locator("#toast")).to_contain_text("holds none of this result's photos")
        expect(page.locator(".question img").first).to_have_js_property("naturalWidth", 30)
        press(page, "n")
        choose(page, "yellow")
        expect(page.locator(".question")).to_contain_text("new-002 has 20 photos")
        while page.get_attribute(".question", "data-kind") != "suspect":
            press(page, "k")
            page.wait_for_selector("body[aria-busy=false]")
        assert fits()
        press(page, "q")
        done(page, "Moved 1 photo to red")

        Review(home / "result").start_check(3)
        press(page, "4")
        for i, key in enumerate("cuc", 1):
            expect(page.locator(".question")).to_contain_text(f"photo {i} of 3")
            press(page, key)
        expect(page.locator("#estimate")).to_contain_text("66% 95% interval: 9% to 100%")
        assert fits()


def test_pictures_come_back_with_the_server_and_a_long_name_fits(home, tab):
    Review(home / "result").name("new-001", name := "Wolfsmilch" * 11)
    with in_a_thread(home / "result") as address:
        page = tab(f"{address}#export", width=390)
        shows(page, "Export")
        page.route("**/*", lambda request: request.abort())
        expect(page.locator("#offline")).to_be_visible()
        press(page, "1")
        expect(page.locator(".picture").first).to_have_class(re.compile("missing"))
        page.unroute("**/*")
        expect(page.locator(".picture img").first).to_have_js_property("naturalWidth", 30)
        page.get_by_title(name, exact=True).click()
        shows(page, name)
        assert page.locator("main h1").bounding_box()["width"] < 390


def test_no_decision_is_dropped_doubled_or_misfiled(home, tab):
    review = Review(home / "result", served=True)
    review.name("green", "Pineapple")
    review.name("blue", "Granny-Smith")
    with in_a_thread(home / "result") as address:
        page, held = tab(f"{address}#photos?group=new-001"), []
        shows(page, "new-001")
        page.route("**/api/confirm", lambda route: held.append(route))
        page.locator(".tile").nth(0).click()
        press(page, "c")
        page.locator(".tile").nth(1).click()
        page.keyboard.press("m")
        choose(page, "Apple")
        expect(page.locator("dialog")).to_have_count(0)
        held[0].continue_()
        done(page, "Moved 1 photo to Apple")
        assert review.state()["checked"]["singly"] == 2
        press(page, "End", "m")
        page.get_by_role("combobox").fill("granny smith")
        expect(page.locator(".options [aria-selected=true]")).to_contain_text("Granny-Smith")
        page.keyboard.press("Enter")
        done(page, "Moved 1 photo to Granny-Smith")

        page.goto(f"{address}#photos?group=red")
        shows(page, "red")
        press(page, "g")
        expect(page.locator(".options .entry").first).not_to_contain_text("new-")
        expect(page.locator(".options [aria-selected=true]")).to_have_count(0)
        press(page, "Escape", "n")
        expect(page.get_by_role("combobox")).to_have_value("red")
        review.refit()
        expect(page.locator("#learn")).to_have_text("LearnL")
        choose(page, "Red")
        done(page, "Renamed red as Red")
        shows(page, "Red")
        press(page, "s")
        page.get_by_role("button", name="Swap the sides").click()
        leaving = page.locator("dialog h3").last.inner_text().removeprefix("These leave: ")
        page.keyboard.press("Enter")
        expect(page.locator("#toast")).to_contain_text(f"Split {leaving} from Red as new-")

        review.start_check(5)
        press(page, "4")
        page.get_by_role("button", name="Yes").click()
        expect(page.locator(".question")).to_contain_text("photo 2 of 5")
        box = page.get_by_role("button", name="Yes").bounding_box()
        page.mouse.move(box["x"] + 5, box["y"] + 5)
        page.mouse.down(click_count=2)  # the second click of a double click, on the next photo
        page.mouse.up(click_count=2)
        page.get_by_role("button", name="Cancel the check").click()
        done(page, "Cancelled the spot check")
    assert review.undo() and review.state()["asking"]["done"] == 1


def test_the_first_screen_edits_of_the_table_and_the_viewer_on_a_phones_side(home, tab):
    def whole(selector, frame):
        box, room = (page.locator(s).first.bounding_box() for s in (selector, frame))
        return 99 < box["height"] <= room["y"] + room["height"] - box["y"] <= room["height"]

    review = Review(home / "result", served=True)
    before = standing(review)
    with in_a_thread(home / "result") as address:
        page = tab(address, 844, 390)
        for words in ("labels held out", "You asked for 5 groups", "less than 75% sure"):
            expect(page.locator("#trust")).to_contain_text(words)
        Spreadsheet(review).save("3-00", label="otter")
        expect(page.locator("#news")).to_contain_text("Took up the edits in predictions.csv")
        page.get_by_role("button", name="Undo the edits").click()
        expect(page.locator("#news")).to_contain_text("undone")
        assert standing(review) == before
        press(page, ".")

        page.goto(f"{address}#photos?only=unreviewed")
        shows(page, "Unreviewed photos")
        assert whole(".tile", ".grid")
        press(page, "ArrowRight", "Enter")
        viewer = page.locator(".viewer")
        expect(viewer).to_contain_text("1 of 98")
        assert viewer.locator(".stage").bounding_box()["height"] == 390
        press(page, "x")
        expect(viewer).to_contain_text("2 of 98")
        press(page, "z")
        expect(viewer).to_contain_text("1 of 98")
        page.go_back()
        expect(viewer).to_have_count(0)
        shows(page, "Unreviewed photos")
        press(page, "Enter")
        name = viewer.locator("h1 a").inner_text()
        viewer.locator("h1 a").click()
        shows(page, name)
        expect(viewer).to_have_count(0)
        review.start_check(1)
        press(page, "4")
        expect(page.locator(".question")).to_be_visible()
        assert whole(".question .picture", "main")


def test_one_key_accepts_a_proposed_name(home, tab):
    propose(home)
    with in_a_thread(home / "result") as address:
        page = tab(address, 390, 800)
        proposal = page.locator(".group").first.get_by_text("yellow?")
        assert proposal.evaluate("line => line.scrollWidth <= line.clientWidth")
        page.set_viewport_size({"width": 1000, "height": 700})
        press(page, "ArrowRight", "Enter")
        shows(page, "new-001")
        press(page, "q")
        shows(page, "yellow")
        expect(page.locator(".proposed")).to_have_count(0)
        press(page, "3")
        shows(page, "What is this group?")
        press(page, "q")
        done(page, f"Named new-002 as {HOSTILE}")
    assert sizes(Review(home / "result")).keys() == {"red", "green", "blue", "yellow", HOSTILE}


def test_the_report(first, tab):
    page = tab((first / "result" / "report.html").as_uri())
    page.locator("#new figure button").first.click()
    expect(page.locator("#about")).to_contain_text("new-001")
    shown = page.inner_text("#path")
    page.keyboard.press("ArrowRight")
    assert (
        page.inner_text("#path") != shown and page.locator("#large").bounding_box()["width"] > 400
    )
    page.keyboard.press("Escape")
    pictured = set(page.eval_on_selector_all("img[src]", "all => all.map(image => image.alt)"))
    page.fill("#search", "3-")
    hits = page.eval_on_selector_all(
        "figure:visible", "all => all.map(f => [f.innerText, f.querySelector('img')?.alt])"
    )
    assert len(hits) == 30 and 0 < sum(alt is None for _, alt in hits) < 30
    for path, (text, alt) in zip((f"photos/3-{i:02}.png" for i in range(30)), hits, strict=True):
        assert text.strip().startswith(f"{path} is in new-001.")
        assert alt == path if path in pictured else alt is None and "no picture of it" in text
    page.fill("#search", "")

    def leaves():
        """Return where the first leaf is, and its distance from the second in the disc."""
        rim, *dots = page.eval_on_selector_all(
            "#disc circle", "cs => cs.map(c => ['cx', 'cy', 'r'].map(a => +c.getAttribute(a)))"
        )
        a, b = (complex(x - rim[0], y - rim[1]) / rim[2] for x, y, _ in dots[:2])
        return a, abs((a - b) / (1 - a.conjugate() * b))

    page.locator("#disc").scroll_into_view_if_needed()
    expect(page.locator("#disc text:visible")).to_have_count(5)
    was, box = leaves(), page.locator("#disc").bounding_box()
    page.mouse.move(x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(x + 60, y, steps=3)
    page.mouse.up()
    assert abs(leaves()[0] - was[0]) > 0.01 and leaves()[1] == pytest.approx(was[1])
    targets = page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    assert all(page.locator(target).count() == 1 for target in set(targets))
