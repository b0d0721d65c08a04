"""One decision covers every candidate and criterion, and the gate follows it."""

import json

import numpy as np
import pytest

from judgeaudit import CompareResult, compare_systems

CASES = 200
GAIN, LOSS, LEVEL = (35, 5), (5, 35), (4, 4)
"""A candidate's wins and losses on one criterion."""
HUGE_GAIN = (90, 0)


def compared(*, labelled=True, margin=None, strict=True, examples=5, **candidates):
    """Compare candidates with "old", which passes the second half of the cases. Any labels agree with the judge."""
    criteria = len(next(iter(candidates.values())))
    half, scores, items = CASES // 2, [], []
    for system, records in {"old": [(0, 0)] * criteria, **candidates}.items():
        items += [{"id": f"{system}-{case}", "system": system, "case": case} for case in range(CASES)]
        for number, (wins, losses) in enumerate(records):
            scores += [
                {"id": f"{system}-{case}", "criterion": f"c{number}", "score": case < wins or case >= half + losses}
                for case in range(CASES)
            ]
    human = scores.copy() if labelled else None
    return compare_systems(
        scores, baseline="old", items=items, human=human, margin=margin, strict=strict, examples=examples
    )


def outcome(result):
    return result.decision.verdict, result.decision.candidate, result.gate_exit_code


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ({"a": (GAIN, GAIN)}, ("ship", "a", 0)),
        ({"a": (HUGE_GAIN, LOSS)}, ("hold", None, 3)),
        ({"a": (GAIN, LEVEL)}, ("inconclusive", "a", 4)),
        ({"a": (LEVEL, LOSS)}, ("hold", None, 3)),
        ({"a": (HUGE_GAIN, LOSS), "b": (LOSS, GAIN)}, ("hold", None, 3)),
        ({"a": (HUGE_GAIN, LOSS), "b": (LEVEL, LEVEL)}, ("inconclusive", "b", 4)),
        ({"a": (HUGE_GAIN, LOSS), "b": (GAIN, GAIN)}, ("ship", "b", 0)),
        ({"a": (HUGE_GAIN, LEVEL), "b": (GAIN, GAIN)}, ("ship", "b", 0)),
        ({"a": (GAIN, GAIN), "b": (HUGE_GAIN, GAIN)}, ("ship", "b", 0)),
        ({"a": (GAIN, LEVEL), "b": (LEVEL, GAIN)}, ("inconclusive", "a", 4)),
    ],
)
def test_the_decision_covers_every_candidate_and_criterion(candidates, expected):
    assert outcome(compared(**candidates)) == expected


@pytest.mark.parametrize(
    ("record", "candidate", "at_its_word"), [(GAIN, "a", ("ship", "a", 0)), (LOSS, None, ("hold", None, 3))]
)
def test_an_unvouched_judge_neither_ships_nor_holds(record, candidate, at_its_word):
    result = compared(labelled=False, a=[record])
    assert (outcome(result), result.decision.next_command.name) == (("inconclusive", candidate, 4), "sample")
    assert outcome(compared(labelled=False, strict=False, a=[record])) == at_its_word


def test_a_candidate_that_only_looks_worse_is_not_chosen_either():
    assert outcome(compared(labelled=False, a=(HUGE_GAIN, LOSS), b=(LEVEL, LEVEL))) == ("inconclusive", "b", 4)


@pytest.mark.parametrize("rivals", [{}, {"b": (LOSS, GAIN, GAIN), "c": (LEVEL, LOSS, LEVEL)}])
def test_the_margins_offered_settle_it_and_keep_those_that_were_given(rivals):
    candidates = {"a": (GAIN, LEVEL, LEVEL), **rivals}
    offered = compared(margin={"c1": 0.09}, **candidates).decision
    assert (offered.margins["c1"], "`margin=" in offered.next_step) == (0.09, True)
    assert outcome(compared(margin=offered.margins, **candidates)) == ("ship", "a", 0)
    tighter = offered.margins | {"c2": offered.margins["c2"] - 0.02}
    assert outcome(compared(margin=tighter, **candidates)) == ("inconclusive", "a", 4)


@pytest.mark.parametrize(
    ("records", "margin"), [((GAIN, LEVEL), {"c1": 0.001}), ((GAIN, (30, 40)), None), ((LEVEL, LEVEL), None)]
)
def test_no_margin_is_offered_over_the_users_own_or_for_a_great_loss_or_with_no_gain(records, margin):
    decision = compared(a=records, margin=margin).decision
    assert (decision.verdict, decision.margins) == ("inconclusive", None)


@pytest.mark.slow
def test_the_margins_offered_are_met_on_a_numeric_scale_with_a_pass_mark_and_some_labels():
    scale = {"type": "ordinal", "min": 1, "max": 5}
    rubric = {"name": "r", "criteria": [{"name": n, "question": "?", "scale": scale, "pass_at": 4} for n in "xy"]}
    items = [{"id": f"{s}-{case}", "system": s, "case": case} for s in "oab" for case in range(600)]
    offers = 0
    for seed in range(3):
        random, scores, labels = np.random.default_rng(seed), [], []
        for criterion, gain in (("x", 0.8), ("y", 0)):
            quality = random.normal(3.3, 1, 600) + random.normal(0, 0.4, (3, 600)) + [[0], [gain], [0]]
            for rows, values, cases in ((labels, quality, 400), (scores, random.normal(quality, 0.3), 600)):
                rows += [
                    {"id": f"{'oab'[system]}-{case}", "criterion": criterion, "score": int(value)}
                    for (system, case), value in np.ndenumerate(values[:, :cases].round().clip(1, 5))
                ]
        options = {"baseline": "o", "items": items, "human": labels, "rubric": rubric}
        if margins := compare_systems(scores, **options).decision.margins:
            offers += 1
            assert outcome(compare_systems(scores, margin=margins, **options)) == ("ship", "a", 0)
    assert offers >= 2


def test_a_result_saved_without_a_decision_gets_one():
    result = compared(a=(GAIN, LOSS), b=(GAIN, GAIN))
    saved = json.loads(result.model_dump_json())
    assert list(saved)[:2] == ["schema_version", "decision"]
    assert CompareResult.model_validate(saved).decision == result.decision
    del saved["decision"]
    assert CompareResult.model_validate(saved).decision == result.decision


def on_public_data(folder, labelled, **options):
    human = folder / "human.csv" if labelled else None
    files = {"items": folder / "items.jsonl", "rubric": folder / "rubric.yaml", "human": human}
    return compare_systems(folder / "judge.csv", **files, **options)


@pytest.mark.parametrize("where", [{"system": ["M9", "M20", "M8"]}, {}])
def test_on_summeval_a_candidate_that_is_worse_on_two_criteria_is_not_chosen(shared_data, where):
    result = on_public_data(shared_data / "alttest/summeval", True, judge="gpt-4o", baseline="M9", where=where)
    chosen = result.decision.candidate
    assert chosen == "M8" if where else chosen not in (None, "M20")
    assert "worse" not in [each.verdict for each in result.comparisons if each.candidate == chosen]
    report = result.to_markdown()
    assert report.index("| M8 |") < report.index("| M20 |")


@pytest.mark.parametrize("labelled", [False, True])
def test_on_nq301_a_lead_that_only_the_judge_sees_does_not_ship(shared_data, labelled):
    baseline, candidate = "instructgpt-fewshot", "instructgpt-zeroshot"
    options = {"judge": "text-davinci-003", "baseline": baseline, "where": {"system": [baseline, candidate]}}
    result = on_public_data(shared_data / "nq301", labelled, **options)
    assert result.comparisons[0].difference.above(0)
    assert (result.decision.verdict != "ship", result.gate_exit_code != 0) == (True, True)
