"""A comparison passes only on evidence that has earned it, and each withheld verdict has a step that settles it."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import hypergeom
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from benchmarks.traps import shipping
from benchmarks.traps.shipping import CASES, FIVE_WITH_MARK, answers, compared, judged, table, truth
from judgeaudit import (
    CompareResult,
    InputError,
    audit_judge,
    best_of_n,
    compare_systems,
    probe_judge,
    sample_for_labelling,
    score_items,
)
from judgeaudit.compare.systems import CompareRequest, compare
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.settings import Settings
from judgeaudit.stats.corrected_difference import Side, _chance_of_so_few, favouritism
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Sample
from tests.support.tables import FIVE, items, read, rows, rubric, write

GATE = "compare", "scores.csv", "--items", "items.csv", "--baseline", "v1", "--gate"
LABELS = "--human", "labels.csv"
CASE = np.arange(CASES)
GAIN = np.array([CASE % 2 > 0, CASE % 10 > 0]).astype(int)
"""The candidate passes 90% of the cases, and the baseline half."""
EQUAL = np.array([CASE % 2, CASE // 2 % 2])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def gated(cli, *arguments):
    result = cli(*arguments, "--json")
    return result.exit_code, CompareResult.model_validate_json(result.stdout).comparisons


def only(result):
    (found,) = result.comparisons
    return found


def doubts(found):
    return [each.code for each in found.doubts]


def apart(table_of_both):
    """The rows of each system, as a file of its own would have them."""
    return tuple(
        [row | {"id": row["id"][3:]} for row in table_of_both if row["id"][:2] == name] for name in ("v1", "v2")
    )


def labelled_as_advised(found, scores, right):
    """Draw the sheet that the next step names, and fill it with the true labels."""
    assert found.next_command.name == "sample"
    shown = [item | {"output": item["id"].ljust(8, ".")} for item in answers()]
    sample_for_labelling(scores, out="sheet.csv", items=shown, **found.next_command.options)
    label = {row["id"]: row["score"] for row in table(right)}
    ids = [row["output"].rstrip(".") for row in read("sheet.csv")]
    return [{"id": each, "score": label[each]} for each in ids]


def saved(scores, labels, lengths=40, **options):
    audit = audit_judge(scores, labels, items=answers(lengths=lengths), **options)
    Path("audit.json").write_text(audit.model_dump_json())
    return "audit.json"


def edited(path, **criterion):
    audit = json.loads(Path(path).read_text())
    audit["judges"][0]["criteria"][0] |= criterion
    Path(path).write_text(json.dumps(audit))
    return path


# The gate


def test_the_gate_needs_something_to_vouch_for_the_judge(cli, case):
    case("gate-passes-unaudited-judge")
    assert [cli(*GATE, *flag).exit_code for flag in ([], ["--strict"], ["--no-strict"])] == [4, 4, 0]
    shown = " ".join(cli(*GATE).stdout.split())
    assert "so the gate does not pass on its word" in shown
    assert "`judgeaudit sample --paired --n 200`" in shown
    assert gated(cli, *GATE, "--human", "truth.csv")[1][0].judge_differs


def test_a_report_repeats_the_switch_as_it_was_typed(cli, case):
    case("gate-passes-unaudited-judge")
    cli(*GATE, "--no-strict", "--markdown", "report.md")
    assert "--no-strict" in Path("report.md").read_text()


def test_the_step_of_an_unvouched_gain_passes_the_gate():
    result = compared(table(GAIN))
    assert (result.gate_exit_code, compared(table(GAIN), strict=False).gate_exit_code) == (4, 0)
    assert compared(table(GAIN), labelled_as_advised(only(result), table(GAIN), GAIN)).gate_exit_code == 0


# Margins


def test_one_margin_is_refused_for_two_scales(cli, case):
    case("one-margin-two-scales")
    command = *GATE, "--rubric", "rubric.yaml", "--no-strict"
    refused = cli(*command, "--margin", 0.2)
    assert (refused.exit_code, "--margin helpful=0.08 --margin safe=0.02" in refused.stderr) == (2, True)
    code, found = gated(cli, *command, "--margin", "helpful=0.2", "--margin", "safe=0.02")
    assert (code, [each.margin for each in found], found[1].verdict) == (3, [0.2, 0.02], "worse")
    for wrong in (["safe=x"], ["safe=nan"], ["safe=1"], ["saf=0.1"], ["0.1", "--margin", "safe=0.1"]):
        assert cli(*command, "--margin", *wrong).exit_code == 2


def test_a_bare_margin_serves_scales_that_agree():
    scores = table(GAIN[[0, 0]], criterion="a") + table(GAIN[[1, 1]], criterion="b")
    assert [each.verdict for each in compared(scores, margin=0.05).comparisons] == ["not_worse"] * 2
    assert [each.verdict for each in compared(scores, margin={"b": 0.05}).comparisons] == ["inconclusive", "not_worse"]
    two = [FIVE_WITH_MARK["criteria"][0] | {"name": "a"}, {"name": "b", "question": "?", "scale": FIVE | {"max": 10}}]
    with pytest.raises(InputError, match="whose scales differ"):
        compared(
            [row | {"score": row["score"] + 1} for row in scores], margin=0.5, rubric={"name": "r", "criteria": two}
        )


def test_labels_of_pass_and_fail_do_not_stretch_a_margin():
    right = np.array([CASE % 10 > 0, CASE % 10 > 1])
    labels = [row | {"score": "pass" if row["score"] else "fail"} for row in table(right)]
    found = only(compared(table(3 + right), labels, rubric=FIVE_WITH_MARK, margin=0.2))
    assert (found.margin, found.verdict) == (0.05, "worse")


# What is missing


def test_failed_judgments_can_not_hide_a_regression(cli, case):
    case("failed-judgments-hide-regression")
    command = *GATE, "--margin", 0.02, "--no-strict"
    code, (found,) = gated(cli, *command)
    assert (code, found.verdict, found.unpaired.failed, found.next_command.name) == (4, "inconclusive", 27, "score")
    failed = {row["id"] for row in read("scores.csv") if not row["score"]}
    write("labels.csv", [row for row in read("true_scores.csv") if row["id"] in failed])
    assert cli(*command, *LABELS).exit_code == 3
    assert cli("compare", "true_scores.csv", *command[2:]).exit_code == 3


def test_failures_are_bounded_where_lower_is_better():
    faults = np.array([np.ones(CASES), np.where(CASE % 25 == 0, np.nan, 1)])
    options = {"rubric": rubric(FIVE, higher_is_better=False), "margin": 0.1}
    assert only(compared(table(faults), **options)).verdict == "inconclusive"
    for label, verdict in ((5, "worse"), (1, "not_worse")):
        labels = table(np.full(faults.shape, label), np.isnan(faults))
        assert only(compared(table(faults), labels, **options)).verdict == verdict


def test_a_real_gain_survives_a_few_failures_and_labels_settle_many():
    def with_failures(every):
        return np.where((CASE % every == 0) & [[False], [True]], np.nan, GAIN)

    assert only(compared(table(with_failures(50)))).verdict == "better"
    many = with_failures(7)
    assert doubts(only(compared(table(many)))) == ["too_many_failed"]
    assert only(compared(table(many), table(GAIN, np.isnan(many)))).verdict == "better"


@pytest.mark.parametrize("name", ["candidate-rows-missing", "compare-repeated-questions", "compare-labels-on-failures"])
def test_labelled_cases_that_prove_nothing(cli, case, name):
    case(name)
    code, (found,) = gated(cli, *GATE, *LABELS)
    assert (code, found.verdict) == (4, "inconclusive")


def test_cases_that_one_system_did_not_answer_count():
    kept = (EQUAL == 1) | [[True], [False]]
    found = only(compare_systems(*apart(table(EQUAL, kept))))
    assert (found.verdict, found.unpaired.unanswered) == ("inconclusive", 200)
    in_one_file = [item for item, is_kept in zip(answers(), kept.flat, strict=True) if is_kept]
    assert only(compare_systems(table(EQUAL, kept), baseline="v1", items=in_one_file)).verdict == "inconclusive"
    some = (CASE < 100) | [[True], [False]]
    assert "partly_scored=True" in only(compare_systems(*apart(table(GAIN, some)))).next_step
    assert only(compare_systems(*apart(table(GAIN, some)), partly_scored=True)).verdict == "better"


# Saved audits


@pytest.mark.parametrize("name", ["favoured-system-vouched", "wordy-version-vouched"])
def test_a_saved_audit_vouches_only_for_what_it_ruled_out(cli, case, name):
    case(name)
    Path("audit.json").write_text(cli("audit", "scores.csv", *LABELS, "--items", "items.csv", "--json").stdout)
    command = (
        "compare",
        "new_scores.csv",
        "--items",
        "new_items.csv",
        "--baseline",
        "v1",
        "--audit",
        "audit.json",
        "--gate",
    )
    for verdict in ({}, {"verdict": "trust"}):  # earlier releases trusted both judges
        edited("audit.json", **verdict)
        code, (found,) = gated(cli, *command)
        assert (code, found.verdict, found.next_command.name) == (4, "inconclusive", "sample")
    assert ("treats v2 differently" if "favoured" in name else "length") in found.audit_gap
    assert gated(cli, *command, "--human", "new_truth.csv")[1][0].basis.value < 0


def test_a_judge_that_favours_one_system_is_not_cleared_for_a_new_one():
    audit = saved(table(EQUAL), table(EQUAL))
    renamed = [item | {"system": item["system"].replace("v2", "v3")} for item in answers()]
    assert compare_systems(table(GAIN), baseline="v1", items=renamed, audit=audit).gate_exit_code == 0
    effect = {"value": 0.2, "low": 0.1, "high": 0.3, "n": 400, "method": ""}
    edited(audit, favours=[{"system": "v2", "status": "flagged", "effect": effect}])
    assert "for v3" in only(compare_systems(table(GAIN), baseline="v1", items=renamed, audit=audit)).audit_gap


def test_a_suspected_favour_withholds_only_a_win_for_that_system():
    effect = {"value": 0.08, "low": -0.03, "high": 0.13, "n": 400, "method": ""}
    audit = edited(
        saved(table(EQUAL), table(EQUAL)), favours=[{"system": "v2", "status": "inconclusive", "effect": effect}]
    )
    found = only(compared(table(GAIN), audit=audit))
    assert (doubts(found), compared(table(GAIN[::-1]), audit=audit).gate_exit_code) == (["audit_gap"], 3)
    assert compared(table(GAIN), labelled_as_advised(found, table(GAIN), GAIN), audit=audit).gate_exit_code == 0


@pytest.mark.parametrize("lengths", [[[40], [52]], [[52], [40]]])
def test_a_difference_in_length_needs_a_clear_length_check(lengths):
    assert compared(table(GAIN), lengths=lengths, audit=saved(table(EQUAL), table(EQUAL))).gate_exit_code == 4
    cleared = saved(table(EQUAL), table(EQUAL), lengths=30 + CASE % 41)
    assert compared(table(GAIN), lengths=lengths, audit=cleared).gate_exit_code == 0


def reads_the_verdict(item, criterion):
    return "pass" if "right" in item.output else "fail"


@pytest.mark.slow
def test_a_clear_padding_probe_clears_a_wordier_system():
    texts = [f"This one is {'right' if right else 'wrong'}." for right in GAIN.flat]
    shown = [
        item | {"input": f"Question {item['case']}", "output": text + " It is so." * (item["system"] == "v2")}
        for item, text in zip(answers(), texts, strict=True)
    ]
    job = shown, rubric(), "python:tests.verdicts.test_shipping:reads_the_verdict", "run.db"
    score_items(*job)
    Path("audit.json").write_text(audit_judge("run.db", table(GAIN)).model_dump_json())
    edited("audit.json", length={"status": "inconclusive"})
    assert compare_systems("run.db", baseline="v1", audit="audit.json").gate_exit_code == 4
    probe_judge(*job, probe="padding", sample=200)
    assert compare_systems("run.db", baseline="v1", audit="audit.json").gate_exit_code == 0


@pytest.mark.parametrize(("verdict", "code"), [("inconclusive", 4), ("distrust", 4)])
def test_an_audit_that_does_not_trust_the_judge_withholds_the_verdict(verdict, code):
    audit = edited(saved(table(EQUAL), table(EQUAL)), verdict=verdict)
    result = compared(table(GAIN), audit=audit, strict=False)
    assert (only(result).verdict, result.gate_exit_code) == ("inconclusive", code)
    assert compared(table(GAIN), labelled_as_advised(only(result), table(GAIN), GAIN), audit=audit).gate_exit_code == 0


def test_an_audit_at_a_low_level_does_not_vouch():
    assert "only 50% sure" in only(compared(table(GAIN), audit=saved(table(EQUAL), table(EQUAL), level=0.5))).audit_gap


def test_an_audit_vouches_until_the_labels_contradict_it():
    audit, first_30 = saved(table(EQUAL), table(EQUAL)), CASE < 30
    small_gain = np.array([CASE % 2 > 0, (CASE % 2 > 0) | (CASE % 10 == 0)])
    assert only(compared(table(small_gain), table(small_gain, first_30))).verdict == "inconclusive"
    result = compared(table(small_gain), table(small_gain, first_30), audit=audit)
    assert (result.gate_exit_code, only(result).vouched_by, only(result).basis) == (0, "audit", only(result).difference)
    assert "By the labels" in result.to_markdown() + result.to_html()
    for labelled in (first_30, first_30 & [[False], [True]]):
        result = compared(table(GAIN), table(GAIN[[0, 0]], labelled), audit=audit)
        assert (result.gate_exit_code, only(result).audit_gap) == (4, "the labels on these answers contradict it")
    assert only(compared(table(small_gain), table(small_gain), audit=audit)).vouched_by == "labels"


# Labels


def test_labelled_pairs_that_were_chosen_by_the_score_are_weighted_by_it():
    """The judge fails some right answers of the candidate, and passes as many wrong ones, in cases that it ties."""
    scores = np.array([CASE % 2, CASE % 2])
    right = np.array([CASE % 2, np.where(CASE % 10 < 4, 1 - CASE % 2, CASE % 2)])
    for design in (None, "stratified"):
        found = only(compared(table(scores), table(right, scores[1] == 0), label_design=design))
        assert (found.verdict, found.corrected.low < 0 < found.corrected.high) == ("inconclusive", True)


def test_labels_that_were_drawn_by_score_count_once_that_is_said():
    labels = table(GAIN, (GAIN == 0) | (CASE < 80))
    assert 'label_design="stratified"' in only(compared(table(GAIN), labels)).next_step
    assert compared(table(GAIN), labels, label_design="stratified").gate_exit_code == 0
    assert compare_systems(*apart(table(GAIN)), human=apart(labels), label_design="stratified").gate_exit_code == 0


def test_labelling_that_stopped_on_a_result_gets_wider_intervals():
    evidence = build_evidence(Sources(table(GAIN), human=table(GAIN, CASE < 100), items=answers()))
    once, often = (
        only(compare(evidence.with_settings(Settings(sequential=each)), CompareRequest("v1"))).corrected
        for each in (False, True)
    )
    assert often.low < once.low < once.high < often.high


def test_the_chance_of_a_lopsided_draw_is_hypergeometric():
    for own, size, drawn, total in [(0, 30, 10, 100), (51, 765, 130, 1500), (8, 95, 12, 100)]:
        assert _chance_of_so_few(own, size, drawn, total) == pytest.approx(hypergeom.cdf(own, total, size, drawn))


def test_favouritism_is_the_gap_between_the_judges_errors():
    sides = map(Side, GAIN.astype(float), EQUAL.astype(float))
    found = favouritism(*sides, (0, 1), Sample(Confidence()))
    gaps = np.diff(GAIN - EQUAL, axis=0)
    reach = 1.96 * gaps.std() / np.sqrt(CASES)
    assert found.numbers == pytest.approx((gaps.mean(), gaps.mean() - reach, gaps.mean() + reach), abs=0.01)


def test_final_labels_that_side_with_the_judge_prove_nothing(cli, case):
    case("compare-final-labels")
    code, (found,) = gated(cli, *GATE, *LABELS)
    assert (code, found.verdict, doubts(found)) == (4, "inconclusive", ["finals_overturn"])


def test_final_labels_are_tested_in_separate_files_too():
    def with_finals(first, final):
        labels = table(first, rater="ann") + table(final, first != final, rater="lead", final=True)
        return only(compare_systems(*apart(table(GAIN)), human=apart(labels)))

    assert doubts(with_finals(EQUAL, GAIN)) == ["finals_overturn"]
    assert with_finals(np.where(CASE < 10, 1 - GAIN, GAIN), GAIN).verdict == "better"
    assert only(compare_systems(*apart(table(GAIN)), human=apart(table(GAIN)))).verdict == "better"


@pytest.mark.parametrize("design", ["handpicked", "balanced"])
def test_labels_that_were_not_drawn_at_random_do_not_vouch(design):
    labels = table(GAIN, CASE < 200)
    found = only(compared(table(GAIN), labels, label_design=design))
    separate = only(compare_systems(*apart(table(GAIN)), human=apart(labels), label_design=design))
    assert doubts(found) == doubts(separate) == [f"labels_{design}"]
    assert compared(table(GAIN), labelled_as_advised(found, table(GAIN), GAIN)).gate_exit_code == 0


def test_labels_on_one_kind_of_case_or_on_short_answers_do_not_vouch():
    by_topic = [item | {"topic": "easy" if item["case"] < 200 else "hard"} for item in answers()]
    labels = table(GAIN, CASE < 200)
    assert doubts(only(compare_systems(table(GAIN), baseline="v1", items=by_topic, human=labels))) == [
        "labels_cover_part"
    ]
    assert doubts(only(compared(table(GAIN), labels, lengths=20 + CASE))) == ["labels_not_random"]


def test_skipped_rows_withhold_the_verdict_until_they_are_labelled():
    shown = [item | {"output": item["id"].ljust(8, ".")} for item in answers()]
    sample_for_labelling(table(GAIN), 300, "sheet.csv", items=shown, paired=True)
    label, sheet = {row["id"]: row["score"] for row in table(GAIN)}, read("sheet.csv")
    for skipped, expected in ((5, ["labels_passed_over"]), (1000, [])):
        filled = [
            row | {"score": label[row["output"].rstrip(".")] if (n + 1) % skipped else ""}
            for n, row in enumerate(sheet)
        ]
        found = only(compare_systems(table(GAIN), baseline="v1", items=shown, human=write("sheet.csv", filled)))
        assert (doubts(found), found.verdict) == (expected, "inconclusive" if expected else "better")


# Pass marks and many tests


def test_a_pass_rate_that_falls_outweighs_a_mean_that_rises(cli, case):
    case("mean-up-pass-rate-down")
    command = *GATE, *LABELS, "--rubric", "rubric.yaml"
    code, (found,) = gated(cli, *command)
    assert (code, found.verdict, found.corrected.above(0), found.pass_rate.corrected.below(0)) == (
        3,
        "worse",
        True,
        True,
    )
    assert "points of pass rate" in found.summary
    assert "pass mark" in cli(*command).stdout


def test_the_pass_rate_is_tested_where_lower_is_better():
    options = {"rubric": rubric(FIVE, pass_at=2, higher_is_better=False), "strict": False}
    found = only(compared(table(np.array([np.full(CASES, 2), np.where(CASE % 20 == 0, 3, 1)])), **options))
    assert (found.verdict, found.gain.above(0), found.pass_rate.difference.value) == ("worse", True, -0.05)
    assert found.pass_rate.p_value == pytest.approx(mcnemar([[380, 20], [0, 0]]).pvalue)
    assert only(compared(table(4 - 3 * GAIN), **options)).verdict == "better"


def test_a_margin_settles_a_pass_rate_that_did_not_move():
    scores = table(4 + GAIN)
    found = only(compared(scores, rubric=FIVE_WITH_MARK))
    assert (found.verdict, "`margin`" in found.next_step) == ("inconclusive", True)
    found = only(compared(scores, rubric=FIVE_WITH_MARK, margin=0.1))
    assert (found.verdict, found.pass_rate.margin) == ("not_worse", 0.025)


def test_many_criteria_are_allowed_for(cli, case):
    case("many-criteria-false-difference")
    code, found = gated(cli, *GATE, "--no-strict")
    assert (code, {each.verdict for each in found}) == (4, {"inconclusive"})
    holm = multipletests([each.p_value for each in found], method="holm")[1]
    assert [each.p_adjusted for each in found] == pytest.approx(holm)
    assert sum("can be luck" in each.summary for each in found) == 1


def test_not_worse_allows_for_the_number_of_candidates():
    baseline, candidate = rows([1] * 200), rows([0] * 3 + [1] * 197)
    assert only(compare_systems(baseline, candidate, margin=0.05)).verdict == "not_worse"
    assert compare_systems(baseline, *[candidate] * 10, margin=0.05).comparisons[0].verdict == "inconclusive"


# Like with like


def test_systems_that_were_not_judged_alike_need_labels():
    first, second = apart(table(GAIN))
    scores = [row | {"judge": "harsh"} for row in first], [row | {"judge": "kind"} for row in second]
    assert doubts(only(compare_systems(*scores, strict=False))) == ["not_judged_alike"]
    assert compare_systems(*scores, human=apart(table(GAIN, CASE < 100))).gate_exit_code == 0


@pytest.mark.parametrize(("changed", "expected"), [(400, ["other_inputs"]), (2, []), (0, [])])
def test_ids_that_had_other_inputs_are_not_the_same_cases(changed, expected):
    asked = tuple(
        [{"id": case, "input": f"Question {case + 1000 * (case < moved)}", "output": "x"} for case in CASE]
        for moved in (0, changed)
    )
    found = only(compare_systems(*apart(table(GAIN)), items=asked))
    assert (doubts(found), found.verdict) == (expected, "inconclusive" if expected else "better")


# Best of n


def test_best_of_heeds_the_objections_to_labels():
    random = np.random.default_rng(0)
    right = truth(random, 0).ravel()
    scores, attempts = judged(random, right), items([5] * len(right), case=np.arange(len(right)) // 4)

    def selection(labels, scores=scores, **options):
        return best_of_n(rows(scores), labels, items=attempts, rubric=rubric(), **options).selections[0]

    assert "really is better" in selection(rows(right)).summary
    assert doubts(selection(rows(right)[:400], label_design="handpicked")) == ["labels_handpicked"]
    guesses = random.permutation(right)
    finals = [
        row for row, label in zip(rows(guesses, rater="lead", final=1), right, strict=True) if row["score"] != label
    ]
    found = selection(rows(right, rater="ann") + finals, guesses)
    assert (doubts(found), "really is better" in found.summary) == (["finals_overturn"], False)


@pytest.mark.slow
@pytest.mark.parametrize("name", shipping.TRAPS)
def test_each_trap_is_caught_and_its_control_passes(name):
    trap, _ = shipping.TRAPS[name]
    assert shipping.rate(trap, True, runs=3) < 0.5 < shipping.rate(trap, False, runs=3)
