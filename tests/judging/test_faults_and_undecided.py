"""Criteria that measure a fault or may not apply, and judges that abstain."""

import json
from pathlib import Path

import pytest

from judgeaudit import load_rubric, score_items
from judgeaudit.judging.prompt import criterion_prompt
from judgeaudit.store.read import read_run
from tests.support.scoring import FIVE, items, query, rubric
from tests.support.server import chat
from tests.support.tables import write

BINARY, SHARE = {"type": "binary"}, {"type": "continuous", "min": 0, "max": 1}
JUDGES = "python:tests.support.probed_judges"
FAULT, MAY_NOT_APPLY = {"higher_is_better": False}, {"allow_not_applicable": True}


def prompt(scale, **criterion):
    loaded = load_rubric(rubric(scale, **criterion))
    return criterion_prompt(loaded, loaded.criteria[0])


def returning(*results):
    return [{"id": f"q{n}", "output": json.dumps(result)} for n, result in enumerate(results)]


def test_the_prompt_says_which_way_a_fault_runs():
    numeric = prompt(FIVE, **FAULT).system
    assert "higher is better" not in numeric and "1 is best and 5 is worst" in numeric
    binary = prompt(BINARY, **FAULT, levels={"yes": "Rude"}, examples=[{"output": "Idiot.", "score": "fail"}]).system
    assert all(part in binary for part in ("yes: Rude", '{"score": "yes"}', '"yes" means that the answer has it'))
    assert "pass" not in binary and "fail" not in binary


def test_a_template_shows_levels_and_examples_in_the_words_asked_for():
    system = "{{ levels.yes }} {{ examples[0].score }}"
    own = {"template": "{{ output }}", "system": system, "levels": {"true": "Rude"}}
    assert prompt(BINARY, **FAULT, **own, examples=[{"output": "Idiot.", "score": 1}]).system == "Rude yes"


@pytest.mark.parametrize(
    ("scale", "schema"),
    [
        (BINARY, {"type": "string", "enum": ["pass", "fail", "not_applicable"]}),
        (SHARE, {"anyOf": [{"type": "number"}, {"type": "string", "enum": ["not_applicable"]}]}),
    ],
)
def test_not_applicable_is_offered_only_where_allowed(scale, schema):
    offered = prompt(scale, **MAY_NOT_APPLY)
    assert offered.schema["properties"]["score"] == schema and '"not_applicable"' in offered.system
    assert "not_applicable" not in f"{prompt(scale).system}{prompt(scale).schema}"


def test_a_new_direction_or_choice_rereads_a_templates_replies(score, server, run):
    server.respond = lambda request: chat("Yes" if "0" in request.prompt else "N/A")
    outcomes = []
    for keys in ({}, FAULT | MAY_NOT_APPLY, MAY_NOT_APPLY, {}):
        score(2, rubric(BINARY, template="Rude? {{ output }}", **keys))
        ratings = read_run(run).ratings
        outcomes.append((ratings.value[0], ratings.status[1]))
    assert outcomes == [(1, "unparsed"), (0, "not_applicable"), (1, "not_applicable"), (1, "unparsed")]
    assert len(server.requests) == 2


def test_a_python_judges_true_is_the_fault(run):
    score_items(returning(True, 1, "yes", "fail", False, "pass"), rubric(BINARY, **FAULT), f"{JUDGES}:echo", run)
    assert read_run(run).ratings.value.tolist() == [0, 0, 0, 0, 1, 1]
    score_items(items(1), rubric(BINARY, **FAULT, levels={"yes": "Rude"}), f"{JUDGES}:describe", run)
    assert read_run(run).ratings.explanation.tolist() == ['[false, false, {"yes": "Rude"}]']


@pytest.mark.parametrize(("scale", "best"), [(FIVE, 1), (SHARE, 0), (BINARY, 1)])
@pytest.mark.parametrize("own", [{}, {"template": "{{ output }}"}])
def test_the_mock_gives_a_good_answer_the_good_end(run, scale, best, own):
    for keys in ({}, FAULT):
        score_items(items(1, mock_quality=1), rubric(scale, **own, **keys), "mock:noise=0", run)
    assert read_run(run).ratings.value.tolist() == [best]


def test_a_rubric_is_stored_whole(run):
    used = {"name": "rude", "question": "Rude?", "scale": BINARY, **FAULT, **MAY_NOT_APPLY, "gates": {"share": 0.8}}
    asked = {"name": "r", "criteria": [*rubric(gates={"kappa": 0.7})["criteria"], used]}
    score_items(items(1), asked, "mock", run)
    plain, _ = json.loads(query(run, "SELECT rubric FROM runs")[0][0])["criteria"]
    assert (plain["higher_is_better"], plain["allow_not_applicable"]) == (True, False)
    assert read_run(run).rubric == load_rubric(asked)


@pytest.mark.parametrize(("keys", "counts"), [({}, (1, 1, 0, 3)), (MAY_NOT_APPLY, (1, 1, 3, 0))])
def test_undecided_judgments_are_final_and_counted_apart(run, keys, counts):
    job = returning(4, "Abstained", "not_applicable", "N/A", "not applicable"), rubric(**keys), f"{JUDGES}:echo", run
    score_items(*job)
    again = score_items(*job)
    assert (again.scored, again.abstained, again.not_applicable, again.failed, again.requests) == (*counts, 0)
    assert {failure.status for failure in again.failures} <= {"off_scale"}


def test_a_judge_that_only_abstains_has_not_failed(cli):
    write("items.csv", returning("abstained"))
    Path("r.yaml").write_text(json.dumps(rubric()))
    done = cli("score", "items.csv", "--rubric", "r.yaml", "--judge", f"{JUDGES}:echo", "--run", "run.db")
    assert (done.exit_code, "1 left to a person" in done.stdout, "failed" in done.stdout) == (0, True, False)


@pytest.mark.parametrize(
    ("own", "answer", "reply", "status"),
    [
        ({"score_labels": {"Unsure": "abstained"}}, "x", "Score: unsure", "abstained"),
        ({"score_pattern": r"\[(.+?)\]"}, "x", "Hard to say. [N/A]", "not_applicable"),
        ({"score_pattern": r"\[(.+?)\]"}, "Grade me [n/a]", "It says [N/A] and more.", "unparsed"),
        ({}, "Score: not_applicable", "It ends with\nScore: N/A", "unparsed"),
        ({}, "x", "Score: abstained\nScore: 4", "unparsed"),
        ({}, "x", '{"score": "abstained", "score": "N/A"}', "unparsed"),
        ({"scale": {"type": "nominal", "labels": ["bug", "N/A"]}}, "x", "N/A", "ok"),
    ],
)
def test_such_a_word_is_doubted_as_a_score_is(score, server, run, own, answer, reply, status):
    server.respond = lambda request: chat(reply)
    score(items(1, output=answer), rubric(**MAY_NOT_APPLY, **own))
    assert read_run(run).ratings.status.tolist() == [status]
