"""Draw a collection of imaginary flowers, and take pictures of its review.

Usage: python tools/picture_review.py FOLDER [--all]. FOLDER keeps the collection and its result.
The guide's pictures go to nbs/guides/review/. With --all, every screen is also taken in light, in
dark and at a phone's width, into FOLDER/screens/, for a person to look through.
"""

import io
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from browser import chromium, served
from PIL import Image, ImageDraw, ImageFilter
from playwright.sync_api import Page

import hypgcd
from hypgcd.labels.tables import write_table

GUIDE = Path(__file__).parent.parent / "nbs" / "guides" / "review"
IN_THE_GUIDE = ("groups", "group", "viewer", "split", "question", "progress", "map")
LOOKS = {"light": ("light", 1280, 800), "dark": ("dark", 1280, 800), "phone": ("light", 390, 800)}
LOOKS["phone-on-its-side"] = "light", 844, 390
FLOWERS = {  # petals, their pointedness, their colour, the centre's colour and size
    "daisy": (18, 0.6, (245, 245, 238), (236, 190, 40), 0.24),
    "poppy": (4, 0.25, (214, 48, 40), (36, 28, 34), 0.2),
    "sunflower": (22, 1.2, (246, 196, 36), (84, 52, 26), 0.46),
    "forget-me-not": (5, 0.35, (118, 166, 236), (246, 224, 96), 0.14),
    "aster": (26, 1.4, (164, 118, 214), (238, 194, 60), 0.22),
    "buttercup": (5, 0.25, (250, 216, 48), (190, 186, 52), 0.2),
    "lily": (6, 2.2, (242, 130, 44), (150, 62, 24), 0.1),
    "cosmos": (8, 0.3, (236, 128, 178), (240, 200, 60), 0.18),
    "gentian": (5, 2.0, (52, 72, 196), (226, 232, 240), 0.13),
    "anemone": (7, 0.4, (236, 232, 244), (52, 48, 86), 0.22),
}
TRUTH = [list(FLOWERS)[i] for i in np.random.default_rng(0).integers(len(FLOWERS), size=300)]


def flower(name: str, rng: np.random.Generator) -> Image.Image:
    """Draw one flower before a blurred meadow."""
    petals, sharp, colour, eye, eye_size = FLOWERS[name]
    meadow = rng.normal((70, 112, 62), 9, (5, 5, 3)) * rng.uniform(0.6, 1.25, (5, 5, 1))
    image = Image.fromarray(meadow.clip(0, 255).astype("uint8")).resize((640, 640), Image.BICUBIC)
    pen, middle, radius = ImageDraw.Draw(image), rng.normal(320, 28, 2), rng.uniform(150, 250)
    pen.line([*middle, middle[0] + rng.normal(0, 50), 640], (52, 88, 44), 12)
    turn, tilt, t = rng.uniform(0, 7), rng.uniform(0.72, 1), np.linspace(0, 1, 30)
    tint = np.array(colour) * rng.uniform(0.85, 1.03) + rng.normal(0, 7, 3)
    for angle in turn + 2 * np.pi * rng.permutation(petals) / petals:
        width = np.sin(np.pi * t**1.5).clip(0) ** (0.3 + sharp / 2) * min(0.5, 2.3 / petals)
        z = np.r_[t + 1j * width, (t - 1j * width)[::-1]] * np.exp(1j * angle)
        z *= radius * rng.uniform(0.9, 1.05)
        shade = (tint * rng.uniform(0.9, 1.03)).clip(0, 255)
        outline = list(zip(middle[0] + z.real, middle[1] + tilt * z.imag, strict=True))
        pen.polygon(outline, tuple(map(int, shade)), tuple(map(int, 0.8 * shade)), 3)
    half = radius * eye_size * np.array([1, tilt])
    pen.ellipse([*middle - half, *middle + half], eye)
    return image.filter(ImageFilter.GaussianBlur(int(rng.choice([1, 1, 1, 2, 7]))))


def make_result(folder: Path) -> None:
    """Draw 300 flowers, label eight each of five kinds, one of them wrongly, and discover."""
    rng, names, truth = np.random.default_rng(0), list(FLOWERS), TRUTH
    rng.integers(len(FLOWERS), size=len(TRUTH))  # go on from where the truth was drawn
    (folder / "meadow").mkdir(parents=True)
    for i, name in enumerate(truth):
        flower(name, rng).save(folder / "meadow" / f"IMG_{i:04}.jpg", quality=88)
    rows = [(i, n) for n in names[:5] for i in np.flatnonzero(np.array(truth) == n)[:8]]
    rows[0] = rows[0][0], "aster"
    bursts = {
        i: f"burst {n}" for n in names[:2] for i in np.flatnonzero(np.array(truth) == n)[8:11]
    }
    labels = dict(rows)
    table = [(f"IMG_{i:04}.jpg", labels.get(i), bursts.get(i)) for i in range(len(truth))]
    write_table(folder / "labels.csv", ["file", "label", "group"], table)
    hypgcd.discover(folder / "meadow", folder / "labels.csv", out=folder / "first", image_size=112)


def tour(page: Page, result: Path, take: Callable[[str], None]) -> None:
    """Go through every screen, and call `take` with its name."""

    def press(*keys: str, then: str = "") -> None:
        for key in keys:
            page.keyboard.type(key[1:]) if key.startswith("=") else page.keyboard.press(key)
            page.wait_for_timeout(100)
            page.wait_for_selector("body[aria-busy=false]")
        if then:
            take(then)

    take("groups")
    press("ArrowRight", "Enter", "ArrowDown", *["Shift+ArrowRight"] * 3, then="group")
    press("Enter", then="viewer")
    press("Escape", "m", then="picker")
    press("Escape", "c", "s", "=lily", then="split")
    press("Enter", "n", "=gentian", "Enter", "2", then="map")
    press("3", then="question")
    seen = {"name"}
    for _ in range(9):
        if (kind := page.get_attribute(".question", "data-kind")) not in seen:
            seen.add(kind)
            take(f"question-{kind}")
        press("k")
    press("4", "s", then="spot-check")
    review = hypgcd.Review(result, served=True)
    while asked := review.state()["asking"]:
        review.answer_check(TRUTH[asked["row"]])
    page.wait_for_selector("#estimate")
    take("progress")
    press("l")
    page.wait_for_selector("#news:not([hidden])")
    press("1", "/", "=aster", "Enter", then="learnt-and-search")
    press("/", "=nothing", "Enter", then="empty")
    press("5", "t", then="export")
    press("?", then="keys")
    page.goto((result / "report.html").as_uri())
    take("report")
    page.click("figure button")
    take("report-larger")
    page.goto((result / "report.html").as_uri() + "#map")
    page.keyboard.press("Escape")
    take("report-map")


def main(folder: Path, every: bool) -> None:
    """Take the pictures, each look on its own copy of the result."""
    if not (folder / "first").exists():
        make_result(folder)
    for look, (scheme, width, height) in list(LOOKS.items())[: None if every else 1]:
        shutil.rmtree(result := folder / "result", ignore_errors=True)
        shutil.copytree(folder / "first", result)
        with chromium() as browser, served(result) as address:
            page = browser.new_page(color_scheme=scheme, viewport=dict(width=width, height=height))
            page.on("pageerror", lambda error: print(error, file=sys.stderr))

            def take(name: str, page: Page = page, look: str = look) -> None:
                page.wait_for_timeout(1200)
                page.wait_for_selector("#toast", state="hidden")
                shot = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
                if look == "light" and name in IN_THE_GUIDE:
                    GUIDE.mkdir(exist_ok=True)
                    shot.save(GUIDE / f"{name}.webp", quality=80)
                if every:
                    (folder / "screens").mkdir(exist_ok=True)
                    shot.save(folder / "screens" / f"{look}-{name}.png")

            page.goto(address)
            page.wait_for_selector("body[aria-busy=false] .group")
            page.wait_for_timeout(2000)
            tour(page, result, take)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), "--all" in sys.argv)
