"""The sheet of disagreements, and what becomes of labels that are edited on it."""

import pandas
import polars
import pytest

from judgeaudit import (
    InputError,
    audit_judge,
    best_of_n,
    calibrate_judge,
    check_drift,
    compare_systems,
    probe_judge,
    review_labels,
    sample_for_labelling,
    score_items,
    tune_rubric,
)
from judgeaudit.core.split import half_of
from tests.support.tables import FIVE, by_rater, codes, read, rows, rubric, write
from tests.support.tunable import RUBRIC, answers, spec

ITEMS, LABELS = answers(300)


@pytest.fixture(scope="module")
def run():
    return score_items(ITEMS, RUBRIC, spec("memoriser"))


def test_it_has_every_disagreement_of_the_tune_half_with_all_there_is_to_read(run, cli):
    write("labels.csv", [row | {"note": f"=Because of {row['id']}"} for row in LABELS])
    printed = cli("review", run.run, "--human", "labels.csv", "--out", "review.csv").stdout
    scores = {row["id"]: row["score"] for row in run.to_rows()}
    wrong = {item["id"]: item for item in ITEMS if scores[item["id"]] != item["truth"]}
    sheet = read("review.csv")
    assert {row["id"] for row in sheet} == {each for each in wrong if half_of(each, None) == "tune"}
    assert f"{len(sheet)} disagreements in the tune half" in printed
    for row in sheet:
        item = wrong[row["id"]]
        assert (row["question"], row["input"], row["output"]) == ("Good?", item["input"], item["output"])
        assert (row["judge_score"], row["labels"]) == (scores[row["id"]], item["truth"])
        assert (row["judge_explanation"], row["notes"]) == (f"Looked at {row['id']}.", f" =Because of {row['id']}")
    assert len(review_labels(run, LABELS, split="all").to_rows()) == len(wrong)


def test_the_most_telling_come_first():
    labels = by_rater([3, 4, 1, 2, 2, 5], [3, 4, 1, "", 2, 4], [3, 4, 1, "", 2, 5])
    sheet = review_labels(rows([3, 5, 5, 4, 4, 5]), labels, rubric=rubric(FIVE), split="all").to_rows()
    assert [row["id"][-1] for row in sheet] == ["2", "4", "3", "1"]
    assert sheet[0]["labels"] == "r0: 1\nr1: 1\nr2: 1"


def test_siding_with_most_raters_is_no_disagreement(tmp_path):
    labels = by_rater(["pass"], ["pass"], ["fail"])
    result = review_labels(rows(["pass"]), labels, tmp_path / "review.csv", split="all")
    assert (result.to_rows(), result.out, list(tmp_path.iterdir())) == ([], None, [])


@pytest.mark.parametrize("dropped", [(), ("blind",), ("sheet_key",), ("blind", "judge", "rater")])
def test_labels_edited_in_sight_of_the_judge_change_no_figure(run, dropped):
    edited = [
        {name: cell for name, cell in row.items() if name not in dropped} | {"score": row["judge_score"]}
        for row in review_labels(run, LABELS, split="all").to_rows()
    ]
    before, after = (audit_judge(run, given).judges[0].criteria[0] for given in (LABELS, (LABELS, edited)))
    assert (after.verdict, after.agreement) == ("distrust", before.agreement)
    assert codes(audit_judge(run, edited).judges[0].criteria[0])[0] == "labels_not_blind"
    reviewed = {row["id"] for row in edited}
    in_their_place = audit_judge(run, ([row for row in LABELS if row["id"] not in reviewed], edited))
    assert in_their_place.verdict == "inconclusive"


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_an_untouched_sheet_is_replaced_and_reads_back(run, tmp_path, name):
    for _ in range(2):
        review_labels(run, LABELS, tmp_path / name)
    audit = audit_judge(run, (LABELS, tmp_path / name))
    assert audit.judges == audit_judge(run, LABELS).judges
    assert not any("changed" in note for note in audit.notes)


@pytest.mark.parametrize("change", [{"score": ""}, {"note": "Hm."}, {"mine": "x"}, {"notes": "Hm."}])
def test_a_sheet_that_someone_worked_on_is_never_replaced(run, tmp_path, change):
    path = tmp_path / "review.csv"
    review_labels(run, LABELS, path)
    first, *others = read(path)
    write(path, [first | change, *others])
    with pytest.raises(InputError, match="never overwritten"):
        review_labels(run, LABELS, path, force=True)


@pytest.mark.slow
def test_the_whole_loop_needs_no_files_and_every_table_makes_a_frame(cli, tmp_path):
    items = [item | {"system": "ab"[n % 2], "case": n // 2, "topic": "xy"[n % 3 == 0]} for n, item in enumerate(ITEMS)]
    truth, judge = {item["output"]: item["truth"] for item in ITEMS}, spec("learner")
    run = score_items(pandas.DataFrame(items), RUBRIC, judge)
    sheet = sample_for_labelling(run, 300)
    labels = polars.DataFrame([row | {"score": truth[row["output"]]} for row in sheet.to_rows()])
    tuned = tune_rubric(items, RUBRIC, judge, labels, run)
    score_items(items, tuned.rubric, judge, run)
    results = {
        "scores": run,
        "sheet": sheet,
        "criteria": tuned,
        "disagreements": review_labels(run, labels),
        "criteria disagreements slices wordings": audit_judge(run, labels, split="tune", by="topic"),
        "criteria members scores": calibrate_judge(run, labels),
        "comparisons": compare_systems(run, baseline="a"),
        "measures": check_drift(run, score_items(items, tuned.rubric, "mock")),
        "selections": best_of_n(score_items([item | {"system": "a"} for item in items], RUBRIC, judge)),
        "probes": probe_judge(items[:20], RUBRIC, "mock", probe="empty"),
    }
    for tables, result in results.items():
        assert "<h1" in result._repr_html_()
        for table in map(result.to_rows, tables.split()):
            assert polars.DataFrame(table).shape == pandas.DataFrame(table).shape == (len(table), len(table[0]))
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(InputError, match="Its tables are criteria"):
        tuned.to_rows("nothing")


@pytest.mark.parametrize("dropped", ["sheet_key", "judge_score"])
def test_the_sheet_is_not_taken_for_the_judges_scores(run, dropped):
    sheet = [
        {name: cell for name, cell in row.items() if name != dropped} for row in review_labels(run, LABELS).to_rows()
    ]
    with pytest.raises(InputError, match=r"sheet from `review_labels\(\)`"):
        audit_judge(sheet, LABELS)


def test_a_note_on_an_unchanged_label_is_kept_with_it(run):
    kept, changed, *_ = review_labels(run, LABELS).to_rows()
    noted = [kept | {"note": "A reason."}, changed | {"note": "No.", "score": changed["judge_score"]}]
    notes = {row["id"]: row["notes"] for row in review_labels(run, (LABELS, noted)).to_rows()}
    assert (notes[kept["id"]], notes[changed["id"]]) == ("A reason.", "")
