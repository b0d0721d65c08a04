"""Runs the examples of docs/in-your-code.md, as they stand there."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.test_manual import ROOT, blocks

PAGE = ROOT / "docs/in-your-code.md"
FIRST, CHECK, SCORER, REWARD = blocks(PAGE, "python")
FALLIBLE = """
from judgeaudit import load_judge
def fallible(item, criterion):
    if item.reference == "outage":
        raise OSError
    return item.reference in item.output
judge = load_judge("short-answer", fallible)
"""


def test_the_first_example_prints_what_the_page_shows(capsys):
    exec(FIRST, {})
    assert [capsys.readouterr().out] == blocks(PAGE, "text")


def test_the_check_fails_a_wrong_answer_and_a_failed_call():
    exec(CHECK, names := {})
    names["test_the_capital"]()
    with pytest.raises(AssertionError):
        names["test_the_capital"]("Sydney")
    names["judge"] = names["load_judge"]("short-answer", "mock:fail_rate=1")
    with pytest.raises(AssertionError):
        names["test_the_capital"]()


def test_a_failed_call_is_no_reward():
    exec(FALLIBLE + REWARD, names := {})
    assert names["reward"](["Q"] * 4, ["a", "a", "b", "a"], reference=["a", "a", "a", "outage"]) == [1, 1, 0, None]


@pytest.mark.slow
def test_a_failed_call_is_no_wrong_answer_in_inspect(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path.cwd()))
    evaluation = """
import inspect_ai, json
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
said = ModelOutput.from_content("mockllm/model", "Canberra")
said.usage = ModelUsage()  # or a tokenizer would be fetched to count them
samples = [Sample("The capital?", target=each) for each in ("Canberra", "Sydney", "outage")]
model = get_model("mockllm/model", custom_outputs=[said] * 3)
(log,) = inspect_ai.eval(inspect_ai.Task(samples, scorer=audited()), model=model, display="none")
(result,) = log.results.scores
print(json.dumps([log.status, result.metrics["accuracy"].value, result.scored_samples, result.unscored_samples]))
"""
    Path("task.py").write_text(FALLIBLE + SCORER + evaluation)
    done = subprocess.run([sys.executable, "task.py"], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == ["success", 0.5, 2, 1]
