"""A monitor or a check for drift passes only on what it could see, and calibrating earns nothing by doing nothing."""

import json
import shlex

import numpy as np
import pytest

from benchmarks.traps.watching import CHANGE, contenders, tables, traffic, watch
from judgeaudit import (
    InputError,
    audit_judge,
    calibrate_judge,
    check_drift,
    export_scores,
    merge_decisions,
    monitor_judge,
    sample_for_labelling,
    score_items,
)
from tests.support.tables import FIVE, read, rows, rubric, write

MONITOR = ("monitor", "scores.csv", "--human", "labels.csv", "--items", "items.csv", "--period", "week", "--gate")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def codes(result):
    return [lapse.code for lapse in result.lapses]


def names(result):
    return sorted(alarm.accept.partition(":")[2] for alarm in result.standing)


def labelled(sizes, **options):
    """A steady judge's tables, with this many labels in each week."""
    answers = traffic(0, weeks=len(sizes), size=60, **options)
    return tables([each | {"labelled": int(each["id"].split("-")[1]) < sizes[each["week"] - 1]} for each in answers])


# Labels and scores that stop


@pytest.mark.slow
def test_labels_that_stopped_leave_the_gate_undecided(cli, case):
    case("monitor-labels-stopped")
    run = cli(*MONITOR, "--json")
    result = json.loads(run.stdout)
    assert (run.exit_code, result["status"], result["lapses"][0]["code"]) == (4, "inconclusive", "labels_stopped")
    assert "Not enough evidence" in cli(*MONITOR).stdout
    assert cli(*MONITOR[:2], *MONITOR[4:]).exit_code == 0


@pytest.mark.parametrize(
    ("sizes", "lapses"),
    [
        ([40, 40, 40, 0, 0], []),
        ([40, 40, 0, 0, 0], ["labels_stopped"]),
        ([40, 0, 0, 0], ["labels_stopped"]),
        ([40, 40, 1, 1, 1], ["labels_stopped"]),
        ([60, 4, 4, 4, 4], []),
        ([40, 0, 0, 40, 0, 0, 40, 0, 0, 0], []),
        ([40, 0, 0, 0, 40, 40, 0, 0, 0], ["labels_stopped"]),
    ],
)
def test_labels_may_be_late_or_keep_a_slow_rhythm(sizes, lapses):
    result = watch(labelled(sizes))
    assert (codes(result), result.gate_exit_code) == (lapses, 4 if lapses else 0)


@pytest.mark.parametrize("unfit_from", [1, 3])
def test_labels_that_cannot_be_used_are_no_labels(unfit_from):
    given = labelled([40] * 5)
    human = [row | {"blind": "no" if int(row["id"][0]) >= unfit_from else "yes"} for row in given["human"]]
    assert codes(watch(given, human=human)) == ["labels_unusable"]


@pytest.mark.slow
@pytest.mark.parametrize(("change", "status"), [({}, "quiet"), ({"passes_bad": 0.9, "passes_good": 0.6}, "alarm")])
def test_the_sheet_that_a_lapse_asks_for_settles_it(change, status):
    answers = traffic(1, labels=0, **change)
    given, truth = tables(answers), {each["id"]: each["good"] for each in answers}
    stopped = watch(given)
    assert (stopped.status, stopped.next_command.name) == ("inconclusive", "sample")
    options = stopped.next_command.options | {"items": given["items"]}
    sample_for_labelling(given["scores"], out="sheet.csv", **options)
    sheet = write("filled.csv", [row | {"score": truth[row["id"]]} for row in read("sheet.csv")])
    assert watch(given, human=[write("old.csv", given["human"]), sheet]).status == status


@pytest.mark.parametrize(
    ("is_labelled", "after", "lapses"),
    [
        (lambda each: each["week"] < CHANGE or each["topic"] == "returns", {}, ["labels_stopped"]),
        (lambda each: each["week"] in (1, 2, 8) or each["topic"] == "returns", {}, []),
        (lambda each: each["topic"] == "returns", {}, []),
        (lambda each: True, {"billing": 0}, []),
    ],
    ids=["one topic stops", "it is labelled again", "it never was", "it has no answers"],
)
def test_labels_that_stop_on_one_topic_have_stopped(is_labelled, after, lapses):
    answers = [each | {"labelled": each["labelled"] and is_labelled(each)} for each in traffic(0, size=60, **after)]
    assert codes(watch(tables(answers))) == lapses


def succeeded_in(week, given):
    return [row | {"judge": "new" if int(row["id"][0]) >= week else "old"} for row in given["scores"]]


@pytest.mark.parametrize(("latest", "status"), [(0, "inconclusive"), (30, "quiet")])
def test_a_new_judge_needs_labels_of_its_own(latest, status):
    given = labelled([40, 40, 40, 0, latest])
    assert watch(given, scores=succeeded_in(4, given)).status == status


def test_a_watched_judge_that_another_has_replaced_has_stopped():
    given = labelled([40] * 6)
    scores = succeeded_in(4, given)
    assert codes(watch(given, scores=scores, judge="old")) == ["scores_stopped"]
    assert watch(given, scores=scores, judge=["old", "new"]).status == "quiet"
    files = [write(f"{week}.csv", [row for row in scores if row["id"][0] == week]) for week in "123456"]
    assert [codes(monitor_judge(files, judge=name)) for name in ("old", "new")] == [["scores_stopped"], []]


@pytest.mark.parametrize("shown_by", ["human", "items"])
def test_missing_rows_with_no_known_period_leave_it_undecided(shown_by):
    answers = traffic(0, weeks=6, size=80)

    def watched(has_row, **options):
        given = tables(answers, has_row)
        files = [write(f"{week}.csv", [row for row in given["scores"] if row["id"][0] == week]) for week in "123456"]
        return monitor_judge(files, **{shown_by: given[shown_by]} | options)

    assert codes(watched(is_kept)) == ["rows_missing"]
    assert names(watched(is_kept, items=tables(answers)["items"], period="week")) == ["rows:score"]
    assert watched(is_kept, partly_scored=True).status == "quiet"
    assert watched(lambda each: each["id"] != "5-1").status == "quiet"


def test_scores_that_stopped_leave_it_undecided_until_they_are_back():
    answers = traffic(0, weeks=6, size=60)

    def status(upto, **options):
        return watch(tables(answers, lambda each: each["week"] <= upto), **options).status

    assert [status(3), status(3, partly_scored=True), status(4)] == ["inconclusive", "quiet", "quiet"]


def test_a_criterion_that_is_no_longer_scored_must_be_retired():
    given = labelled([0] * 6) | {"human": None}
    scores = [row | {"criterion": "a"} for row in given["scores"]]
    scores += [row | {"criterion": "b"} for row in given["scores"] if row["id"] < "4"]
    result = watch(given, scores=scores)
    assert (codes(result), result.alarms) == (["scores_stopped"], [])
    assert result.next_step.endswith('`accept="4:retired:b"`')
    assert watch(given, scores=scores, accept="4:retired:b").status == "quiet"


def test_one_period_is_compared_with_nothing():
    assert [watch(labelled([40] * weeks)).status for weeks in (1, 2)] == ["inconclusive", "quiet"]


# Missing rows


@pytest.mark.slow
def test_items_with_no_row_raise_an_alarm(cli, case):
    case("monitor-rows-missing")
    run = cli(*MONITOR, "--json")
    result, scored = json.loads(run.stdout), {row["id"] for row in read("scores.csv")}
    assert (run.exit_code, result["standing"][0]["kind"]) == (3, "failures")
    week = result["periods"][-2]
    lacks = [row["id"] not in scored for row in read("items.csv") if row["week"] == week["period"]]
    assert week["criteria"][0]["counts"]["failed"] == sum(lacks)
    assert week["criteria"][0]["failures"]["value"] == pytest.approx(np.mean(lacks), abs=1e-6)
    assert cli(*MONITOR, "--partly-scored").exit_code == 0
    assert cli(*MONITOR, "--accept", result["standing"][0]["accept"]).exit_code == 0


def is_kept(each):
    return each["week"] < CHANGE or each["luck"] > 0.3


def test_rows_that_one_criterion_loses_raise_an_alarm_without_items():
    answers = traffic(0, weeks=6, size=80)
    scores = [
        {"id": each["id"], "week": each["week"], "criterion": name, "score": 2 + 2 * each["score"]}
        for each in answers
        for name in "ab"
        if name == "a" or is_kept(each)
    ]
    assert names(monitor_judge(scores, period="week", scale="1-5")) == ["rows:b"]


@pytest.mark.parametrize("same_ids", [False, True])
def test_rows_that_a_periods_own_file_loses_raise_an_alarm(same_ids):
    answers = [each | {"id": each["id"][2:]} if same_ids else each for each in traffic(0, weeks=6, size=80)]
    weeks = [tables([each for each in answers if each["week"] == week], is_kept) for week in range(1, 7)]
    scores, items = (
        [write(f"{name}{number}.csv", week[name]) for number, week in enumerate(weeks)] for name in ("scores", "items")
    )
    assert names(monitor_judge(scores, items=items[0] if same_ids else tuple(items))) == ["rows:score"]


@pytest.mark.parametrize(
    ("has_row", "alarms"),
    [
        (lambda each: each["luck"] < 0.4, []),
        (lambda each: each["week"] < 6, []),
        (lambda each: each["week"] != 5, []),
        (lambda each: each["week"] < 6 or int(each["id"][2:]) < 20, []),
        (lambda each: each["topic"] == "returns", []),
        (lambda each: each["topic"] == "returns" or each["week"] < CHANGE, ["rows:score"]),
    ],
    ids=["sampled", "not yet", "a whole week", "under way", "a whole topic", "a topic that was scored before"],
)
def test_answers_that_were_never_asked_about_raise_no_alarm(has_row, alarms):
    result = watch(tables(traffic(0, weeks=6, size=100, billing=0.7), has_row), human=None)
    assert [name for name in names(result) if name.startswith("rows")] == alarms


def test_the_unscored_part_of_a_sample_hides_no_failed_calls():
    answers = [each | {"score": each["score"] if is_kept(each) else None} for each in traffic(0, weeks=6, size=80)]
    given = tables(answers)
    others = [row | {"id": f"{row['id']}-{copy}"} for row in given["items"] for copy in range(19)]
    assert "failures:score" in names(watch(given, items=others + given["items"]))


@pytest.mark.slow
def test_a_run_and_its_export_show_what_was_never_asked_and_keep_questions_together():
    answers = traffic(0, weeks=6, size=60)
    items = [
        {"id": each["id"], "week": each["week"], "input": f"q{number // 4}", "output": f"a{number:03}"}
        | {"mock_quality": float(number // 4 % 3 > 0)}
        for number, each in enumerate(answers)
    ]
    score_items([own for own, each in zip(items, answers, strict=True) if is_kept(each)], rubric(), "mock", "run.db")
    export_scores("run.db", "export.csv")
    bare = [{"id": row["id"], "score": row["score"]} for row in read("export.csv")]
    run, export, plain = (monitor_judge(each, items=items, period="week") for each in ("run.db", "export.csv", bare))
    assert (run.periods == export.periods, names(run), names(export), names(plain)) == (True, [], [], ["rows:score"])
    weeks = [{"id": each["id"], "week": each["week"]} for each in items]
    by_record, loose = (monitor_judge(each, items=weeks, period="week") for each in ("export.csv", bare))
    first = [each.periods[0].criteria[0].score.judge for each in (run, by_record, plain, loose)]
    assert first[0] == first[1] == first[2]
    assert first[0].high - first[0].low > 1.3 * (first[3].high - first[3].low)


# Accepting


@pytest.fixture(scope="module")
def lenient_with_a_new_mix():
    return tables(traffic(0, billing=0.8, passes_bad=0.9, labels=80))


@pytest.mark.slow
def test_each_alarm_has_a_value_that_clears_it_alone(cli, lenient_with_a_new_mix):
    for name, table in lenient_with_a_new_mix.items():
        write("labels.csv" if name == "human" else f"{name}.csv", table)
    standing = cli.json(*MONITOR[:-1])["standing"]
    hints = [shlex.split(each["next_step"][each["next_step"].index("--accept") :]) for each in standing]
    assert [hint[1] for hint in hints] == ["5:agreement:score", "5:score:score", "5:mix:topic"]
    for hint in hints:
        left = [each["accept"] for each in cli.json(*MONITOR[:-1], *hint)["standing"]]
        assert left == [other[1] for other in hints if other != hint]
    assert cli(*MONITOR, *(word for hint in hints for word in hint)).exit_code == 0


@pytest.mark.slow
def test_a_bare_period_never_clears_the_judge_along_with_something_else(lenient_with_a_new_mix):
    assert names(watch(lenient_with_a_new_mix, accept=5)) == ["agreement:score"]
    assert names(watch(lenient_with_a_new_mix, accept=[5, "5:mix:topic", "5:score:score"])) == ["agreement:score"]
    later = watch(lenient_with_a_new_mix, accept=8)
    assert (len(later.standing), "clears nothing" in later.notes[-1]) == (3, True)


@pytest.mark.slow
def test_a_later_change_is_accepted_without_the_earlier_alarm():
    given = tables(traffic(0, passes_bad=0.6, passes_good=0.7, labels=80))
    given["items"] = [row | {"topic": "billing"} if row["week"] >= 7 else row for row in given["items"]]
    assert names(watch(given, accept=7)) == ["agreement:score"]
    assert watch(given, accept=[5, 7]).status == "quiet"


# Drift


def test_rows_that_a_later_run_lost_are_failures():
    scores = rows([1, 0] * 150)
    lost = check_drift(scores, scores[:240])
    assert (lost.status, lost.criteria[0].after.failed, lost.next_command.name) == ("changed", 60, "score")
    assert check_drift(scores, scores[:240], partly_scored=True).status == "unchanged"
    assert check_drift(scores, scores[:299]).status == "unchanged"


def test_a_criterion_that_a_later_run_lacks_is_not_unchanged():
    first, second = (rows([1, 0] * 100, criterion=name) for name in "ab")
    assert check_drift(first + second, first).status == "inconclusive"
    assert check_drift(first + second, first, partly_scored=True).status == "unchanged"


def test_copied_replies_show_nothing_of_the_judge():
    draw = np.random.default_rng(0)

    def run():
        verdicts = (draw.random((2, 1000)) < np.tile([0.04, 0.96], 500)).tolist()
        return [row for repeat, own in enumerate(verdicts, 1) for row in rows(own, repeat=repeat)]

    first = run()
    copied = check_drift(first, first)
    assert (copied.status, "new run file" in copied.next_step) == ("inconclusive", True)
    assert check_drift(first, run()).status == "unchanged"


def test_another_judge_on_other_answers_is_not_unchanged():
    def run(judge, prefix):
        return [row | {"id": prefix + row["id"]} for row in rows([1, 0] * 500, judge=judge)]

    later = (run("new", "b"), run("old", "b"), run("new", "a"))
    assert [check_drift(run("old", "a"), each).status for each in later] == ["inconclusive", "unchanged", "unchanged"]


def test_a_pass_rate_can_change_under_a_steady_mean():
    marked = rubric({"type": "continuous", "min": 0, "max": 100}, pass_at=70)
    assert check_drift(rows([71, 40] * 100), rows([69, 40] * 100), rubric=marked).status == "changed"
    assert check_drift(rows([75, 40] * 100), rows([73, 40] * 100), rubric=marked).status == "unchanged"


# Calibration


def scores_in(path):
    return {(row["id"], row["criterion"]): row["score"] for row in read(path)}


def assert_is_the_audit(result, audit, own_scores):
    """Check each criterion whose judge was handed back, and return how many there were."""
    kept = [each for each in result.criteria if each.method == "judge"]
    written, applied = scores_in("out.csv"), scores_in("again.csv")
    for each in kept:
        own = next(found for found in audit.judges[0].criteria if found.criterion == each.criterion)
        assert (each.verdict, each.summary, each.after) == (own.verdict, own.summary, own.gates[0].estimate)
        keys = [key for key in own_scores if key[1] == each.criterion]
        assert [float(written[key]) for key in keys] == [float(own_scores[key]) for key in keys]
        assert [applied[key] for key in keys] == [written[key] for key in keys]
    return len(kept)


def test_a_public_judge_that_is_handed_back_is_the_one_that_was_audited(shared_data):
    scores, human, own_rubric = (shared_data / "llmrubric" / name for name in ("judge.csv", "human.csv", "rubric.yaml"))
    result = calibrate_judge(scores, human, "out.csv", rubric=own_rubric, save="recipe.json")
    calibrate_judge(scores, out="again.csv", rubric=own_rubric, recipe="recipe.json")
    assert assert_is_the_audit(result, audit_judge(scores, human, rubric=own_rubric), scores_in(scores)) >= 2


@pytest.mark.slow
def test_a_judge_that_is_handed_back_is_the_one_that_was_audited():
    """On noise, some folds choose a fit where the whole does not."""
    handed_back = 0
    for seed in range(5):
        judged, said = np.random.default_rng(seed).integers(1, 6, (2, 120)).tolist()
        scores, human = rows(judged, criterion="quality"), rows(said)
        result = calibrate_judge(scores, human, "out.csv", rubric=rubric(FIVE), save="recipe.json", force=True)
        calibrate_judge(scores, out="again.csv", rubric=rubric(FIVE), recipe="recipe.json", force=True)
        audit = audit_judge(scores, human, rubric=rubric(FIVE))
        handed_back += assert_is_the_audit(result, audit, {(row["id"], "quality"): row["score"] for row in scores})
    assert handed_back >= 2


def test_a_calibration_that_changes_no_score_softens_no_verdict():
    said = [1, 0] * 100
    scores = rows([1 - label if number < 53 else label for number, label in enumerate(said)])
    result = calibrate_judge(scores, rows(said), "out.csv", save="recipe.json")
    calibrate_judge(scores, out="again.csv", recipe="recipe.json")
    audits = [audit_judge(each, rows(said)) for each in (scores, "out.csv", "again.csv")]
    assert {each.verdict for each in (result, *audits)} == {"distrust"}


@pytest.mark.slow
def test_a_calibrated_judge_is_not_calibrated_again():
    said = [2, 3, 4, 5] * 50
    harsh = rows([label - 1 for label in said], judge="harsh", criterion="score")
    calibrate_judge(harsh, rows(said), "once.csv", scale="1-5")
    with pytest.raises(InputError, match="on the original scores"):
        calibrate_judge("once.csv", rows(said), max_error=0.1)
    (both,) = calibrate_judge(read("once.csv") + harsh, rows(said), scale="1-5", name="again").criteria
    assert ([each.judge for each in both.members], both.helped, both.verdict) == (["harsh"], True, "trust")


def test_labels_that_may_be_reversed_earn_no_trust_until_that_is_settled():
    scores, backwards = rows([1, 2, 4, 5] * 50), rows([5, 4, 2, 1] * 50)
    (result,) = calibrate_judge(scores, backwards, scale="1-5").criteria
    assert (result.verdict, result.next_command.name) == ("distrust", "audit")
    assert "reversed" in audit_judge(scores, backwards, scale="1-5").to_markdown()
    assert calibrate_judge(scores, rows([1, 2, 4, 5] * 50), scale="1-5").verdict == "trust"


@pytest.mark.slow
def test_calibrating_is_no_way_round_the_allowance_for_picking_the_best():
    said = [1, 0] * 100
    scores = [
        row
        for judge in range(8)
        for row in rows([label ^ (number < 26 + 2 * judge) for number, label in enumerate(said)], judge=f"j{judge}")
    ]
    best = [row for row in scores if row["judge"] == "j0"]
    assert calibrate_judge(best, rows(said)).verdict == "trust"
    picked = calibrate_judge(scores, rows(said), "out.csv")
    others = calibrate_judge(scores, rows(said), judge="j0"), audit_judge("out.csv", rows(said))
    assert picked.criteria[0].method == "judge"
    assert {each.verdict for each in (picked, *others, audit_judge(scores, rows(said), judge="j0"))} == {"inconclusive"}
    assert calibrate_judge(*contenders(0, 0.85, judges=4)).verdict == "trust"


def test_a_merge_keeps_the_labels_of_answers_with_no_row_and_the_judge_keeps_those_failures():
    given = tables(traffic(0, weeks=CHANGE, size=300, labels=300)[-300:], is_kept)
    merged = merge_decisions(given["scores"], given["human"][:150], out="final.csv")
    assert (merged.by_people, merged.undecided) == (150, 0)
    scored = {row["id"] for row in given["scores"]}
    others = [row for row in given["human"][150:] if row["id"] in scored]
    assert audit_judge("final.csv", others).verdict == "inconclusive"
    assert audit_judge(given["scores"], others).verdict == "trust"


def test_a_merge_keeps_a_label_on_a_criterion_that_the_judge_left_no_row_for(tmp_path):
    def rows(*cells):
        return [dict(zip(("id", "criterion", "score"), each.split(), strict=True)) for each in cells]

    scores, labels = rows("a x pass", "a y pass", "b x pass"), rows("b y fail", "a x pass")
    merged = merge_decisions(scores, labels, tmp_path / "final.jsonl")
    assert (merged.by_judge, merged.by_people, merged.undecided) == (2, 2, 0)
    last = json.loads((tmp_path / "final.jsonl").read_text().splitlines()[-1])
    assert [last[name] for name in ("id", "criterion", "score", "decided_by")] == ["b", "y", "fail", "people"]
