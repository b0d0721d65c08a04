import numpy as np
import pytest
from scipy.stats import fisher_exact
from statsmodels.stats.power import TTestIndPower, TTestPower

from judgeaudit.api.planning import plan_sample
from judgeaudit.stats.agreement import Agreement, Levels
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes


def test_the_default_table(cli):
    result = cli.json("plan")
    assert [round(row["half_width"] * 100, 1) for row in result["half_widths"]] == [12, 6, 2.7, 1.2]
    assert [row["cases"] for row in result["differences"]] == pytest.approx([168, 658, 1800], rel=0.01)
    assert "--discordance" in cli("plan").stdout


def test_cases_for_a_half_width():
    assert plan_sample(half_width=0.05).precision.cases == 385


@pytest.mark.parametrize(("unpaired", "oracle"), [(False, TTestPower), (True, TTestIndPower)])
def test_numeric_scores_match_the_t_test(unpaired, oracle):
    cases = plan_sample(difference=0.3, sd=1.5, unpaired=unpaired).differences[0].cases
    assert cases == pytest.approx(oracle().solve_power(0.2, alpha=0.05, power=0.8), abs=2)


def test_unpaired_rates_have_their_power():
    n = plan_sample(rate=0.6, difference=0.2, unpaired=True).differences[0].cases
    passes = np.random.default_rng(0).binomial(n, [0.6, 0.8], (500, 2))
    assert np.mean([fisher_exact([each, n - each]).pvalue < 0.05 for each in passes]) == pytest.approx(0.8, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "tpr", "tnr", "verdict"),
    [(0.5, 0.92, 0.92, "trust"), (0.9, 0.98, 0.9, "trust"), (0.5, 0.7, 0.7, "distrust")],
)
def test_planned_labels_reach_the_verdict_with_the_audits_intervals(rate, tpr, tnr, verdict):
    need, random, reached = plan_sample(rate=rate, tpr=tpr, tnr=tnr).audit, np.random.default_rng(1), []
    for seed in range(300):
        human = random.random(need.labels) < rate
        judge = random.random(need.labels) < np.where(human, tpr, 1 - tnr)
        pairs = Agreement(
            Votes.of(judge), Votes.of(human), Levels((0.0, 1.0), "nominal"), Sample(Confidence(seed=seed, draws=1000))
        )
        gates = [(pairs.kappa(), 0.6), (pairs.tpr(1), 0.7), (pairs.tnr(1), 0.7)]
        trusted, distrusted = all(e.above(gate) for e, gate in gates), any(e.below(gate) for e, gate in gates)
        reached.append(trusted if verdict == "trust" else distrusted)
    assert need.verdict == verdict
    assert np.mean(reached) == pytest.approx(0.8, abs=0.07)


def test_a_judge_on_its_gate_is_too_close_to_call(cli):
    assert "too close to a gate" in " ".join(cli("plan", "--kappa", 0.6, "--rate", 0.5).stdout.split())


@pytest.mark.parametrize(
    "flags",
    ["--rate 75", "--rate nan", "--cases 0", "--half-width 1e-300", "--difference inf", "--tpr 0.9", "--sd 0",
     "--difference 0.2 --discordance 0.1", "--difference 0.3 --rate 0.8 --unpaired", "--power 80"],
)  # fmt: skip
def test_bad_values_are_refused_by_flag(cli, flags):
    result = cli("plan", *flags.split())
    assert result.exit_code == 2 and flags.split()[0] in result.stderr
