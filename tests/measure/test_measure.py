"""The figures, the limits and the report."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from benchmarks import measuring
from judgeaudit import InputError, measure_systems
from tests.support.measured import World
from tests.support.tables import FIVE, rows, rubric, write

WORLD = World(rates=(0.6, 0.9), bias=(0.9, -0.2))
LABELS = WORLD.labels(200)
FAULT = rubric(higher_is_better=False)
NOMINAL = rubric({"type": "nominal", "labels": ["right", "wrong", "off topic"]})


def test_each_system_is_corrected_by_its_own_labels():
    table = pd.DataFrame(WORLD.items).merge(pd.DataFrame(WORLD.scores)).merge(pd.DataFrame(LABELS), "left", "id")
    for row, truth in zip(WORLD.measure(LABELS).scores, WORLD.truths, strict=True):
        own = table[table.system == row.system]
        by_score = own.groupby("score_x").score_y
        assert row.corrected.value == pytest.approx((by_score.mean() * by_score.size()).sum() / len(own))
        exact = binomtest(own.score_x.sum(), len(own)).proportion_ci()
        assert (row.judge.low, row.judge.high) == pytest.approx(exact)
        assert row.corrected.low < truth < row.corrected.high
        assert not row.judge.low < truth < row.judge.high
        assert (row.verdict, row.answers, row.labelled) == (None, 1000, 200)


@pytest.mark.slow
@pytest.mark.parametrize("name", measuring.WORLDS)
def test_the_intervals_hold_the_truth(name):
    holds, met, width, withheld = measuring.covered(name, 100, datasets=25)
    assert holds >= 0.9
    assert max(met, withheld) <= 0.08
    assert width < (0.4 if "1 to 5" in name else 0.2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a lenient judge", "scores from 1 to 5", "a stratified sheet"])
def test_more_labels_narrow_it_as_promised(name):
    assert np.median([measuring.kept_promise(name, 100, seed) for seed in range(5)]) == pytest.approx(1, abs=0.12)


def test_the_opening_sentence_names_each_thing_once():
    def summary(systems, **limits):
        scores = [
            {"id": f"{system}-{n}", "system": system, "criterion": name, "score": int(n >= fails)}
            for system in systems
            for name, fails in (("a", 5), ("b", 50))
            for n in range(100)
        ]
        labels = [{key: row[key] for key in ("id", "criterion", "score")} for row in scores]
        return re.sub(r" \(likely[^)]*\)", "", measure_systems(scores, labels, **limits).summary)

    basis = "based on a judge's scores of {0} answers and human labels on {0} of them.".format
    assert summary(["v2"]) == f'For v2, the pass rate is 95% on "a" and 50% on "b", {basis(100)}'
    assert summary(["v1", "v2"]) == (
        f'The pass rate on "a" is 95% for v1 and 95% for v2, and on "b" it is 50% for v1 and 50% for v2, {basis(200)}'
    )
    assert summary(["v2"], at_least={"b": 0.55}) == (
        f'There is not enough evidence that the pass rate on "b" for v2 meets the floor of 55%: it is 50%, {basis(100)}'
    )
    assert summary(["v2"], at_least={"a": 0.8, "b": 0.8}) == (
        f'The floor of 80% on "b" is missed: for v2, the pass rate is 50% on "b" and 95% on "a", {basis(100)}'
    )


def test_the_opening_sentence_counts_only_the_scores_that_were_given():
    assert "scores of 80 answers (20 more got no score)" in measure_systems(rows([1] * 80 + [""] * 20)).summary


def test_with_every_answer_labelled_it_asks_for_answers():
    world = World(answers=200)
    result = world.measure(world.labels(200))
    assert result.scores[0].narrowing.buy == "answers"
    assert "It takes more answers" in result.to_markdown()


def test_answers_with_no_system_are_one_and_without_labels_the_number_is_only_the_judges():
    result = measure_systems(rows([1] * 80 + [0] * 20))
    (row,) = result.scores
    assert (row.system, row.judge.value, row.corrected.value, result.verdict) == (None, 0.8, None, None)
    assert result.summary == (
        'The pass rate on "score" is 80% (likely 71% to 87%), based only on a judge\'s scores of 100 answers, not '
        "corrected by human labels."
    )
    assert result.gate_exit_code == 4


@pytest.mark.parametrize(
    ("limits", "verdicts", "code"),
    [
        ("--at-least quality=0.5", ["met", "met"], 0),
        ("--at-least quality=0.75", ["missed", "met"], 3),
        ("--at-least quality=0.6", ["inconclusive", "met"], 4),
        ("--at-most Quality=0.75", ["met", "missed"], 3),
        ("--at-least quality=0.5 --at-most quality=0.97", ["met", "met"], 0),
        ("--at-least quality=0.5 --at-most quality=0.9", ["met", "inconclusive"], 4),
    ],
)
def test_the_gate_follows_the_corrected_score(limits, verdicts, code, cli):
    scores = write("scores.csv", [row | {"criterion": "quality"} for row in WORLD.scores])
    given = scores, "--items", write("items.csv", WORLD.items), "--human", write("labels.csv", LABELS), *limits.split()
    done = cli("measure", *given, "--gate", "--json")
    assert (done.exit_code, [row["verdict"] for row in json.loads(done.stdout)["scores"]]) == (code, verdicts)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--gate", "--gate needs a limit"),
        ("--at-least corect=0.8", 'names "corect", which is no criterion here. Give "score"'),
        ("--at-least score=85", "For 85%, give 0.85"),
        ("--at-least score=85%", "It takes CRITERION=NUMBER"),
        ("--at-least 0.85", "It takes CRITERION=NUMBER"),
        ("--at-most score=nan", "cannot be nan"),
        ("--at-least score=0.9 --at-least score=0.1", "two values"),
        ("--at-least score=0.9 --at-least SCORE=0.1", "two values"),
        ("--at-least score=0.9 --at-most score=0.8", "must be below --at-most"),
        ("--at-most score=0.05 --lower-is-better score", "give --at-least score=0.95 in place of --at-most"),
    ],
)
def test_a_limit_that_cannot_be_meant_is_refused(words, message, cli):
    done = cli("measure", write("scores.csv", rows([1, 0, 1])), *words.split())
    assert done.exit_code == 2
    assert message in done.stderr


def test_with_a_pass_mark_the_limit_is_on_the_pass_rate_and_the_mean_is_beside_it():
    scores, asked = rows([5, 4, 4, 4, 1] * 100), rubric(FIVE, pass_at=4)
    (row,) = measure_systems(scores, scores[:200], rubric=asked, at_least={"quality": 0.7}).scores
    assert (row.judge.value, row.corrected.value, row.mean.corrected.value, row.verdict) == (0.8, 0.8, 3.6, "met")
    with pytest.raises(InputError, match="the limit is on the pass rate"):
        measure_systems(scores, rubric=asked, at_least={"quality": 3.5})
    passes = rows(["pass"] * 4 + ["fail"]) + [row | {"score": "pass"} for row in scores[5:9]]
    (row,) = measure_systems(scores, passes, rubric=asked).scores
    assert (row.corrected.value, row.mean.judge.value, row.mean.corrected.value) == (0.8, 3.6, None)


def test_without_one_it_is_on_the_mean():
    scores, asked = rows([1, 2, 2, 3] * 100), rubric(FIVE, higher_is_better=False)
    result = measure_systems(scores, scores[:200], rubric=asked, at_most={"quality": 2.3})
    assert (result.verdict, result.scores[0].corrected.value) == ("met", 2)
    assert "where lower is better" in result.summary
    with pytest.raises(InputError, match="mean score, from 1 to 5"):
        measure_systems(scores, rubric=asked, at_least={"quality": 0.8})


def test_a_faults_limit_is_on_the_share_without_it():
    scores = rows((["yes"] + ["no"] * 19) * 50)
    result = measure_systems(scores, scores[:400], rubric=FAULT, at_least={"quality": 0.9})
    assert result.verdict == "met"
    assert result.summary.startswith(
        'The share of answers free of the fault "quality" meets the floor of 90%: it is 95%'
    )


def test_a_nominal_criterion_has_a_share_for_each_label():
    scores = rows(["right", "right", "wrong", "right", "off topic"] * 100)
    labels = rows(["right", "right", "wrong", "wrong", "off topic"] * 50)
    result = measure_systems(scores, labels, rubric=NOMINAL, at_most={"quality:off topic": 0.3})
    assert [(row.label, row.judge.value, row.corrected.value, row.verdict) for row in result.scores] == [
        ("right", 0.6, 0.4, None),
        ("wrong", 0.2, 0.4, None),
        ("off topic", 0.2, 0.2, "met"),
    ]
    with pytest.raises(InputError, match='Name one of "quality:right"'):
        measure_systems(scores, rubric=NOMINAL, at_least={"quality": 0.5})


def test_a_slice_has_its_own_correction_and_no_limit():
    topics = ["easy"] * 4 + ["hard"]
    scores, labels = rows([1] * 1000, topic=topics * 200), rows([1, 1, 1, 1, 0] * 60)
    result = measure_systems(scores, labels, by="topic", at_least={"score": 0.7})
    assert [(each["value"], each["judge"], each["corrected"]) for each in result.to_rows("slices")] == [
        ("easy", 1, 1),
        ("hard", 1, 0),
    ]
    assert result.verdict == "met"
    assert "looks missed where topic is hard" in result.to_markdown()
    alone = measure_systems(scores, labels, where="topic=hard", at_least={"score": 0.7})
    assert (alone.verdict, alone.summary[:20]) == ("missed", "Where topic is hard,")


def test_the_order_of_rows_changes_nothing():
    backwards = measure_systems(WORLD.scores[::-1], LABELS[::-1], items=WORLD.items[::-1], rubric=WORLD.rubric)
    assert backwards.scores == WORLD.measure(LABELS).scores


def test_the_page_opens_with_the_sentence_on_a_phone(page):
    name = "<img src=x onerror=alert(1)>"
    items = [item | {"system": name} if item["system"] == "s0" else item for item in WORLD.items]
    result = WORLD.measure(LABELS, items=items, at_least={"quality": 0.6})
    page.set_viewport_size({"width": 390, "height": 700})
    page.set_content(result.to_html())
    box = page.get_by_text(result.summary).bounding_box()
    assert name in result.summary
    assert box["y"] + box["height"] < 700
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(("name", "judge"), [("nq301", "text-davinci-003"), ("llmrubric", "gpt-3.5")])
def test_peoples_means_on_public_data(name, judge, shared_data):
    folder = shared_data / name
    items = pd.read_json(folder / "items.jsonl", lines=True)[["id", "system"]]
    files = {"items": folder / "items.jsonl", "rubric": folder / "rubric.yaml", "judge": judge}
    result = measure_systems(folder / "judge.csv", folder / "human.csv", **files)
    human = pd.read_csv(folder / "human.csv").dropna(subset="score")
    human["criterion"] = human.get("criterion", result.scores[0].criterion)
    human["score"] = pd.to_numeric(human.score.replace({"pass": "1", "fail": "0"}), errors="coerce")
    by_answer = human.groupby(["id", "criterion"], as_index=False).score.mean().merge(items)
    means = by_answer.groupby(["system", "criterion"]).score.mean()
    labelled = [row for row in result.scores if row.labelled]
    assert len(labelled) == len(means)
    for row in labelled:
        if row.labelled == row.answers:
            assert row.corrected.value == pytest.approx(means[row.system, row.criterion])
        else:
            assert row.corrected.low < means[row.system, row.criterion] < row.corrected.high
    assert sum(row.labelled == row.answers for row in result.scores) >= 3
