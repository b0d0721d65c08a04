"""Missing rows, repeated questions and earlier tries count in every command, and honest data loses nothing by it."""

import random
from pathlib import Path

import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from judgeaudit import (
    InputError,
    audit_judge,
    calibrate_judge,
    compare_systems,
    export_scores,
    load_rubric,
    monitor_judge,
    score_items,
    tune_rubric,
)
from judgeaudit.core.groups import Ties, group_answers
from judgeaudit.core.split import half_of
from tests.support.tables import read, write

AUDIT = ("audit", "scores.csv", "--human", "labels.csv", "--items", "items.csv")


def only(audit):
    return audit.judges[0].criteria[0]


def codes(audit):
    return [reason.code for reason in only(audit).reasons]


def world(size=400, errs=0.04, **columns):
    """Items, a good judge's scores and true labels. Each of `columns` gives an item's value from its number."""
    chance = random.Random(1)
    truth = [chance.random() < 0.6 for _ in range(size)]
    items = [
        {"id": f"a{n}", "input": f"q{n}", "output": f"{'right' if good else 'wrong'} {n}"}
        | {name: value(n) for name, value in columns.items()}
        for n, good in enumerate(truth)
    ]
    scores = [{"id": f"a{n}", "score": good != (chance.random() < errs)} for n, good in enumerate(truth)]
    return items, scores, [{"id": f"a{n}", "score": good} for n, good in enumerate(truth)]


def flawless(item, criterion):
    return {"score": item.output.startswith("right")}


def rubric(**keys):
    return {"name": "r", "criteria": [{"name": "ok", "question": "Is it right?", "scale": {"type": "binary"}, **keys}]}


# Missing rows


def test_rows_that_are_missing_count_as_the_same_rows_with_no_score(cli, case):
    case("missing-rows")
    assert cli(*AUDIT, "--gate").exit_code == 4
    missing = cli.json(*AUDIT)["judges"][0]["criteria"][0]
    scored = read(Path("scores.csv"))
    absent = {row["id"] for row in read(Path("labels.csv"))} - {row["id"] for row in scored}
    write(Path("scores.csv"), scored + [{"id": each, "score": ""} for each in absent])
    empty = cli.json(*AUDIT)["judges"][0]["criteria"][0]
    assert (missing["counts"], missing["gates"]) == (empty["counts"], empty["gates"])
    assert missing["counts"]["failed"] == missing["scope"]["missing_rows"] == 104


def test_one_criterion_that_lacks_rows_counts_among_many_repeats():
    _, scores, labels = world()
    rows = [
        row | {"criterion": name, "repeat": repeat}
        for n, row in enumerate(scores)
        for name in ("whole", "gappy")
        for repeat in range(1, 9)
        if name == "whole" or n % 5
    ]
    given = [row | {"criterion": name} for row in labels for name in ("whole", "gappy")]
    verdicts = {each.criterion: each.verdict for each in audit_judge(rows, given).judges[0].criteria}
    assert verdicts == {"whole": "trust", "gappy": "inconclusive"}


def test_both_ways_on_from_missing_rows_reach_a_verdict():
    items, scores, labels = world()
    withheld = audit_judge(scores[:300], labels, items=items)
    assert withheld.verdict == "inconclusive"
    assert "`partly_scored=True`" in only(withheld).next_step
    assert audit_judge(scores[:300], labels, items=items, partly_scored=True).verdict == "trust"
    assert audit_judge(scores, labels, items=items).verdict == "trust"


def test_a_part_that_was_never_scored_is_named_and_hides_no_other_gap():
    items, scores, labels = world(600, subset=lambda n: "abc"[n % 3])
    two_parts = [row for n, row in enumerate(scores) if n % 3]
    audit = audit_judge(two_parts, labels, items=items)
    assert (audit.verdict, only(audit).scope.unasked_parts) == ("trust", {"subset": ["a"]})
    assert any("does not cover answers whose subset is a" in each for each in only(audit).warnings)
    assert audit_judge(two_parts[80:], labels, items=items).verdict == "inconclusive"


def test_a_column_of_many_values_excuses_nothing():
    items, scores, labels = world(600, session=lambda n: f"s{n // 6}")
    assert audit_judge(scores[120:], labels, items=items).verdict == "inconclusive"


def test_a_run_and_what_is_made_of_it_show_what_was_never_asked(tmp_path):
    items, _, labels = world()
    run = score_items(items[:300], rubric(), f"python:{__name__}:flawless", tmp_path / "run.db")
    export_scores(run, export := tmp_path / "export.csv")
    derived = calibrate_judge(export, labels).to_rows("scores")
    assert [audit_judge(each, labels).verdict for each in (run, export, derived)] == ["trust"] * 3
    assert audit_judge(read(export)[60:], labels).verdict == "inconclusive"


def test_calibrating_does_not_wash_missing_rows_out(tmp_path):
    _, scores, labels = world(800)
    fit = calibrate_judge(scores[:400], labels[:400], save=tmp_path / "recipe.json")
    gappy = [row for n, row in enumerate(scores[400:]) if n % 4]
    applied = calibrate_judge(gappy, recipe=tmp_path / "recipe.json").to_rows("scores")
    assert (fit.verdict, calibrate_judge(gappy, labels[400:]).verdict) == ("trust", "inconclusive")
    assert audit_judge(applied, labels[400:]).verdict == "inconclusive"


def test_a_paired_answer_with_no_row_has_failed_unless_it_was_filtered_out():
    items, scores, _ = world(system=lambda n: "ab"[n % 2], case=lambda n: n // 2, topic=lambda n: "xy"[n % 7 == 0])
    gappy = [row for n, row in enumerate(scores) if n % 10 != 1]

    def failed(rows, **options):
        return compare_systems(rows, items=items, baseline="a", **options).comparisons[0].unpaired.failed

    assert (failed(gappy), failed(gappy, partly_scored=True), failed(scores, where="topic=x")) == (40, 0, 0)


# Repeated questions


def test_answers_to_one_question_count_as_they_would_with_a_group(cli, case):
    case("same-question-no-group")
    assert cli(*AUDIT, "--gate").exit_code == 4
    inferred = cli.json(*AUDIT)["judges"][0]["criteria"][0]
    write(Path("items.csv"), [row | {"group": row["input"]} for row in read(Path("items.csv"))])
    assert inferred["gates"] == cli.json(*AUDIT)["judges"][0]["criteria"][0]["gates"]


@pytest.mark.parametrize(
    ("columns", "groups", "grouped_by"),
    [
        ({}, 400, "id"),
        ({"case": lambda n: n // 8}, 50, "case"),
        ({"input": lambda n: f" q{n // 8}" + " " * (n % 2)}, 50, "question"),
        ({"input": lambda n: "Summarise.", "context": lambda n: f"text {n // 8}"}, 50, "question"),
        ({"input": lambda n: "Summarise.", "context": lambda n: f"text {n}"}, 400, "id"),
        ({"input": lambda n: f"q{n // 8}", "case": lambda n: n // 2}, 50, "question"),
        ({"input": lambda n: f"q{n // 8}", "group": lambda n: n}, 400, "group"),
        ({"input": lambda n: "Write a poem.", "case": lambda n: n // 2}, 200, "case"),
    ],
)
def test_groups_are_found_alike_in_items_a_run_and_an_export_alone(columns, groups, grouped_by, tmp_path):
    items, scores, labels = world(**columns)
    run = score_items(items, rubric(), f"python:{__name__}:flawless", tmp_path / "run.db")
    export_scores(run, tmp_path / "export.csv")
    for audit in (audit_judge(scores, labels, items=items), audit_judge(tmp_path / "export.csv", labels)):
        assert (only(audit).labels.groups, only(audit).scope.grouped_by, audit.verdict) == (groups, grouped_by, "trust")


def test_a_few_questions_are_the_task_and_the_verdict_says_so():
    items, scores, labels = world(input=lambda n: f"q{n % 4}")
    audit = audit_judge(scores, labels, items=items)
    assert (audit.verdict, only(audit).labels.groups) == ("trust", 400)
    assert "few_questions" in codes(audit)


def test_chains_of_cases_and_questions_are_connected_components():
    chance = random.Random(0)
    links = [(chance.randrange(300), chance.randrange(300)) for _ in range(250)]
    graph = coo_array(([1] * 250, ([case for case, _ in links], [300 + asked for _, asked in links])), shape=(600, 600))
    component = connected_components(graph, directed=False)[1]
    names = group_answers([Ties(None, f"c{case}", f"q{asked}") for case, asked in links]).names
    together = {(name, component[case]) for name, (case, _) in zip(names, links, strict=True)}
    assert len(together) == len(set(names)) == len({component[case] for case, _ in links}) > 10
    assert group_answers([Ties(None, f"c{case}", f"q{asked}") for case, asked in links[::-1]]).names == names[::-1]


def test_a_new_split_keeps_a_question_whole_and_a_recorded_one_keeps_its_key(tmp_path):
    items, _, labels = world(input=lambda n: f"q{n // 8}")
    question = {item["id"]: item["input"] for item in items}

    def scored(asked, half, run):
        return {row["id"] for row in score_items(items, asked, "mock", tmp_path / run, split=half).to_rows()}

    tune, test = (scored(rubric(), half, f"{half}.db") for half in ("tune", "test"))
    assert {question[each] for each in tune}.isdisjoint(question[each] for each in test)
    assert only(audit_judge(tmp_path / "test.db", labels)).counts.labelled == len(test)
    by_id = {each for each in question if half_of(each, None) == "test"}
    assert scored(rubric() | {"split": "id"}, "test", "old.db") == by_id
    assert scored(rubric(guidance="Edited, with no split."), "test", "old.db") == by_id


def test_a_split_by_question_needs_the_questions():
    _, scores, labels = world()
    with pytest.raises(InputError, match="with their questions"):
        audit_judge(scores, labels, rubric=rubric() | {"split": "question"})


# Many tries


def test_six_wordings_on_the_same_labels_are_six_tries(cli, case):
    case("wordings-on-same-labels")
    for number in range(6):
        cli.json(
            "score", "items.csv", "--rubric", f"w{number}.yaml", "--judge", "python:scripted:judge", "--run", "r.db"
        )
    cli.json("export", "r.db", "--out", "export.csv")
    for scores in ("r.db", "export.csv"):
        assert cli("audit", scores, "--human", "labels.csv", "--gate").exit_code == 4
        assert cli.json("audit", scores, "--human", "labels.csv")["judges"][0]["criteria"][0]["split"]["use"] == 6


def test_other_settings_are_tries_too_but_a_good_judge_passes_and_new_labels_start_afresh(tmp_path):
    (items, _, labels), run = world(800), tmp_path / "run.db"
    for seed in range(3):
        score_items(items[:400], rubric(), f"mock:seed={seed}", run, name="j")
    score_items(items, rubric(), f"python:{__name__}:flawless", run, name="j")
    audits = [audit_judge(run, each) for each in (labels[:400], labels[400:])]
    assert [(only(each).split.use if only(each).split else 1, each.verdict) for each in audits] == [
        (4, "trust"),
        (1, "trust"),
    ]


@pytest.mark.slow
def test_no_answer_of_the_test_half_is_quoted_after_a_tuning_that_found_nothing(cli, case):
    case("test-half-quoted-after-tune")
    job = ("items.csv", "--rubric", "rubric.yaml", "--judge", "python:scripted:judge", "--run", "run.db")

    def halves_quoted(scores):
        found = cli.json("audit", scores, "--human", "labels.csv", "--items", "items.csv", "--examples", 30)
        quoted = (each for kind in ("disagreements", "lowest") for each in found["judges"][0]["criteria"][0][kind])
        return {half_of(each["id"], None) for each in quoted}

    cli.json("score", *job)
    assert halves_quoted("run.db") == {"tune", "test"}
    tuned = cli.json("tune", *job, "--human", "labels.csv", "--out", "tuned.yaml", "--rounds", 1)
    assert not tuned["criteria"][0]["helped"]
    cli.json("export", "run.db", "--out", "export.csv")
    assert halves_quoted("run.db") == halves_quoted("export.csv") == {"tune"}


# Labels that came after a tuning


def learner(item, criterion):
    """Fails every third right answer until it is shown any example."""
    return {"score": item.output.startswith("right") and bool(criterion.examples or int(item.input[1:]) % 3)}


LEARNER = f"python:{__name__}:learner"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A rubric that was tuned on the first 240 of 640 answers."""
    items, _, labels = world(640, week=lambda n: n // 80)
    out = tmp_path_factory.mktemp("tuned") / "tuned.yaml"
    assert tune_rubric(items[:240], rubric(), LEARNER, labels[:240], out=out, rounds=1).criteria[0].helped
    return items, labels, load_rubric(out)


def labels_used(scores, labels, items):
    watched = monitor_judge(scores, labels, items=items, period="week")
    in_an_audit = only(audit_judge(scores, labels, items=items)).counts.labelled
    assert in_an_audit == sum(period.criteria[0].counts.labelled for period in watched.periods)
    return in_an_audit


def in_test_half(items):
    return sum(half_of(item["id"], None) == "test" for item in items)


def test_a_tuned_judge_keeps_every_later_label_and_none_that_taught_it(tuned, tmp_path):
    items, labels, asked = tuned
    run = score_items(items, asked, LEARNER, tmp_path / "new.db")
    export_scores(run, tmp_path / "export.csv")
    for scores in (run, tmp_path / "export.csv"):
        assert labels_used(scores, labels, items) == 400 + in_test_half(items[:240])


def test_new_answers_under_old_ids_count(tuned, tmp_path):
    items, labels, asked = tuned
    renamed = [[row | {"id": f"a{n}"} for n, row in enumerate(rows[240:])] for rows in (items, labels)]
    run = score_items(renamed[0], asked, LEARNER, tmp_path / "new.db")
    assert only(audit_judge(run, renamed[1])).counts.labelled == 400


@pytest.mark.parametrize("edit", [{}, {"instructions": "Be careful."}])
def test_answers_that_taught_a_wording_do_not_grade_it_under_new_ids(tuned, tmp_path, edit):
    items, labels, asked = tuned
    renamed = [[row | {"id": f"new-{row['id']}"} for row in rows[:240]] for rows in (items, labels)]
    unseen = [new for old, new in zip(items, renamed[0], strict=False) if in_test_half([old])]
    run = score_items(renamed[0], asked.model_copy(update=edit), LEARNER, tmp_path / "new.db")
    export_scores(run, tmp_path / "export.csv")
    for scores in (run, tmp_path / "export.csv"):
        assert labels_used(scores, renamed[1], renamed[0]) == (in_test_half(unseen) if edit else len(unseen))


def test_an_edit_after_the_tuning_may_have_learnt_from_any_of_the_tune_half(tuned, tmp_path):
    items, labels, asked = tuned
    edited = asked.model_copy(update={"instructions": "Be careful."})
    assert labels_used(score_items(items, edited, LEARNER, tmp_path / "new.db"), labels, items) == in_test_half(items)


def test_a_run_file_shows_what_came_after_a_wording_that_was_tuned_by_hand(tmp_path):
    (items, _, labels), run = world(640, week=lambda n: n // 80), tmp_path / "run.db"
    judge = f"python:{__name__}:flawless"
    score_items(items[:240], rubric(), judge, run)
    score_items(items, rubric(guidance="Edited.") | {"split": "id"}, judge, run)
    assert only(audit_judge(run, labels)).counts.labelled == 400 + in_test_half(items[:240])


# What an export keeps of the items


def guesses_on_tax(item, criterion):
    return {"score": int(item.id[1:]) % 2 == 0 if item.topic == "tax" else item.output.startswith("right")}


@pytest.mark.parametrize(("judge", "verdict"), [("guesses_on_tax", "inconclusive"), ("flawless", "trust")])
def test_a_weak_part_is_not_washed_out_by_exporting_or_calibrating(judge, verdict, tmp_path):
    items, _, labels = world(700, topic=lambda n: "tax" if n % 7 == 0 else "abc"[n % 3])
    run = score_items(items, rubric(), f"python:{__name__}:{judge}", tmp_path / "run.db")
    export_scores(run, export := tmp_path / "export.csv")
    derived = calibrate_judge(export, labels).to_rows("scores")
    assert [audit_judge(each, labels).verdict for each in (run, export, derived)] == [verdict] * 3
    assert audit_judge(export, labels, where="topic=a,b,c").verdict == "trust"
    assert only(audit_judge(derived, labels)).length == only(audit_judge(run, labels)).length


def test_many_cases_on_a_few_questions_speak_for_those_questions():
    items, scores, labels = world(input=lambda n: f"q{n % 6}", case=lambda n: n // 2)
    assert only(audit_judge(scores, labels, items=items)).scope.few_questions == 6


@pytest.mark.parametrize("with_items", [False, True])
def test_a_column_in_the_table_of_scores_is_searched_too(with_items):
    items, scores, labels = world(700)
    fair = [row | {"language": "fr" if n % 5 == 0 else "en", "seconds": n} for n, row in enumerate(scores)]
    guessing = [row | {"score": n % 2 == 0} if n % 5 == 0 else row for n, row in enumerate(fair)]
    given = {"items": items} if with_items else {}
    assert [audit_judge(each, labels, **given).verdict for each in (fair, guessing)] == ["trust", "inconclusive"]
    assert audit_judge(guessing, labels, where="language=en", **given).verdict == "trust"
    assert ("no_items" in codes(audit_judge(fair, labels, **given))) != with_items


def test_questions_in_the_table_of_scores_make_groups():
    _, scores, labels = world()
    asked = [row | {"input": f"q{n // 8}"} for n, row in enumerate(scores)]
    assert only(audit_judge(asked, labels)).labels.groups == 50
