"""A calibration's report has one decision and one next step, and its figures agree with each other."""

import re

import numpy as np
import pytest

from judgeaudit import audit_judge, calibrate_judge, sample_for_labelling
from tests.support.tables import read
from tests.test_manual import ROOT, blocks

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("second", "idle"), [((0.7, 1000, 1000), "c"), ((1000, 1000, 0.7), None)])
def test_only_a_judge_that_no_criterion_needs_is_named_to_drop(judges, second, idle):
    world, scores, labels = judges(800), [], []
    for criterion, noises in (("one", (1000, 0.7, 1000)), ("two", second), ("three", (0.7, 0.7, 1000))):
        labels += world.stars(criterion=criterion)
        for judge, noise in zip("abc", noises, strict=True):
            scores += world.stars(noise, shift=1, criterion=criterion, judge=judge)
    report = calibrate_judge(scores, labels, scale="1-5").to_markdown()
    assert re.findall(r'"(\w)" seems to add nothing', report) == [idle] * bool(idle)
    assert ('judge=["a", "b"]' in report) == bool(idle)


def test_advice_is_given_once_and_each_gain_has_its_figure(judges):
    world, scores, labels = judges(), [], []
    for criterion in ("one", "two", "three"):
        scores += world.stars(1.5, shift=1.5, criterion=criterion)
        labels += world.stars(criterion=criterion)
    result = calibrate_judge(scores, labels, scale="1-5")
    report = result.to_markdown()
    assert len({each.next_step for each in result.criteria}) == 1
    assert [report.count(each) for each in ("Next:", result.criteria[0].next_step, "Kappa measures")] == [1, 1, 1]
    assert report.index("Kappa measures") == report.lower().index("kappa")
    assert all(f"{each.gain.value:+.2f} (" in report.partition("###")[0] for each in result.criteria)


@pytest.mark.parametrize("other_noise", [0.5, 5])
def test_the_suggested_sheet_has_every_undecided_answer_and_no_more(judges, other_noise):
    first, second = judges(1000), judges(1000)
    second.quality = second.quality[::-1]
    scores = [row | {"criterion": "one"} for row in first.jury(3, 0.6)]
    scores += [row | {"criterion": "two"} for row in second.jury(3, other_noise)]
    labels = first.passes(criterion="one") + second.passes(criterion="two")
    report = calibrate_judge(scores, labels, "out.csv", max_error=0.07).to_markdown()
    size = int(re.search(r"abstained=True, n=(\d+)", report)[1])
    sample_for_labelling("out.csv", size, "rest.csv", abstained=True)
    left = {row["id"] for row in read("out.csv") if row["status"] == "abstained"}
    assert ({row["id"] for row in read("rest.csv")}, size, report.count("Next:")) == (left, len(left), 1)


def test_a_judge_that_decides_only_easy_passes_is_not_offered_for_use(judges):
    world = judges(2000)
    truth = world.quality > -0.6
    # Its passes are nearly all right, and its fails are right only two times in three.
    said = np.where(truth, world.random.random(2000) > 0.17, world.random.random(2000) < 0.06)
    scores, labels = (world.rows(np.where(each, "pass", "fail")) for each in (said, truth))
    result = calibrate_judge(scores, labels, "out.csv", max_error=0.05)
    (found,), report = result.criteria, result.to_markdown()
    assert (found.verdict, found.on_decided.value, found.routing.commonest_share) == ("distrust", 0, 1)
    assert report.split("\n\n")[1].startswith("**Do not trust the calibrated judge, even on the")
    assert 'it says "pass" to 100% of them' in report
    assert f"With no answer left to people, kappa is {found.after.value:.2f}" in report
    assert re.search(r"Kappa on the \d+% that it decides \| 0.00", report)
    assert ("abstained=True" in report, report.count("Next:"), "without `max_error`" in report) == (False, 1, True)
    assert "allowed: 5%" in result.to_html()


def test_a_member_that_looks_better_than_the_kappa_before_is_explained(judges):
    explained = []
    for seed in range(4):
        world = judges(150, seed)
        (found,) = calibrate_judge(world.jury(6), world.passes()).criteria
        best = max(found.members, key=lambda each: each.alone.value)
        explained.append(f'"{best.judge}" alone has {best.alone.value:.2f}' in found.finding)
        assert explained[-1] == (round(best.alone.value, 2) > round(found.before.value, 2))
        assert "best judge" not in found.finding
    assert any(explained)


@pytest.mark.parametrize("left", [0, 60, 120])
def test_a_length_bias_counts_the_long_answers_that_were_left_to_people(left):
    kinds = [("pass", "pass", 10)] * 900 + [("fail", "fail", 10)] * 900
    kinds += [("fail", "pass", 500)] * 80 + [("fail", "abstained", 500)] * left + [("fail", "abstained", 10)] * left
    items = [{"id": n, "output": "x" * length} for n, (*_, length) in enumerate(kinds)]
    labels, scores = ([{"id": n, "score": each[side]} for n, each in enumerate(kinds)] for side in (0, 1))
    finding = audit_judge(scores, labels, items=items).judges[0].criteria[0].length.finding
    assert ("that it decides itself" in finding) == bool(left)
    assert (f"80 of the {80 + left} longest wrong answers, and leaves {left} to people" in finding) == bool(left)


def test_the_manual_shows_the_real_output(cli, shared_data):
    folder = shared_data / "alttest/summeval"
    inputs = "--human", folder / "human.csv", "--items", folder / "items.jsonl", "--rubric", folder / "rubric.yaml"
    printed = cli("calibrate", folder / "judge.csv", *inputs, "--out", "calibrated.csv").stdout
    shown = blocks(ROOT / "docs/calibrating.md", "text")[0].splitlines()
    assert [line for line in shown if line not in (*printed.splitlines(), "...")] == []
    assert re.findall(r'"(\S+)" seems to add nothing', printed) == ["mistral-v03"]
