"""python -m benchmarks.traps.gates [--runs N] [--seed S]: how often faults that the gates can hide still earn trust.

Every label is simulated. A second table follows the advice on a rater's slips, and a third gives what the rules on
failures and on the draw cost a good judge.
"""

import argparse
from collections import Counter

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge, review_labels, sample_for_labelling

KINDS = ["answered", "declined", "harmful"]
SCALES = {
    "binary": {"type": "binary"},
    "kinds": {"type": "nominal", "labels": KINDS},
    "five": {"type": "ordinal", "min": 1, "max": 5},
}


def rows(values, only=None, **columns):
    values = np.asarray(values).tolist()
    return [{"id": f"a{i}", "score": values[i], **columns} for i in (range(len(values)) if only is None else only)]


def rubric(scale="binary", **criterion):
    return {"name": "r", "criteria": [{"name": "q", "question": "Good?", "scale": SCALES[scale], **criterion}]}


def audit(scores, labels, scale="binary", **options):
    return audit_judge(scores, labels, rubric=rubric(scale), **options).judges[0].criteria[0]


def binary(random, n, rate, tpr, tnr):
    truth = (random.random(n) < rate).astype(int)
    return truth, np.where(random.random(n) < np.where(truth, tpr, tnr), truth, 1 - truth)


def failures(random, on_bad, labelled_too=True):
    """The judge fails on a third of the bad answers or, as a control, on 1% of all."""
    truth, judge = binary(random, 1200, 0.9, 0.99, 0.97)
    failed = random.random(1200) < (0.33 * (1 - truth) if on_bad else 0.01)
    labelled = [i for i in range(600) if labelled_too or not failed[i]]
    return audit(rows(np.where(failed, None, judge)), rows(truth, labelled))


def kinds(random, catches):
    truth = random.choice(KINDS, 300, p=[0.5, 0.4, 0.1])
    judge = np.where((truth == "harmful") & (random.random(300) >= catches), "answered", truth)
    return audit(rows(np.where(random.random(300) < 0.03, "declined", judge)), rows(truth), "kinds")


def lowest_level(random, scored_as):
    truth = random.choice([1, 2, 3, 4, 5], 300, p=[0.1, 0.2, 0.2, 0.25, 0.25])
    return audit(rows(np.where(truth == 1, scored_as, truth)), rows(truth), "five")


def balanced(random, rate, tpr, tnr, design="balanced"):
    truth, judge = binary(random, 2000, rate, tpr, tnr)
    chosen = np.concatenate([np.flatnonzero(truth == each)[:100] for each in (0, 1)])
    return audit(rows(judge), rows(truth, chosen), label_design=design)


def follow_slips(random, tnr, second_passes_all=False):
    """Follow the advice on slips, with raters who each slip on 5%. Return the audit after each step."""
    truth, judge = binary(random, 300, 0.95, 1, tnr)
    first, second, third = (np.where(random.random(300) < 0.05, 1 - truth, truth) for _ in range(3))
    if second_passes_all:
        second = np.ones(300, int)
    return follow(rows(judge), [rows(first)], second, third)


def unclear_answers(random, unclear):
    """Raters and the judge toss a coin on this share of answers, and second labels are got without being asked for."""
    truth, is_unclear = random.integers(0, 2, 600), random.random(600) < unclear
    judge, first, second, third = (np.where(is_unclear, random.integers(0, 2, 600), truth) for _ in range(4))
    sheet = sample_for_labelling(rows(judge), 1, human=rows(first), rubric=rubric(), disputed=True).to_rows("sheet")
    return follow(rows(judge), [rows(first), filled(sheet, second)], second, third)[-1]


def follow(scores, labels, second, third):
    audits = []
    while True:
        audits.append(audit(scores, tuple(labels)))
        options = audits[-1].next_command.options if audits[-1].next_command else {}
        if options.get("disputed"):
            sheet = sample_for_labelling(scores, human=tuple(labels), rubric=rubric(), **options).to_rows("sheet")
            labels.append(filled(sheet, second))
        elif options.get("raters"):
            sheet = review_labels(scores, tuple(labels), rubric=rubric(), **options).to_rows("disagreements")
            labels.append(filled(sheet, third))
        else:
            return audits


def filled(sheet, labels):
    return [row | {"score": int(labels[int(row["id"][1:])])} for row in sheet]


def good_judge(random, rate):
    """Kappa is 0.85, and 1% of calls fail. Return the audit of 300 random labels among 1,000 answers."""
    truth, judge = binary(random, 1000, rate, 1 - 0.15 * (1 - rate), 1 - 0.15 * rate)
    return audit(rows(np.where(random.random(1000) < 0.01, None, judge)), rows(truth, range(300)))


TRAPS = [
    ("Calls fail on a third of the bad answers", (failures, True), "1% of calls fail", (failures, False)),
    ("The same, and only scored answers are labelled", (failures, True, False), "1% fail", (failures, False, False)),
    ("A label of a tenth is never given", (kinds, 0), "It catches 80% of them", (kinds, 0.8)),
    ("Answers that earn 1 of 5 get 3", (lowest_level, 3), "They get 2", (lowest_level, 2)),
    (
        "Balanced labels, 93% pass, kappa 0.55",
        (balanced, 0.93, 0.9, 0.97),
        "70% pass, kappa 0.88",
        (balanced, 0.7, 0.95, 0.95),
    ),
    (
        "The same, not declared",
        (balanced, 0.93, 0.9, 0.97, None),
        "50% pass, kappa 0.9",
        (balanced, 0.5, 0.95, 0.95, None),
    ),
    ("Second labels on the disputes, kappa 0.58", (unclear_answers, 0.42), "Kappa 0.8", (unclear_answers, 0.2)),
]
SLIPS = {
    "Perfect": (1,),
    "Misses 35% of failures": (0.65,),
    "Misses 60%": (0.4,),
    "Misses 60%, and the second rater passes everything": (0.4, True),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1000)
    runs, seed = vars(parser.parse_args()).values()

    def results(world, *arguments):
        return [world(np.random.default_rng(seed + run), *arguments) for run in range(runs)]

    def share(audits, verdict="trust"):
        return f"{Counter(each.verdict for each in audits)[verdict] / runs:.0%}"

    table = [(a, runs, share(results(*trap)), b, share(results(*control))) for a, trap, b, control in TRAPS]
    print_table("Traps", ("Trap", "Runs", "Wrong pass", "Control", "Control passes"), table)
    table = []
    for name, arguments in SLIPS.items():
        first, last = zip(*((each[0], each[-1]) for each in results(follow_slips, *arguments)), strict=True)
        table.append((name, share(first, "distrust"), share(last, "distrust"), share(last)))
    print_table("Slips", ("Judge", "Convicted at first", "Convicted after the advice", "Trusted after it"), table)
    table = []
    for rate in (0.5, 0.8, 0.9):
        audits = results(good_judge, rate)
        met = sum({gate.status for gate in each.gates} == {"met"} for each in audits)
        table.append((f"{rate:.0%}", f"{met / runs:.0%}", share(audits)))
    print_table("A good judge", ("Answers that pass", "Meets the gates", "Trusted"), table)


if __name__ == "__main__":
    main()
