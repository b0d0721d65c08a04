from itertools import combinations
from math import comb

import numpy as np
import pytest

from judgeaudit.api.compare import best_of_n
from judgeaudit.errors import InputError
from tests.support.tables import FIVE, PAIRWISE, items, rows, rubric, write


def attempts(cases, each, **columns):
    return items([5] * (cases * each), case=[f"c{i // each}" for i in range(cases * each)], **columns)


@pytest.mark.parametrize("n", [2, 3, 5])
def test_matches_every_subset_enumerated(n):
    judge, human = np.random.default_rng(n).integers(1, 6, (2, 12, 5))
    judge[np.random.default_rng(0).random(judge.shape) < 0.25] = 0  # failed, so below every score
    scores = rows([int(score) or None for score in judge.flat])
    found = best_of_n(scores, rows(human.ravel().tolist()), n=n, items=attempts(12, 5), rubric=rubric(FIVE))
    subsets = [list(each) for each in combinations(range(5), n)]
    drawn = [(j[s], h[s]) for j, h in zip(judge, human, strict=True) for s in subsets]
    (own,) = found.selections
    assert own.by_human.one_attempt.value == pytest.approx(human.mean())
    assert own.by_human.oracle.value == pytest.approx(np.mean([h.max() for _, h in drawn]))
    assert own.by_human.judge_pick.value == pytest.approx(np.mean([h[j == j.max()].mean() for j, h in drawn]))
    claimed = [np.mean([j[s].max() for s in subsets if j[s].any()]) for j in judge if j.any()]
    assert own.by_judge.judge_pick.value == pytest.approx(np.mean(claimed))
    assert own.counts.failed == (judge == 0).sum()


def test_oracle_is_pass_at_k_and_short_cases_are_counted():
    answers = attempts(2, 10, cost="0.01")[:12]
    (own,) = best_of_n(rows([1] * 3 + [0] * 9), n=4, items=answers, rubric=rubric()).selections
    assert own.by_judge.oracle.value == pytest.approx(1 - comb(7, 4) / comb(10, 4))
    assert (own.counts.cases, own.counts.too_few_attempts) == (2, 1)
    assert (own.cost.one_attempt, own.cost.oracle, own.cost.judge_pick) == (0.01, 0.04, None)
    assert "circular" in own.summary


@pytest.mark.slow
def test_real_share_is_covered():
    """A judge that copies the truth on half of the cases, and guesses on the rest, has half of its gain real."""
    random, covered = np.random.default_rng(1), 0
    for _ in range(60):
        human, guess = random.integers(0, 2, (2, 40, 4))
        judge = np.where(random.random((40, 1)) < 0.5, human, guess)
        scores, labels = rows(judge.ravel().tolist()), rows(human.ravel().tolist())
        share = best_of_n(scores, labels, items=attempts(40, 4), rubric=rubric()).selections[0].claim.real_share
        covered += share.low <= 0.5 <= share.high
    assert covered >= 56


def test_command_exposes_a_guessing_judge_in_any_row_order(cli):
    judge, human = np.random.default_rng(2).integers(0, 2, (2, 400)).tolist()
    tables = {"s.csv": rows(judge), "h.csv": rows(human), "i.csv": attempts(100, 4, system=["a"] * 200 + ["b"] * 200)}
    outputs = []
    for step in (1, -1):
        for name, table in tables.items():
            write(name, table[::step])
        outputs.append(cli("best-of", "s.csv", "--items", "i.csv", "--human", "h.csv").stdout)
    assert outputs[0] == outputs[1]
    assert outputs[0].count("is not shown to beat") == 2
    assert max(map(len, outputs[0].splitlines())) <= 80


def test_bad_input_names_the_mend():
    with pytest.raises(InputError, match="Give `items`"):
        best_of_n(rows([1, 0]))
    with pytest.raises(InputError, match="at most 2"):
        best_of_n(rows([1, 0]), n=3, items=attempts(1, 2))
    with pytest.raises(InputError, match="don't rank"):
        best_of_n(rows(["A", "B"]), items=attempts(1, 2), rubric=rubric(PAIRWISE))
