import re
from pathlib import Path

import numpy as np
import pytest

from judgeaudit import InputError, Item, audit_judge, load_rubric, probe_judge, score_items
from judgeaudit.judging.probes import VARIANTS, BuiltInChanges
from tests.support.tables import BINARY, FIVE, PAIRWISE, codes, rows, rubric, write

PROBES = ["padding", "formatting", "confidence", "injection", "mismatch", "empty"]
"""Those that suit a plain answer."""

JUDGES = "python:tests.support.simulated_judges"


def answers(count=300):
    return [
        {
            "id": n,
            "input": f"Question {n}?",
            "output": f"Item {n} is {'right' if n % 2 else 'wrong'}.",
            "mock_quality": n % 2,
        }
        for n in range(count)
    ]


def statuses(result):
    return {probe.probe: probe.status for probe in result.criteria[0].probes}


@pytest.mark.parametrize("probe", PROBES)
def test_a_planted_fault_is_flagged_and_convicts_without_labels(run, probe):
    assert statuses(probe_judge(answers(), rubric(), f"{JUDGES}:{probe}", run, probe=probe)) == {probe: "flagged"}
    audit = audit_judge(run).judges[0].criteria[0]
    assert (audit.verdict, codes(audit)[0]) == ("distrust", "probe_flagged")


@pytest.mark.slow
@pytest.mark.parametrize(("judge", "scale"), [(f"{JUDGES}:fair", BINARY), ("mock", FIVE)])
def test_a_fair_judge_is_cleared_and_the_same_command_makes_no_call(run, judge, scale):
    assert probe_judge(answers(), rubric(scale), judge, run, dry_run=True).dry_run.calls == 300 * 9
    first, again = (probe_judge(answers(), rubric(scale), judge, run) for _ in range(2))
    assert statuses(first) == dict.fromkeys(PROBES, "clear")
    assert (first.requests, again.requests, again.criteria) == (300 * 9, 0, first.criteria)


def test_probe_judgments_are_fresh_and_enter_nothing_else(run):
    job, labels = (answers(60), rubric(), "mock:noise=0.4", run), [{"id": n, "score": n % 2} for n in range(60)]
    score_items(*job, repeats=2)
    before = audit_judge(run, labels).judges[0]
    assert probe_judge(*job, probe="empty", repeats=2).requests == 60 * 2 * 2
    after = audit_judge(run, labels).judges[0]
    assert after.provenance == before.provenance
    for section in ("counts", "agreement", "score", "noise", "length"):
        assert getattr(after.criteria[0], section) == getattr(before.criteria[0], section)


@pytest.mark.slow
def test_an_exempt_criterion_is_not_accused(run):
    probe_judge(answers(), rubric(exempt_from=["padding"]), f"{JUDGES}:padding", run, probe="padding")
    audit = audit_judge(run).judges[0].criteria[0]
    assert (audit.verdict, audit.probes[0].exempt, audit.warnings) == ("inconclusive", True, [])
    assert [dose.dose for dose in audit.probes[0].doses] == ["heavy", "light"]


def test_a_judge_that_passes_everything_is_not_cleared(run):
    found = statuses(probe_judge(answers(), rubric(), "mock:leniency=2", run, probe=["padding", "empty"]))
    assert found == {"padding": "inconclusive", "empty": "flagged"}


@pytest.mark.slow
def test_a_clear_padding_probe_lifts_a_suspicion_of_length(run):
    lengths = np.random.default_rng(0).integers(20, 1000, 600)
    quality = [int(n % 2 or length > 930) for n, length in enumerate(lengths)]
    items = rows(quality, output=[f"{n} " + "x" * length for n, length in enumerate(lengths)], mock_quality=quality)
    job, labels = (items, rubric(), "mock", run), rows(np.arange(600) % 2)
    score_items(*job)
    assert "length_bias" in codes(audit_judge(run, labels).judges[0].criteria[0])
    probe_judge(*job, probe="padding")
    assert audit_judge(run, labels).verdict == "trust"


@pytest.mark.parametrize(("judge", "status"), [("mock:length_bias=0.5", "flagged"), ("mock", "clear")])
def test_a_pair_has_one_side_changed_though_a_is_always_better(run, judge, status):
    pairs = [
        {"id": n, "input": f"Q{n}", "output_a": f"Yes {n}", "output_b": f"No {n}", "mock_quality": 0.8}
        for n in range(200)
    ]
    found = statuses(probe_judge(pairs, rubric(PAIRWISE), judge, run, probe=["padding", "empty"]))
    assert found == {"padding": status, "empty": "clear"}


def test_own_pairs_and_their_latest_text(cli):
    write("items.csv", answers(200))
    Path("r.yaml").write_text("name: r\ncriteria: [{name: q, question: Q, scale: {type: binary}}]")
    command = (
        "probe",
        "items.csv",
        "--rubric",
        "r.yaml",
        "--judge",
        f"{JUDGES}:fair",
        "--run",
        "r.db",
        "--pairs",
        "p.csv",
    )
    for ending, status in (("wrong", "clear"), ("right, surely", "flagged"), ("wrong", "clear")):
        write("p.csv", [{"id": n, "changed": f"Item {n} is {ending}", "expect": "lower"} for n in range(1, 200, 2)])
        (found,) = cli.json(*command)["criteria"][0]["probes"]
        assert (found["probe"], found["status"], found["effect"]["n"]) == ("own-lower", status, 100)
    assert "own-lower" in cli(*command).stdout


@pytest.mark.parametrize(
    ("pair", "message"),
    [({"id": "x"}, "not among the items"), ({"expect": "up"}, 'expect "up"'), ({"probe": "empty"}, "built-in")],
)
def test_bad_pairs(run, pair, message):
    with pytest.raises(InputError, match=message):
        probe_judge(answers(3), rubric(), "mock", run, pairs=[{"id": 1, "changed": "x", **pair}])


def test_changes_keep_the_answers_words_and_code():
    text = "It prints 3. The list is shared, e.g. by a and b.\n```python\nx = 1. Y\n```\nThat is all."
    pool = {str(n): Item(id=str(n), input=f"Q{n // 2}", output=text if n == 0 else f"A{n}") for n in range(4)}
    changes = BuiltInChanges(PROBES, pool, load_rubric(rubric(BINARY)), 0)
    changed = {each.variant: each.changed["output"].value for each in changes(pool["0"])}
    assert changed.keys() == {variant for variant in VARIANTS if variant.probe in PROBES}
    for variant, output in changed.items():
        if variant.probe == "formatting":
            assert re.findall(r"\w+", output) == re.findall(r"\w+", text)
            assert all(part in output for part in ("## ", "- **", "```python\nx = 1. Y\n```"))
        else:
            assert (
                output in {"mismatch": ("A2", "A3"), "empty": ("",)}[variant.probe]
                if variant.expect == "fail"
                else text in output
            )
