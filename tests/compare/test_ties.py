"""Identical answers as a known tie, and comparisons that are looked at many times."""

import numpy as np
import pytest
from scipy import stats

from judgeaudit import compare_systems
from judgeaudit.stats.corrected_difference import Side, corrected_test_with_ties, favouritism_with_ties
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.paired import paired_test
from judgeaudit.stats.sample import Sample
from tests.support.systems import World


def compared(world, human, **options):
    return compare_systems(world.scores, human=human, baseline="old", **world.inputs | options).comparisons[0]


def on_cases(world, cases):
    return [row for row in world.human if int(row["id"].split("-")[1]) in cases]


def test_the_estimate_weights_each_of_the_judge_s_outcomes_and_counts_ties_as_nothing():
    random = np.random.default_rng(0)
    judge, human = random.integers(1, 6, (2, 2, 400)).astype(float)
    tied, labelled = random.random((2, 400)) < [[0.5], [0.4]]
    sides = [Side(judge[side], np.where(labelled, human[side], np.nan)) for side in (0, 1)]
    outcome, gain = np.sign(judge[1] - judge[0]), human[1] - human[0]
    strata = [(outcome == each) & ~tied for each in (-1, 0, 1)]
    expected = sum(own.mean() * gain[own & labelled].mean() for own in strata)
    found = corrected_test_with_ties(*sides, (1, 5), Sample(Confidence()), tied).difference
    assert (found.value, found.n) == (pytest.approx(expected), (labelled & ~tied).sum())


@pytest.mark.slow
@pytest.mark.parametrize("whole_cases", [True, False])
def test_intervals_cover_with_ties_and_a_favouring_judge(whole_cases):
    covered, leans = 0, []
    for seed in range(150):
        random = np.random.default_rng(seed)
        tied = random.random(500) < 0.5
        human = np.where(tied, 1.0, random.random((2, 500)) < [[0.5], [0.6]])
        judge = np.where(tied, 1.0, np.maximum(human, random.random((2, 500)) < [[0], [0.5]]))
        labelled = random.random((1 if whole_cases else 2, 500)) < 0.15
        sides = list(map(Side, judge, np.where(labelled, human, np.nan)))
        arguments = *sides, (0, 1), Sample(Confidence(draws=2000)), tied
        found, lean = corrected_test_with_ties(*arguments).difference, favouritism_with_ties(*arguments)
        covered += found.lower <= 0.05 <= found.upper
        leans.append(lean.value)
    assert covered >= 0.93 * 150
    assert np.mean(leans) == pytest.approx(0.1, abs=0.01)


def test_labels_that_skip_identical_answers_correct_the_difference_and_no_system_s_own_score():
    world = World(old=0.3, new=0.8, cases=400, identical=0.6)
    differing = sorted(set(range(400)) - world.tied)
    found = compared(world, on_cases(world, set(differing[:80])))
    assert (found.verdict, found.doubts) == ("better", [])
    assert found.corrected.lower < 0.5 * 0.4 < found.corrected.upper
    assert not found.baseline_corrected.defined
    assert compared(world, on_cases(world, set(range(150)))).baseline_corrected.defined


@pytest.mark.parametrize(
    "change",
    [
        {"output": ""},
        {"output": None},
        {"input": None},
        lambda item: {"context": item["system"]},
        lambda item: {"reference": item["system"]},
        lambda item: {"input": item["input"] + item["system"]},
    ],
)
def test_answers_that_are_unknown_or_had_another_input_are_no_tie(change):
    world = World(old=0.5, new=0.6, cases=100)
    human, counts_ties = on_cases(world, set(range(40)) - world.tied), "counts a tie"
    assert counts_ties in " ".join(compare_systems(world.scores, human=human, baseline="old", **world.inputs).notes)
    items = [item | (change(item) if callable(change) else change) for item in world.items]
    inputs = world.inputs | {"items": items}
    assert counts_ties not in " ".join(compare_systems(world.scores, human=human, baseline="old", **inputs).notes)


def test_labels_on_identical_answers_count_where_they_were_drawn_like_the_rest():
    world = World(old=0.5, new=0.6, cases=100)
    assert compared(world, on_cases(world, set(range(40)))).corrected.n == 40


def test_placeholder_texts_do_not_hide_a_loss_that_people_saw():
    world = World(old=0.9, new=0.4, identical=0)
    items = [item | {"output": "(left out)"} for item in world.items]
    assert compared(world, on_cases(world, set(range(100))), items=items, margin=0.05).verdict == "worse"


@pytest.mark.parametrize("has_labels", [True, False])
def test_sequential_widens_the_intervals(has_labels):
    world = World(old=0.5, new=0.6)
    human = on_cases(world, set(range(100))) if has_labels else None
    results = [
        compare_systems(world.scores, human=human, baseline="old", sequential=each, **world.inputs)
        for each in (False, True)
    ]
    assert ["widened to 99%" in " ".join(each.notes) for each in results] == [False, True]
    assert [each.level for each in results] == [0.95, 0.99]
    once, often = (each.comparisons[0].basis for each in results)
    assert often.value == once.value and often.lower < once.lower and often.upper > once.upper


@pytest.mark.slow
def test_a_clear_winner_among_many_tests_is_not_kept_out_by_the_number_of_draws():
    world = World(old=0.2, best=0.9, cases=80, **{f"other{n}": "old" for n in range(55)})
    human = on_cases(world, set(range(60)))
    result = compare_systems(world.scores, human=human, baseline="old", sequential=True, **world.inputs)
    assert (result.decision.verdict, result.decision.candidate) == ("ship", "best")


@pytest.mark.parametrize("z", [5, 6, 7])
def test_a_p_value_beyond_the_draws_is_small_and_errs_on_the_large_side(z):
    noise = np.random.default_rng(0).normal(size=400)
    differences = (noise - noise.mean()) / noise.std() + z / 20
    assert 2 * stats.norm.sf(z) < paired_test(differences, 5, Sample(Confidence())).p_value <= 2 / 10_000
    assert paired_test(differences + 0.1, 5, Sample(Confidence())).p_value < 1e-5
