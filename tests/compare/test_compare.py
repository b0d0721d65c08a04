from pathlib import Path

import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from benchmarks import comparisons
from judgeaudit import InputError
from judgeaudit.api.compare import compare_systems
from judgeaudit.stats import paired
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.paired import pairs_needed
from judgeaudit.stats.sample import Sample
from tests.support.tables import rows, write


def outcomes(wins, losses, both, neither):
    return [0] * wins + [1] * losses + [1] * both + [0] * neither, [1] * wins + [0] * losses + [1] * both + [
        0
    ] * neither


def files(*systems):
    return [write(f"v{number}.csv", rows(scores)) for number, scores in enumerate(systems)]


def one_table(**systems):
    table = [
        {"id": f"{name}{n}", "system": name, "case": n, "score": s}
        for name, own in systems.items()
        for n, s in enumerate(own)
    ]
    return [{"id": row["id"], "score": row.pop("score")} for row in table], table


@pytest.mark.parametrize("counts", [(4, 0, 37, 9), (7, 3, 34, 6), (3, 0, 90, 7), (8, 5, 85, 2)])
def test_small_leads_are_inconclusive_with_the_cases_needed(cli, counts):
    (found,) = cli.json("compare", *files(*outcomes(*counts)))["comparisons"]
    assert (found["verdict"], found["wins"], found["losses"]) == ("inconclusive", *counts[:2])
    assert found["p_value"] == pytest.approx(mcnemar([[0, counts[0]], [counts[1], 0]]).pvalue)
    assert found["cases_needed"] > found["pairs"]
    assert "unaudited" in found["warnings"][0]


def test_seven_of_eight(cli):
    pair = files(*outcomes(7, 1, 30, 12))
    assert "p = 0.070" in " ".join(cli("compare", *pair).stdout.split())
    difference = cli.json("compare", *pair)["comparisons"][0]["difference"]
    assert (difference["low"], difference["high"]) == pytest.approx((-0.009, 0.254), abs=5e-4)


def test_the_interval_excludes_zero_exactly_when_the_test_rejects():
    for wins in range(14):
        for losses in range(14 - wins):
            found = paired.paired_test(
                np.repeat([1.0, -1, 0], [wins, losses, 13 - wins - losses]), 1, Sample(Confidence())
            )
            assert (found.difference.above(0) or found.difference.below(0)) == (found.p_value < 0.05)


def test_pairs_needed_have_the_power_promised():
    n, random = pairs_needed(0.2, 0.1, Confidence()), np.random.default_rng(0)
    power = np.mean(
        [paired.mcnemar(wins, losses) < 0.05 for wins, losses, _ in random.multinomial(n, [0.15, 0.05, 0.8], 4000)]
    )
    assert power == pytest.approx(0.8, abs=0.02)


def test_several_candidates_get_holm_and_advice():
    baseline, best = outcomes(20, 2, 50, 28)
    scores, items = one_table(base=baseline, a=best, b=outcomes(9, 1, 51, 39)[1], c=baseline[::-1])
    found = compare_systems(scores, baseline="base", items=items, strict=False).comparisons
    assert [each.p_adjusted for each in found] == pytest.approx(
        multipletests([each.p_value for each in found], method="holm")[1]
    )
    assert (found[0].verdict, "held-out" in found[0].next_step) == ("better", True)


def test_twenty_equal_variants_rarely_give_a_winner():
    assert comparisons.false_winners(200, datasets=300) <= 0.05


@pytest.mark.parametrize("name", comparisons.SCENARIOS)
def test_coverage(name):
    assert comparisons.coverage(comparisons.SCENARIOS[name], 100, datasets=100)[0] >= 0.93


@pytest.mark.parametrize(
    ("counts", "margin", "verdict", "code"),
    [
        ((3, 3, 290, 4), [], "inconclusive", 4),
        ((3, 3, 290, 4), ["--margin", 0.05], "not_worse", 0),
        ((2, 40, 250, 8), ["--margin", 0.05], "worse", 3),
    ],
)
def test_a_regression_check(cli, counts, margin, verdict, code):
    command = "compare", *files(*outcomes(*counts)), *margin, "--no-strict"
    assert (cli.json(*command)["comparisons"][0]["verdict"], cli(*command, "--gate").exit_code) == (verdict, code)


def test_unpaired_cases_are_counted_and_failures_withhold_a_win():
    baseline, candidate = outcomes(30, 0, 30, 10)
    scores, items = one_table(a=[*baseline, 1, 1], b=[*candidate[:60], *[None] * 10])
    (found,) = compare_systems(scores, baseline="a", items=items).comparisons
    assert (found.pairs, found.unpaired.baseline_only, found.unpaired.failed, found.verdict) == (
        60,
        2,
        10,
        "inconclusive",
    )


def test_a_case_twice_names_the_mend():
    scores, items = one_table(a=[1, 1], b=[1, 0])
    with pytest.raises(InputError, match=r'occurs twice for system "a".*"case" column'):
        compare_systems(scores, baseline="a", items=[{**item, "case": None, "group": "g"} for item in items])


@pytest.mark.parametrize("candidate_cases", [range(300), range(300, 600)])
def test_labels_undo_a_favoured_system(candidate_cases):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 2, (2, 1000))
    scores, items = one_table(a=a, b=b | (random.random(1000) < 0.4))
    labels = [{"id": f"a{n}", "score": a[n]} for n in range(300)] + [
        {"id": f"b{n}", "score": b[n]} for n in candidate_cases
    ]
    assert compare_systems(scores, baseline="a", items=items).comparisons[0].verdict == "better"
    (found,) = compare_systems(scores, baseline="a", items=items, human=labels).comparisons
    (warning,) = found.warnings
    assert (found.verdict, warning.partition(":")[0]) == ("inconclusive", "The judge and people disagree")
    assert found.corrected.low < 0 < found.corrected.high < found.difference.low


def test_systems_not_run_alike():
    scores, items = one_table(a=[1, 0], b=[1, 1])
    for item in items:
        item |= (
            {"attempts": 5, "latency": 2, "settings": {"temperature": 1}} if item["system"] == "b" else {"attempts": 1}
        )
    result = compare_systems(scores, baseline="a", items=items)
    assert "attempts (1 against 5) and temperature (not recorded against 1)" in result.comparisons[0].warnings[1]
    assert [system.latency_median for system in result.systems] == [None, 2]


@pytest.mark.parametrize(
    ("noise", "carried", "verdict", "code"), [(0.1, "trust", "better", 0), (1, "distrust", "inconclusive", 4)]
)
def test_a_saved_audit_carries_over_to_the_same_judge_only(cli, noise, carried, verdict, code):
    labels, items = one_table(**dict(zip("ab", outcomes(100, 0, 50, 50), strict=True)))
    for item, label in zip(items, labels, strict=True):
        item |= {"output": item["id"], "reference": "r", "mock_quality": label["score"]}
    score = "score", write("items.csv", items), "--rubric", "short-answer", "--run", "r.db", "--name", "j", "--judge"
    cli(*score, f"mock:noise={noise}")
    Path("saved.json").write_text(cli("audit", "r.db", "--human", write("h.csv", labels), "--json").stdout)
    command = "compare", "r.db", "--baseline", "a", "--audit", "saved.json"
    (found,) = cli.json(*command)["comparisons"]
    assert (found["judge_verdict"], found["verdict"], cli(*command, "--gate").exit_code) == (carried, verdict, code)
    cli(*score, "mock:noise=0.2")
    assert (cli(*command).exit_code, "did not audit" in cli(*command).stderr) == (2, True)


def test_a_win_on_nq301_is_the_judges_taste(shared_data):
    folder, where = shared_data / "nq301", "system=instructgpt-fewshot,instructgpt-zeroshot"
    options = {
        "items": folder / "items.jsonl",
        "judge": "text-davinci-003",
        "baseline": "instructgpt-fewshot",
        "where": where,
    }
    alone, labelled = (
        compare_systems(folder / "judge.csv", human=h, **options).comparisons[0] for h in (None, folder / "human.csv")
    )
    assert (alone.verdict, alone.difference.value) == ("better", 0.09)
    assert labelled.verdict != "better"
    assert labelled.corrected.numbers == pytest.approx((-0.040, -0.082, 0.005), abs=0.002)


def test_the_worked_example(cli):
    docs = Path(__file__).parents[2] / "docs"
    cli(
        "score",
        docs / "examples/code-explanations.jsonl",
        "--rubric",
        docs / "examples/behaviour.yaml",
        "--judge",
        "mock",
        "--run",
        "code.db",
    )
    shown = (docs / "comparing.md").read_text().split("```text\n")[1].split("```")[0]
    assert cli("compare", "code.db", "--baseline", "v1", "--by", "topic").stdout.startswith(shown)


def test_not_worse_says_how_much_the_margin_allows(cli):
    (found,) = cli.json("compare", *files(*outcomes(5, 35, 100, 60)), "--margin", "0.5")["comparisons"]
    assert found["summary"].startswith("v1 looks not worse than v0 by more than the margin of 50 points on")


def test_a_candidate_that_omits_its_failures_is_not_called_better(cli):
    baseline = [0] * 30 + [1] * 170
    (found,) = cli.json("compare", *files(baseline, [1] * 170))["comparisons"]
    assert (found["verdict"], found["unpaired"]["unanswered"]) == ("inconclusive", 30)
