"""How often the monitor raises an alarm that it should not, and how soon one that it should."""

from dataclasses import replace
from statistics import median

from benchmarks.markdown import print_table
from benchmarks.monitoring.trial import TRIALS, runs_of
from judgeaudit.evidence.settings import Settings
from judgeaudit.monitor.watching import MonitorRequest, monitor_stream
from tests.support.streams import Traffic, Year

WORLDS = {
    "Pass or fail": Traffic(),
    "Groups of 3 that share their quality": Traffic(group_size=3, shared_luck=False),
    "Groups of 3 that share errors too": Traffic(group_size=3),
    "1 to 5, errors of any size": Traffic(numeric=True),
    "1 to 5, errors of a step, groups": Traffic(numeric=True, by_one_step=True, group_size=3, shared_luck=False),
    "Three criteria": Traffic(criteria=3),
    "Raters err on 5%": Traffic(rater_errs=0.05),
    "1 to 5, two raters a step out on 30%": Traffic(numeric=True, raters=2, rater_errs=0.3),
}
NEVER = 99


def share(found):
    return f"{sum(found) / len(found):.1%}"


def delays(year, kind, trials=TRIALS):
    """The period of the change counts as 1."""
    runs = [
        [each.period for each in run if each.kind == kind and each.period >= year.at] for run in runs_of(year, trials)
    ]
    return [min(run) - year.at + 1 if run else NEVER for run in runs]


def has_alarm(run, kind):
    return any(each.kind == kind for each in run)


def in_periods(delay):
    return "never" if delay >= NEVER / 2 else f"{delay:g}"


def by_world():
    rows = []
    for name, traffic in WORLDS.items():
        caught = delays(Year(traffic, {"errs": 0.2}, periods=41), "agreement")
        # A judge that errs more on bad answers: without the strata, a worse system would look like a worse judge.
        worse = runs_of(Year(replace(traffic, errs_on_bad=0.25), {"good": 0.4}))
        rows.append(
            [
                name,
                share([bool(run) for run in runs_of(Year(traffic))]),
                in_periods(median(caught)),
                share([delay <= 8 for delay in caught]),
                share([has_alarm(run, "agreement") for run in worse]),
                share([has_alarm(run, "score") for run in worse]),
            ]
        )
    header = ["World", "Any false alarm", "Periods to catch", "Within 8", "Judge blamed", "Score alarm"]
    print_table(f"Alarms in a year ({TRIALS} runs a cell)", header, rows)


def rare_labels():
    """Raters who slip, on 100 labels a period, while nearly all the answers become good or bad."""
    rows = []
    for before, after in ((0.7, 0.95), (0.5, 0.05)):
        runs = runs_of(Year(Traffic(good=before, rater_errs=0.1), {"good": after}, labels=100), TRIALS // 2)
        rows.append([f"{before:.0%} to {after:.0%}", share([has_alarm(run, "agreement") for run in runs])])
    print_table("An unchanged judge, when one label gets rare", ["Good answers", "Judge blamed"], rows)


def other_kinds():
    changes = {
        "Failed calls, 1% to 8%": ({"fails": 0.08}, "failures"),
        "Answers half as long again": ({"length": 600}, "answers"),
        "One topic, 30% to 50%": ({"billing": 0.5}, "answers"),
        "Good answers, 70% to 60%": ({"good": 0.6}, "score"),
    }
    rows = [
        [name, kind, in_periods(median(delays(Year(change=change, periods=40), kind, TRIALS // 5)))]
        for name, (change, kind) in changes.items()
    ]
    print_table("Other changes", ["Change", "Alarm", "Periods to catch"], rows)


def labels_needed():
    """Takes the advice after a quarter of a year, and then makes the decline that it was for."""
    rows = []
    for name in ("Pass or fail", "Groups of 3 that share errors too", "Three criteria"):
        early = Year(WORLDS[name], periods=13)
        advice = [
            monitor_stream(early.stream(seed), MonitorRequest(), Settings()).labels_needed[0] for seed in range(15)
        ]
        per_period = median(each.per_period for each in advice)
        baseline = early.first_labels + 12 * early.labels + median(each.more_in_baseline for each in advice)
        traffic = replace(WORLDS[name], answers=baseline)
        year = Year(traffic, {"errs": 0.18}, at=2, periods=9, first_labels=baseline, labels=per_period)
        rows.append([name, per_period, baseline, share([delay <= 8 for delay in delays(year, "agreement")])])
    print_table("Labels needed, for 80%", ["World", "Advised a period", "Baseline", "Caught within 8"], rows)
