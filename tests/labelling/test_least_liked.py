from collections import Counter

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, merge_decisions, review_labels, sample_for_labelling
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Exclusion, Purpose
from tests.support.tables import FIVE, PAIRWISE, codes, items, read, rows, rubric, write

SCORES = rows([1] * 10 + [2] * 20 + [3, 4, 5] * 50, explanation="because")
ITEMS, RUBRIC = items(range(1, 181)), rubric(FIVE)
JUDGE = {row["id"]: row["score"] for row in SCORES}
GIVEN = {"items": ITEMS, "rubric": RUBRIC}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lowest(n, out="lowest.csv", scores=SCORES, **options):
    return sample_for_labelling(scores, n, out, lowest=True, **GIVEN | options)


def fill(path, label=JUDGE.get, **cells):
    return write(path, [row | {"score": label(row["id"])} | cells for row in read(path)])


def lowest_labels(n=30, **cells):
    lowest(n)
    return fill("lowest.csv", lambda _: 5, **cells)


def random_labels(n=60, **options):
    sample_for_labelling(SCORES, n, "random.csv", **GIVEN | options)
    return fill("random.csv")


def audited(*human, **options):
    return audit_judge(SCORES, human, **GIVEN | options).judges[0].criteria[0]


def test_the_sheet_runs_from_the_least_liked_on_and_hides_the_scores():
    result, sheet = lowest(15), read("lowest.csv")
    assert [JUDGE[row["id"]] for row in sheet] == [1] * 10 + [2] * 5
    assert list(sheet[0]) == ["id", "output", "score", "sheet_key"]
    assert (result.design, result.least_liked) == ("handpicked", [row["id"] for row in sheet])
    assert "tied with 15 more" in result.notes[-1]
    assert f"{sheet[0]['id']}: judge 1" in result.to_markdown()


def test_ties_are_broken_at_random():
    drawn = Counter(each for seed in range(30) for each in lowest(20, None, seed=seed).least_liked[10:])
    assert len(drawn) == 20
    assert 5 < min(drawn.values()) <= max(drawn.values()) < 25


def test_where_lower_is_better_the_highest_numbers_come_first():
    drawn = lowest(50, rubric=rubric(FIVE, higher_is_better=False)).least_liked
    assert {JUDGE[each] for each in drawn} == {5}


def test_a_failed_judgment_is_not_a_low_score_and_repeats_are_averaged():
    scores = [
        *rows(["", 1, 2, 4], status=["parse_error", "ok", "ok", "ok"], repeat=0),
        *rows(["", 5, 2, 4], status=["parse_error", "ok", "ok", "ok"], repeat=1),
    ]
    result = lowest(4, scores=scores)
    assert result.least_liked == ["i00002", "i00001", "i00003"]
    assert any("1 answer with no score" in note for note in result.notes)


def test_it_goes_by_the_total_unless_a_criterion_is_named():
    criteria = [{"name": name, "question": f"{name}?", "scale": FIVE} for name in "ab"]
    scores = [*rows([1, 2, 5], criterion="a"), *rows([5, 2, 1], criterion="b")]
    plain = {"name": "test", "criteria": criteria}
    with_total = plain | {"total": {"weights": {"a": 1, "b": 1}}}
    assert lowest(1, scores=scores, rubric=with_total).least_liked == ["i00001"]
    assert lowest(1, scores=scores, rubric=with_total, criterion="b").least_liked == ["i00002"]
    with pytest.raises(InputError, match='Choose one of "a", "b"'):
        lowest(1, scores=scores, rubric=plain)


def test_a_checklist_goes_by_each_answers_score():
    checks = [{"id": "good", "text": "Good?", "points": 1}, {"id": "rude", "text": "Rude?", "points": -5}]
    scores = [*rows(["met", "unmet", "met"], check="good"), *rows(["unmet", "unmet", "met"], check="rude")]
    given = {"items": [each | {"checklist": checks} for each in ITEMS[:3]], "rubric": rubric({"type": "checklist"})}
    result = lowest(2, scores=scores, **given)
    assert (set(result.least_liked), result.checks) == ({"i00001", "i00002"}, 4)
    evidence = build_evidence(Sources(scores, human=fill("lowest.csv", lambda _: "met"), **given)).by_answer
    assert (len(evidence.labels(Purpose.CORRECT)), len(evidence.labels(Purpose.DECIDE))) == (0, 2)


def test_what_has_no_order_or_another_draw_is_refused():
    with pytest.raises(InputError, match="from worse to better"):
        lowest(1, scores=rows(["A", "B"]), items=None, rubric=rubric(PAIRWISE))
    with pytest.raises(InputError, match="chooses its own answers"):
        lowest(1, stratify=True)


def test_labelled_answers_are_skipped_and_the_sheet_can_be_extended():
    first = lowest_labels(10)
    assert {JUDGE[each] for each in lowest(20, "next.csv", human=first).least_liked} == {2}
    lowest(12, "longer.csv", extend=first)
    assert [row["score"] for row in read("longer.csv")] == ["5"] * 10 + [""] * 2
    assert codes(audited("longer.csv"))[0] == "labels_lowest"


def test_neither_kind_of_sheet_extends_the_other():
    with pytest.raises(InputError, match="was drawn with another"):
        sample_for_labelling(SCORES, 40, "longer.csv", extend=lowest_labels(), **GIVEN)
    with pytest.raises(InputError, match="was drawn with another"):
        lowest(70, "longer.csv", extend=random_labels())


def test_only_the_half_that_was_asked_for_is_drawn():
    tune, test = (set(lowest(180, None, split=half).least_liked) for half in ("tune", "test"))
    assert tune and test and tune.isdisjoint(test)


@pytest.mark.parametrize("design", [None, "random", "stratified"])
def test_the_labels_alone_give_no_verdict(design):
    lowest(180)
    audit = audited(fill("lowest.csv"), label_design=design)
    assert (audit.verdict, audit.counts.labelled, codes(audit)[0]) == ("inconclusive", 0, "labels_lowest")


@pytest.mark.parametrize("cells", [{}, {"rater": "ann"}, {"final": "true"}])
@pytest.mark.parametrize("stratify", [False, True])
def test_beside_a_random_sheet_they_change_no_figure(cells, stratify):
    worst = lowest_labels(**cells)
    drawn = random_labels(human=worst, stratify=stratify)
    assert {row["id"] for row in read(worst)} & {row["id"] for row in read(drawn)}
    both, alone = audited(worst, drawn), audited(drawn)
    assert (both.verdict, both.gates, both.score, both.humans) == (alone.verdict, alone.gates, alone.score, None)


@pytest.mark.parametrize("purpose", Purpose)
def test_only_review_and_merge_are_given_them(purpose):
    evidence = build_evidence(Sources(SCORES, human=lowest_labels(), **GIVEN))
    is_used = purpose in (Purpose.REVIEW, Purpose.DECIDE, Purpose.NOTES)
    assert len(evidence.labels(purpose)) == 30 * is_used
    assert (Exclusion.LOWEST in evidence.left_out(purpose)) != is_used


def test_a_final_label_on_such_an_answer_is_no_random_one_either():
    worst = lowest_labels()
    finals = [{"id": row["id"], "score": 1, "final": "true"} for row in read(worst)]
    assert audited(worst, finals).counts.labelled == 0


def test_a_later_random_draw_does_not_skip_them():
    worst = lowest_labels()
    after = sample_for_labelling(SCORES, 90, human=worst, **GIVEN)
    assert after.to_rows() == sample_for_labelling(SCORES, 90, **GIVEN).to_rows()
    assert np.mean([JUDGE[row["id"]] < 3 for row in after.to_rows()]) > 0.1
    assert "Label those again" in after.notes[-1]


def test_review_and_merge_use_them():
    worst = lowest_labels()
    assert review_labels(SCORES, worst, split="all", **GIVEN).criteria[0].disagreements == 30
    merge_decisions(SCORES, worst, "merged.csv", **GIVEN)
    assert min(float(row["score"]) for row in read("merged.csv")) == 3
