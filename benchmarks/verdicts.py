"""python -m benchmarks.verdicts [length] [boundary] [good] [habits]: how often the audit accuses or trusts wrongly.

Prints Markdown, and exits with 1 if a rate is outside its limit.

In the length tests, log length correlates 0.5 with quality, and the biased judge adds 0.34 of its SD for each SD of log
length.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from scipy.optimize import brentq

from benchmarks.coverage import truths
from benchmarks.coverage.runner import DRAWS
from benchmarks.coverage.worlds import CONTINUOUS, FIVE, HALF, MOSTLY, PAIRS, World, everyone
from benchmarks.habits import EVASIVE, HABITS
from benchmarks.markdown import print_table
from benchmarks.panels import panel_of
from judgeaudit.audit.auditing import audit_criterion
from judgeaudit.audit.checks.length import check_length
from judgeaudit.stats.estimate import Confidence

MOST_WRONG, LEAST_CAUGHT = 0.05, 0.9
TWO_RATERS = {"raters": 2, "rater_noise": 0.4}
ONE_RATER = {"rater_noise": 0.4}


def shares(outcome, world, n, datasets):
    """The share of datasets with each outcome."""
    data = (world.draw(n, Confidence(seed=seed, draws=DRAWS)) for seed in range(datasets))
    counts = Counter(outcome(panel_of(each, world.design)) for each in data)
    return Counter({name: count / datasets for name, count in counts.items()})


def length_status(panel):
    return check_length(panel).status


def verdict(panel):
    return audit_criterion(panel).verdict


def true_figures(world):
    figures = [truths.kappa] + [truths.tpr, truths.tnr] * (world.scale in (HALF, MOSTLY))
    return " / ".join(f"{figure(everyone(world)):.2f}" for figure in figures)


# Length adds to the judge's spread, so this weight makes a bias of 0.34 of the SD that results.
BIAS = 0.42
JUDGES = {"fair": {}, "fair, compressed": {"stretch": 0.5}, "fair, noisy": {"noise": 1}}
LENGTH = {
    f"{name}, {labels}; {judge}": World(scale, **raters, **traits)
    for name, scale, judges in (
        ("continuous", CONTINUOUS, JUDGES | {"biased": {"length_bias": BIAS, "stretch": 0.8}}),
        ("1-5", FIVE, JUDGES | {"biased": {"length_bias": BIAS, "stretch": 0.8}}),
        ("50% pass", HALF, {"fair": {}, "fair, noisy": {"noise": 1}}),
        ("90% pass", MOSTLY, {"fair": {}, "fair, noisy": {"noise": 1}}),
        ("pairwise", PAIRS, {"fair": {}, "fair, noisy": {"noise": 1}}),
    )
    for labels, raters in (("two raters", TWO_RATERS), ("one rater", ONE_RATER))
    for judge, traits in judges.items()
}


def length_row(name):
    world = LENGTH[name]
    found = shares(length_status, world, 200, 1000)
    flagged = found["flagged"]
    holds = (flagged >= LEAST_CAUGHT or world.raters == 1) if world.length_bias else flagged <= MOST_WRONG
    return [*name.split("; "), f"{flagged:.1%}", f"{found['clear']:.1%}"], holds


# The trait that is tuned, its range, and the figure that then lies 0.01 under its gate.
KAPPA = "noise", (0.05, 2), truths.kappa, 0.59
TPR = "shift", (-2, 0), truths.tpr, 0.69
TNR = "shift", (0, 2), truths.tnr, 0.69
BOUNDARY = {
    "kappa; 50% pass": (World(HALF), *KAPPA),
    "kappa; 90% pass, harsh": (World(MOSTLY, shift=-0.4), *KAPPA),
    "kappa; 1-5": (World(FIVE), *KAPPA),
    "kappa; 1-5, lenient": (World(FIVE, shift=0.6), *KAPPA),
    "kappa; 50% pass, groups of 5": (World(HALF, group_size=5), *KAPPA),
    "kappa; 1-5, 5 groups": (World(FIVE, group_count=5), *KAPPA),
    "kappa; 50% pass, two raters": (World(HALF, **TWO_RATERS), *KAPPA),
    "kappa; 50% pass, stratified": (World(HALF, design="stratified"), *KAPPA),
    "TPR; 50% pass": (World(HALF, noise=0.1), *TPR),
    "TNR; 50% pass": (World(HALF, noise=0.1), *TNR),
    "TNR; 90% pass": (World(MOSTLY, noise=0.1), *TNR),
    "TNR; 50% pass, groups of 5": (World(HALF, noise=0.1, group_size=5), *TNR),
    "TNR; 50% pass, two raters": (World(HALF, noise=0.1, **TWO_RATERS), *TNR),
    "TNR; 90% pass, stratified": (World(MOSTLY, noise=0.1, design="stratified"), *TNR),
}


def boundary_row(name):
    world, trait, span, figure, target = BOUNDARY[name]
    value = brentq(lambda x: figure(everyone(replace(world, **{trait: x}))) - target, *span, xtol=1e-3)
    world = replace(world, **{trait: value})
    trusted = shares(verdict, world, 200, 250)["trust"]
    return [*name.split("; "), true_figures(world), f"{trusted:.1%}"], trusted <= MOST_WRONG


GOOD = {
    "50% pass": World(HALF, noise=0.25),
    "90% pass": World(MOSTLY, noise=0.2),
    "1-5": World(FIVE, noise=0.5),
    "50% pass, two raters": World(HALF, noise=0.25, raters=2, rater_noise=0.25),
}


def good_row(name):
    found = [shares(verdict, GOOD[name], n, 150) for n in (50, 100, 200, 300)]
    cells = (f"{each['trust']:.0%} / {each['distrust']:.1%}" for each in found)
    return [name, true_figures(GOOD[name]), *cells], all(each["distrust"] <= MOST_WRONG for each in found)


def habit_verdicts(habits, datasets=250):
    panels = (habits.panel(200, Confidence(seed=seed, draws=DRAWS)) for seed in range(datasets))
    return Counter({name: count / datasets for name, count in Counter(map(verdict, panels)).items()})


def just_below(habits, figure, trait, span, target):
    value = brentq(lambda x: replace(habits, **{trait: x}).true_figures()[figure] - target, *span, xtol=1e-3)
    return replace(habits, **{trait: value})


def habits_row(name):
    if name not in HABITS:
        found = habit_verdicts(EVASIVE)
        row = [name, f"{found['trust']:.1%}", "", f"- / {found['distrust']:.1%}"]
        return row, max(found["trust"], found["distrust"]) <= MOST_WRONG
    habits = HABITS[name]
    low_kappa = habit_verdicts(just_below(habits, "kappa", "noise", (0.05, 3), 0.59))["trust"]
    low_tnr = habit_verdicts(just_below(replace(habits, noise=0.1), "tnr", "shift", (0, 2), 0.69))["trust"]
    good = habit_verdicts(habits)
    row = [name, f"{low_kappa:.1%}", f"{low_tnr:.1%}", f"{good['trust']:.0%} / {good['distrust']:.1%}"]
    return row, max(low_kappa, low_tnr, good["distrust"]) <= MOST_WRONG


FIGURES = "True kappa / TPR / TNR"
TABLES = {
    "length": ("Length tests, 200 labels", ["Scenario", "Judge", "Flagged", "Cleared"], length_row, LENGTH),
    "boundary": ("Just below a gate, 200 labels", ["Gate", "Scenario", FIGURES, "Trusted"], boundary_row, BOUNDARY),
    "good": ("A good judge: trusted / distrusted", ["Scenario", FIGURES, 50, 100, 200, 300], good_row, GOOD),
    "habits": (
        "Seen labels, abstentions and pass marks, 200 labels",
        ["The judge", "Kappa 0.59: trusted", "TNR 0.69: trusted", "Good: trusted / distrusted"],
        habits_row,
        [*HABITS, "decides 49% of 1,000, and calls the rest not applicable"],
    ),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(TABLES)}")
    names = parser.parse_args().names or list(TABLES)
    if unknown := [name for name in names if name not in TABLES]:
        parser.error(f"no table is named {unknown[0]}. Choose from {', '.join(TABLES)}.")
    outside = []
    with ProcessPoolExecutor(2) as pool:
        for title, header, row, scenarios in map(TABLES.get, names):
            results = list(pool.map(row, scenarios))
            print_table(title, header, [cells for cells, _ in results])
            outside += [name for name, (_, holds) in zip(scenarios, results, strict=True) if not holds]
    for name in outside:
        print(f"Outside its limit: {name}", file=sys.stderr)
    return int(bool(outside))


if __name__ == "__main__":
    sys.exit(main())
