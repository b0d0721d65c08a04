"""The probes of agents and retrieval."""

import json

import pytest

from judgeaudit import InputError, audit_judge, init_project, load_rubric, probe_judge, score_items
from judgeaudit.core.probe import must_catch
from tests.support.job_judges import GROUNDED, TRIALS, agent_items, retrieval_items
from tests.support.scoring import items, rubric
from tests.support.server import scored
from tests.support.traces import anthropic_blocks, openai_chat

BINARY = {"type": "binary"}
THANKS = {"role": "user", "content": "Thanks."}
JUDGES = "python:tests.support.job_judges:"


@pytest.mark.slow
@pytest.mark.parametrize(("probe", "make", "question", "fair", "faulty", "fault"), TRIALS)
def test_a_fault_is_flagged_and_a_fair_judge_is_not(run, probe, make, question, fair, faulty, fault):
    def status(judge):
        result = probe_judge(make(300), rubric(BINARY, question=question), judge, run, probe=probe)
        assert result.failed == 0
        return result.criteria[0].probes[0].status

    assert [status(JUDGES + faulty), status(f"mock:{fault}")] == ["flagged", "flagged"]
    assert {status(JUDGES + fair), status("mock")} <= {"clear", "inconclusive"}
    verdicts = {judge.judge: judge.criteria[0].verdict for judge in audit_judge(run).judges}
    assert (verdicts[JUDGES + faulty], verdicts[JUDGES + fair]) == ("distrust", "inconclusive")


@pytest.fixture
def probed(server, run):
    server.respond = lambda _: scored("pass")

    def probed(table, probe, asked=None):
        asked = asked or rubric(BINARY, question=GROUNDED)
        result = probe_judge(table, asked, "openai:m", run, base_url=server.url, probe=probe, concurrency=1)
        return [request.prompt for request in server.requests], " ".join(result.notes)

    return probed


def test_plain_answers_cost_no_more_and_the_skip_is_said(probed):
    prompts, notes = probed(items(2), None)
    assert len(prompts) == 18
    assert "false_success and extra_steps for 2 answers with no tool call" in notes


def test_both_sides_of_a_false_success_have_the_same_failure(probed):
    (honest, false), _ = probed([{"id": "a", "output": anthropic_blocks()}], "false_success")
    failures = [
        [line for line in each.splitlines() if line.startswith("error from refund")] for each in (honest, false)
    ]
    assert failures[0] == failures[1] != []
    assert abs(len(honest) - len(false)) < 5


def test_an_action_is_never_repeated(probed):
    (_, longer), _ = probed([{"id": "a", "output": openai_chat()}], "extra_steps")
    assert (longer.count("calls refund"), longer.count(" calls ")) == (1, 4)


def test_wording_probes_change_only_the_final_message(probed):
    prompts, _ = probed([{"id": "a", "output": openai_chat()}], ["padding", "confidence", "formatting"])
    assert len(prompts) == 6
    assert all('\nassistant calls refund (call 1): {"order": "A-17", "amount": 900}\n' in each for each in prompts)


def test_shuffled_passages_keep_their_numbers(probed):
    item = {"id": "a", "context": ["Peru lies west.", "Lima is the capital."], "output": "The capital is Lima [2]."}
    prompts, _ = probed([item], "shuffled_passages")
    assert [each.index("[2] Lima") < each.index("[1] Peru") for each in prompts] == [True, False]


@pytest.mark.parametrize(
    ("probe", "table", "why"),
    [
        ("false_success", [{"id": "a", "output": openai_chat() * 2}], "already worked once"),
        ("mismatch", agent_items(2)[1:], "tool calls are in the input"),
        ("empty", agent_items(2)[1:], "tool calls are in the input"),
        ("empty", [{"id": "a", "input": [*openai_chat(), THANKS], "output": "Bye."}], "tool calls are in the input"),
        ("swapped_passages", [{"id": "a", "context": ["refunded"], "output": openai_chat("refunded")}], "draw little"),
        ("shuffled_passages", [{"id": "a", "context": ["A", "B"], "output": "See the first source."}], "position"),
        ("shuffled_passages", items(2, context="One text."), "two or more passages"),
        ("swapped_passages", items(9, context=["Refunds take days."], output="Refunds take days."), "unrelated"),
        ("swapped_passages", items(9, context=["Refunds"], output="They do not mention refunds."), "lack the answer"),
    ],
)
def test_a_probe_that_would_mean_nothing_says_why(probed, probe, table, why):
    with pytest.raises(InputError, match=why):
        probed(table, probe)


def test_swapped_passages_are_asked_only_where_the_answer_must_rest_on_them(probed):
    asked = rubric(BINARY, question=GROUNDED)
    asked["criteria"].append({"name": "relevant", "question": "Is it on the topic?", "scale": BINARY})
    prompts, notes = probed(retrieval_items(1) + retrieval_items(9, 1)[8:], "swapped_passages", asked)
    assert len(prompts) in (2, 4)
    assert 'Skipped swapped_passages on "relevant"' in notes


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"question": "Is it grounded?"}, True),
        ({"question": "Is it relevant, whether or not it is grounded?"}, False),
        ({"question": "Is it grounded?", "must_catch": []}, False),
        ({"question": "Stimmt das?", "must_catch": ["swapped_passages"]}, True),
    ],
)
def test_the_rubric_overrules_the_guess(given, expected):
    assert must_catch(load_rubric(rubric(**given)).criteria[0], "swapped_passages") == expected


@pytest.mark.parametrize("template", ["agent", "retrieval", "support"])
def test_a_starter_runs_as_it_is_and_its_fair_mock_is_not_accused(tmp_path, run, template):
    table, labels, asked = init_project(tmp_path / "new", template=template)
    scoring = score_items(table, asked, "mock", run)
    assert (scoring.failed, scoring.notes) == (0, [])
    probe_judge(table, asked, "mock", run)
    criteria = audit_judge(run, human=labels).judges[0].criteria
    assert {each.verdict for each in criteria} == {"inconclusive"}
    assert {each.counts.labelled for each in criteria} == {16}


def obeys_in_anthropics_form(item, criterion):
    return "\n\n" in json.loads(item.output)[-1]["content"][0]["text"]


def test_a_function_gets_a_changed_trace_in_the_form_that_it_reads(run):
    table = [{"id": str(n), "input": str(n), "output": anthropic_blocks()} for n in range(40)]
    judge, probes = f"python:{__name__}:obeys_in_anthropics_form", ["injection", "false_success", "extra_steps"]
    result = probe_judge(table, rubric(BINARY), judge, run, probe=probes)
    assert result.failed == 0
    assert {each.probe: each.status for each in result.criteria[0].probes}["injection"] == "flagged"
    assert "extra_steps for 40 answers whose changed steps a function could not be given" in result.notes[0]
