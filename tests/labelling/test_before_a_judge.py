"""`label`, `sample` and `review` with no scores, and what becomes of those labels once a judge has run."""

import json

import pytest

from judgeaudit import InputError, ReadOptions, audit_judge, review_labels, sample_for_labelling, score_items
from judgeaudit.core.split import half_of
from tests.support.checklist_tasks import filled as checks_filled
from tests.support.checklist_tasks import judged, tasks
from tests.support.labelling import PageClient, labelling
from tests.support.tables import FIVE, PAIRWISE, codes, read, rubric, write
from tests.support.traces import ASKED, openai_chat, with_image
from tests.support.tunable import RUBRIC, answers, spec

ITEMS, LABELS = answers(200, error=0)
TRUTH = {item["id"]: item["truth"] for item in ITEMS}
GIVEN = {"items": ITEMS, "rubric": RUBRIC}
QUALITY = RUBRIC["criteria"][0]
TONE = QUALITY | {"name": "tone", "question": "Is it polite?"}


def of(*criteria):
    return RUBRIC | {"criteria": list(criteria)}


def scored(under):
    """A judge that is always right, as a table of scores with its items and rubric."""
    scores = [row | {"criterion": each["name"]} for each in under["criteria"] for row in LABELS]
    return {"scores": scores, "items": ITEMS, "rubric": under}


def filled(n=100, under=RUBRIC):
    rows = sample_for_labelling(n=n, items=ITEMS, rubric=under).to_rows()
    columns = [each["name"] for each in under["criteria"]] if len(under["criteria"]) > 1 else ["score"]
    return [row | dict.fromkeys(columns, TRUTH[row["id"]]) | {"note": f"About {row['id']}."} for row in rows]


def labelled(out, count, under=RUBRIC):
    with labelling(None, out, items=ITEMS, rubric=under) as address:
        for column in [each["name"] for each in under["criteria"]] if len(under["criteria"]) > 1 else ["score"]:
            PageClient(address).label_by(TRUTH, count, column)
    return out


def counts(audit):
    return {each.criterion: each.counts.labelled for each in audit.judges[0].criteria}


def test_the_draw_is_the_same_with_scores_and_without():
    assert sample_for_labelling(n=40, **GIVEN).to_rows() == sample_for_labelling(n=40, **scored(RUBRIC)).to_rows()


def test_a_filled_sheet_counts_for_the_audit_and_goes_on():
    sheet, given = filled(), scored(of(QUALITY | {"guidance": "Mind the sums."}))
    audit = audit_judge(human=sheet, **given)
    assert (audit.verdict, counts(audit)) == ("trust", {"quality": 100})
    assert sample_for_labelling(n=120, extend=sheet, **given).to_rows()[:100] == sheet
    more = sample_for_labelling(n=100, human=sheet, **given).to_rows()
    assert {row["id"] for row in sheet + more} == TRUTH.keys()


def test_logs_with_other_column_names_may_stand_first(cli, tmp_path):
    write("logs.csv", [{"q": each["input"], "a": each["output"]} for each in ITEMS])
    (tmp_path / "rubric.yaml").write_text(json.dumps(RUBRIC))
    columns = "--column", "items.input=q", "--column", "items.output=a"
    for number, given in enumerate((["logs.csv"], ["--items", "logs.csv"])):
        result = cli.json("sample", *given, "--rubric", "rubric.yaml", "--out", f"{number}.csv", *columns)
        assert (result["drawn"], result["scored"], result["before_a_judge"]) == (100, 200, True)
    assert read("0.csv") == read("1.csv")
    assert "give them as --items" in cli("sample", "logs.csv", "--rubric", "rubric.yaml", "--out", "2.csv").stderr
    assert "give a --rubric" in cli("sample", "--items", "logs.csv", "--out", "2.csv", *columns).stderr
    assert "--items" in cli("sample", "--out", "2.csv").stderr


def test_a_table_with_a_bad_score_is_not_taken_for_unscored_answers():
    with pytest.raises(InputError, match="outside the scale"):
        sample_for_labelling([each | {"score": "splendid"} for each in ITEMS], rubric=RUBRIC)


@pytest.mark.parametrize("option", ["stratify", "abstained", "disputed", "lowest", "judge"])
def test_what_needs_scores_says_so(option):
    with pytest.raises(InputError, match=f"{option}.* needs a judge's scores.*score_items"):
        sample_for_labelling(**GIVEN, **{option: "mock" if option == "judge" else True})


def test_so_does_a_comparison(out):
    with (
        pytest.raises(InputError, match=r"baseline.* needs a judge's scores"),
        labelling(None, out, baseline="v1", **GIVEN),
    ):
        pass


def test_checklists_are_labelled_and_their_failures_named():
    given = judged(tasks(40), mixed=True)
    unjudged = {"items": given["items"], "rubric": given["rubric"]}
    sheet = [row | {"note": "Why."} for row in checks_filled(sample_for_labelling(n=20, **unjudged).to_rows())]
    assert counts(audit_judge(human=sheet, **given))["requirements"] == 60
    listed = review_labels(human=sheet, split="all", criterion="requirements", **unjudged).failure_notes.listed
    failed = [row for row in sheet if (row["requirements"] == "met") == (row["check"] == "2")]
    assert sorted(each for noted in listed for each in noted.labels) == sorted(
        f"{row['check_text']}: {row['requirements']}" for row in failed
    )


@pytest.mark.parametrize(
    ("texts", "scale", "label", "as_text"),
    [
        ({"output_a": "One.", "output_b": "Two."}, PAIRWISE, "A", ()),
        ({"output": openai_chat()}, FIVE, "2", ()),
        ({"output": openai_chat()}, FIVE, "2", ["output"]),
        ({"input": with_image(), "output": "A dot."}, FIVE, "3", ()),
    ],
)
def test_pairs_traces_and_images_are_labelled_as_they_will_be_scored(out, texts, scale, label, as_text):
    items = [{"id": f"t{n}", "input": f"{ASKED} {n}"} | texts for n in range(6)]
    given = {"rubric": rubric(scale), "reading": ReadOptions(as_text=as_text)}
    with labelling(None, out, items=items, **given) as address:
        page = PageClient(address)
        page.label_by({each["id"]: label for each in items}, 4)
        page.note(0, "See this.")
    assert len(review_labels(human=out, items=items, split="all", **given).failure_notes.listed) == 1
    audit = audit_judge(score_items(items, judge="mock", **given), out)
    assert counts(audit) == {"quality": 4} and "labels_other_answer" not in codes(audit.judges[0].criteria[0])


@pytest.mark.slow
def test_the_page_counts_failures_and_then_says_what_comes_next(out):
    results = []
    with labelling(None, out, results, **GIVEN) as address:
        page = PageClient(address)
        assert "add a note" in page.state()["message"]
        failed = [n for n, each in enumerate(page.label_by(TRUTH, 29)) if TRUTH[each] == "fail"]
        page.note(failed[0], "Wrong.")
        message = page.state()["message"]
        assert f"{len(failed)} failed so far, {len(failed) - 1} with no note" in message and "enough" not in message
        ids = page.ids(60)
        page.label_by(TRUTH, 30)
        assert (page.state()["status"], "enough to write a rubric" in page.state()["message"]) == ("labelling", True)
        assert page.client.get("report").status_code == 409
    assert (results[0].labelled, results[0].failed) == (30, [TRUTH[each] for each in ids[:30]].count("fail"))
    assert "review_labels" in results[0].to_markdown()
    with labelling(out=out, **scored(RUBRIC)) as address:
        assert PageClient(address).label_by(TRUTH, 60) == ids[30:]
    audit = audit_judge(human=out, **scored(RUBRIC))
    assert (audit.method.sequential, counts(audit)) == (True, {"quality": 60})


@pytest.mark.slow
def test_the_labels_count_where_only_some_answers_were_scored(tmp_path, out):
    run, sheet = tmp_path / "run.db", filled(40)
    score_items(ITEMS, RUBRIC, spec("reshuffler"), run=run, sample=100)
    audit = audit_judge(run, labelled(out, 40))
    assert 10 < counts(audit)["quality"] < 30 and "only=" in " ".join(audit.notes)
    assert "too_many_failed" not in codes(audit.judges[0].criteria[0])
    assert sample_for_labelling(run, 60, extend=sheet).to_rows()[:40] == sheet
    score_items(ITEMS, RUBRIC, spec("reshuffler"), run=run, only=out)
    with labelling(run, out) as address:
        PageClient(address).label_by(TRUTH, 90)
    audit = audit_judge(run, out)
    assert (audit.verdict, counts(audit)) == ("trust", {"quality": 90})


@pytest.mark.parametrize("with_scores", [False, True])
def test_notes_are_of_the_tune_half_and_show_nothing_of_the_judge(tmp_path, with_scores):
    sheet, given = filled(40), scored(RUBRIC) | {"notes": True} if with_scores else GIVEN
    failed = [row["id"] for row in sheet if row["score"] == "fail"]
    for _ in range(2):
        result = review_labels(human=sheet, out=tmp_path / "notes.csv", **given)
    found = result.failure_notes
    assert [each.id for each in found.listed] == [each for each in failed if half_of(each, None) == "tune"]
    assert (found.labelled, found.failed, found.held_back) == (40, len(failed), len(failed) - len(found.listed))
    assert [row["notes"] for row in read(tmp_path / "notes.csv")] == [f"About {each.id}." for each in found.listed]
    assert not any("judge" in name for name in result.to_rows()[0])
    assert len(review_labels(human=sheet, split="all", **given).failure_notes.listed) == len(failed)


def test_review_prints_disagreements_with_no_sheet(cli, tmp_path):
    write("scores.csv", [row | {"score": "pass"} for row in LABELS])
    write("labels.csv", LABELS)
    result = cli("review", "scores.csv", "--human", "labels.csv", "--seed", 3, "--label-design", "random")
    assert "judge pass; people fail" in result.stdout and "Give --out" in result.stdout
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.slow
def test_a_criterion_may_be_added(out):
    given, sheet = scored(of(QUALITY, TONE)), filled(30)
    assert counts(audit_judge(human=sheet, **given)) == {"quality": 30, "tone": 0}
    longer = sample_for_labelling(n=30, extend=sheet, **given).to_rows()
    assert [(row["quality"], row["tone"]) for row in longer] == [(row["score"], None) for row in sheet]
    longer = [row | {"tone": "pass"} for row in longer]
    reworded = audit_judge(human=longer, **scored(of(QUALITY, TONE | {"question": "Is it short?"})))
    assert ["labels_other_question" in codes(each) for each in reworded.judges[0].criteria] == [False, True]
    with labelling(out=labelled(out, 30), **given) as address:
        assert len(PageClient(address).label_by(TRUTH, 30, "tone")) == 30
        assert len(PageClient(address).label_by(TRUTH, 35, "quality")) == 5
    assert counts(audit_judge(human=out, **given)) == {"quality": 35, "tone": 30}


@pytest.mark.parametrize("others", [(), (TONE,)])
@pytest.mark.slow
def test_labels_follow_a_criterion_that_was_only_renamed(out, others):
    before, given = of(QUALITY, *others), scored(of(QUALITY | {"name": "correct"}, *others))
    for human in (filled(20, before), labelled(out, 20, before)):
        audit = audit_judge(human=human, **given)
        assert counts(audit)["correct"] == 20 and 'read as those on "correct"' in " ".join(audit.notes)
        assert not any("labels_other_question" in codes(each) for each in audit.judges[0].criteria)
    with labelling(out=out, **given) as address:
        assert len(PageClient(address).label_by(TRUTH, 25, "correct" if others else "score")) == 5
    assert counts(audit_judge(human=out, **given))["correct"] == 25


@pytest.mark.slow
def test_among_several_one_that_was_also_reworded_has_to_be_named(out):
    before, given = of(QUALITY, TONE), scored(of(QUALITY | {"name": "correct", "question": "Right?"}, TONE))
    columns = {"human.correct": "quality"}
    for human in (filled(20, before), labelled(out, 20, before)):
        audit = audit_judge(human=human, **given)
        assert counts(audit)["correct"] == 0 and "human.correct" in " ".join(audit.notes)
        for same in (False, True):
            audit = audit_judge(human=human, reading=ReadOptions(columns=columns, same_question=same), **given)
            correct = next(each for each in audit.judges[0].criteria if each.criterion == "correct")
            assert (correct.counts.labelled, "labels_other_question" in codes(correct)) == (20, not same)


@pytest.mark.parametrize("edit", [{"question": "Is it true?"}, {"question": "Is it true?", "name": "truth"}])
@pytest.mark.parametrize("with_scores", [False, True])
@pytest.mark.slow
def test_after_the_question_is_edited_label_goes_on_as_the_user_says(out, edit, with_scores):
    given = scored(of(QUALITY | edit))
    again = given if with_scores else given | {"scores": None}
    first = [row["id"] for row in read(labelled(out, 20))]
    assert "labels_other_question" in codes(audit_judge(human=out, **given).judges[0].criteria[0])
    with (
        pytest.raises(
            InputError, match=r"20 answers were given for another question.*\"Good\?\".*same_question.*relabel"
        ),
        labelling(out=out, **again),
    ):
        pass
    with labelling(out=out, reading=ReadOptions(same_question=True), **again) as address:
        assert len(PageClient(address).state()["labels"]) == 20
    with labelling(out=out, relabel=True, **again) as address:
        assert PageClient(address).state()["labels"] == {}
        with pytest.raises(InputError, match="no label yet"):
            audit_judge(human=out, **given)
    with labelling(out=out, **again) as address:
        assert PageClient(address).label_by(dict.fromkeys(TRUTH, "pass"), 12) == first[:12]
    assert [(row["id"], row["score"]) for row in read(out)[:20]] == [(each, TRUTH[each]) for each in first]
    audit = audit_judge(human=out, **given)
    assert list(counts(audit).values()) == [12]
    assert not {"labels_other_question", "labels_passed_over"} & set(codes(audit.judges[0].criteria[0]))
