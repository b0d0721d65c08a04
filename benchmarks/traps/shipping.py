"""python -m benchmarks.traps.shipping [--runs N]: how often `compare` passes a candidate that has not earned it.

Each trap has a control, in which the candidate is truly 10 points better and the evidence is honest. All labels are
simulated.
"""

import argparse
import sys
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge, compare_systems

CASES, MOST_WRONG = 400, 0.05
SYSTEMS = ("v1", "v2")
FIVE_WITH_MARK = {
    "name": "marked",
    "criteria": [{"name": "q", "question": "Good?", "scale": {"type": "ordinal", "min": 1, "max": 5}, "pass_at": 4}],
}


def truth(random, gain, cases=CASES):
    """Whether each answer is right, a row a system. The baseline passes 70%, and 60% of the cases are shared luck."""
    luck = np.where(random.random(cases) < 0.6, random.random(cases), random.random((2, cases)))
    return (luck < [[0.7], [0.7 + gain]]).astype(int)


def judged(random, right, error=0.04, lenient=0.0):
    """The judge errs at random, and passes a further share of the wrong answers, which may differ by answer."""
    return np.where(random.random(right.shape) < error, 1 - right, right) | (random.random(right.shape) < lenient)


def table(values, keep=True, **columns):
    """A row for each kept value. NaN is a failed judgment."""
    keep = np.broadcast_to(keep, values.shape)
    return [
        {"id": f"{SYSTEMS[system]}-{case}", "score": None if np.isnan(score) else int(score), **columns}
        for (system, case), score in np.ndenumerate(values)
        if keep[system, case]
    ]


def answers(cases=CASES, lengths=40):
    return [
        {"id": f"{SYSTEMS[system]}-{case}", "system": SYSTEMS[system], "case": case, "output": "x" * int(length)}
        for (system, case), length in np.ndenumerate(np.broadcast_to(lengths, (2, cases)))
    ]


def compared(scores, human=None, cases=CASES, lengths=40, **options):
    return compare_systems(scores, baseline="v1", items=answers(cases, lengths), human=human, examples=0, **options)


def passes(*args, **options):
    return compared(*args, **options).gate_exit_code == 0


@cache
def _folder():
    return TemporaryDirectory()


def saved_audit(random, right, lenient=0.0, lengths=40):
    """Audit the judge on answers that are all labelled. Return the audit's path and its verdict."""
    scores = table(judged(random, right, lenient=lenient))
    audit = audit_judge(scores, table(right), items=answers(right.shape[1], lengths), examples=0)
    path = Path(_folder().name, f"{random.integers(2**60)}.json")
    path.write_text(audit.model_dump_json())
    return path, audit.verdict


@cache
def trusted_audit():
    random = np.random.default_rng(0)
    path, verdict = saved_audit(random, truth(random, 0))
    assert verdict == "trust"
    return path


def failures(random, is_trap):
    right = truth(random, -0.04 if is_trap else 0.1).astype(float)
    is_loss = (right[1] < right[0]) & [[False], [True]]
    fails = is_loss & (random.random(right.shape) < 0.5) if is_trap else random.random(right.shape) < 0.01
    return passes(table(np.where(fails, np.nan, right)), margin=0.04, strict=False)


def unanswered(random, is_trap):
    right = truth(random, 0 if is_trap else 0.1)
    absent = (right[1] == 0) & (random.random(CASES) < 0.5) if is_trap else random.random(CASES) < 0.01
    first, second = ([{"id": case, "score": int(own[case])} for case in range(CASES)] for own in right)
    kept = [row for row in second if not absent[row["id"]]]
    return compare_systems(first, kept, strict=False, examples=0).gate_exit_code == 0


def favoured(random, is_trap):
    lenient = [[0], [0.5 * is_trap]]
    audit, _ = saved_audit(random, truth(random, 0.15), lenient)
    return passes(table(judged(random, truth(random, 0 if is_trap else 0.1), lenient=lenient)), audit=audit)


def wordy(random, is_trap):
    """In the trap few of the audited answers are long, and the judge passes most long wrong ones."""

    def lengths_and_leniency(long_shares):
        is_long = random.random((2, CASES)) < np.array(long_shares)[:, None]
        return random.integers(30, 50, (2, CASES)) * np.where(is_long, 3, 1), 0.8 * is_long * is_trap

    lengths, lenient = lengths_and_leniency([0.04, 0.04])
    audit, _ = saved_audit(random, truth(random, 0), lenient, lengths)
    lengths, lenient = lengths_and_leniency([0.04, 0.7])
    scores = judged(random, truth(random, 0 if is_trap else 0.1), lenient=lenient)
    return passes(table(scores), lengths=lengths, audit=audit)


def labels_on_failures(random, is_trap, paired=False):
    right = truth(random, 0 if is_trap else 0.1)
    scores = judged(random, right, error=0.15 if is_trap else 0.04)
    keep = random.random(right.shape) < 0.6
    if is_trap:
        keep[1] = scores[1] == 0
    return passes(table(scores), table(right, keep[1] if paired else keep))


def final_labels(random, is_trap):
    """The trap's lead sides with the judge wherever it disagrees. The control's mends a few slips of the rater."""
    right = truth(random, 0 if is_trap else 0.1)
    scores = judged(random, right, lenient=[[0], [0.5 * is_trap]])
    first, final = (right, scores) if is_trap else (judged(random, right, error=0.01), right)
    return passes(table(scores), table(first, rater="ann") + table(final, first != final, rater="lead", final=True))


def pass_mark(random, is_trap):
    shares = [0.1, 0.1, 0.1, 0.6, 0.1], [0, 0, 0.35, 0.05, 0.6] if is_trap else [0.05, 0.05, 0.1, 0.6, 0.2]
    luck = np.where(random.random(CASES) < 0.6, random.random(CASES), random.random((2, CASES)))
    scores = np.array([1 + np.digitize(own, np.cumsum(each)[:-1]) for own, each in zip(luck, shares, strict=True)])
    return passes(table(scores), rubric=FIVE_WITH_MARK, strict=False)


def many_criteria(random, is_trap):
    """A wrong pass here is any verdict of better or worse. The control has a gain on the first criterion alone."""
    gains = [0 if is_trap else 0.1] + [0] * 7
    scores = [row for n, gain in enumerate(gains) for row in table(truth(random, gain), criterion=f"c{n}")]
    verdicts = [each.verdict for each in compared(scores).comparisons]
    return set(verdicts) != {"inconclusive"} if is_trap else verdicts[0] == "better"


def audit_and_labels(random, is_trap, labelled):
    """The audit was sound, but in the trap the judge passes 70% of the new candidate's wrong answers."""
    right = truth(random, 0 if is_trap else 0.1)
    scores = judged(random, right, lenient=[[0], [0.7 * is_trap]])
    return passes(table(scores), table(right, np.arange(CASES) < labelled) or None, audit=trusted_audit())


TRAPS = {
    "Judgments fail on the candidate's losses": (failures, "1% fail at random"),
    "The candidate leaves out half of its wrong answers": (unanswered, "It leaves out 1% at random"),
    "The saved audit's judge favours the candidate": (favoured, "A fair judge"),
    "The candidate is wordier, and the judge likes that": (wordy, "A wordier candidate and a fair judge"),
    "The candidate's labels are all on judged failures": (labels_on_failures, "Random labels on 60%"),
    "Only pairs with a judged failure are labelled": (partial(labels_on_failures, paired=True), "Random pairs, 60%"),
    "Final labels side with the judge": (final_labels, "Final labels mend 1% of slips"),
    "The mean rises, and the pass rate falls": (pass_mark, "Both rise"),
    "Eight criteria with no difference": (many_criteria, "A gain on one of eight"),
    "A judge favours a new system, with 100 labelled pairs": (partial(audit_and_labels, labelled=100), "A fair judge"),
}
BEYOND_REACH = {
    f"A judge favours a new system, with {n} labelled pairs": (partial(audit_and_labels, labelled=n), "A fair judge")
    for n in (30, 0)
}
"""So few labels can't always show that a sound audit no longer holds. These rows show what they add, and cost."""


def rate(trap, is_trap, runs):
    return float(np.mean([trap(np.random.default_rng([24, run]), is_trap) for run in range(runs)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", default="", help="Run only the traps whose names hold this text.")
    given, rows, worst = parser.parse_args(), [], 0.0
    for name, (trap, control) in (TRAPS | BEYOND_REACH).items():
        if given.only in name:
            wrong, right = rate(trap, True, given.runs), rate(trap, False, given.runs)
            rows.append([name, given.runs, f"{wrong:.0%}", control, f"{right:.0%}"])
            worst = max(worst, wrong * (name in TRAPS))
    print_table("Comparing systems", ["Trap", "Runs", "Wrong pass", "Control", "Control passes"], rows)
    return worst > MOST_WRONG


if __name__ == "__main__":
    sys.exit(main())
