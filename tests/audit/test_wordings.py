"""Versions of a judge side by side, and the two halves."""

import hashlib
import json
from pathlib import Path

import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from judgeaudit import (
    InputError,
    audit_judge,
    calibrate_judge,
    compare_systems,
    review_labels,
    sample_for_labelling,
    score_items,
    tune_rubric,
)
from judgeaudit.core.split import MAX_TEST_USES, half_of
from judgeaudit.stats.estimate import Confidence
from tests.support.tables import FIVE, codes, rubric, write
from tests.support.tunable import RUBRIC, answers, spec

ITEMS, LABELS = answers(300, error=0.06)
TRUTH = {row["id"]: row["score"] for row in LABELS}
TESTED = [row for row in LABELS if half_of(row["id"], None) == "test"]


def edit(number):
    return RUBRIC | {"instructions": f"Be fair.\nEdit {number}."}


def scored(*rubrics, run=None, judge="reshuffler", items=ITEMS, **options):
    for each in rubrics:
        run = score_items(items, each, spec(judge), run, **{"name": "j"} | options)
    return run


def only(audit):
    ((found,),) = (judge.criteria for judge in audit.judges)
    return found


def filled(sheet):
    return [row | {"score": TRUTH[row["id"]]} for row in sheet.to_rows()]


@pytest.mark.slow
def test_two_prompts_are_audited_side_by_side_on_a_sheet_stratified_by_the_first(cli):
    write("items.csv", ITEMS)
    for name, question in (("v1", "Is it right?"), ("v2", "Is it exactly right?")):
        Path(f"{name}.yaml").write_text(json.dumps(rubric(question=question)))
        cli.json(
            "score",
            "items.csv",
            "--rubric",
            f"{name}.yaml",
            "--judge",
            spec("learner"),
            "--name",
            name,
            "--run",
            "run.db",
        )
        if name == "v1":
            write("sheet.csv", filled(sample_for_labelling("run.db", 100, stratify=True)))
    both = ["audit", "run.db", "--human", "sheet.csv", "--judge", "v1", "--judge", "v2"]

    def leading_reasons(*command):
        return {judge["judge"]: judge["criteria"][0]["reasons"][0]["code"] for judge in cli.json(*command)["judges"]}

    assert leading_reasons(*both) == {"v1": "kappa_below_gate", "v2": "labels_other_question"}
    assert leading_reasons(*both, "--same-question") == {"v1": "kappa_below_gate", "v2": "kappa_below_gate"}
    assert leading_reasons(*both[:4]) == {"v2": "labels_other_question"}
    assert leading_reasons(*both[:6], "--rubric", "v1.yaml") == {"v1": "kappa_below_gate"}
    printed = cli(*both).stdout
    assert "Added to question: Is it exactly right?" in printed and "Left out" not in printed


@pytest.mark.slow
def test_a_revision_gives_its_edits_its_gain_and_what_it_mended_and_broke():
    first = scored(edit(1))
    old = {row["id"]: row["score"] for row in first.to_rows()}
    new = {row["id"]: row["score"] for row in scored(edit(2), run=first).to_rows()}
    audit = audit_judge(first, LABELS)
    (revision,) = audit.wordings
    kappas = [cohen_kappa_score(list(TRUTH.values()), [own[each] for each in TRUTH]) for own in (old, new)]
    assert revision.gain.value == pytest.approx(kappas[1] - kappas[0])
    assert set(revision.mended.ids) == {each for each in TRUTH if old[each] != TRUTH[each] == new[each]}
    assert set(revision.broken.ids) == {each for each in TRUTH if new[each] != TRUTH[each] == old[each]}
    assert (revision.earlier, revision.judge) == ("j@1", "j")
    assert [dict(each) for each in revision.edits] == [
        {"part": "instructions", "removed": ["Edit 1."], "added": ["Edit 2."]}
    ]
    assert "several_wordings" in codes(only(audit))
    assert only(audit_judge(first, LABELS, judge="j@1")).agreement.kappa.value == pytest.approx(kappas[0])


@pytest.mark.slow
def test_answers_that_a_prompt_gives_away_are_no_part_of_its_gain():
    run = scored(RUBRIC, judge="memoriser")
    errors = review_labels(run, LABELS, split="all").to_rows()
    examples = [{name: row[name] for name in ("input", "output", "score")} for row in errors]
    scored(rubric(examples=examples), RUBRIC | {"instructions": "Start again."}, run=run, judge="memoriser")
    audit = audit_judge(run, LABELS, judge=["j@1", "j@2"])
    assert [(each.gain.n, each.mended.count) for each in audit.wordings] == [(300 - len(errors), 0)]
    assert [judge.criteria[0].seen is None for judge in audit.judges] == [True, False]
    assert audit.judges[1].verdict == "inconclusive"


@pytest.mark.slow
def test_a_sheet_stratified_by_a_wording_serves_the_next_under_the_same_name():
    run = scored(edit(1))
    sheet = filled(sample_for_labelling(run, 80, stratify=True))
    before = only(audit_judge(run, sheet))
    scored(edit(2), run=run)
    assert only(audit_judge(run, sheet)).labels.design == "stratified"
    assert only(audit_judge(run, sheet, judge="j@1")).agreement == before.agreement


@pytest.mark.slow
def test_only_the_edited_criterion_has_a_revision_and_an_added_one_makes_none():
    one, two = (RUBRIC["criteria"][0] | {"name": name} for name in ("one", "two"))
    labels = [row | {"criterion": "one"} for row in LABELS]
    run = scored({"name": "r", "criteria": [one]}, {"name": "r", "criteria": [one, two]})
    assert audit_judge(run, labels).wordings == []
    scored({"name": "r", "criteria": [one, two | {"guidance": "Hm."}]}, run=run)
    assert [each.criterion for each in audit_judge(run, labels).wordings] == ["two"]


def test_versions_on_different_scales_are_taken_one_at_a_time():
    run = score_items(ITEMS, rubric(FIVE), "mock", score_items(ITEMS, RUBRIC, "mock", name="old"), name="new")
    assert only(audit_judge(run, LABELS, judge="old")).counts.labelled == 300
    assert audit_judge(run).wordings == []
    with pytest.raises(InputError, match="one at a time"):
        audit_judge(run, judge=["old", "new"])


def test_the_halves_never_change():
    assert [half_of(str(n), None) for n in range(8)] == [
        ("tune", "test")[hashlib.sha256(str(n).encode()).digest()[0] % 2] for n in range(8)
    ]
    run = scored(RUBRIC, items=[item | {"group": f"g{n // 10}"} for n, item in enumerate(ITEMS)])
    sizes = [only(audit_judge(run, split=half, seed=seed)).counts.items for half, seed in (("tune", 1), ("test", 2))]
    assert sizes[0] == 10 * sum(half_of("", f"g{n}") == "tune" for n in range(30)) == 300 - sizes[1]


def test_the_tune_half_shows_answers_and_earns_no_trust():
    found = only(audit_judge(scored(RUBRIC), LABELS, split="tune"))
    assert all(gate.status == "met" for gate in found.gates)
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "tune_half")
    assert {half_of(each.id, None) for each in found.disagreements} == {"tune"}


@pytest.mark.slow
def test_the_test_half_shows_no_answer_and_no_id():
    run = scored(edit(1), edit(2))
    scored(edit(2), run=run, judge="memoriser", name="other")
    audit = audit_judge(run, LABELS, split="test", examples=50)
    assert audit.wordings[0].mended.count and audit.blind_spots
    for text in (audit.model_dump_json(), audit.to_html(), audit.to_markdown()):
        assert "s0a" not in text and "Reply 0x" not in text


def test_the_first_check_is_an_ordinary_audit_of_that_half():
    run = scored(RUBRIC)
    first, plain = only(audit_judge(run, LABELS, split="test")), only(audit_judge(run, TESTED))
    assert (first.verdict, first.gates) == ("trust", plain.gates)


@pytest.mark.slow
def test_each_use_has_its_share_of_the_error_rate():
    run = scored(*map(edit, range(1, 5)))
    audit = audit_judge(run, LABELS, split="test", judge=["j@1", "j@2", "j@3", "j"])
    assert sorted(judge.criteria[0].split.use for judge in audit.judges) == [1, 2, 3, 4]
    for (found,) in (judge.criteria for judge in audit.judges):
        tpr, use = found.agreement.tpr, found.split.use
        exact = stats.binomtest(round(tpr.value * tpr.n), tpr.n).proportion_ci(1 - 0.1 / (use * (use + 1)))
        assert tpr.low == pytest.approx(exact.low) == found.gates[1].estimate.low
    assert sum(Confidence().at_use(use).tail for use in range(1, 10_000)) < 0.05


def use_of(run, labels=LABELS):
    return only(audit_judge(run, labels, split="test")).split.use


@pytest.mark.slow
def test_uses_are_counted_from_the_scores_in_the_order_that_they_met_the_test_half():
    run = scored(edit(1), edit(2), edit(3), split="tune")
    with pytest.raises(InputError, match=r'score_items\(split="test"\)'):
        use_of(run)
    assert [use_of(scored(edit(number), run=run)) for number in (3, 3, 1, 4, 3)] == [1, 1, 2, 3, 1]
    assert use_of(scored(edit(5), run=run, name="renamed").to_rows()[-300:]) == 4
    assert use_of(calibrate_judge(run, LABELS, judge="renamed").to_rows("scores")) == 4


def test_new_labelled_answers_start_afresh():
    items, labels = answers(100, seed=1)
    run = scored(edit(3), run=scored(edit(1), edit(2)), items=ITEMS + items)
    assert (use_of(run, LABELS + labels), use_of(run, labels)) == (3, 1)


@pytest.mark.parametrize(("judges", "verdict"), [(1, "trust"), (3, "trust"), (MAX_TEST_USES + 1, "inconclusive")])
def test_in_a_table_every_judge_counts_though_one_is_audited(judges, verdict):
    table = [row | {"judge": f"j{n}"} for n in range(judges) for row in LABELS]
    audit = audit_judge(table, list(LABELS), split="test", judge="j0")
    assert (only(audit).split.use, audit.verdict) == (judges, verdict)
    assert "Earlier tries are unknown" in audit.notes[-1]


def test_other_commands_leave_out_the_labels_that_taught_the_wording():
    items = [item | {"system": "ab"[n % 2], "case": n // 2} for n, item in enumerate(ITEMS)]
    run = scored(RUBRIC | {"split": "id"}, items=items)
    given_all, given_half = (compare_systems(run, human=each, baseline="a") for each in (LABELS, TESTED))
    assert given_all.comparisons == given_half.comparisons
    calibrated = calibrate_judge(run, LABELS)
    assert calibrated.criteria[0].after.n == len(TESTED)
    assert only(audit_judge(calibrated.to_rows("scores"), LABELS)).counts.labelled == len(TESTED)


def test_the_advice_to_draw_from_the_test_half_can_be_followed():
    run = scored(RUBRIC)
    assert '`sample_for_labelling(split="test")`' in only(audit_judge(run, LABELS[:24], split="test")).next_step
    sheet = filled(sample_for_labelling(run, 100, human=LABELS[:24], split="test"))
    found = only(audit_judge(run, (LABELS[:24], sheet), split="test"))
    assert found.counts.labelled == 100 + sum(row in TESTED for row in LABELS[:24])


def test_examples_shows_that_many_in_place(cli):
    scored(RUBRIC, run="run.db", judge="memoriser")
    command = "audit", "run.db", "--human", write("labels.csv", LABELS)
    shown = [cli(*command, *flags).stdout.count("; people ") for flags in ((), ("--examples", 5), ("--examples", 70))]
    assert shown == [3, 5, 70]
    assert cli(*command, "--examples", -1).exit_code == 2


def test_a_wording_scored_on_the_tune_half_alone_is_never_trusted_from_it(cli):
    write("items.csv", ITEMS), Path("r.yaml").write_text(json.dumps(RUBRIC))
    printed = cli(
        *f"score items.csv --rubric r.yaml --judge {spec('reshuffler')} --run run.db --split tune".split()
    ).stdout
    assert "--human LABELS.csv --split tune" in printed
    with pytest.raises(InputError, match=r'score_items\(split="test"\)'):
        audit_judge("run.db", LABELS)
    score_items(ITEMS, RUBRIC, spec("reshuffler"), "run.db")
    assert only(audit_judge("run.db", LABELS)).counts.labelled == len(TESTED)


def test_an_audit_of_both_halves_does_not_vouch_for_a_tuned_wording(tmp_path):
    items = [item | {"system": "ab"[n % 2], "case": n // 2} for n, item in enumerate(ITEMS)]
    run, saved = scored(RUBRIC, items=items), tmp_path / "audit.json"

    def vouched_by():
        return compare_systems(run, baseline="a", audit=saved).comparisons[0].vouched_by

    saved.write_text(audit_judge(run, LABELS).model_dump_json())
    before = vouched_by()
    scored(RUBRIC | {"split": "id"}, run=run, items=items)
    assert vouched_by() != before
    saved.write_text(audit_judge(run, LABELS).model_dump_json())
    assert vouched_by() == before


def test_renamed_groups_bring_no_answer_of_the_tune_half_into_the_test_half():
    old, new = ([item | {"group": f"{name}{n // 3}"} for n, item in enumerate(ITEMS)] for name in ("g", "conv-"))
    run = scored(RUBRIC | {"split": "group"}, items=old)
    in_both = sum(half_of("", a["group"]) == half_of("", b["group"]) == "test" for a, b in zip(old, new, strict=True))
    assert only(audit_judge(run, LABELS, items=new)).counts.labelled == in_both


def test_a_renamed_criterion_keeps_its_uses():
    run = scored(edit(1), edit(2), rubric(name="renamed"))
    assert (use_of(run), only(audit_judge(run, LABELS)).split.wordings) == (3, 3)


@pytest.mark.slow
def test_an_export_counts_the_uses_that_were_never_current():
    run = scored(RUBRIC, judge="learner", name="first")
    assert tune_rubric(ITEMS, RUBRIC, spec("learner"), LABELS, run).criteria[0].use == 2
    table = scored(RUBRIC, run=run).to_rows()
    assert use_of([row for row in table if row["judge"] == "j"]) == 3


def test_a_new_temporary_run_file_says_that_it_knows_no_earlier_try():
    assert "Earlier tries are unknown" in audit_judge(scored(edit(1)), LABELS, split="test").notes[-1]
