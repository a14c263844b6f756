"""Count the actions that bring a real collection to 95% right, with a scripted reviewer.

Usage: python tools/measure_review.py FEATURES.npz, a file with the arrays X, y and truth.
The record goes to outputs/review/. The script knows the class of each photo that the page would
show it, makes no mistake, and changes labels only through `Review`. A photo is right if its label
is the name of its true class, so an unnamed group is wrong. The script stops at the target, which
a person could only estimate.

An *action* is one decision or one refit: to name, merge or split a group, to decline that, to
move or confirm a selection, or to learn. Selecting is counted apart, as one *click* for each photo
that is picked out of a grid, and so is each photo that is *seen*.
"""

import contextlib
import io
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hypgcd import Review, UserError, discover
from hypgcd.basics import write_json

TARGET, SEEDS = 0.95, range(3)
ANSWERS_A_REFIT, GROUPS_A_REFIT = 20, 5


class Reviewer:
    """Each of its ways of working yields the kind of each action, once that is done."""

    def __init__(self, review: Review, truth: list[str]) -> None:
        self.review, self.truth, self.seen, self.clicks = review, truth, set(), 0

    def look(self, rows: list[int], n: int) -> tuple[str, bool]:
        """See the n photos that the page picks; return their commonest class, and if most are."""
        shown = [
            rows[i] for i in np.linspace(0, len(rows) - 1, min(n, len(rows))).round().astype(int)
        ]
        self.seen.update(shown)
        ((name, count),) = Counter(self.truth[row] for row in shown).most_common(1)
        return name, 2 * count > len(shown)

    def answer(self, question: dict) -> str:
        """Answer one question of the queue."""
        review, group = self.review, question["group"]
        if question["kind"] == "name":
            name, clear = self.look(review.photos(group), 12)
            with contextlib.suppress(UserError):  # there may be no cut
                if not clear:
                    leave = review.propose_split(group)["leave"]
                    review.split(group, leave, self.look(leave, 12)[0])
                    return "split"
            review.name(group, name)
            return "name"
        if question["kind"] == "mixed":
            sides = list(review.propose_split(group).values())
            names = [self.look(rows, 12)[0] for rows in sides]
            side = int(names[1] != group)
            with contextlib.suppress(UserError):  # that side may be checked already
                if names[0] != names[1]:
                    review.split(group, sides[side], names[side])
                    return "split"
            review.keep_whole(group)
            return "whole"
        if question["kind"] == "pair":
            names = [self.look(review.photos(g), 8)[0] for g in (group, question["other"])]
            (review.name if names[0] == names[1] else review.keep_apart)(group, question["other"])
            return "pair"
        self.seen.add(row := question["row"])
        review.label([row], self.truth[row])
        return "photo"

    def learn(self) -> str:
        """Refit."""
        self.review.refit()
        return "learn"

    def by_questions(self) -> Iterator[str]:
        """Only answer the queue, and learn now and then."""
        while self.review.questions():
            for _ in range(ANSWERS_A_REFIT):
                yield from map(self.answer, self.review.questions()[:1])
            yield self.learn()

    def by_groups(self) -> Iterator[str]:
        """Name the groups; open the most doubtful, move its strays, and confirm the rest."""
        review, opened = self.review, 0
        while unreviewed := [group for group in review.groups() if group["unreviewed"]]:
            if any(group["new"] for group in unreviewed):
                yield self.answer(review.questions()[0])
                continue
            group = max(unreviewed, key=lambda g: (g["doubtful"], g["unreviewed"]))["name"]
            self.seen.update(rows := review.photos(group, only="unreviewed"))
            for name in sorted({self.truth[row] for row in rows} - {group}):
                review.label(strays := [row for row in rows if self.truth[row] == name], name)
                self.clicks += len(strays)
                yield "move"
            if rest := review.photos(group, only="unreviewed"):
                review.confirm(rest)
                yield "confirm"
            if (opened := opened + 1) % GROUPS_A_REFIT == 0:
                yield self.learn()


def measure(file: Path, way: str, seed: int) -> dict[str, object]:
    """Discover with no settings but the seed, and review in one way until the target is met."""
    data = np.load(file)
    truth = [f"class {c}" for c in data["truth"]]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        np.savez(
            given := Path(folder, "given.npz"), X=data["X"], y=np.where(data["y"] < 0, "", truth)
        )
        discover(given, out=Path(folder, "result"), seed=seed)
        reviewer = Reviewer(review := Review(Path(folder, "result"), served=True), truth)

        def right() -> float:
            return float(
                np.mean([p["label"] == truth[p["row"]] for p in review.describe(range(len(truth)))])
            )

        curve, kinds = [right()], Counter()
        for kind in getattr(reviewer, f"by_{way}")():
            kinds[kind] += 1
            curve.append(right())
            if curve[-1] >= TARGET:
                break
    return {
        "way": way,
        "seed": seed,
        "actions": kinds.total(),
        "clicks": reviewer.clicks,
        "seen": len(reviewer.seen),
        "kinds": dict(kinds),
        "right_at_first": round(curve[0], 4),
        "right_at_last": round(curve[-1], 4),
        "actions_to": {f"{s:.0%}": int(np.argmax(np.array([*curve, 1]) >= s)) for s in (0.8, 0.9)},
    }


if __name__ == "__main__":
    file, runs = Path(sys.argv[1]), []
    for way in ("questions", "groups"):
        for seed in SEEDS:
            runs.append(measure(file, way, seed))
            print(runs[-1], flush=True)
    y = np.load(file)["y"]
    record = {"input": file.stem, "photos": len(y), "labelled": int((y >= 0).sum()), "runs": runs}
    write_json(Path(__file__).parent.parent / "outputs" / "review" / f"{file.stem}.json", record)
