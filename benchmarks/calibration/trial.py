"""Calibrates on some of the labels, and checks every claim against all the others."""

import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from judgeaudit.calibrate.calibrating import derive_judge
from judgeaudit.calibrate.fitting import best_member
from judgeaudit.calibrate.gain import gain_of
from judgeaudit.calibrate.jury import Jury
from judgeaudit.calibrate.rule import outcome_of
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.estimate import Confidence

SETS = (
    "nq301",
    "topicalchat",
    "llmbar",
    *(f"alttest/{name}" for name in ("summeval", "mtbench", "10k_prompts", "cebab_stars")),
)
DRAWS = 2000


class Outcome(NamedTuple):
    kappa: float
    """Of the final judge, on the answers that were not labelled."""
    raw_kappa: float
    covered: bool
    helped: bool
    cleared: bool
    """It met the kappa gate."""
    share: float
    broken: bool

    @property
    def true_gain(self):
        return self.kappa - self.raw_kappa


def sources(name):
    folder = Path(os.environ["JUDGEAUDIT_DATA"]) / name
    return Sources(
        folder / "judge.csv", human=folder / "human.csv", items=folder / "items.jsonl", rubric=folder / "rubric.yaml"
    )


@cache
def public(name, criterion, grouped=True):
    evidence = build_evidence(sources(name))
    scores, labels = evidence.scores, evidence.labels(Purpose.DECIDE)
    items = (
        scores.items
        if grouped
        else {key: item.model_copy(update={"group": None}) for key, item in scores.items.items()}
    )
    rubric = scores.rubric.model_copy(update={"criteria": (scores.rubric.find(criterion),)})
    return replace(scores.where("criterion", {criterion}), items=items, rubric=rubric), labels.where(
        "criterion", {criterion}
    )


def jury_of(scores, labels, seed=0):
    settings = Settings(confidence=Confidence(seed=seed, draws=DRAWS))
    return Jury(Evidence(scores, labels, settings).panels(scores.rubric.criteria[0], Purpose.FIT))


def drawn(scores, labels, size, seed, whole_groups=False):
    random, ids = np.random.default_rng(seed), sorted(labels.ids & scores.ids)
    if not whole_groups:
        return set(random.choice(ids, size, replace=False))
    groups = sorted({scores.items[each].group for each in ids})
    turn = dict(zip(groups, random.permutation(len(groups)), strict=True))
    return set(sorted(ids, key=lambda each: turn[scores.items[each].group])[:size])


def trial(scores, labels, chosen, seed, max_error=None, design=None):
    given = labels.where("id", chosen)
    jury = jury_of(scores, replace(given, design=design or given.design), seed)
    derived = derive_judge(jury, "derived", max_error)
    final, gain = derived.fitted.final, gain_of(derived.fitted)
    everything = jury_of(scores, labels).training
    rest = everything[~jury.catalog.among(chosen)[everything.labelled.items]]
    decisions = final.scores[rest.labelled.items]
    kappa, share, broken = rest.kappa(decisions), 0.0, False
    if derived.routed and (share := derived.routed.routing.share):
        decided = derived.routed.decided[rest.labelled.items]
        right = rest.outcome_shares[decided, outcome_of(decisions[decided], jury.criterion)]
        broken = bool(1 - right.mean() > max_error)
    return Outcome(
        kappa=kappa,
        raw_kappa=rest.kappa(rest.raw[best_member(final.training)]),
        covered=not gain.after.defined or gain.after.low <= kappa <= gain.after.high,
        helped=gain.helped,
        cleared=gain.after.lower >= jury.criterion.gates.kappa,
        share=share,
        broken=broken,
    )


def in_parallel(function, arguments):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(function, *zip(*arguments, strict=True), chunksize=5))


def share_of(outcomes, holds):
    return float(np.mean([holds(each) for each in outcomes])) if outcomes else float("nan")


def wrongly_helped(outcome):
    return outcome.helped and outcome.true_gain <= 0
