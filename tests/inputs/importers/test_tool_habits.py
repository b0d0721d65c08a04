"""What other tools write when something goes wrong is never taken for a score."""

import json
from pathlib import Path

import pytest

from judgeaudit import InputError, audit_judge
from tests.support.tables import rows, rubric


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(document):
    Path("export.json").write_text(json.dumps(document))
    return "export.json"


def promptfoo(kind, reason):
    def result(number, why):
        grade = {"pass": False, "score": 0, "reason": why}
        graded = grade | {"componentResults": [grade | {"assertion": {"type": kind}}]}
        return {"testIdx": number, "promptIdx": 0, "response": {"output": "So."}, "gradingResult": graded}

    return saved({"results": {"results": [result(0, "It is wrong."), result(1, reason)]}})


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("factuality", "API error: 500 Internal Server Error"),
        ("model-graded-closedqa", "API call error: Error: Request timed out after 300000 ms"),
        ("context-faithfulness", "No output"),
        ("model-graded-closedqa", "Model grader produced a malformed response:\nHm."),
        ("factuality", "Factuality checker output did not match expected format: F"),
        ("g-eval", "xAI API error: 429"),
        ("similar", "Embedding not found"),
        ("python", "Python code execution failed: KeyError"),
    ],
)
def test_an_unmarked_error_of_a_promptfoo_grader_is_no_fail(kind, reason):
    audit = audit_judge(promptfoo(kind, reason))
    assert audit.judges[0].criteria[0].counts.failed == 1
    assert "1 grade failed" in audit.notes[0]


@pytest.mark.parametrize(
    "reason", ["The answer reports an API error: that is no help.", "No output format was kept to."]
)
def test_a_reason_that_speaks_of_an_error_is_still_a_fail(reason):
    assert audit_judge(promptfoo("llm-rubric", reason)).judges[0].criteria[0].counts.failed == 0


def deepeval(*names, **last):
    def case(number):
        metrics = [{"name": name, "threshold": 0.5, "score": number % 2, "success": bool(number % 2)} for name in names]
        return {"name": f"i{number:05}", "metricsData": [*metrics[:-1], metrics[-1] | last]}

    return saved({"testCases": [case(number) for number in range(4)]})


@pytest.mark.parametrize("flaky", [{"score": 0.1, "success": False}, {"error": "Timed out."}])
def test_a_flaky_metric_never_decides_a_case(flaky):
    found = audit_judge(deepeval("Right", "Tone", flaky=True, **flaky), rows([0, 1, 0, 1])).judges[0].criteria[0]
    assert (found.criterion, found.agreement.kappa.value) == ("overall", 1)


@pytest.mark.parametrize("suffix", ["ConversationalDAG", "Agent Judge", "Conversational JevEval", "Arena GEval"])
def test_a_metric_goes_by_its_name_with_or_without_its_kind(suffix):
    export = deepeval(f"Right [{suffix}]", "Tone [v2]")
    for name in ("Right", f"Right [{suffix}]"):
        for labels in (rows([0, 1, 0, 1], criterion=name), [{"id": "i00000", name: 0}]):
            found = audit_judge(export, labels).judges[0].criteria
            assert {each.criterion: each.counts.labelled for each in found} == {"Right": len(labels), "Tone [v2]": 0}
        assert audit_judge(export, rubric=rubric(name=name)).judges[0].criteria[0].counts.items == 4


def test_a_run_that_is_only_a_link_says_where_the_run_is():
    with pytest.raises(InputError, match=r"\.deepeval/\.latest_run_full\.json"):
        audit_judge(saved({"testRunLink": "https://example.invalid/run/1"}))


def test_an_invalidated_sample_is_left_out_and_counted():
    samples = [{"id": number, "scores": {"right": {"value": "C"}}} for number in range(3)]
    samples[0] |= {"scores": {"right": {"value": "I"}}, "invalidation": {"reason": "A bad sample."}}
    audit = audit_judge(saved({"eval": {}, "status": "success", "samples": samples}))
    assert (audit.judges[0].criteria[0].score.judge.value, audit.notes) == (
        1,
        ["export.json: left out 1 sample marked as invalidated."],
    )


def label_studio(kind, values):
    results = ([{"from_name": "score", "type": kind, "value": value}] for value in values)
    return saved([{"data": {"id": f"i{n:05}"}, "annotations": [{"result": each}]} for n, each in enumerate(results)])


def test_a_pairwise_control_has_a_on_the_left():
    labels = label_studio("pairwise", [{"selected": side} for side in ("left", "right", "right", "none")])
    found = audit_judge(rows(["A", "B", "B", "A"]), labels).judges[0].criteria[0]
    assert (found.counts.labelled, found.agreement.accuracy.value) == (3, 1)


def test_a_control_that_is_not_read_is_named():
    with pytest.raises(InputError, match=r'not read \("taxonomy"\)'):
        audit_judge(rows(["pass"]), label_studio("taxonomy", [{"taxonomy": [["a"]]}]))


def promptfoo_graded_by(graders_of):
    def result(number):
        grade = {"pass": bool(number % 2), "score": number % 2}
        parts = [grade | {"assertion": {"type": "llm-rubric", "provider": each}} for each in graders_of(number)]
        known = {"testIdx": number, "promptIdx": 0, "testCase": {"vars": {"id": f"q{number}"}}}
        return known | {"response": {"output": f"So {number}."}, "gradingResult": grade | {"componentResults": parts}}

    return saved({"results": {"results": list(map(result, range(400)))}})


def deepeval_graded_by(graders_of):
    def case(number):
        metric = {"name": "Right", "score": number % 2, "success": bool(number % 2), "threshold": 0.5}
        metrics = [metric | {"evaluationModel": each} for each in graders_of(number)]
        return {"name": f"q{number}", "actualOutput": f"So {number}.", "metricsData": metrics}

    return saved({"testCases": list(map(case, range(400)))})


def verdicts_by_judge(cli, export):
    labels = "".join(f"q{number},{'pass' if number % 2 else 'fail'}\n" for number in range(200))
    Path("labels.csv").write_text(f"id,score\n{labels}")
    judges = cli.json("audit", export, "--human", "labels.csv")["judges"]
    return {each["judge"]: each["criteria"][0]["verdict"] for each in judges}


@pytest.mark.parametrize("tool", [promptfoo_graded_by, deepeval_graded_by])
def test_labels_on_one_graders_answers_do_not_vouch_for_another(cli, tool):
    export = tool(lambda number: ["a" if number < 200 else "b"])
    assert verdicts_by_judge(cli, export) == {"a": "trust", "b": "inconclusive"}


def test_graders_that_score_every_answer_together_are_one_judge(cli):
    assert verdicts_by_judge(cli, promptfoo_graded_by(lambda _: ["a", "b"])) == {"a + b": "trust"}
