"""A gain, a promise or trust holds only for what the labels measured."""

import pytest

from judgeaudit import InputError, audit_judge, calibrate_judge, merge_decisions, sample_for_labelling
from tests.support.tables import FIVE, codes, rows, rubric, write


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


def test_labels_of_one_kind_of_answer_earn_no_claim_and_no_promise(judges):
    world = judges(1000)
    items = [{"id": each, "output": "So.", "system": "AB"[number >= 300]} for number, each in enumerate(world.ids)]
    given = world.stars(0.2, -1)[:300] + world.stars(3)[300:], world.stars()[:300]
    options = {"items": items, "rubric": rubric(FIVE, pass_at=3), "max_error": 0.2}
    (result,) = calibrate_judge(*given, **options).criteria
    assert (result.helped, result.routing.share) == (False, 0)
    assert "no answer is labelled where system is B" in result.finding
    (result,) = calibrate_judge(*given, where="system=A", **options).criteria
    assert (result.helped, result.routing.share) == (True, 1)


def test_raters_who_skip_the_hard_answers_earn_no_promise(judges, table):
    world = judges(600)
    scores, quality = world.passes(0.6), dict(zip(world.ids, world.quality, strict=True))
    sample_for_labelling(scores, 400, "sheet.csv")
    said = {each: "pass" if value > 0.7 else "fail" if value < -0.7 else "" for each, value in quality.items()}
    write("filled.csv", [row | {"score": said[each]} for each, row in table("sheet.csv").items()])
    routing = calibrate_judge(scores, "filled.csv", max_error=0.12).criteria[0].routing
    assert (routing.share, "the raters skipped" in routing.error.reason) == (0, True)


def test_a_second_calibration_is_refused(judges):
    world = judges()
    calibrate_judge(world.stars(0.2, -1), world.stars(), "once.csv", scale="1-5")
    with pytest.raises(InputError, match="calibrated already"):
        calibrate_judge("once.csv", world.stars(shift=1))


def test_a_judge_is_not_turned_round(judges):
    world = judges()
    backwards = world.rows(["fail" if each > 0 else "pass" for each in world.quality])
    (result,) = calibrate_judge(world.passes(0.2), backwards).criteria
    assert (result.method, result.verdict, "reversed" in result.finding) == ("judge", "distrust", True)


def test_a_routed_share_says_when_it_is_not_of_all_the_answers(judges):
    world = judges()
    scores = world.passes()[:200] + world.rows([""] * 400, status="error")[200:]
    printed = calibrate_judge(scores, world.passes(), max_error=0.1).to_markdown()
    assert "of the answers that have a score" in printed


def test_it_cannot_take_the_name_that_the_labels_were_drawn_by(judges, table):
    scores = judges().jury(2)
    sample_for_labelling(scores, 50, "sheet.csv", stratify=True, judge="j0")
    write("filled.csv", [row | {"score": "pass"} for row in table("sheet.csv").values()])
    with pytest.raises(InputError, match="another `name`"):
        calibrate_judge(scores, "filled.csv", name="j0")


def test_merging_only_the_corrections_clears_no_judge(cli):
    truth = ["pass", "fail"] * 200
    said = [("fail" if each == "pass" else "pass") if n % 3 == 0 else each for n, each in enumerate(truth)]
    merge_decisions(rows(said), rows(truth)[::3], "final.csv")
    for labels in (rows(truth), [row for n, row in enumerate(rows(truth)) if n % 3]):
        assert codes(audit_judge("final.csv", labels).judges[0].criteria[0])[0] == "labels_seen"
