"""What a comparison or a check for drift leaves out can't earn it a pass, and its next steps work as they are given."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from benchmarks.traps.shipping import FIVE_WITH_MARK, answers, compared, table
from judgeaudit import check_drift, compare_systems, monitor_judge, sample_for_labelling, score_items
from tests.support.tables import FIVE, read, rows, rubric, write
from tests.verdicts.test_shipping import CASE, EQUAL, GAIN, apart, doubts, only, saved

BASELINE, CANDIDATE = np.array([[True], [False]]), np.array([[False], [True]])
SAME = EQUAL[[0, 0]]
MAY_NOT_APPLY = rubric(allow_not_applicable=True)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ruled_out(values, marked, keep=True):
    ids = {row["id"] for row in table(values, marked)}
    return [row | {"score": "not_applicable"} if row["id"] in ids else row for row in table(values, keep)]


# Not applicable


@pytest.mark.parametrize("side", [CANDIDATE, BASELINE])
@pytest.mark.parametrize("labelled", [400, 120])
@pytest.mark.parametrize("judge_too", [False, True])
def test_ruling_out_one_systems_bad_answers_gives_no_verdict(side, labelled, judge_too):
    marked = side & (EQUAL == 0)
    scores = ruled_out(EQUAL, marked) if judge_too else table(EQUAL | side)
    result = compared(scores, ruled_out(EQUAL, marked, labelled > CASE), rubric=MAY_NOT_APPLY)
    assert result.gate_exit_code == 4
    # The answers that only the judge rules out already widen the interval, and leave no verdict to withhold.
    assert doubts(only(result)) == ([] if judge_too and labelled < 400 else ["applies_to_one"])


@pytest.mark.slow
def test_ruling_out_is_caught_on_other_inputs_and_labels_settle_it():
    marked, options = CANDIDATE & (EQUAL == 0), {"rubric": MAY_NOT_APPLY}
    scores, labels = table(EQUAL | CANDIDATE), ruled_out(EQUAL, marked, CASE < 40)
    assert compared(ruled_out(EQUAL, marked), strict=False, **options).gate_exit_code == 4
    assert compare_systems(*apart(scores), human=apart(ruled_out(EQUAL, marked)), **options).gate_exit_code == 4
    audit = saved(table(EQUAL), table(EQUAL), **options)
    assert [compared(scores, each, audit=audit, **options).gate_exit_code for each in (labels, None)] == [4, 0]
    faults, lower = 5 - 4 * EQUAL, rubric(FIVE, higher_is_better=False, pass_at=2, allow_not_applicable=True)
    assert doubts(only(compared(table(faults), ruled_out(faults, marked), rubric=lower))) == ["applies_to_one"]
    assert only(compared(scores, table(EQUAL), margin=0.1, **options)).verdict == "not_worse"


@pytest.mark.parametrize("marked", [CASE % 3 == 0, CANDIDATE & (CASE % 40 == 0)], ids=["both", "a few of one"])
def test_a_real_gain_survives_answers_that_are_ruled_out(marked):
    for scores in (table(GAIN), ruled_out(GAIN, marked)):
        assert compared(scores, ruled_out(GAIN, marked, CASE < 200), rubric=MAY_NOT_APPLY).gate_exit_code == 0


# Labels on answers with no row


@pytest.mark.parametrize("has_row", [CASE < 200, (CASE < 200) | BASELINE], ids=["neither", "the baseline"])
@pytest.mark.parametrize("labelled", [400, 230])
def test_labels_that_show_a_loss_count_though_their_answers_have_no_row(has_row, labelled):
    right = np.where(CASE < 200, GAIN, BASELINE)
    scores, labels = table(right, has_row), table(right, labelled > CASE)
    assert doubts(only(compared(scores, labels, partly_scored=True))) == ["unscored_labels_contradict"]
    assert compare_systems(*apart(scores), human=apart(labels), partly_scored=True).gate_exit_code == 4
    assert compared(table(GAIN, has_row), table(GAIN, labelled > CASE), partly_scored=True).gate_exit_code == 0


def test_scoring_the_labelled_cases_settles_it_and_a_filter_leaves_them_out():
    right = np.where(CASE < 200, GAIN, BASELINE)
    assert only(compared(table(right, CASE < 200), table(right), partly_scored=True)).next_command.name == "score"
    assert compared(table(right), table(right), partly_scored=True).gate_exit_code == 3
    items = [item | {"topic": "a" if item["case"] < 200 else "b"} for item in answers()]
    options = {"baseline": "v1", "items": items, "human": table(right)}
    assert compare_systems(table(right), where="topic=a", **options).gate_exit_code == 0
    assert compare_systems(table(right, CASE < 200), **options).gate_exit_code == 4


@pytest.mark.parametrize("design", ["random", "stratified"])
def test_labels_with_no_row_count_where_lower_is_better(design):
    options = {"rubric": rubric(FIVE, higher_is_better=False, pass_at=2), "partly_scored": True, "label_design": design}
    for right, code in ((np.where(CASE < 200, GAIN, BASELINE), 4), (GAIN, 0)):
        assert compared(table(5 - 4 * right, CASE < 200), table(5 - 4 * right), **options).gate_exit_code == code


# A pass rate that can't rise


@pytest.mark.parametrize("labelled", [0, 100, 400])
def test_a_gain_above_the_pass_mark_is_offered_a_margin_that_works(labelled):
    scores = 4 + GAIN
    given = table(scores), table(scores, labelled > CASE) or None
    options = {"rubric": FIVE_WITH_MARK, "strict": bool(labelled)}
    step = only(compared(*given, **options)).next_step
    assert step.startswith("The mean score rises, but the pass rate shows no sure change. Set `margin`")
    margin = float(re.search(r"a margin of ([\d.]+),", step)[1])
    assert compared(*given, margin=margin, **options).gate_exit_code == 0
    assert "mean score rises" not in only(compared(table(4 + SAME), **options)).next_step


# New answers in a check for drift


def with_new(scores):
    return rows([1, 0] * 200 + scores)


@pytest.mark.parametrize("added", [350, 100, 30])
def test_new_answers_are_checked_though_most_are_shared(added):
    result = check_drift(with_new([]), with_new([1] * added))
    assert (result.gate_exit_code, result.criteria[0].status, result.next_command.name) == (3, "unchanged", "audit")


@pytest.mark.parametrize("added", [4, 10, 30, 100, 350])
def test_honest_new_answers_leave_the_run_unchanged(added):
    result = check_drift(with_new([]), with_new([1, 0] * (added // 2)))
    assert (result.gate_exit_code, "4 new answers went unchecked" in result.summary) == (0, added == 4)


def test_many_new_answers_that_may_have_moved_leave_it_undecided():
    later = with_new([1] * 195 + [0] * 155)
    assert [check_drift(with_new([]), later, tolerance=each).gate_exit_code for each in (0.05, 0.1)] == [4, 0]


# The step after a lapse


def long_stream(when):
    """Thirty weeks of answers, whose labels stop after the third. `when` gives the value that dates an answer."""
    start, weeks = datetime(2025, 1, 6), range(30)
    return [
        {"id": f"{week}-{number}", "score": number % 2, "output": f"Answer {week}-{number}"}
        | {"when": when(start + timedelta(weeks=week, hours=2 * number))}
        for week in weeks
        for number in range(60)
    ]


def columns(stream, *names):
    return [{name: each[name] for name in ("id", *names) if name in each} for each in stream]


def filled(sheet):
    return write("filled.csv", [row | {"score": int(row["output"][-1]) % 2} for row in read(sheet)])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("when", "every", "marks"),
    [("{:%V}", None, False), ("{:%Y-%m-%d}", "week", False), ("{:%Y-%m-%dT%H:%M}", "week", True)],
)
@pytest.mark.parametrize("is_a_run", [False, True])
def test_the_step_after_a_lapse_draws_from_the_latest_period(when, every, marks, is_a_run):
    stream = long_stream(when.format)
    scores, items = columns(stream, "score"), columns(stream, "when", "output")
    if is_a_run:
        mock = [
            item | {"input": item["id"], "mock_quality": each["score"]}
            for item, each in zip(items, stream, strict=True)
        ]
        score_items(items := mock, rubric(), "mock", scores := "run.db")
    old, options = write("old.csv", columns(stream[:180], "score")), {"period": "when", "every": every}
    stopped = monitor_judge(scores, human=old, items=items, **options)
    command = stopped.next_command
    assert (stopped.status, stopped.next_step.startswith("Add a column")) == ("inconclusive", marks)
    if marks:
        items = [item | {"monitor_period": "2025-07-28" * (item["when"] >= "2025-07-28")} for item in items]
    sample_for_labelling(scores, out="sheet.csv", items=items, **command.options)
    assert {row["output"][:9] for row in read("sheet.csv")} == {"Answer 29"}
    assert monitor_judge(scores, human=[old, filled("sheet.csv")], items=items, **options).lapses == []


@pytest.mark.slow
def test_the_step_after_a_lapse_works_where_only_the_scores_have_the_period():
    stream = long_stream("{:%V}".format)
    scores, old = columns(stream, "score", "when"), write("old.csv", columns(stream[:180], "score"))
    stopped = monitor_judge(scores, human=old, period="when")
    assert stopped.next_step.startswith('Add a column "monitor_period" to the items, with "31" where "when" is "31"')
    items = columns([each | {"monitor_period": each["when"]} for each in stream], "output", "monitor_period")
    sample_for_labelling(scores, out="sheet.csv", items=items, **stopped.next_command.options)
    assert monitor_judge(scores, human=[old, filled("sheet.csv")], items=items, period="when").status == "quiet"


@pytest.mark.slow
def test_the_step_after_a_lapse_names_the_latest_file():
    stream = long_stream(str)
    files = [write(f"week{week}.csv", columns(stream[60 * week :][:60], "score")) for week in range(30)]
    old, items = write("old.csv", columns(stream[:180], "score")), write("items.csv", columns(stream, "output"))
    command = monitor_judge(files, human=old, items=items).next_command
    sample_for_labelling(*command.arguments, out="sheet.csv", items=items, **command.options)
    assert monitor_judge(files, human=[old, filled("sheet.csv")], items=items).status == "quiet"
