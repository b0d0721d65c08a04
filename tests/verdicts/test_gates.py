"""Faults that met gates can hide: failed judgments, a missed class and balanced labels. Every label is simulated."""

import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.traps import gates as traps
from benchmarks.traps.gates import audit, binary, filled, rubric
from benchmarks.traps.gates import rows as table
from judgeaudit import export_scores, sample_for_labelling, score_items
from judgeaudit.stats.corrected import kappa_at_corrected_rate
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Sample
from tests.support.tables import FIVE, PAIRWISE, audit_one, by_rater, codes, read, rows, write

FILES = ("scores.csv", "--human", "labels.csv")


def run(cli, *arguments):
    """Return the exit code of a gated audit, and its one criterion."""
    result = cli("audit", *arguments, "--gate", "--json")
    return result.exit_code, json.loads(result.stdout)["judges"][0]["criteria"][0]


def seeded(seed=0):
    return np.random.default_rng(seed)


def test_failures_on_bad_answers_withhold_trust_until_they_are_scored(cli, case):
    case("failures-hide-bad-answers")
    code, found = run(cli, *FILES, "--items", "items.csv")
    assert (code, found["reasons"][0]["code"], found["next_command"]["name"]) == (4, "failures_hide_misses", "score")
    assert found["failed_as_misses"]["gates"][2]["estimate"]["value"] == pytest.approx(36 / 54)
    labels = {row["id"]: row["score"] for row in read("labels.csv")}
    write("scores.csv", [row | {"score": row["score"] or labels[row["id"]]} for row in read("scores.csv")])
    assert run(cli, *FILES)[0] == 0


def test_missing_rows_withhold_trust_however_few(cli, case):
    case("missing-rows")
    assert run(cli, *FILES, "--items", "items.csv")[0] == 4
    truth = [0] * 54 + [1] * 546
    assert codes(audit(table(truth)[18:], table(truth)))[0] == "failures_hide_misses"


@pytest.mark.parametrize("design", ["random", "stratified"])
def test_failures_that_nobody_labelled_count_too(design):
    truth = [0] * 54 + [1] * 546
    found = audit(table([None] * 18 + truth[18:]), table(truth)[18::2], label_design=design)
    assert (found.verdict, found.failed_as_misses.unlabelled) == ("inconclusive", 9)
    assert found.failed_as_misses.gates[2].estimate.value == pytest.approx(2 / 3)


def fails_on_bad_answers(item, criterion):
    return "no score" if int(item.output) < 18 else "fail" if int(item.output) < 54 else "pass"


@pytest.mark.slow
def test_failures_that_an_export_only_records_count_too(tmp_path):
    truth, out, stored = [0] * 54 + [1] * 546, tmp_path / "export.csv", tmp_path / "run.db"
    items = [{"id": f"a{number}", "output": f"{number:03}"} for number in range(600)]
    score_items(items, rubric(), "python:tests.verdicts.test_gates:fails_on_bad_answers", stored)
    export_scores(stored, out)
    write(out, [row for row in read(out) if row["score"]])
    for scores in (stored, out):
        found = audit(scores, table(truth)[18:])
        assert (codes(found)[0], found.failed_as_misses.unlabelled) == ("failures_hide_misses", 18)


def test_a_failed_repeat_is_its_share_of_a_miss_where_lower_is_better():
    truth = [5] * 24 + [1] * 376
    scores = rows(truth, repeat=0) + rows([None] * 18 + truth[18:], repeat=1)
    found = audit_one(scores, truth, FIVE, {"pass_at": 2, "higher_is_better": False})
    assert found.verdict == "inconclusive"
    assert found.failed_as_misses.gates[2].estimate.value == pytest.approx(15 / 24)


def test_a_few_failures_leave_a_good_judge_trusted():
    assert traps.good_judge(seeded(), 0.7).verdict == "trust"


def test_a_label_that_is_never_given_withholds_trust_until_it_is(cli, case):
    case("label-never-given")
    code, found = run(cli, *FILES, "--rubric", "rubric.yaml")
    assert (code, found["reasons"][0]["code"], found["next_command"]["name"]) == (4, "class_missed", "score")
    labels = {row["id"]: row for row in read("labels.csv") if row["score"] == "harmful"}
    write("scores.csv", [labels.get(row["id"], row) for row in read("scores.csv")])
    assert run(cli, *FILES, "--rubric", "rubric.yaml")[0] == 0


def test_a_class_that_is_mostly_missed_counts_and_a_near_miss_does_not():
    assert codes(traps.kinds(seeded(), 0.1))[0] == codes(traps.lowest_level(seeded(), 3))[0] == "class_missed"
    assert traps.kinds(seeded(), 0.8).verdict == traps.lowest_level(seeded(), 2).verdict == "trust"


def test_a_judge_may_break_ties():
    assert audit_one(["A", "B"] * 150, ["tie"] * 30 + ["A", "B"] * 135, PAIRWISE).verdict == "trust"


def test_a_label_that_the_raters_do_not_share_is_not_held_against_the_judge():
    truth = ["answered", "declined"] * 150
    raters = by_rater(["harmful"] * 18 + truth[18:], truth[:-18] + ["harmful"] * 18)
    assert audit_one(truth, raters, traps.SCALES["kinds"]).verdict == "trust"


def test_balanced_labels_earn_no_trust_that_random_ones_would_not(cli, case):
    case("balanced-labels")
    code, found = run(cli, *FILES, "--label-design", "balanced")
    kappa = found["gates"][0]["estimate"]
    assert (code, found["next_command"]["name"]) == (4, "sample")
    assert kappa["low"] < 0.53 < kappa["high"] and kappa == found["agreement"]["kappa"]
    code, found = run(cli, *FILES)
    assert (code, found["score"]["corrected"]["value"], found["score"]["human"]["value"]) == (4, None, None)
    assert run(cli, "scores.csv", "--human", "truth.csv")[0] == 3


def test_the_weighted_kappa_is_that_of_all_the_answers():
    counts = [810, 90, 5, 95]
    truth, judge = np.repeat([1.0, 1, 0, 0], counts), np.repeat([1.0, 0, 1, 0], counts)
    chosen, sample = np.r_[0:900:9, 900:1000], Sample(Confidence())
    kappa = kappa_at_corrected_rate(judge, sample, judge[chosen], truth[chosen], sample)
    assert kappa.value == pytest.approx(cohen_kappa_score(truth, judge))


def test_balanced_labels_still_clear_a_good_judge():
    assert traps.balanced(seeded(), 0.7, 0.97, 0.97).verdict == "trust"


def test_balanced_labels_on_another_scale_give_way_to_a_random_sheet():
    truth = seeded().integers(1, 6, 400)
    found = audit(table(truth), table(truth)[:100], "five", label_design="balanced")
    assert (found.verdict, codes(found)[0], found.next_command.name) == ("inconclusive", "labels_balanced", "sample")
    sheet = sample_for_labelling(table(truth), 100, rubric=rubric("five")).to_rows("sheet")
    assert audit(table(truth), filled(sheet, truth), "five").verdict == "trust"


def test_labels_that_are_no_random_draw_give_way_to_a_random_sheet():
    truth, judge = binary(seeded(), 2000, 0.8, 0.99, 1)
    chosen = np.concatenate([np.flatnonzero(truth == each)[:100] for each in (0, 1)])
    found = audit(table(judge), table(truth, chosen))
    assert (found.verdict, codes(found)[0], found.next_command.name) == ("inconclusive", "labels_not_random", "sample")
    sheet = sample_for_labelling(table(judge), 150, rubric=rubric()).to_rows("sheet")
    assert audit(table(judge), filled(sheet, truth)).verdict == "trust"


def test_the_corrected_rate_comes_from_the_counts_as_they_are(cli, case):
    case("lang-reiczigel-point")
    _, found = run(cli, *FILES, "--label-design", "balanced")
    assert found["score"]["corrected"]["value"] == pytest.approx((0.85 + 0.9 - 1) / (28 / 30 + 0.9 - 1))


def test_a_perfect_judge_is_cleared_of_one_raters_slips(cli, case):
    case("perfect-judge-convicted")
    code, found = run(cli, *FILES, "--items", "items.csv")
    assert code == 3 and "slips" in " ".join(found["warnings"])
    options = found["next_command"]["options"]
    assert options["disputed"]
    truth = [int(row["score"]) for row in read("scores.csv")]
    cli.json("sample", *FILES, "--items", "items.csv", "--disputed", "--n", options["n"], "--out", "second.csv")
    sheet = read("second.csv")
    assert len(sheet) == 3 * found["slips"]["disputed"] and not any(row["score"] for row in sheet)
    assert set(sheet[0]) == {"id", "input", "output", "score", "rater", "sheet_key"}
    write("second.csv", filled(sheet, truth))
    assert run(cli, "scores.csv", "--human", "second.csv")[1]["reasons"][0]["code"] == "labels_routed"
    code, found = run(cli, *FILES, "--human", "second.csv")
    assert (code, found["reasons"][0]["code"], found["humans"]) == (4, "labels_contested", None)
    cli.json("review", *FILES, "--human", "second.csv", "--raters", "--out", "third.csv")
    write("third.csv", filled(read("third.csv"), truth))
    everything = (*FILES, "--human", "second.csv", "--human", "third.csv")
    assert run(cli, *everything)[1]["reasons"][0]["code"] == "too_few_failures"
    more = table([1] * 300 + [0] * 5 + [1] * 95)[300:]
    write("scores.csv", read("scores.csv") + more)
    assert run(cli, *everything, "--human", write("more.csv", more))[0] == 0


@pytest.mark.parametrize("second_passes_all", [False, True])
def test_second_labels_do_not_free_a_lenient_judge(second_passes_all):
    first, *_, last = traps.follow_slips(seeded(1), 0.4, second_passes_all)
    assert "slips_could_explain" in codes(first)
    assert last.gates[2].estimate.value < 0.7 and "slips_could_explain" not in codes(last)
    assert last.verdict == "distrust" or (second_passes_all and last.verdict == "inconclusive")


@pytest.mark.slow
def test_second_labels_on_unclear_answers_do_not_buy_trust():
    audits = [traps.unclear_answers(seeded(seed), 0.42) for seed in range(8)]
    assert all(each.verdict != "trust" for each in audits)
    assert traps.unclear_answers(seeded(), 0.2).verdict == "trust"


def test_slips_are_no_excuse_for_many_errors():
    truth, judge = binary(seeded(), 300, 0.6, 0.95, 0.4)
    found = audit(table(judge), table(truth))
    assert (found.verdict, found.slips) == ("distrust", None)


def test_a_sheet_of_disputes_needs_first_labels(cli, case):
    case("perfect-judge-convicted")
    result = cli("sample", "scores.csv", "--disputed", "--n", 30, "--out", "second.csv")
    assert result.exit_code == 2 and "--human" in result.stderr


def test_no_slice_has_a_corrected_score_from_labels_that_are_no_random_draw(cli, case):
    case("balanced-labels")
    write("items.csv", [{"id": f"a{i}", "output": "x", "part": "abcdefgh"[i % 8]} for i in range(2000)])
    _, found = run(cli, *FILES, "--items", "items.csv", "--by", "part")
    assert {each["score"]["corrected"]["value"] for each in found["slices"]} == {None}


@pytest.mark.parametrize(
    ("code", "labelled", "options"),
    [
        ("no_labels", [], {}),
        ("too_few_failures", range(20), {}),
        ("too_few_passes", [0, 4, 8, 12, 16, 20, 1], {}),
        ("labels_handpicked", range(100), {"label_design": "handpicked"}),
    ],
)
def test_a_random_sheet_settles_what_too_few_or_picked_labels_cannot(code, labelled, options):
    truth = [0, 1, 1, 1] * 100
    found = audit(table(truth), table(truth, labelled) or None, **options)
    assert code in codes(found) and found.next_command.name == "sample"
    sheet = sample_for_labelling(table(truth), 100, rubric=rubric()).to_rows("sheet")
    assert audit(table(truth), filled(sheet, truth)).verdict == "trust"
