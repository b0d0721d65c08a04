"""Numbers against pass and fail, criteria that measure a fault, and answers that the judge leaves undecided."""

import json
from pathlib import Path

import numpy as np
import pytest

from judgeaudit import (
    InputError,
    ReadOptions,
    audit_judge,
    best_of_n,
    check_drift,
    compare_systems,
    export_scores,
    score_items,
)
from tests.support.tables import FIVE, audit_one, codes, items, read, rows, rubric

UNIT, TEN = {"type": "continuous", "min": 0, "max": 1}, {"type": "ordinal", "min": 0, "max": 10}
GOOD = np.arange(200) % 3 > 0
WORDS = np.where(GOOD, "pass", "fail").tolist()
AS_FAULT = ReadOptions(lower_is_better=["score"])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("words", [("pass", "fail"), (1, 0), ("Yes", "no"), (True, False)])
@pytest.mark.parametrize(
    ("scale", "pass_at", "good", "bad"), [(UNIT, 0.7, 0.74, 0.64), (FIVE, 4, 4, 3), (TEN, 7, 7, 6)]
)
def test_a_numeric_judge_meets_pass_and_fail_at_its_pass_mark(words, scale, pass_at, good, bad):
    labels = [words[not each] for each in GOOD]
    found = audit_one(np.where(GOOD, good, bad).tolist(), labels, scale, {"pass_at": pass_at})
    assert (found.verdict, found.agreement.kappa.value, found.pass_at) == ("trust", 1, pass_at)
    assert found.pass_rate.corrected.value == pytest.approx(GOOD.mean())


def test_a_wrong_pass_mark_is_convicted_and_a_better_one_named():
    found = audit_one(np.where(GOOD, 5, 3).tolist(), WORDS, FIVE, {"pass_at": 3})
    assert (found.verdict, found.calibration.threshold.best) == ("distrust", 5)
    assert (found.disagreements[0].judge, found.disagreements[0].human) == ("3", "fail")


def test_a_consensus_is_the_mean_of_the_numbers():
    repeats = [row for repeat, score in enumerate((4, 4, 1)) for row in rows([score] * 200, repeat=repeat)]
    assert audit_one(repeats, WORDS, FIVE, {"pass_at": 4}, judgments="consensus").score.judge.value == 0


def test_files_of_numbers_and_of_pass_and_fail_go_together():
    scores = rows(np.where(GOOD, 4, 2))
    labels = rows(WORDS)[:100], rows(np.where(GOOD, 5, 3))[100:]
    assert audit_judge(scores, labels, rubric=rubric(FIVE, pass_at=4)).judges[0].criteria[0].agreement.kappa.value == 1


def test_labels_of_0_and_1_stay_numbers_where_the_judge_gives_those_too():
    found = audit_one(GOOD.astype(int).tolist(), GOOD.astype(int).tolist(), TEN, {"pass_at": 7})
    assert (found.scored_on, found.agreement.weighted_kappa.value) == (None, 1)


def test_pass_and_fail_without_a_pass_mark_name_the_cause():
    with pytest.raises(InputError, match=r"row 1: .*pass_at"):
        audit_one([0.5] * 200, WORDS, UNIT)


def test_a_comparison_with_labels_of_pass_and_fail_is_of_pass_rates():
    old, new = rows(np.where(GOOD, 4, 3)), rows([5] * 200)
    (found,) = compare_systems(
        old, new, human=(rows(WORDS), rows(["pass"] * 200)), rubric=rubric(FIVE, pass_at=4)
    ).comparisons
    assert found.corrected.value == found.difference.value == pytest.approx(1 - GOOD.mean())


@pytest.mark.parametrize(("old", "new", "scale"), [("false", "true", None), (0, 1, None), (1, 4, "1-5")])
def test_more_of_a_fault_is_worse(old, new, scale):
    before, after = rows([new] * 4 + [old] * 36), rows([new] * 20 + [old] * 20)
    as_it_was = compare_systems(before, after, scale=scale)
    assert as_it_was.comparisons[0].verdict == "better"
    assert 'is taken as good. If it marks a fault, give `ReadOptions(lower_is_better=["score"])`' in as_it_was.notes[0]
    result = compare_systems(before, after, scale=scale, reading=AS_FAULT, strict=False)
    (found,) = result.comparisons
    assert (found.verdict, found.wins, found.losses, result.gate_exit_code, result.notes) == ("worse", 0, 16, 3, [])
    assert compare_systems(after, before, scale=scale, reading=AS_FAULT).comparisons[0].verdict == "better"


def test_a_margin_on_a_fault_is_a_rise():
    def verdict(before, after):
        return (
            compare_systems(rows(before), rows(after), scale="1-5", margin=0.3, reading=AS_FAULT).comparisons[0].verdict
        )

    assert (verdict([2] * 200, [3] * 10 + [2] * 190), verdict([2] * 200, [3] * 150 + [2] * 50)) == (
        "not_worse",
        "worse",
    )


def test_an_audit_of_a_fault_mirrors_that_of_the_scale_turned_round():
    random = np.random.default_rng(0)
    human = random.integers(1, 6, 200)
    judge, texts = (human + random.integers(0, 3, 200)).clip(1, 5), items([9] * 200, system=["a", "b"] * 100)
    plain = audit_one(judge.tolist(), human.tolist(), FIVE, {"pass_at": 4}, items=texts)
    terms = {"pass_at": 2, "higher_is_better": False}
    fault = audit_one((6 - judge).tolist(), (6 - human).tolist(), FIVE, terms, items=texts)
    assert (fault.verdict, codes(fault), fault.gates[1:]) == (plain.verdict, codes(plain), plain.gates[1:])
    assert [each.code for each in fault.calibration.findings[:1]] == ["lenient"]
    assert fault.calibration.threshold.best == 6 - plain.calibration.threshold.best
    assert (fault.pass_rate.judge, [each.id for each in fault.lowest]) == (
        plain.pass_rate.judge,
        [each.id for each in plain.lowest],
    )


def test_best_of_picks_the_attempt_with_least_of_a_fault():
    scores, texts = rows([1, 5] * 50), items([5] * 100, case=[n // 2 for n in range(100)])
    (found,) = best_of_n(scores, rows([1, 5] * 50), items=texts, scale="1-5", reading=AS_FAULT).selections
    assert (found.by_human.judge_pick.value, found.by_human.oracle.value, found.by_human.gain.value) == (1, 1, 2)
    assert "really is better" in found.summary


def says_true(item, criterion):
    return not GOOD[int(item.id[1:])]


def test_a_fault_travels_with_an_export_and_cannot_be_declared_too_late():
    judge, labels = "python:tests.audit.test_scales_in_use:says_true", rows((~GOOD).tolist())
    score_items(items(range(1, 201)), rubric(higher_is_better=False), judge, "fault.db")
    export_scores("fault.db", "scores.csv")
    for scores in ("fault.db", "scores.csv"):
        found = audit_judge(scores, labels).judges[0].criteria[0]
        assert (found.verdict, found.score.judge.value) == ("trust", pytest.approx(GOOD.mean()))
    score_items(items(range(1, 201)), rubric(), judge, "plain.db")
    with pytest.raises(InputError, match="comes too late"):
        audit_judge("plain.db", labels, reading=ReadOptions(lower_is_better="quality"))


def test_an_unknown_criterion_cannot_be_a_fault():
    with pytest.raises(InputError, match=r'"toxic" names no criterion\. They are "score"'):
        audit_judge(rows(WORDS), reading=ReadOptions(lower_is_better=["toxic"]))


def deepeval(name, scores):
    metrics = ({"name": "Hallucination", "threshold": 0.5, "score": each, "success": each <= 0.5} for each in scores)
    cases = [{"name": f"i{n:05}", "input": f"Q{n}", "metricsData": [metric]} for n, metric in enumerate(metrics)]
    Path(name).write_text(json.dumps({"testCases": cases}))
    return name


def test_an_importer_knows_a_fault_and_asks_before_it_turns_labels_round():
    scores = np.where(GOOD, 0.1, 0.9).tolist()
    export = deepeval("old.json", scores)
    as_read = audit_judge(export, rows((~GOOD).tolist()))
    assert codes(as_read.judges[0].criteria[0])[0] == "labels_reversed"
    assert 'give `ReadOptions(lower_is_better=["Hallucination"])`' in as_read.notes[0]
    assert audit_judge(export, rows(GOOD.tolist())).verdict == "trust"
    assert (
        audit_judge(export, rows((~GOOD).tolist()), reading=ReadOptions(lower_is_better=["hallucination"])).verdict
        == "trust"
    )
    worse = [0.9] * 100 + scores[100:]
    (found,) = compare_systems(export, deepeval("new.json", worse), human=(rows(scores), rows(worse))).comparisons
    assert (found.verdict, found.scale.numeric) == ("worse", True)


def skipping(share, word, scores=WORDS):
    return [word if n < share * len(scores) else score for n, score in enumerate(scores)]


@pytest.mark.parametrize(
    "scores",
    [
        rows(skipping(0.1, "unsure")),
        rows(skipping(0.1, "Abstained")),
        rows(WORDS, status=skipping(0.1, "abstained", [""] * 200)),
    ],
)
def test_a_judge_that_abstains_is_trusted_on_what_it_decides(scores):
    found = audit_judge(scores, rows(WORDS), reading=ReadOptions(labels={"unsure": "abstained"})).judges[0].criteria[0]
    assert (found.verdict, found.counts.abstained, found.counts.failed, found.failures) == ("trust", 20, 0, None)
    assert "decides 90% of the answers" in found.summary
    assert found.score.judge.value == found.score.corrected.value == pytest.approx(GOOD.mean())


def test_answers_to_which_the_criterion_does_not_apply_are_left_out_and_counted():
    both = skipping(0.6, "N/A")
    mapped = audit_one(both, list(both), reading=ReadOptions(labels={"n/a": "not_applicable"}))
    assert mapped == audit_one(both, list(both), criterion={"allow_not_applicable": True})
    assert (mapped.verdict, mapped.counts.not_applicable, mapped.counts.abstained) == ("trust", 120, 0)
    assert (mapped.counts.labelled, codes(mapped)) == (80, ["gates_met", "no_items", "established"])
    assert mapped.score.corrected.value == pytest.approx(GOOD[120:].mean())


def test_the_word_for_no_label_points_to_the_right_flag():
    with pytest.raises(InputError, match=r'ReadOptions\(labels=\{"N/A": "not_applicable"\}\)'):
        audit_one(skipping(0.1, "N/A"))
    notes = audit_judge(rows(skipping(0.1, "unsure")), reading=ReadOptions(missing=["unsure"])).notes
    assert 'ReadOptions(labels={"unsure": "abstained"})' in notes[0]


@pytest.mark.parametrize("word", ["abstained", "not_applicable"])
def test_skipping_most_answers_earns_no_trust(word):
    for labels in (rows(WORDS), rows(WORDS)[120:]):
        found = audit_one(skipping(0.6, word), labels)
        assert (found.verdict, codes(found)[0]) == ("inconclusive", "too_few_decided")
    assert audit_one(skipping(0.6, word), WORDS).counts.abstained == 120
    assert audit_one(skipping(0.6, word), WORDS, criterion={"gates": {"share": 0.3}}).verdict == "trust"


def leaves_most(item, criterion):
    return skipping(0.6, "abstained")[int(item.id[1:])]


def test_abstentions_still_count_once_their_rows_are_deleted():
    score_items(items(range(1, 201)), rubric(), "python:tests.audit.test_scales_in_use:leaves_most", "run.db")
    export_scores("run.db", "scores.csv")
    decided = [row for row in read("scores.csv") if row["status"] == "ok"]
    assert codes(audit_judge(decided, rows(WORDS)).judges[0].criteria[0])[0] == "too_few_decided"


def test_the_score_does_not_drop_the_bad_answers_that_the_judge_skips():
    scores = [
        "abstained" if not good and n < 150 else word for n, (good, word) in enumerate(zip(GOOD, WORDS, strict=True))
    ]
    on_decided = audit_one(
        scores, [row for row, score in zip(rows(WORDS), scores, strict=True) if score != "abstained"]
    )
    assert on_decided.score.bounds == pytest.approx((GOOD.mean(), GOOD.mean() + 0.25))
    assert on_decided.score.corrected.low <= GOOD.mean()
    assert not on_decided.score.human.defined


@pytest.mark.parametrize("word", ["abstained", "not_applicable"])
def test_a_system_gains_nothing_when_its_hard_answers_are_skipped(word):
    """The candidate mends 20 cases and breaks 60, and the judge skips the 60."""
    old = ["fail"] * 20 + ["pass"] * 180
    truth, judged = (["pass"] * 140 + [last] * 60 for last in ("fail", word))
    (alone,) = compare_systems(rows(old), rows(judged)).comparisons
    assert (alone.verdict, alone.unpaired.abstained, alone.cases_needed) == ("inconclusive", 60, None)
    assert alone.difference.low < -0.2 and alone.candidate_score.low < 0.7
    assert "Label those answers" in alone.next_step
    of_the_skipped, of_a_sample = rows(truth)[140:], rows(truth)[:140:4]
    for labels in (of_the_skipped, of_the_skipped + of_a_sample):
        (found,) = compare_systems(rows(old), rows(judged), human=(rows(old)[::4], labels)).comparisons
        assert (found.verdict, found.difference.value) == ("worse", pytest.approx(-0.2))
    (sampled,) = compare_systems(rows(old), rows(judged), human=(rows(old)[::4], of_a_sample)).comparisons
    assert sampled.verdict == "inconclusive" and sampled.corrected.low < -0.2


def test_a_case_that_applies_to_neither_system_is_left_out():
    old, new = skipping(0.5, "not_applicable"), skipping(0.5, "not_applicable", ["pass"] * 200)
    (found,) = compare_systems(rows(old), rows(new)).comparisons
    assert (found.verdict, found.pairs, found.unpaired.not_applicable, found.unpaired.failed) == ("better", 100, 100, 0)


def test_drift_sees_a_judge_that_starts_to_abstain():
    (found,) = check_drift(rows(WORDS), rows(skipping(0.3, "abstained"))).criteria
    assert [each.name for each in found.measures if each.status == "changed"] == ["undecided"]


def test_a_typo_among_labels_of_pass_and_fail_is_named():
    with pytest.raises(InputError, match='row 200: score "psas"'):
        audit_one([4] * 200, [*WORDS[:-1], "psas"], FIVE, {"pass_at": 4})
