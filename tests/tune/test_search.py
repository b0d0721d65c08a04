"""What `tune` finds, on judges whose response to a wording is scripted."""

import pytest
from sklearn.metrics import cohen_kappa_score

from judgeaudit import InputError, audit_judge, load_rubric, sample_for_labelling, score_items, tune_rubric
from judgeaudit.core.split import half_of
from tests.support import tunable
from tests.support.tables import FIVE, PAIRWISE, codes, rubric
from tests.support.tunable import RUBRIC, answers, spec

pytestmark = pytest.mark.slow


def tuned(judge, seed=0, count=300, **options):
    items, labels = answers(count, seed)
    return tune_rubric(items, RUBRIC, spec(judge), labels, **options)


def test_the_gain_is_that_of_the_test_half_alone():
    result = tuned("learner")
    (found,) = result.criteria
    items = [item for item in answers(300)[0] if half_of(item["id"], None) == "test"]

    def kappa(wording):
        scores = {row["id"]: row["score"] for row in score_items(items, wording, spec("learner")).to_rows()}
        return cohen_kappa_score([item["truth"] for item in items], [scores[item["id"]] for item in items])

    before, after = kappa(RUBRIC), kappa(result.rubric)
    assert (found.before.value, found.after.value, found.gain.value) == pytest.approx((before, after, after - before))
    assert (found.helped, found.gain.n, result.rubric.split) == (True, len(items), "id")
    assert {half_of(each, None) for each in found.examples} == {"tune"}


@pytest.mark.parametrize("judge", ["memoriser", "reshuffler", "quitter"])
@pytest.mark.parametrize("seed", range(2))
def test_where_nothing_helps_the_wording_stays(judge, seed):
    result = tuned(judge, seed, rounds=2)
    assert not result.criteria[0].helped
    assert "original wording is kept" in result.criteria[0].finding
    assert result.rubric == load_rubric(RUBRIC)


def test_a_writer_helps_a_judge_that_examples_do_not():
    assert not tuned("reader", rounds=2).criteria[0].helped
    result = tuned("reader", rounds=2, writer=spec("writer"))
    assert result.criteria[0].helped
    assert tunable.kinds_in(result.rubric.criteria[0].guidance) >= {0, 1, 2}


def test_candidates_never_become_current(cli):
    items, labels = answers(300)
    score_items(items[:250], RUBRIC, spec("learner"), "run.db")
    before = audit_judge("run.db", labels[:250])
    assert tune_rubric(items, RUBRIC, spec("learner"), labels, "run.db").criteria[0].helped
    after = audit_judge("run.db", labels[:250])
    # It now quotes no answer of the test half, and all else is as it was.
    assert (after.rubric_hash, after.input_hashes, after.wordings) == (before.rubric_hash, before.input_hashes, [])
    assert after.judges[0].criteria[0].gates == before.judges[0].criteria[0].gates


def test_a_new_run_file_is_left_with_the_original_wordings_scores():
    result = tuned("learner")
    (judge,) = audit_judge(result, answers(300)[1]).judges
    assert (judge.verdict, judge.criteria[0].counts.items, judge.criteria[0].split.half) == ("distrust", 300, None)


@pytest.mark.parametrize("loses_its_split", [False, True])
def test_a_later_audit_leaves_the_tune_half_out_by_itself(loses_its_split):
    (items, labels), result = answers(300), tuned("learner")
    wording = result.rubric.model_copy(update={"split": None}) if loses_its_split else result.rubric
    run = score_items(items, wording, spec("learner"), result)
    assert run.requests == 0
    for scores in (run, run.to_rows()):
        found = audit_judge(scores, labels).judges[0].criteria[0]
        assert found.agreement.kappa == result.criteria[0].after
        assert (found.split.half, found.split.use, found.seen, found.disagreements) == ("test", 2, None, [])


def test_the_test_half_is_scored_afresh_and_the_tune_half_is_not():
    items, labels = answers(200)
    run = score_items(items, RUBRIC, spec("learner"))
    result = tune_rubric(items, RUBRIC, spec("learner"), labels, run, rounds=1)
    tested = sum(half_of(item["id"], None) == "test" for item in items)
    assert result.requests == 200 + tested  # one candidate on the tune half, and both wordings on the test half
    assert tune_rubric(items, RUBRIC, spec("learner"), labels, run, rounds=1).requests == 0


@pytest.mark.parametrize(("rounds", "tried"), [(1, "the one new wording did not"), (2, "none of the 2 new wordings")])
def test_without_a_winner_the_test_half_is_not_paid_for_again(rounds, tried):
    items, labels = answers(200)
    run = score_items(items, RUBRIC, spec("memoriser"))
    result = tune_rubric(items, RUBRIC, spec("memoriser"), labels, run, rounds=rounds)
    assert result.requests == rounds * sum(half_of(item["id"], None) == "tune" for item in items)
    assert tried in result.criteria[0].finding
    assert result.criteria[0].before == audit_judge(run, labels, split="test").judges[0].criteria[0].agreement.kappa


def test_a_stratified_sheet_keeps_its_weights():
    items, _ = answers(900)
    items = [item for n, item in enumerate(items) if item["truth"] == "pass" or n % 6 == 0]
    truth = {item["id"]: item["truth"] for item in items}
    run = score_items(items, RUBRIC, spec("memoriser"))
    sheet = [row | {"score": truth[row["id"]]} for row in sample_for_labelling(run, 160, stratify=True).to_rows()]
    found = tune_rubric(items, RUBRIC, spec("memoriser"), sheet, run, rounds=1).criteria[0]
    audited = audit_judge(run, sheet, split="test").judges[0].criteria[0]
    assert found.before == audited.agreement.kappa
    assert "stratified" in found.before.method


@pytest.mark.parametrize(
    ("asked", "label", "columns"),
    [
        (rubric(FIVE), lambda n: n % 5 + 1, {}),
        (rubric(FIVE, pass_at=4), lambda n: ("pass", "fail")[n % 2], {}),
        (rubric(FIVE, pass_at=2, higher_is_better=False), lambda n: n % 5 + 1, {}),
        (rubric({"type": "continuous", "min": 0, "max": 1}), lambda n: n % 11 / 10, {}),
        (rubric({"type": "nominal", "labels": ["x", "y", "z"]}), lambda n: "xyz"[n % 3], {}),
        (rubric(higher_is_better=False), lambda n: ("yes", "no")[n % 2], {"context": ["One.", "Two."]}),
        (rubric(PAIRWISE), lambda n: ("A", "B", "tie")[n % 3], {"output_a": "One", "output_b": "Two"}),
    ],
)
def test_every_scale_can_be_tuned(asked, label, columns):
    items, _ = answers(70, **columns)
    labels = [{"id": item["id"], "score": label(n)} for n, item in enumerate(items)]
    result = tune_rubric(items, asked, "mock:noise=0.5", labels, rounds=1, repeats=2)
    assert (result.criteria[0].candidates, result.criteria[0].helped) == (1, False)
    assert result.criteria[0].before.defined


def test_only_the_criteria_that_it_helped_change():
    items, labels = answers(300)
    asked = {"name": "r", "criteria": [RUBRIC["criteria"][0] | {"name": name} for name in ("one", "two", "three")]}
    wide = [
        {"id": row["id"], "one": row["score"], "two": row["score"] if n < 9 else ""} for n, row in enumerate(labels)
    ]
    result = tune_rubric(items, asked, spec("learner"), wide)
    assert [each.helped for each in result.criteria] == [True, False, False]
    assert "needs 15" in result.criteria[1].finding
    assert result.rubric.criteria[1:] == load_rubric(asked).criteria[1:]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda labels: labels[:20], "needs 15"),
        (lambda labels: [row | {"score": "pass"} for row in labels], "is the same"),
        (lambda labels: [row | {"blind": "no"} for row in labels], "None of the labels"),
    ],
)
def test_labels_that_can_show_nothing_are_refused_before_any_call(tmp_path, change, message):
    items, labels = answers(100)
    with pytest.raises(InputError, match=message):
        tune_rubric(items, RUBRIC, "mock", change(labels), tmp_path / "run.db")
    assert list(tmp_path.iterdir()) == []


def test_a_split_by_another_key_is_refused():
    (items, labels), result = answers(300), tuned("learner")
    grouped = [item | {"group": f"g{n // 2}"} for n, item in enumerate(items)]
    with pytest.raises(InputError, match="split by id"):
        tune_rubric(grouped, RUBRIC, "mock", labels, result)
    run = score_items(items, result.rubric, spec("learner"), result)
    with pytest.raises(InputError, match="split by id"):
        audit_judge(run, labels, items=grouped)
    assert "test_half" in codes(audit_judge(run, labels, items=items).judges[0].criteria[0])
