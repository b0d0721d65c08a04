"""Comparisons by a pairwise judge, and of systems that share no case. All labels here are simulated."""

import csv
import json

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import confint_proportions_2indep

from benchmarks import layouts
from judgeaudit import InputError, audit_judge, compare_systems, sample_for_labelling
from tests.support.tables import read, rows, write

PAIRWISE = layouts.rubric({"type": "pairwise"})
WIN, TIE, LOSS = 1, 0, -1


def pair_items(n, new_is_a=lambda n: n % 2 == 0, other="new", start=0):
    def item(n):
        a, b = (other, "old") if new_is_a(n) else ("old", other)
        return {"id": f"p{n}", "system_a": a, "system_b": b, "output_a": f"{a} {n}", "output_b": f"{b} {n}"}

    return [item(n) for n in range(start, start + n)]


def choices(items, outcomes, **columns):
    """A row for each pair, from the outcome for the system that is not "old". None is a failed judgment."""

    def choice(item, outcome):
        if outcome in (None, TIE):
            return None if outcome is None else "tie"
        return "A" if (outcome == WIN) == (item["system_b"] == "old") else "B"

    return [
        {"id": item["id"], "score": choice(item, each), **columns} for item, each in zip(items, outcomes, strict=False)
    ]


def mixed(wins, ties, losses, seed=0):
    return np.random.default_rng(seed).permutation([WIN] * wins + [TIE] * ties + [LOSS] * losses).tolist()


def on_pairs(scores, items, **options):
    return compare_systems(scores, **{"baseline": "old", "items": items, "rubric": PAIRWISE} | options)


def test_the_difference_is_wins_less_losses_whichever_slot_the_candidate_had(cli):
    items = pair_items(200)
    files = write("scores.csv", choices(items, mixed(100, 40, 60))), "--items", write("items.csv", items)
    result = cli.json("compare", *files, "--baseline", "old")
    (found,) = result["comparisons"]
    assert (found["layout"], found["wins"], found["losses"], found["verdict"]) == ("pairs", 100, 60, "better")
    assert found["difference"]["value"] == pytest.approx(0.2)
    assert found["p_value"] == pytest.approx(mcnemar([[0, 100], [60, 0]]).pvalue)
    assert (found["baseline_score"]["value"], found["candidate_score"]["value"]) == pytest.approx((0.4, 0.6))
    for case in found["disagreements"]:
        assert case["baseline"]["output"].startswith("old") and case["candidate"]["output"].startswith("new")
    assert result["decision"]["verdict"] == "inconclusive"
    assert cli("compare", *files, "--baseline", "old", "--gate", "--no-strict").exit_code == 0
    assert cli("compare", *files, "--baseline", "new", "--gate", "--no-strict").exit_code == 3


@pytest.mark.parametrize(("people", "decision"), [((90, 120, 90), "inconclusive"), ((180, 60, 60), "ship")])
def test_preferences_correct_a_judge_that_favours_the_candidate(people, decision):
    items, truth = pair_items(300), mixed(*people)
    judged = [WIN if each == TIE else each for each in truth]
    result = on_pairs(choices(items, judged), items, human=choices(items, truth[:150]))
    (found,) = result.comparisons
    assert found.difference.above(0) and result.decision.verdict == decision
    assert found.corrected.low <= np.mean(truth) <= found.corrected.high
    assert found.candidate_corrected.value == pytest.approx((1 + found.corrected.value) / 2)


def test_a_lead_that_a_slot_could_explain_needs_the_other_order():
    items, outcomes = pair_items(400, new_is_a=lambda n: True), mixed(230, 0, 170)
    first = choices(items, outcomes, order="AB")
    (found,) = on_pairs(first, items, strict=False).comparisons
    assert ([each.code for each in found.doubts], found.next_command.name) == (["one_order"], "score")
    assert on_pairs(first + choices(items, outcomes, order="BA"), items, strict=False).gate_exit_code == 0
    assert on_pairs(first, items, human=choices(items, outcomes)).gate_exit_code == 0
    assert on_pairs(choices(items, mixed(330, 0, 70)), items, strict=False).gate_exit_code == 0


def test_a_judge_that_always_picks_the_first_slot_finds_no_winner_in_both_orders():
    items = pair_items(200, new_is_a=lambda n: True)
    scores = choices(items, [WIN] * 200, order="AB") + choices(items, [LOSS] * 200, order="BA")
    (found,) = on_pairs(scores, items, strict=False).comparisons
    assert (found.difference.value, found.verdict) == (0, "inconclusive")


@pytest.mark.parametrize("has_row", [True, False])
def test_pairs_that_lack_a_verdict_may_be_the_losses(has_row):
    items = pair_items(300)
    scores = [row for row in choices(items, [WIN] * 150 + [LOSS] * 90 + [None] * 60) if has_row or row["score"]]
    (found,) = on_pairs(scores, items, strict=False).comparisons
    assert (found.verdict, found.unpaired.failed) == ("inconclusive", 60)
    assert ("partly_scored" in found.next_step) != has_row
    assert on_pairs(scores, items, strict=False, partly_scored=True).gate_exit_code == (4 if has_row else 0)
    few = [row for row in choices(items, [WIN] * 200 + [LOSS] * 97 + [None] * 3) if has_row or row["score"]]
    assert on_pairs(few, items, strict=False).gate_exit_code == 0


def test_pairs_that_name_no_systems_are_a_against_b():
    scores = [{"id": n, "score": "B" if n % 10 else "A"} for n in range(100)]
    assert compare_systems(scores, baseline="A", strict=False).decision.candidate == "B"
    with pytest.raises(InputError, match=r'must be "A" or "B".*system_a'):
        compare_systems(scores, baseline="old")


def test_each_candidate_is_compared_on_its_own_pairs_with_the_baseline():
    good, bad, unscored = (pair_items(100, other=name, start=n) for name, n in (("good", 0), ("bad", 100), ("x", 200)))
    others = [{**item, "system_a": "good", "system_b": "far"} for item in pair_items(20, start=300)]
    scores = choices(good, mixed(80, 0, 20)) + choices(bad, mixed(20, 0, 80)) + rows(["A"] * 20)
    for row, item in zip(scores[200:], others, strict=True):
        row["id"] = item["id"]
    result = on_pairs(scores, good + bad + others, strict=False)
    assert {each.candidate: each.verdict for each in result.comparisons} == {"good": "better", "bad": "worse"}
    assert (result.decision.verdict, result.decision.candidate) == ("ship", "good")
    assert any("No scored pair sets far against old" in note for note in result.notes)
    assert on_pairs(scores, good + bad + others + unscored, strict=False).gate_exit_code == 4


def test_a_saved_audit_vouches_for_a_pairwise_judge(tmp_path):
    items = pair_items(300)
    scores = choices(items, mixed(190, 0, 110))
    audit = audit_judge(scores, list(scores), items=items, rubric=PAIRWISE)
    (saved := tmp_path / "audit.json").write_text(audit.model_dump_json())
    assert (audit.verdict, on_pairs(scores, items, audit=saved).gate_exit_code) == ("trust", 0)


def a_b_test(old, new, **columns):
    """Return the scores and the items. None is a failed judgment."""
    sides = [(name, n, each) for name, own in (("old", old), ("new", new)) for n, each in enumerate(own)]
    items = [
        {"id": f"{name}{n}", "system": name, "output": f"Answer {at:04}."} for at, (name, n, _) in enumerate(sides)
    ]
    return [{"id": f"{name}{n}", "score": each, **columns} for name, n, each in sides], items


def passes(passed, n, seed=0):
    return np.random.default_rng(seed).permutation([1] * passed + [0] * (n - passed)).tolist()


def unpaired(scores, items, **options):
    return compare_systems(scores, **{"baseline": "old", "items": items, "unpaired": True} | options)


def test_an_a_b_test_names_its_flag_and_agrees_with_newcombes_interval(cli):
    scores, items = a_b_test(passes(300, 500), passes(216, 300))
    files = write("scores.csv", scores), "--items", write("items.csv", items), "--baseline", "old"
    assert "--unpaired" in cli("compare", *files).stderr
    (found,) = cli.json("compare", *files, "--unpaired")["comparisons"]
    low, high = confint_proportions_2indep(216, 300, 300, 500, method="newcomb")
    assert (found["layout"], found["pairs"], found["verdict"]) == ("unpaired", 0, "better")
    assert [found["difference"][key] for key in ("value", "low", "high")] == pytest.approx([0.12, low, high], abs=0.006)
    assert (found["baseline_score"]["n"], found["candidate_score"]["n"]) == (500, 300)


@pytest.mark.parametrize("column", ["case", "group"])
def test_other_forms_of_an_a_b_test_name_the_flag_too(cli, column):
    scores, items = a_b_test(passes(30, 60), passes(50, 60))
    items = [{**item, column: item["id"][: 4 if column == "group" else None]} for item in items]
    files = write("scores.csv", scores), "--items", write("items.csv", items), "--baseline", "old"
    assert "--unpaired" in cli("compare", *files).stderr
    apart = write("old.csv", scores[:60]), write("new.csv", scores[60:])
    assert "--unpaired" in cli("compare", *apart).stderr
    assert cli("compare", *apart, "--unpaired", "--no-strict", "--gate").exit_code == 0


def test_an_a_b_test_with_a_few_shared_cases_names_the_flag():
    scores, items = a_b_test(passes(30, 60), passes(50, 60))
    items = [{**item, "case": item["id"][3:] if int(item["id"][3:]) < 3 else item["id"]} for item in items]
    assert "unpaired" in unpaired(scores, items, unpaired=False).decision.next_step


@pytest.mark.parametrize(("new_passes", "decision"), [(240, "inconclusive"), (340, "ship"), (120, "hold")])
def test_each_system_is_corrected_by_its_own_labels(new_passes, decision):
    old, new = passes(240, 400), passes(new_passes, 400, seed=1)
    scores, items = a_b_test(old, [each or int(n % 3 > 0) for n, each in enumerate(new)])
    result = unpaired(scores, items, human=a_b_test(old[:200], new[:200])[0])
    (found,) = result.comparisons
    assert found.difference.above(0) and result.decision.verdict == decision
    assert found.corrected.value == pytest.approx(found.candidate_corrected.value - found.baseline_corrected.value)
    assert found.candidate_corrected.low < new_passes / 400 < found.candidate_corrected.high


@pytest.mark.parametrize("in_one_file", [True, False])
def test_answers_with_no_row_may_be_the_bad_ones(in_one_file):
    def compared(new, **options):
        scores, items = a_b_test(passes(240, 400), new)
        scores = [row for row in scores if row["score"] is not None]
        if in_one_file:
            return unpaired(scores, items, strict=False, **options)
        own = (items[:400], items[400:])
        return compare_systems(scores[:400], scores[400:], items=own, unpaired=True, strict=False, **options)

    hidden = [1] * 240 + [0] * 60 + [None] * 100
    assert compared(hidden).gate_exit_code == 4 and "partly_scored" in compared(hidden).decision.next_step
    assert compared(hidden, partly_scored=True).gate_exit_code == 0
    assert compared([1] * 320 + [0] * 76 + [None] * 4).gate_exit_code == 0


@pytest.mark.parametrize(("old_dodges", "code"), [(0, 4), (100, 0)])
def test_a_system_gains_nothing_by_answers_that_the_criterion_does_not_apply_to(old_dodges, code):
    old = passes(180, 300) + ["not_applicable"] * old_dodges
    scores, items = a_b_test(old, passes(235, 300) + ["not_applicable"] * 100)
    rubric = layouts.rubric({"type": "binary"})
    rubric["criteria"][0]["allow_not_applicable"] = True
    assert unpaired(scores, items, rubric=rubric, strict=False).gate_exit_code == code


def test_a_users_answers_count_as_one_group():
    scores, items = a_b_test(np.repeat(passes(5, 10), 40).tolist(), np.repeat(passes(7, 10), 40).tolist())
    grouped = [{**item, "group": f"user{n // 40}"} for n, item in enumerate(items)]
    assert [unpaired(scores, each, strict=False).gate_exit_code for each in (items, grouped)] == [0, 4]


def test_a_slice_that_only_one_system_has_is_not_compared():
    scores, items = a_b_test(passes(100, 200), passes(150, 200))
    items = [{**item, "topic": "beta" if n >= 380 else "ab"[n % 2]} for n, item in enumerate(items)]
    assert [each.value for each in unpaired(scores, items, by="topic").comparisons[0].slices] == ["a", "b"]


def test_a_judge_that_one_systems_labels_convict_gives_no_verdict():
    old, new = passes(300, 400), passes(200, 400)
    scores, items = a_b_test(old, new)
    for labels, verdict in ((passes(200, 400, seed=5), "inconclusive"), (new, "worse")):
        assert unpaired(scores, items, human=a_b_test([], labels[:200])[0]).comparisons[0].verdict == verdict


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["pairs", "unpaired"])
def test_the_next_step_leads_to_a_decision(layout, tmp_path):
    if layout == "pairs":
        items = pair_items(400)
        scores, options = choices(items, mixed(260, 40, 100, seed=1)), {"rubric": PAIRWISE}
    else:
        (scores, items), options = a_b_test(passes(200, 400), passes(320, 400)), {"unpaired": True}
    step = compare_systems(scores, baseline="old", items=items, **options).decision.next_command
    sheet, rubric = tmp_path / "sheet.csv", options.get("rubric", layouts.rubric({"type": "binary"}))
    assert step.name == "sample"
    sample_for_labelling(scores, out=sheet, items=items, rubric=rubric, **step.options)
    truth, filled = {row["id"]: row["score"] for row in scores}, read(sheet)
    ids = {item.get("output") or (item["output_a"], item["output_b"]): item["id"] for item in items}
    for row in filled:
        if layout == "unpaired":
            row["q"] = truth[ids[row["output"]]]
        elif (shown := (row["output_a"], row["output_b"])) in ids:
            row["q"] = truth[ids[shown]]
        else:
            row["q"] = {"A": "B", "B": "A", "tie": "tie"}[truth[ids[shown[::-1]]]]
    options |= {"rubric": rubric, "human": write(tmp_path / "filled.csv", filled)}
    decision = compare_systems(scores, baseline="old", items=items, **options).decision
    assert decision.verdict == "ship", decision.reason


def test_a_margin_never_raises_the_number_of_cases_asked_for():
    old, new = rows([1] * 12 + [0] * 8 + [1] * 80), rows([0] * 12 + [1] * 8 + [1] * 80)
    needed = [compare_systems(old, new, margin=each).comparisons[0].cases_needed for each in (None, 0.02, 0.05, 0.1)]
    assert needed == sorted(needed, reverse=True) and needed[-1] < needed[0]


@pytest.mark.slow
@pytest.mark.parametrize("world", [name for name in layouts.WORLDS if "favours" in name])
def test_intervals_cover_where_the_judge_favours_the_candidate(world):
    covered, shipped = layouts.rates(world, labels=100, runs=60)
    assert covered >= 0.93 and shipped <= 0.05


def test_llmrubric_gives_peoples_means_and_no_difference(shared_data):
    folder = shared_data / "llmrubric"
    files = {"human": folder / "human.csv", "items": folder / "items.jsonl", "rubric": folder / "rubric.yaml"}
    result = compare_systems(folder / "judge.csv", baseline="v0", unpaired=True, **files)
    on_q0 = {each.candidate: each for each in result.comparisons if each.criterion == "Q0"}
    means = [on_q0["v1"].baseline_corrected, on_q0["v1"].candidate_corrected, on_q0["v2"].candidate_corrected]
    assert [each.value for each in means] == pytest.approx([2.868, 2.915, 2.697], abs=5e-4)
    assert {each.verdict for each in result.comparisons} == {"inconclusive"}
    systems = {row["id"]: row["system"] for row in map(json.loads, files["items"].read_text().splitlines())}
    with files["human"].open() as file:
        labels = [row for row in csv.DictReader(file) if row["criterion"] == "Q2"]
    of = {name: np.mean([float(row["score"]) for row in labels if systems[row["id"]] == name]) for name in ("v0", "v2")}
    (found,) = (each for each in result.comparisons if (each.criterion, each.candidate) == ("Q2", "v2"))
    assert found.corrected.value == pytest.approx(of["v2"] - of["v0"])


@pytest.mark.parametrize("is_unpaired", [True, False])
def test_a_kinder_rater_for_one_system_is_no_gain(is_unpaired):
    scores, items = a_b_test(passes(120, 200), passes(170, 200))
    items = [{**item, "case": item["id"][3 * (not is_unpaired) :]} for item in items]

    def decision(rater_of):
        labels = [{**row, "rater": rater_of(n)} for n, row in enumerate(scores)]
        return unpaired(scores, items, unpaired=is_unpaired, human=labels).decision

    apart = decision(lambda n: "harsh" if n < 200 else "kind")
    assert apart.verdict == "inconclusive" and "between the raters" in apart.reason
    assert decision(lambda n: ("harsh", "kind")[n % 2]).verdict == "ship"
    assert decision(lambda n: f"visitor{n}").verdict == "ship"
