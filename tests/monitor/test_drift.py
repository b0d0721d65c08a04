from itertools import permutations, product

import numpy as np
import pytest

from judgeaudit.advice import Command
from judgeaudit.api.monitor import check_drift
from tests.support.tables import items, rows, rubric, write


def run(random, chances, repeats=2, **columns):
    draws = ((random.random(len(chances)) < chances).astype(int).tolist() for _ in range(repeats))
    return [row for repeat, own in enumerate(draws, 1) for row in rows(own, repeat=repeat, **columns)]


def measure(result, name):
    return next(each for each in result.criteria[0].measures if each.name == name)


def test_flips_match_every_pair_enumerated():
    before, after = np.random.default_rng(0).integers(0, 101, (2, 3, 20))
    tables = ([row for r in range(3) for row in rows(side[r].tolist(), repeat=r + 1)] for side in (before, after))
    result = check_drift(*tables, rubric=rubric({"type": "continuous", "min": 0, "max": 100}))
    between = np.mean([abs(a - b) > 10 for a, b in product(before, after)])
    within = np.mean([abs(a - b) > 10 for side in (before, after) for a, b in permutations(side, 2)])
    assert result.criteria[0].flips.value == pytest.approx(between)
    assert measure(result, "excess_flips").difference.value == pytest.approx(between - within)
    assert measure(result, "score").difference.value == pytest.approx(after.mean() - before.mean())


@pytest.mark.slow
def test_an_unchanged_noisy_judge_is_rarely_called_changed():
    random, alarms = np.random.default_rng(1), 0
    for _ in range(100):
        truth = random.integers(0, 2, 100)
        before, after = (run(random, 0.15 + 0.7 * truth) for _ in range(2))
        alarms += check_drift(before, after, human=rows(truth.tolist()), rubric=rubric()).status == "changed"
    assert alarms <= 5


@pytest.mark.slow
def test_new_answers_of_the_same_kind_are_rarely_called_changed():
    random, alarms = np.random.default_rng(2), 0
    for _ in range(60):
        answers = tuple(
            items(random.integers(1, 900, 80), system=random.choice(list("abc"), 80).tolist()) for _ in "ab"
        )
        before, after = (run(random, np.full(80, 0.7), 1) for _ in range(2))
        alarms += check_drift(before, after, items=answers, rubric=rubric()).status == "changed"
    assert alarms <= 3


def test_gate_finds_a_change_that_leaves_the_pass_rate_alone(cli):
    random, chances = np.random.default_rng(3), np.tile([0.05, 0.95], 300)
    swapped = np.concatenate([1 - chances[:150], chances[150:]])
    table = [
        *run(random, chances, judge="old"),
        *run(random, chances, judge="same"),
        *run(random, swapped, judge="new"),
    ]
    write("s.csv", table), write("r.csv", table[::-1]), write("h.csv", rows([0, 1] * 300))
    assert cli("drift", "s.csv", "--judge", "old", "--judge", "same", "--gate").exit_code == 0
    flags = ("--judge", "old", "--judge", "new", "--human", "h.csv")
    result = cli("drift", "s.csv", *flags, "--gate")
    assert result.exit_code == 3
    assert result.stdout == cli("drift", "r.csv", *flags).stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    measures = cli.json("drift", "s.csv", *flags)["criteria"][0]["measures"]
    assert {each["name"] for each in measures if each["status"] == "changed"} == {"excess_flips", "kappa"}
    alone = cli("drift", "s.csv")
    assert alone.exit_code == 2 and "Drift takes two runs" in alone.stderr


def test_without_repeats_only_a_shift_shows_a_change():
    before = rows([0, 1] * 100)
    noisy = check_drift(before, rows([1, 0] * 20 + [0, 1] * 80))
    assert noisy.status == "inconclusive"
    assert "Without repeats" in noisy.criteria[0].warnings[0]
    assert noisy.next_command == Command("score", repeats=2)
    assert check_drift(before, rows([1] * 60 + [0, 1] * 70)).status == "changed"
    assert check_drift(before, before).status == "unchanged"


def test_failed_judgments_are_a_change_but_not_a_score():
    result = check_drift(rows([1] * 100), rows([None] * 30 + [1] * 70), rubric=rubric())
    assert (measure(result, "failed").status, result.after.failed) == ("changed", 30)
    assert measure(result, "score").difference.value == 0


def test_rewritten_answers_are_not_the_same_answers():
    scores = rows([0, 1] * 50)
    result = check_drift(scores, scores, items=(items(range(1, 101)), items(range(201, 301))))
    assert (result.text_changed, result.criteria, result.status) == (100, [], "changed")
    assert {each.name for each in result.new_answers.measures if each.status == "changed"} == {"length"}


def test_run_files_say_what_was_run_differently(cli):
    cli("init", ".")
    for name, temperature in (("a.db", 0), ("b.db", 1)):
        judge = ("--judge", "mock", "--temperature", temperature)
        assert cli("score", "items.csv", "--rubric", "rubric.yaml", *judge, "--run", name).exit_code == 0
    changes = cli.json("drift", "a.db", "b.db")["setup_changes"]
    assert {"setting": "temperature", "before": "0", "after": "1"} in changes
