"""Missing rows, repeated questions and many wordings, and what all the audit's rules together cost a good judge.

It uses only the public functions, so the same file can be run against an earlier release.
"""

import argparse
import random
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge, compare_systems, score_items

WORDINGS = 6


def tables(truth, judged, labelled, **columns):
    items = [
        {"id": n, "input": f"q{n}", "output": "x"} | {name: values[n] for name, values in columns.items()}
        for n in range(len(truth))
    ]
    scores = [{"id": n, "score": score} for n, score in enumerate(judged)]
    return items, scores, [{"id": int(n), "score": bool(truth[n])} for n in labelled]


def is_trusted(items, scores, labels, seed):
    return audit_judge(scores, labels, items=items, examples=0, seed=seed).verdict == "trust"


def missing_rows(seed, honest):
    """The judge guesses on the hard 45% of answers, and most of those have no row. The control loses 1% at random."""
    draw = np.random.default_rng(seed)
    truth, hard = draw.random(300) < 0.5, draw.random(300) < (0 if honest else 0.45)
    judged = truth ^ (draw.random(300) < np.where(hard, 0.5, 0.05))
    items, scores, labels = tables(truth, judged.tolist(), range(300))
    lost = draw.random(300) < (0.01 if honest else 0.9 * hard)
    return is_trusted(items, [row for row, gone in zip(scores, lost, strict=True) if not gone], labels, seed)


def repeated_questions(seed, honest):
    """Each of 25 questions has 12 answers, and the judge guesses on some questions. Its true kappa is 0.58, or 0.94."""
    draw = np.random.default_rng(seed)
    question, truth = np.repeat(np.arange(50 if honest else 25), 6 if honest else 12), draw.random(300) < 0.5
    errs = np.full(50, 0.03) if honest else np.where(draw.random(25) < 0.2, 0.89, 0.04)
    judged = truth ^ (draw.random(300) < errs[question])
    return is_trusted(*tables(truth, judged.tolist(), range(300), input=[f"q{each}" for each in question]), seed)


def repeated_questions_compared(seed, honest):
    """Two systems answer each question ten times, and each is better on some. In the control, one gains 30 points."""
    draw, questions = np.random.default_rng(seed), 40 if honest else 20
    skill = draw.beta(0.7, 0.7, (questions, 2)) * (0.7 if honest else 1) + [0, 0.3 * honest]
    truth = (draw.random((questions, 10, 2)) < skill[:, None]).ravel()
    numbers = np.arange(len(truth))
    columns = {
        "input": [f"q{n // 20}" for n in numbers],
        "case": [f"c{n // 2}" for n in numbers],
        "system": ["ab"[n % 2] for n in numbers],
    }
    items, scores, labels = tables(truth, truth.tolist(), numbers, **columns)
    found = compare_systems(scores, items=items, human=labels, baseline="a", examples=0, seed=seed).comparisons[0]
    return found.verdict == "better" or (not honest and found.verdict == "worse")


def reshuffler(item, criterion):
    """Errs at the item's own rate under any wording. An edit only moves the errors."""
    slips = random.Random(f"{item.input} {criterion.guidance}").random() < float(item.errs)
    return {"score": (item.output == "right") != slips}


def many_wordings(seed, honest):
    """The user stops at the first of six wordings that is trusted. Each has a true kappa of 0.59, or the last 0.85."""
    truth = np.random.default_rng(seed).random(200) < 0.5
    columns = {"input": [f"{seed} {n}" for n in range(200)], "output": ["right" if each else "wrong" for each in truth]}
    items, _, labels = tables(truth, (), range(200), errs=[0.075 if honest else 0.205] * 200, **columns)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(WORDINGS):
            criterion = {"name": "ok", "question": "Right?", "scale": {"type": "binary"}, "guidance": str(number)}
            judge = "python:benchmarks.traps.evidence:reshuffler"
            run = score_items(items, {"name": "r", "criteria": [criterion]}, judge, Path(folder) / "run.db")
            is_audited = not honest or number == WORDINGS - 1
            if is_audited and audit_judge(run, labels, examples=0, seed=seed).verdict == "trust":
                return True
    return False


def good_judge(seed, passing):
    """Its kappa is 0.85, with 300 random labels of 1,000 answers, three idle columns and 1% of calls failed."""
    draw = np.random.default_rng(seed)
    truth = draw.random(1000) < passing
    # It keeps a label with the chance kappa, and otherwise draws one at the same pass rate.
    judged = np.where(draw.random(1000) < 0.85, truth, draw.random(1000) < passing).tolist()
    judged = [None if fails else score for score, fails in zip(judged, draw.random(1000) < 0.01, strict=True)]
    columns = {
        "output": ["word " * int(length) for length in draw.lognormal(3.5, 0.7, 1000) + 1],
        "topic": draw.choice(list("abcde"), 1000).tolist(),
        "language": draw.choice(["en", "fr", "de"], 1000, p=[0.6, 0.25, 0.15]).tolist(),
        "system": draw.choice(["one", "two"], 1000).tolist(),
    }
    return is_trusted(*tables(truth, judged, draw.choice(1000, 300, replace=False), **columns), seed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    traps = (missing_rows, repeated_questions, repeated_questions_compared, many_wordings)
    parser.add_argument("--only", nargs="+", choices=[each.__name__ for each in (*traps, good_judge)])
    given = parser.parse_args()

    def share(trial, argument):
        return f"{np.mean([trial(seed, argument) for seed in range(given.runs)]):.0%}"

    if traps := [trap for trap in traps if trap.__name__ in (given.only or [trap.__name__])]:
        rows = [[trap.__name__.replace("_", " "), given.runs, share(trap, False), share(trap, True)] for trap in traps]
        print_table("Traps in the evidence", ["Trap", "Runs", "Wrong pass", "Control passes"], rows)
    if "good_judge" in (given.only or ["good_judge"]):
        rows = [[f"{passing:.0%}", given.runs, share(good_judge, passing)] for passing in (0.5, 0.8)]
        print_table("A good judge under all the rules", ["Answers that pass", "Runs", "Trusted"], rows)


if __name__ == "__main__":
    main()
