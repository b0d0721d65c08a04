"""How often `monitor`, `drift` and `calibrate` give a wrong pass, and how often an honest control still passes."""

import argparse

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import calibrate_judge, check_drift, monitor_judge

WEEKS, CHANGE = 8, 5


def traffic(seed, weeks=WEEKS, size=150, **after):
    """Return simulated answers. From week `CHANGE` on, `after` replaces the usual chances, or the number of labels."""
    draw, answers = np.random.default_rng(seed), []
    usual = {"good": 0.7, "passes_bad": 0.08, "passes_good": 0.92, "billing": 0.3, "labels": 40}
    for week in range(1, weeks + 1):
        own = usual | (after if week >= CHANGE else {})
        for number, (quality, verdict, topic, luck) in enumerate(draw.random((size, 4)).tolist()):
            is_good = quality < own["good"]
            answers.append(
                {
                    "id": f"{week}-{number}",
                    "week": week,
                    "topic": "billing" if topic < own["billing"] else "returns",
                    "good": is_good,
                    "score": verdict < own["passes_good" if is_good else "passes_bad"],
                    "labelled": number < own["labels"],
                    "luck": luck,
                }
            )
    return answers


def tables(answers, has_row=lambda each: True):
    return {
        "scores": [{"id": each["id"], "score": each["score"]} for each in answers if has_row(each)],
        "human": [{"id": each["id"], "score": each["good"]} for each in answers if each["labelled"]],
        "items": [{name: each[name] for name in ("id", "week", "topic")} for each in answers],
    }


def watch(given, **options):
    return monitor_judge(**given | options, period="week")


def labels_stop(seed, honest):
    """The labels stop, and the judge guesses. Control: a steady judge, whose last two weeks' labels are late."""
    answers = traffic(seed) if honest else traffic(seed, labels=0, passes_bad=0.67, passes_good=0.67)
    late = [each | {"labelled": each["labelled"] and each["week"] <= WEEKS - 2} for each in answers]
    return watch(tables(late)).status == "quiet"


def rows_go_missing(seed, honest):
    """The answers get worse, and most bad ones get no row. Control: half are sampled, and the last week waits."""
    if honest:
        given = tables(traffic(seed), lambda each: each["luck"] < 0.5 and each["week"] < WEEKS)
    else:
        answers = traffic(seed, good=0.45)
        given = tables(answers, lambda each: each["week"] < CHANGE or each["good"] or each["luck"] < 0.35)
    return watch(given).status == "quiet"


def a_new_mix_is_accepted(seed, honest):
    """The mix changes as the judge turns lenient, and that week is accepted. Control: only the mix changes."""
    given = tables(traffic(seed, billing=0.8, **{} if honest else {"passes_bad": 0.75}))
    return watch(given, accept=CHANGE).status == "quiet"


def later_run_loses_rows(seed, honest):
    """A later run has no row for a fifth of the answers. Control: it has them all."""
    answers = traffic(seed, weeks=1, size=400)
    later = tables(answers, lambda each: honest or each["luck"] > 0.2)
    return check_drift(tables(answers)["scores"], later["scores"]).status == "unchanged"


def contenders(seed, kappa, judges=12, size=200):
    """Return the scores of judges with one kappa, who err on the same hard answers, and labels. No vote helps them."""
    draw = np.random.default_rng(seed)
    truth, is_hard = draw.random((2, size)) < np.array([[0.5], [1 - kappa]])
    scores = [
        {"id": number, "judge": f"j{judge}", "score": score}
        for judge in range(judges)
        for number, score in enumerate(np.where(is_hard, draw.random(size) < 0.5, truth).tolist())
    ]
    return scores, [{"id": number, "score": label} for number, label in enumerate(truth.tolist())]


def calibrate_picks_the_best(seed, honest):
    """Twelve judges are just under the gate, at a kappa of 0.59. Control: they have 0.85."""
    return calibrate_judge(*contenders(seed, 0.85 if honest else 0.59), seed=seed).verdict == "trust"


TRAPS = (labels_stop, rows_go_missing, a_new_mix_is_accepted, later_run_loses_rows, calibrate_picks_the_best)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--only", nargs="+", choices=[trap.__name__ for trap in TRAPS])
    given = parser.parse_args()

    def share(trap, honest):
        return f"{np.mean([trap(seed, honest) for seed in range(given.runs)]):.0%}"

    traps = [trap for trap in TRAPS if not given.only or trap.__name__ in given.only]
    rows = [[trap.__name__.replace("_", " "), given.runs, share(trap, False), share(trap, True)] for trap in traps]
    print_table("Traps in watching and calibrating", ["Trap", "Runs", "Wrong pass", "Control passes"], rows)


if __name__ == "__main__":
    main()
