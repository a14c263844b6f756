"""Try variants of our fine-tuning: search_tuning.py PROBLEM SEED 'key=value key=value' ...

`cars` is ViT-B/14 on the cropped Stanford Cars. It hides a quarter of the known classes and a
quarter of the other labels, and is scored on those alone, so no hidden label is read. `cars-half`
hides half of the known classes, which makes the score steadier. `birds` and `cifar100-small` have
the laptop scale and are scored on their unlabelled images.
Each trial adds a line to outputs/tuning/search.jsonl, with All, Old, New, the new classes' mean
average precision and their F-score, before training and after each round.
"""

import copy
import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, nll_loss, normalize, one_hot

from hypgcd.cluster.metrics import Accuracy, best_matching, contingency, gcd_accuracy
from hypgcd.devices import keep_freed_memory
from hypgcd.discovery import CategoryDiscovery
from hypgcd.discovery.space import fit_space, nearest
from hypgcd.geometry import make_geometry
from hypgcd.linear import bfloat16_layers
from hypgcd.methods.holding_out import HeldOut, hold_out
from hypgcd.methods.simgcd import distillation_terms
from hypgcd.nn.losses import contrastive_terms
from hypgcd.training.identity import load_problem
from hypgcd.training.model import pretrained, tokens_for
from hypgcd.training.optimisation import cosine, draw_epoch, rounds_on_cpu
from hypgcd.training.recipes import resolve

RECORD = Path(__file__).parents[1] / "outputs" / "tuning" / "search.jsonl"
LABELLED = 0.5  # of a known class's images, in the literature's split


@dataclass(frozen=True)
class Trial:
    """A variant. The defaults are SimGCD's loss for six epochs, from the frozen answer."""

    views: int = 2
    mean_views: int = 2
    rounds: int = 1  # each starts from a new fit of the estimator
    epochs: int = 6  # in a round
    recount: bool = False  # every fit of the estimator estimates K
    restart: bool = False  # each round starts from the pretrained weights
    lr: float = 5e-4
    mlp: float = 1.0  # the MLP's rate, as a multiple of lr
    vectors: float = 1.0  # the like for gains and biases
    head_lr: float = 0.01
    batch: int = 128
    uniform: bool = False  # labelled images are drawn no more often than the others
    sharpening: float = 0.4  # the teacher's temperature over the student's
    all_groups: bool = False  # whiten by the spread within all groups found
    decay: float = 5e-5
    supervised: float = 0.35
    tau_self: float = 1.0
    tau_student: float = 0.1
    entropy: float = 2.0
    distil: float = 1.0  # the weight of self-distillation
    confident: float = 0.0  # this share of each group is taught as if it were labelled
    neighbours: int = 0  # the second view shows one of so many nearest images
    tokens: int = 0  # the last block attends to so many
    dropout: float = 0.0  # of the features
    shrinkage: float = 0.3
    balance: float | None = None  # the estimator's; unset, it chooses
    equal_teacher: bool = False  # the teacher's biases make all groups equal in size
    average: bool = False  # the weights are the mean of the rounds' so far
    curved: bool = False  # the contrastive terms are those of Lorentz GCD
    late: bool = False  # it starts from the groups that `EARLY` ends with
    pseudo: float = 0.0  # the weight of a cross-entropy with the last round's groups
    coarse: float = 0.0  # the like with those groups merged to a half and a quarter, as in SelEx


EARLY = Trial(mlp=0, lr=1e-3, tau_self=0.1, epochs=4, rounds=6, restart=True, balance=10)


class Search:
    """One problem, with its frozen answers remembered from trial to trial."""

    def __init__(self, name: str, seed: int, views: int) -> None:
        sources = ("cars-cropped", "paper-cached") if "cars" in name else (name, "laptop")
        self.config = resolve("discovery", *sources, views=views, seed=seed)
        self.data, self.backbone = load_problem(self.config), pretrained(self.config)
        self.tokens = tokens_for(self.config, self.backbone, self.data.train, True)
        self.y, self.k = torch.as_tensor(self.data.y), len(self.data.class_names)
        self.plan = hold_out(self.y, seed, self.data.train.keys) if "cars" in name else None
        if self.plan and name == "cars-half":
            kept = self.plan.kept[torch.arange(len(self.plan.kept)) % 3 > 0]
            shown = torch.isin(self.plan.y, kept) & (self.plan.shown >= 0)
            codes = torch.searchsorted(kept, self.plan.y).where(shown, -1)
            self.plan = HeldOut(self.plan.y, codes, kept)
        self.y = self.plan.shown if self.plan else self.y
        self.weights = copy.deepcopy(self.backbone.model.blocks[-1].state_dict())
        self.last: dict[Trial, Tensor] = {}  # the features that each trial ended with
        self.frozen: dict[tuple[object, ...], tuple[Tensor, CategoryDiscovery]] = {}

    def answer(self, trial: Trial) -> tuple[Tensor, CategoryDiscovery]:
        """Return the present features, and the estimator fitted to them."""
        with bfloat16_layers(rounds_on_cpu(self.config, self.y.device)):
            h = torch.stack([self.tokens.embed(view) for view in range(trial.mean_views)]).mean(0)
        return self.fitted(trial, h)

    def fitted(self, trial: Trial, h: Tensor) -> tuple[Tensor, CategoryDiscovery]:
        """Return the features h, and the estimator fitted to them."""
        k = "auto" if trial.recount else self.k
        return h, CategoryDiscovery(k, self.config.seed, balance=trial.balance or "auto").fit(
            h, self.y
        )

    def score(self, found: CategoryDiscovery) -> Accuracy:
        """Score on the held-out labels, or else on the unlabelled images."""
        if self.plan:
            return self.plan.score(torch.as_tensor(found.labels_))
        free = self.data.y < 0
        return gcd_accuracy(self.data.truth[free], found.labels_[free], range(self.data.n_known))

    def f_score(self, found: CategoryDiscovery) -> float:
        """Return the new classes' F-score, which falls when a group also holds a class not scored.

        Only labelled rows are scored, so a group's size is scaled by the share that was labelled.
        """
        truth = self.plan.y.numpy() if self.plan else self.data.truth
        known = self.plan.kept.numpy() if self.plan else np.arange(self.data.n_known)
        new = (truth >= 0) & ~np.isin(truth, known)
        table = contingency(truth[new], found.labels_[new], (self.k, found.n_clusters_))
        table[:, : len(known)] = 0
        classes, groups = best_matching(table)
        sizes = np.bincount(found.labels_)[groups] * (LABELLED if self.plan else 1)
        rows = np.bincount(truth[new], minlength=self.k)[classes]
        return float((rows * 2 * table[classes, groups] / (rows + sizes)).sum() / new.sum())

    def measure(self, h: Tensor, found: CategoryDiscovery) -> list[float]:
        """Return the five figures of a record."""
        return [*self.score(found), self.retrieval(h, found), self.f_score(found)]

    def retrieval(self, h: Tensor, found: CategoryDiscovery) -> float:
        """Return the mean average precision of the new classes among the rows that are scored."""
        truth = self.plan.y if self.plan else torch.as_tensor(self.data.truth)
        rows = (
            (truth >= 0).nonzero()[:2000, 0]
            if self.plan
            else torch.randperm(len(h), generator=torch.Generator())[:2000]
        )
        z, truth = torch.as_tensor(found.transform(h[rows])), truth[rows]
        new = ~torch.isin(truth, self.plan.kept) if self.plan else truth >= self.data.n_known
        hits = (
            truth[(z[new] @ z.T).argsort(1, descending=True)[:, 1:]] == truth[new, None]
        ).float()
        precision = hits.cumsum(1) / torch.arange(1, len(z))
        return float(((precision * hits).sum(1) / hits.sum(1)).nanmean())

    def train(self, trial: Trial, h: Tensor, found: CategoryDiscovery) -> None:
        """Train for one round, from the groups that were found in the features h."""
        groups, y = torch.as_tensor(found.labels_), self.y.clone()
        within = (groups if trial.all_groups else y).numpy()
        whiten = torch.as_tensor(
            fit_space(h.numpy(), within, trial.shrinkage, h.shape[1])[0].matrix
        )
        start = normalize((h - h.mean(0)) @ whiten)
        prototypes = nn.Parameter(
            normalize(torch.zeros(found.n_clusters_, h.shape[1]).index_add(0, groups, start))
        )
        for group in range(found.n_clusters_):
            rows = np.flatnonzero((found.labels_ == group) & (self.y.numpy() < 0))
            surest = rows[np.argsort(-found.confidence_[rows], kind="stable")]
            y[surest[: round(trial.confident * len(rows))]] = group
        near = torch.as_tensor(nearest(found.transform(h), None, trial.neighbours)[1])
        block = self.backbone.model.blocks[-1]
        block.mlp.requires_grad_(trial.mlp > 0)
        weights = list(block.parameters())
        parts = [
            {"params": [p for p in block.attn.parameters() if p.ndim > 1]},
            {"params": [p for p in block.mlp.parameters() if p.ndim > 1]},
            {"params": [p for p in weights if p.ndim == 1], "weight_decay": 0},
            {"params": [prototypes], "weight_decay": 0},
        ]
        optimiser = torch.optim.AdamW(parts, weight_decay=trial.decay, fused=True)
        geometry = make_geometry("lorentz" if trial.curved else "sphere", 0.05, False)
        config, step = self.config.replace(views=trial.views, batch_size=trial.batch), 0
        remembered, free = start @ prototypes.detach().T, self.y < 0
        wanted = len(y) / len(prototypes) - self.y[~free].bincount(minlength=len(prototypes))
        bias = torch.zeros(len(prototypes))
        tree = linkage(found.cluster_centers_, "ward")
        counts = [len(prototypes) // part for part in (2, 4) if trial.coarse]
        levels = [torch.as_tensor(fcluster(tree, k, "maxclust") - 1).long() for k in counts]
        drawn = torch.full_like(y, -1) if trial.uniform else self.y
        for epoch in range(trial.epochs):
            for rows, views in zip(
                *draw_epoch(drawn, config, torch.default_generator), strict=True
            ):
                step, labels, n = step + 1, y[rows], len(rows) // 2
                rate = cosine(epoch / trial.epochs, 1e-3)
                own = trial.lr * min(1, step / 60)
                rates = own, own * trial.mlp, own * trial.vectors, trial.head_lr
                for part, lr in zip(optimiser.param_groups, rates, strict=True):
                    part["lr"] = rate * lr
                if trial.neighbours:
                    other = near[rows[n:], torch.randint(trial.neighbours, (n,))]
                    rows[n:] = other.where(self.y[rows[n:]] < 0, rows[n:])
                sample = None
                if trial.tokens:
                    sample = torch.rand(2 * n, self.backbone.cut.shape[0]).argsort(1)[
                        :, : trial.tokens
                    ]
                with bfloat16_layers(rounds_on_cpu(config, y.device)):
                    h = self.tokens.features(rows, views, sample)
                z = normalize(dropout(h - h.mean(0), trial.dropout) @ whiten)
                taus = trial.tau_student, trial.sharpening * trial.tau_student
                logits = z @ normalize(prototypes).T
                terms = distillation_terms(logits, labels, *taus, trial.supervised, trial.entropy)
                if trial.pseudo:
                    terms["pseudo"] = trial.pseudo * cross_entropy(logits / taus[0], groups[rows])
                for level in levels:
                    shares = (logits / taus[0]).softmax(1) @ one_hot(level).float()
                    wrong = nll_loss(shares.log(), level[groups[rows]])
                    terms[f"coarse {level.max()}"] = trial.coarse * wrong / len(levels)
                if trial.equal_teacher:
                    remembered[rows[:n]] = logits.detach().view(2, n, -1).mean(0)
                    for _ in range(30 if step == 1 else 1):
                        sizes = (remembered[free] / taus[1] + bias).softmax(1).sum(0)
                        bias += (wanted.clamp(min=1) / (sizes + 1e-3)).log()
                    q = (logits.detach() / taus[1] + bias).softmax(1).roll(n, 0)
                    q[labels >= 0] = one_hot(labels[labels >= 0], len(bias)).float()
                    terms["distillation"] = (1 - trial.supervised) * cross_entropy(
                        logits / taus[0], q
                    )
                terms["distillation"] *= trial.distil
                terms |= contrastive_terms(
                    geometry.embed(2.3 * z, 2.3) if trial.curved else z,
                    labels,
                    geometry,
                    angle="exterior" if trial.curved else "cosine",
                    angle_weight=1 - epoch / trial.epochs if trial.curved else 1.0,
                    supervised_weight=trial.supervised,
                    tau_unsupervised=trial.tau_self,
                )
                torch.stack([*terms.values()]).sum().backward()
                optimiser.step()
                optimiser.zero_grad()

    def run(self, trial: Trial) -> list[list[float]]:
        """Return the scores before training and after each round."""
        if trial.late and EARLY not in self.last:
            self.run(EARLY)
        block = self.backbone.model.blocks[-1]
        block.load_state_dict(self.weights)
        torch.manual_seed(self.config.seed)
        if (key := (trial.mean_views, trial.recount, trial.balance)) not in self.frozen:
            self.frozen[key] = self.answer(trial)
        frozen, found = h, _ = self.frozen[key]
        if trial.late:
            found = self.fitted(trial, self.last[EARLY])[1]
        scores = [self.measure(self.last[EARLY] if trial.late else h, found)]
        ends = []
        for _ in range(trial.rounds):
            if trial.restart:
                block.load_state_dict(self.weights)
            self.train(trial, frozen if trial.restart else h, found)
            if trial.average:
                ends.append(copy.deepcopy(block.state_dict()))
                block.load_state_dict({k: sum(e[k] for e in ends) / len(ends) for k in ends[0]})
            h, found = self.answer(trial)
            scores.append(self.measure(h, found))
        self.last[trial] = h
        return scores


if __name__ == "__main__":
    name, seed, *variants = sys.argv[1:]
    pairs = [(word.split("=") for word in variant.split()) for variant in variants]
    trials = [Trial(**{key: json.loads(value) for key, value in each}) for each in pairs]
    search = Search(name, int(seed), max(trial.views for trial in trials))
    keep_freed_memory()
    RECORD.parent.mkdir(exist_ok=True)
    for variant, trial in zip(variants, trials, strict=True):
        began = time.process_time()
        scores = [[round(100 * part, 1) for part in score] for score in search.run(trial)]
        line = {"problem": name, "seed": int(seed), "variant": variant, "scores": scores}
        line["seconds"] = round(time.process_time() - began)
        print(*line.values(), flush=True)
        with RECORD.open("a") as file:
            print(json.dumps(line), file=file)
