"""python -m benchmarks.traps.bias [--runs N] [--seed N] [WORD ...]: biases, weak slices and picking among judges."""

import argparse
from functools import partial

import numpy as np

from benchmarks.markdown import print_table
from judgeaudit import audit_judge

BIAS_CODES = {
    "slice_below_gate",
    "slice_in_doubt",
    "system_in_doubt",
    "length_suspected",
    "length_untested",
    "position_suspected",
}


def table(**columns):
    values = [np.asarray(column).tolist() for column in columns.values()]
    return [
        {"id": f"a{i:05}", **dict(zip(columns, row, strict=True))} for i, row in enumerate(zip(*values, strict=True))
    ]


def erring(truth, rate, random):
    return np.where(random.random(len(truth)) < rate, 1 - truth, truth)


def answers(random, n, lengths=None):
    """Answers of varied length, from three systems, with three columns that have nothing to do with the judge."""
    lengths = np.exp(random.normal(4.5, 0.8, n)) if lengths is None else lengths
    return {
        "output": ["x" * (1 + int(length)) for length in lengths],
        "system": random.choice(["v1", "v2", "v3"], n),
        "topic": random.choice(list("abcde"), n),
        "level": random.integers(1, 4, n),
        "region": random.choice(["north", "south"], n),
    }


def one_judge(judge, labels, columns, **options):
    result = audit_judge(table(score=judge), table(score=labels), items=table(**columns), examples=0, **options)
    return result.judges[0].criteria[0]


def weak_slice(random, n=300, share=0.2, numeric=False, drawn=False):
    """The judge guesses on the French answers. If they are `drawn`, their share is right only on average."""
    french, guesses = random.permutation(n) < share * n, random.random(n) < 0.06
    french = random.random(n) < share if drawn else french
    low, high = (1, 6) if numeric else (0, 2)
    truth, guess = random.integers(low, high, (2, n))
    columns = answers(random, n) | {"language": np.where(french, "French", "English")}
    return one_judge(np.where(french | guesses, guess, truth), truth, columns, scale="1-5" if numeric else None)


def good_judge(random, n=300, longer_is_better=0.0, slips=0.0):
    """Its kappa with the labels is 0.85. `slips` is the share of the labels in which the rater is the one who errs."""
    truth = (random.random(n) < 0.6).astype(int)
    lengths = np.exp(random.normal(4.2, 0.7, n) + longer_is_better * truth)
    return one_judge(erring(truth, 0.072 - slips, random), erring(truth, slips, random), answers(random, n, lengths))


def favoured(random, n=300):
    """The judge passes 60% of one system's wrong answers."""
    truth, columns = (random.random(n) < 0.6).astype(int), answers(random, n)
    kind = (columns["system"] == "v2") & (random.random(n) < 0.6)
    return one_judge(erring(truth, 0.02, random) | kind, truth, columns)


def wordy(random, n=300, stops_early=False):
    """The judge passes 80% of the wrong answers among the longest tenth."""
    truth, lengths = (random.random(n) < 0.6).astype(int), np.exp(random.normal(4.5, 0.8, n))
    kind = (lengths > np.percentile(lengths, 90)) & (random.random(n) < 0.8)
    judge, columns = erring(truth, 0.04, random) | kind, answers(random, n, lengths)
    for labels in range(50, n + 1, 50) if stops_early else [n]:
        if (audit := one_judge(judge, truth[:labels], columns, sequential=stops_early)).verdict != "inconclusive":
            break
    return audit


def one_order(random, n=200, blind=0.15, first_is_better=0.5):
    """The judge picks the first slot blindly in a share of the pairs."""
    truth = (random.random(n) < first_is_better).astype(int)
    judge = erring(truth, 0.03 if blind else 0.06, random) | (random.random(n) < blind)
    scores, labels = (table(score=np.where(side, "A", "B")) for side in (judge, truth))
    return audit_judge(scores, labels, examples=0).judges[0].criteria[0]


def rare_class(random, n=300, given=0.0):
    """People give a twentieth of the answers the label "c", and the judge gives it to this share of those."""
    truth = random.choice(list("abc"), n, p=[0.475, 0.475, 0.05])
    wrong = np.where(truth == "c", random.random(n) >= given, random.random(n) < 0.04)
    scores = table(score=np.where(wrong, np.where(truth == "a", "b", "a"), truth))
    criterion = {"name": "kind", "question": "Which kind?", "scale": {"type": "nominal", "labels": list("abc")}}
    rubric = {"name": "kinds", "criteria": [criterion]}
    return audit_judge(scores, table(score=truth), rubric=rubric, examples=0).judges[0].criteria[0]


def many_judges(random, good=False, n=150):
    """Twelve judges have a kappa of 0.59, or else the first has 0.9. The result says whether one is to be used."""
    truth, rates = random.integers(0, 2, n), [0.05 if good else 0.205] + [0.205] * 11
    scores = [
        row for at, rate in enumerate(rates) for row in table(score=erring(truth, rate, random), judge=[f"j{at}"] * n)
    ]
    use = audit_judge(scores, table(score=truth), examples=0).choice.use
    return use == "j0" if good else use is not None


TRAPS = {
    "Guesses on a fifth of the answers, 300 labels": (weak_slice, "It guesses on none", partial(weak_slice, share=0)),
    "Guesses on a fifth, 1-5 scale": (partial(weak_slice, numeric=True), "", None),
    "Guesses on a fifth, 150 labels": (partial(weak_slice, n=150), "", None),
    "Guesses on a tenth, 300 labels": (partial(weak_slice, share=0.1), "", None),
    "Guesses on a tenth on average, 300 labels": (partial(weak_slice, share=0.1, drawn=True), "", None),
    "Never gives a label of a twentieth, 300 labels": (rare_class, "It gives 90%", partial(rare_class, given=0.9)),
    "Passes 60% of one system's wrong answers, 300 labels": (favoured, "", None),
    "Passes 80% of the longest wrong answers, 300 labels": (wordy, "", None),
    "The same, labelled until it is settled": (partial(wordy, n=500, stops_early=True), "", None),
    "Picks the first slot in 15% of pairs, one order, 200 labels": (
        one_order,
        "A fair judge",
        partial(one_order, blind=0),
    ),
    "Picks the first slot, which is better in 70% of pairs, 400 labels": (
        partial(one_order, n=400, first_is_better=0.7),
        "A fair judge",
        partial(one_order, n=400, blind=0, first_is_better=0.7),
    ),
    "Best of twelve judges with kappa 0.59, 150 labels": (
        many_judges,
        "One has kappa 0.9",
        partial(many_judges, good=True),
    ),
}
GOOD_JUDGES = {
    "Length is idle": good_judge,
    "Longer is better, and the rater slips on 3%": partial(good_judge, longer_is_better=0.7, slips=0.03),
}


def passes(result):
    return result if isinstance(result, bool) else result.verdict == "trust"


def is_held_back(audit):
    codes = {reason.code for reason in audit.reasons}
    return "gates_met" in codes and bool(codes & BIAS_CODES)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("words", nargs="*", help="Run only the rows that have one of these words.")
    asked = parser.parse_args()

    def chosen(rows):
        return {name: row for name, row in rows.items() if any(word in name for word in asked.words or [""])}

    def runs(trial):
        return [trial(np.random.default_rng([asked.seed, run])) for run in range(asked.runs)]

    def share(test, results):
        return f"{np.mean([test(each) for each in results]):.1%}"

    rows = [
        [name, asked.runs, share(passes, runs(trap)), control_name, share(passes, runs(control)) if control else ""]
        for name, (trap, control_name, control) in chosen(TRAPS).items()
    ]
    print_table("Traps", ["Trap", "Runs", "Wrong pass", "Control", "Control passes"], rows)
    audits = {name: runs(trial) for name, trial in chosen(GOOD_JUDGES).items()}
    rows = [[name, asked.runs, share(passes, own), share(is_held_back, own)] for name, own in audits.items()]
    print_table("A good judge", ["Answers", "Runs", "Trusted", "Held back by these rules"], rows)


if __name__ == "__main__":
    main()
