import re

import numpy as np
import pytest

from benchmarks import label_advice
from judgeaudit import CompareResult, compare_systems, sample_for_labelling
from judgeaudit.advice import Command
from tests.support.tables import read, write


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(**systems):
    return [{"id": f"{name}-{case}", "score": s} for name, own in systems.items() for case, s in enumerate(own)]


def items_of(scores):
    ids = [row["id"] for row in scores]
    return [
        {"id": each, "output": each.ljust(12, "."), "system": each.split("-")[0], "case": each.split("-")[1]}
        for each in ids
    ]


def compared(scores, human, **options):
    return compare_systems(scores, baseline="old", items=items_of(scores), human=human, **options).comparisons[0]


def hidden_losses(labelled, cases=400):
    """The judge scores both systems alike, and people fail the new one on a tenth of the cases."""
    judge = (np.arange(cases) % 4 > 0).astype(int)
    new = np.where(np.arange(cases) % 10 == 1, 0, judge)
    return table(old=judge, new=judge), table(old=judge[:labelled], new=new[:labelled])


def alike(cases, systems=("old", "new")):
    """Scores and the true labels of systems that differ on many cases, and hardly on the whole."""
    random = np.random.default_rng(2)
    truth = {name: random.permutation(cases) % 2 for name in systems}
    judge = {name: np.where(random.random(cases) < 0.1, 1 - own, own) for name, own in truth.items()}
    return table(**judge), table(**truth)


def first(labels, cases):
    return [row for row in labels if int(row["id"].split("-")[1]) < cases]


def filled(scores, truth, n, out, **options):
    sample_for_labelling(scores, n, out, items=items_of(scores), **options)
    label = {row["id"]: row["score"] for row in truth}
    return write(out, [row | {"score": label[row["output"].rstrip(".")]} for row in read(out)])


def n_in(comparison):
    n = comparison.next_command.options["n"]
    assert f"n={n})`" in comparison.next_step
    return n


@pytest.mark.parametrize("margin", [0.05, 0.1, None])
def test_a_loss_near_the_margin_is_settled_by_being_a_loss(margin):
    found = compared(*hidden_losses(50), margin=margin)
    assert (found.verdict, compared(*hidden_losses(100), margin=margin).verdict) == ("inconclusive", "worse")
    assert 50 < found.cases_needed <= 200
    assert "`sample_for_labelling(paired=True, n=" in found.next_step


def test_an_estimate_near_zero_does_not_blow_up_the_advice():
    old = (np.arange(2000) % 4 > 0).astype(int)
    new = old | (np.arange(2000) % 16 == 0)
    labels = table(old=[0] * 6 + [1] * 94, new=[1] * 6 + [0] * 5 + [1] * 89)
    found = compared(table(old=old, new=new), labels)
    assert abs(found.corrected.value) < 0.02
    assert 200 <= found.cases_needed <= 1500


def test_it_says_when_there_are_not_that_many_cases():
    scores, truth = alike(60)
    found = compared(scores, first(truth, 40))
    assert found.cases_needed > 60
    assert re.search(r"only 60 cases\. Label them all.* n=40\).*add new cases", found.next_step)


def test_with_every_case_labelled_it_takes_new_ones():
    found = compared(*alike(60))
    assert found.cases_needed > 60
    assert "takes new cases" in found.next_step
    assert "sample" not in found.next_step
    assert found.next_command is None


def test_the_command_line_gets_the_draw_as_flags_and_as_data(cli):
    scores, truth = alike(60)
    tables = write("s.csv", scores), "--items", write("i.csv", items_of(scores))
    result = cli.json("compare", *tables, "--human", write("h.csv", first(truth, 40)), "--baseline", "old")
    (found,) = result["comparisons"]
    assert "`judgeaudit sample --paired --n 40`" in found["next_step"]
    assert found["next_command"] == {"name": "sample", "arguments": [], "options": {"paired": True, "n": 40}}
    assert CompareResult.model_validate(result).comparisons[0].next_command == Command("sample", paired=True, n=40)


@pytest.mark.parametrize("paired", [True, False])
@pytest.mark.parametrize("systems", [("old", "new"), ("old", "new", "third")])
def test_following_the_advice_gives_the_cases_that_it_named(systems, paired):
    scores, truth = alike(1500, systems)
    sheet = filled(scores, truth, 60, "first.csv", paired=paired)
    found = compared(scores, sheet, margin=0.05)
    assert found.cases_needed < 1500
    more = filled(scores, truth, n_in(found), "more.csv", paired=True, human=sheet)
    assert compared(scores, (sheet, more)).corrected.n == found.cases_needed


def test_a_candidate_with_few_cases_is_left_out_of_the_draw():
    scores, truth = alike(600)
    found = compared(scores + table(third=[0, 1] * 5), first(truth, 40))
    assert "a `where` that keeps only these two systems" in found.next_step


def test_stratified_labels_are_counted_and_topped_up_in_their_strata():
    scores, truth = alike(1500)
    found = compared(scores, filled(scores, truth, 60, "first.csv", stratify=True), margin=0.05)
    assert found.cases_needed < 1500
    assert "labels for each system, not 30." in found.next_step
    assert "paired" not in found.next_step
    assert n_in(found) == 2 * found.cases_needed - 60


def test_separate_files_are_each_drawn_with_one_seed():
    def apart(rows):
        return tuple([row | {"id": row["id"][4:]} for row in rows if name in row["id"]] for name in ("old", "new"))

    scores, labels = hidden_losses(50)
    (found,) = compare_systems(*apart(scores), human=apart(labels)).comparisons
    assert "on each file, with its own `human` and one `seed`" in found.next_step
    assert n_in(found) == found.cases_needed - 50


def test_more_candidates_take_more_labels():
    def with_copies(rows):
        new = [row for row in rows if "new" in row["id"]]
        return rows + [row | {"id": f"copy{number}{row['id']}"} for row in new for number in range(4)]

    scores, labels = hidden_losses(50)
    assert compared(with_copies(scores), with_copies(labels)).cases_needed > compared(scores, labels).cases_needed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pass/fail, margin 0.05", "1-5"])
def test_the_advice_is_typically_of_the_right_size(name):
    advice, _ = label_advice.ratios(label_advice.simulated_labellings(label_advice.SCENARIOS[name], 7), 25)
    assert 0.5 <= np.median(advice) <= 2
