from itertools import permutations

import numpy as np
import pytest

from judgeaudit.stats.agreement import Levels
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.gaps import KappaLeads, kappa_lead
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

BINARY = Levels((0.0, 1.0), "nominal")


def simulated(random, error_rates, answers, group_size=1, draws=2000):
    """A judge errs on a whole group at once."""
    truth, groups = random.integers(0, 2, answers), np.arange(answers) // group_size
    judges = {
        str(number): Votes.of(truth ^ (random.random(answers) < rate)[groups])
        for number, rate in enumerate(error_rates)
    }
    return judges, Votes.of(truth), BINARY, Sample(Confidence(draws=draws), groups)


def test_two_judges_get_the_usual_paired_interval():
    judges, *rest = simulated(np.random.default_rng(0), [0.1, 0.2], 300, draws=10_000)
    lead = KappaLeads.of(judges, *rest).lead("0", "1")
    assert lead.numbers == pytest.approx(kappa_lead(judges["0"], judges["1"], *rest).numbers, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("judges", "group_size"), [(2, 1), (6, 1), (4, 5)])
def test_equal_judges_are_seldom_told_apart_whichever_pair_is_picked(judges, group_size):
    random, runs, false_leads = np.random.default_rng(1), 300, 0
    for _ in range(runs):
        leads = KappaLeads.of(*simulated(random, [0.15] * judges, 200, group_size))
        false_leads += any(leads.lead(*pair).above(0) for pair in permutations(leads.judges, 2))
    assert false_leads <= 0.05 * runs


def test_intervals_go_on_widening_past_the_thinnest_tail_that_draws_can_place():
    judges, *rest = simulated(np.random.default_rng(0), [0.15] * 60, 200, draws=10_000)
    few, many = (KappaLeads.of(dict(list(judges.items())[:n]), *rest).lead("0", "1") for n in (11, 60))
    assert many.high - many.low > 1.15 * (few.high - few.low)
