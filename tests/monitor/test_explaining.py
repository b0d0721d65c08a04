"""An alarm names only causes that fit in time, and is drawn on the one chart that shows its figures."""

import numpy as np
import pytest

from judgeaudit import monitor_judge
from judgeaudit.report.charts import Timeline
from tests.support.streams import Traffic, Year
from tests.support.tables import rubric

pytestmark = pytest.mark.slow
_NAMES_AND_BOXES = "all => all.map((it) => [it.title.split('\\n')[0], it.getBoundingClientRect().toJSON()])"


def watch(change, traffic=None, edit=None, **year):
    """`edit(table, week, row)` gives the cells to change in a row."""
    tables = Year(traffic or Traffic(), change, **{"at": 5, "periods": 14, "labels": 100} | year).tables()
    for name, rows in tables.items() if edit else ():
        tables[name] = [row | edit(name, int(row["id"].split("-")[0]), row) for row in rows]
    return monitor_judge(**tables, period="week")


def alarm_on(result, kind):
    (alarm,) = (each for each in result.standing if each.kind == kind)
    return alarm


def charts(result):
    parts = result._document(None).parts
    return [each for part in parts for each in part.blocks if isinstance(each, Timeline) and each.points]


def longer_from(start):
    return lambda table, week, row: {"output": row["output"] * 2} if table == "items" and week >= start else {}


def renamed_in(start):
    return lambda table, week, _: {"judge": "new" if week >= start else "old"} if table == "scores" else {}


@pytest.mark.parametrize(("start", "is_blamed"), [(5, True), (11, False)])
def test_the_answers_are_blamed_only_if_they_changed_when_the_judge_got_worse(start, is_blamed):
    result = watch({"errs": 0.35}, edit=longer_from(start))
    assert alarm_on(result, "answers").since == str(start)
    assert ("may be unchanged" in alarm_on(result, "agreement").cause) == is_blamed


def test_a_judge_whose_name_changed_is_never_said_to_be_unchanged():
    cause = alarm_on(watch({"errs": 0.35, "length": 900}, edit=renamed_in(5)), "agreement").cause
    assert "either may be the cause" in cause and "from old to new" in cause and "unchanged" not in cause


def test_several_alarms_have_one_next_step():
    report = watch({"errs": 0.35, "length": 900}).to_markdown()
    assert report.count("Next:") == 1 and report.index("Next: Don't rely on") < report.index("After that:")


def test_a_new_judge_is_no_cause_of_an_alarm_that_came_before_it():
    result = watch({"errs": 0.35}, edit=renamed_in(11))
    assert "from old to new" not in alarm_on(result, "agreement").cause
    assert "In 11 the judge's name went from old to new." in result.warnings


def test_a_fall_in_the_score_is_not_put_down_to_a_judge_that_got_worse_later():
    def guesses(table, week, row):
        is_spoilt = table == "scores" and week >= 11 and row["score"] is not None and row["id"][-1] in "036"
        return {"score": 1 - row["score"]} if is_spoilt else {}

    cause = alarm_on(watch({"good": 0.3}, edit=guesses), "score").cause
    assert "the answers really did change" in cause and "changed later, so from 11 on" in cause


@pytest.mark.parametrize(("labelled", "words"), [(60, "really did change"), (2, "too few"), (0, "Without labels")])
def test_labels_on_classes_tell_whether_the_answers_changed(labelled, words):
    classes = ["refund", "bug", "other"]
    weeks = [["refund", "bug", "other"] * 100] * 5 + [["refund", "bug", "bug", "bug", "other", "bug"] * 50] * 5
    scores = [
        {"id": f"{week}-{number}", "week": week, "score": each}
        for week, own in enumerate(weeks, 1)
        for number, each in enumerate(own)
    ]
    labels = [{"id": row["id"], "score": row["score"]} for row in scores if int(row["id"].split("-")[1]) < labelled]
    asked = rubric({"type": "nominal", "labels": classes})
    result = monitor_judge(scores, human=labels or None, rubric=asked, period="week")
    assert words in alarm_on(result, "score").cause
    assert [each.title for each in charts(result) if each.alarms] == ['quality: share of "bug"']


def undecided(table, week, row):
    return {"score": None, "status": "abstained"} if table == "scores" and week >= 5 and row["id"][-1] < "2" else {}


@pytest.mark.parametrize(
    ("change", "traffic", "edit", "watched", "title"),
    [
        ({"length": 800}, None, None, "length", "Length of a typical answer, in characters"),
        ({"billing": 0.7}, None, None, "mix", 'Share of answers that have topic "billing"'),
        ({"fails": 0.15}, None, None, "failed", "correct: share of calls that fail"),
        ({"good": 0.4}, None, None, "score", "correct: pass rate"),
        (None, None, undecided, "abstained", "correct: share of answers that the judge leaves undecided"),
        (
            {"errs": 0.02, "errs_on_bad": 0.26},
            Traffic(good=0.5, errs=0.14),
            None,
            "leniency",
            "correct: the judge's pass rate on answers that people grade alike",
        ),
    ],
)
def test_an_alarm_shades_only_the_chart_that_shows_its_figures(change, traffic, edit, watched, title):
    result = watch(change, traffic, edit, labels=300 if watched == "leniency" else 60)
    (alarm,) = (each for each in result.standing if each.watched == watched)
    shaded = {each.title: each for each in charts(result) if each.alarms}
    assert len(shaded) == len(result.alarms)
    drawn = [each.value for each in next(iter(shaded[title].points.values())).values()]
    start = int(alarm.since) - 1
    assert [np.mean(drawn[:start]), np.mean(drawn[start:])] == pytest.approx([alarm.before, alarm.after], rel=0.02)


def test_the_length_has_a_chart_with_no_alarm_and_its_ranges_hold_the_true_length():
    (trend,) = watch(None, periods=40, labels=0).trends
    typical = np.exp(np.log(400 * np.linspace(0.2, 1.8, 1000)).mean())
    assert sum(each.low < typical < each.high for each in trend.values) >= 36
    assert all(each.high < 1.3 * each.low for each in trend.values)


@pytest.mark.parametrize(("width", "least"), [(1280, 8), (360, 4)])
def test_any_week_of_a_year_can_be_found_on_a_chart(page, tmp_path, width, least):
    result = monitor_judge(**Year(Traffic(answers=30), first_labels=0, labels=0).tables())
    (tmp_path / "r.html").write_text(result.to_html())
    page.set_viewport_size({"width": width, "height": 720})
    page.goto((tmp_path / "r.html").as_uri())
    chart = page.locator(".timeline").first
    weeks = dict(chart.locator(".periods i").evaluate_all(_NAMES_AND_BOXES))
    named = {each.text_content(): each.bounding_box() for each in chart.locator(".dates span:visible").all()}
    assert list(weeks) == [each.period for each in result.periods] and len(named) >= least
    for name, box in named.items():
        assert box["x"] + box["width"] / 2 == pytest.approx(weeks[name]["x"] + weeks[name]["width"] / 2, abs=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
