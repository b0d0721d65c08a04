"""What raises an alarm, what must not, and how one ends."""

import shlex

import pytest
from scipy import stats

from benchmarks.monitoring.trial import alarms_in
from judgeaudit import monitor_judge
from judgeaudit.advice import Command
from tests.support.streams import Traffic, Year
from tests.support.tables import FIVE, rows, rubric

pytestmark = pytest.mark.slow


def watch(change=None, traffic=None, seed=0, upto=None, options=None, **year):
    year = Year(traffic or Traffic(), change, **{"at": 7, "periods": 12, "labels": 60} | year)
    tables = year.tables(seed)
    if upto:
        tables = {name: [row for row in rows if int(row["id"].split("-")[0]) <= upto] for name, rows in tables.items()}
    return monitor_judge(**tables, period="week", scale="1-5" if year.before.numeric else None, **options or {})


def kinds(result):
    return {alarm.kind for alarm in result.alarms}


def test_a_steady_judge_raises_none_and_is_not_called_trusted():
    result = watch()
    assert (result.status, result.alarms, result.gate_exit_code) == ("quiet", [], 0)
    assert "The absence of an alarm is not a verdict" in result.to_markdown()


@pytest.mark.parametrize("traffic", [Traffic(), Traffic(numeric=True), Traffic(group_size=3, criteria=2)])
def test_a_worse_judge_is_named_with_its_start_and_size(traffic):
    result = watch({"errs": 0.35}, traffic)
    (alarm,) = (each for each in result.standing if each.kind == "agreement")
    assert (alarm.criterion, alarm.since, result.gate_exit_code) == ("correct", "7", 3)
    assert alarm is result.standing[0]
    assert result.next_command == alarm.next_command == Command("audit")
    assert alarm.next_step.endswith('give `accept="7:agreement:correct"`')
    headline = "scores are now further from people's" if traffic.numeric else "now disagrees with people more often"
    assert headline in result.summary
    if not traffic.numeric:
        assert alarm.change.low < 0.35 - 0.08 < alarm.change.high


@pytest.mark.parametrize("traffic", [Traffic(errs_on_bad=0.3), Traffic(numeric=True, raters=2, rater_errs=0.3)])
def test_a_worse_system_is_not_blamed_on_the_judge(traffic):
    result = watch({"good": 0.3}, traffic)
    assert kinds(result) == {"score"}
    assert "the answers really did change" in result.standing[0].cause


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"fails": 0.15}, "failures", "More calls fail"),
        ({"length": 800}, "answers", "The answers are longer"),
        ({"billing": 0.7}, "answers", 'have topic "billing"'),
    ],
)
def test_each_other_change_raises_its_own_kind(change, kind, words):
    (alarm,) = watch(change).alarms
    assert (alarm.kind, alarm.period, words in alarm.finding) == (kind, "7", True)


@pytest.mark.parametrize(("before", "after"), [(0.6, 0.97), (0.5, 0.05)])
@pytest.mark.parametrize("seed", range(2))
def test_nor_are_the_raters_slips_when_one_label_gets_rare(before, after, seed):
    assert kinds(watch({"good": after}, Traffic(good=before, rater_errs=0.1), seed, labels=200)) == {"score"}


def test_a_judge_and_a_system_that_both_get_worse_are_both_named():
    assert kinds(watch({"good": 0.3, "errs": 0.3})) == {"agreement", "score"}


def by_week(*weeks, **options):
    """Each week's scores are a pattern, repeated."""
    scores = [(week, score) for week, pattern in enumerate(weeks, 1) for score in pattern * (400 // len(pattern))]
    status = ["ok" if score is not None else "error" for _, score in scores]
    table = rows([score for _, score in scores], week=[week for week, _ in scores], status=status)
    return monitor_judge(table, period="week", **options)


def test_a_swing_past_normal_is_no_recovery():
    result = by_week(*[[1, 1, 0]] * 4, [1] * 9 + [0], [1, 0, 0, 0])
    assert ([each.how for each in result.ended], result.standing[0].after) == (["replaced"], 0.25)


def test_an_outage_at_the_start_is_no_baseline():
    result = by_week([None], *[[1, 0]] * 3, [1, 0, 1, 0, None])
    assert [(alarm.kind, alarm.period, alarm.before) for alarm in result.alarms] == [("failures", "5", 0)]


def test_a_pass_rate_is_watched_beside_the_mean():
    result = by_week([4, 4, 4, 2, 1], [5, 3, 3, 2, 2], rubric=rubric(FIVE, pass_at=4))
    assert [(alarm.before, alarm.after) for alarm in result.alarms] == [(0.6, 0.2)]
    assert result.periods[1].criteria[0].pass_rate.judge.value == pytest.approx(0.2)


def test_failed_calls_are_no_scores():
    result = watch({"fails": 1.0})
    assert kinds(result) == {"failures"}
    last = result.periods[-1].criteria[0]
    assert (last.failures.value, last.score.judge.value, last.score.bounds) == (1, None, (0, 1))


def test_without_labels_it_says_what_it_cannot_tell():
    result = watch({"good": 0.4}, first_labels=0, labels=0)
    assert kinds(result) == {"score"}
    assert "nothing can tell whether the judge or the system moved" in result.alarms[0].cause
    assert "cannot tell whether the judge still agrees" in result.warnings[0]


def test_labels_that_stop_are_a_lapse():
    assert "stopped after 1" in watch(labels=0).lapses[0].finding


def test_a_sure_but_trivial_change_raises_none():
    change, traffic = {"good": 0.67}, Traffic(answers=12_000, length=5)
    assert not watch(change, traffic, periods=4, at=3).alarms
    assert kinds(watch(change, traffic, periods=4, at=3, options={"tolerance": 0.01})) == {"score"}


@pytest.mark.parametrize("seed", range(3))
def test_later_periods_change_no_earlier_alarm_or_figure(seed):
    change = {"errs": 0.3, "fails": 0.06, "billing": 0.45}
    whole = watch(change, seed=seed, at=4, until=8, periods=10)
    assert whole.alarms
    for upto in (3, 5, 8):
        part = watch(change, seed=seed, at=4, until=8, periods=10, upto=upto)
        assert part.alarms == [alarm for alarm in whole.alarms if int(alarm.period) <= upto]
        assert part.periods == whole.periods[:upto]


def test_a_lasting_change_never_becomes_normal_and_a_passing_one_ends():
    assert watch({"fails": 0.15}, at=3, periods=30).status == "alarm"
    passed = watch({"fails": 0.15}, at=3, until=5)
    assert (passed.status, len(passed.alarms), [(end.period, end.how) for end in passed.ended]) == (
        "quiet",
        1,
        [("5", "recovered")],
    )


def test_the_hint_to_accept_ends_the_alarm(cli, tmp_path):
    Year(change={"good": 0.4}, at=4, periods=8).write(tmp_path)
    command = "monitor", "scores.csv", "--human", "human.csv", "--items", "items.csv"
    hint = shlex.split(cli.json(*command)["next_step"])[-2:]
    assert hint == ["--accept", "2025-01-27:score:correct"]
    assert [cli(*command, *flags).exit_code for flags in ([], ["--gate"], ["--gate", *hint])] == [0, 3, 0]
    assert cli("monitor", *command[1:], "--gate", "--accept", "2025-01-29").exit_code == 0


def test_a_change_after_an_accepted_one_raises_a_new_alarm():
    result = watch({"good": 0.4}, at=4, until=9, options={"accept": 4})
    assert [(alarm.period, alarm.after > alarm.before) for alarm in result.standing] == [("9", True)]


def test_more_labels_are_asked_for_a_smaller_decline_and_a_shorter_wait():
    def needed(**options):
        return watch(periods=3, options=options).labels_needed[0].per_period

    assert needed(decline=0.2) < needed() < needed(within=2) < needed(decline=0.05, within=2)


def test_simulated_years():
    """A small, seeded share of benchmarks/monitoring."""
    few = Traffic(answers=200)
    assert sum(bool(alarms_in(Year(few), seed)) for seed in range(40)) <= stats.binom(40, 0.05).ppf(0.95)
    worse = Year(few, {"errs": 0.2}, periods=30)
    assert sum(any(each.kind == "agreement" for each in alarms_in(worse, seed)) for seed in range(20)) > 10
