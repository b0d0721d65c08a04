"""A gain, a promise or trust holds only for what the labels measured."""

import pytest

from judgeaudit import audit_judge, calibrate_judge


@pytest.mark.parametrize("max_error", [None, 0.1])
def test_a_judge_that_scored_only_the_labelled_answers_clears_no_other(judges, max_error):
    world = judges(1000)
    scores, labels = world.passes(0.1, judge="dear")[:200] + world.passes(3, judge="cheap"), world.passes()[:200]
    result = calibrate_judge(scores, labels, "out.csv", max_error=max_error)
    assert '"dear" is left out' in result.notes[0]
    assert "trust" not in (result.verdict, audit_judge("out.csv", labels).verdict)
    assert calibrate_judge(scores, labels, judge="dear").verdict == "trust"


def test_a_judge_that_no_label_has_checked_decides_nothing(judges, table):
    world = judges()
    scores = world.passes(0.1, judge="a")[:200] + world.passes(3, judge="b")[200:]
    result = calibrate_judge(scores, world.passes()[:200], "out.csv")
    assert (result.verdict, result.criteria[0].decided, len(table("out.csv"))) == ("inconclusive", 200, 400)


def test_a_judge_that_fails_at_random_stays_and_one_with_no_score_goes(judges):
    world = judges(1000)
    patchy = [row for number, row in enumerate(world.passes(0.3, judge="a")) if number % 4]
    scores = patchy + world.passes(0.3, judge="b") + world.rows([""] * 1000, judge="dead", status="error")
    (result,) = calibrate_judge(scores, world.passes()[:200], max_error=0.2).criteria
    assert [each.judge for each in result.members] == ["a", "b"]


def test_a_recipe_whose_member_is_mostly_absent_is_another_judge(judges):
    old, new = judges(600), judges(600, seed=1)
    calibrate_judge(old.jury(3, 0.5), old.passes(), "old.csv", save="recipe.json")
    scores = new.jury(3, 0.5)
    calibrate_judge(scores[5:], recipe="recipe.json", out="whole.csv")
    result = calibrate_judge(scores[500:], recipe="recipe.json", out="short.csv")
    assert any('"j0" scored 17% of these answers' in note for note in result.notes)
    fitted, whole, short = (
        audit_judge(f"{name}.csv").judges[0].provenance.judge_hash for name in ("old", "whole", "short")
    )
    assert fitted == whole != short
