"""Everything in format-1/loop but the inputs and the program was written by the first release, fd00705."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from judgeaudit import AuditResult, CompareResult

pytestmark = pytest.mark.usefixtures("only_given_groups")

STORED = Path(__file__).with_name("format-1") / "loop"


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path, dirs_exist_ok=True))


def leaves(node, path=""):
    if isinstance(node, dict):
        return {at: leaf for key, child in node.items() for at, leaf in leaves(child, f"{path}.{key}").items()}
    return leaves(dict(enumerate(node)), path) if isinstance(node, list) else {path: node}


def stored(name):
    return json.loads(Path(name).read_text())


@pytest.mark.slow
def test_its_program_prints_what_it_did_and_makes_no_call(capsys):
    runpy.run_path("program.py")
    printed = json.loads(capsys.readouterr().out)
    assert printed["requests"] == [0, 0]
    assert leaves(printed) == pytest.approx(leaves(stored("printed.json")))


@pytest.mark.parametrize(("model", "name"), [(AuditResult, "audit.json"), (CompareResult, "comparison.json")])
def test_its_saved_results_open_whole_and_can_be_shown(model, name):
    opened = model.model_validate_json(Path(name).read_text())
    assert leaves(stored(name)).items() <= leaves(opened.model_dump(mode="json")).items()
    assert "The capitals are right." in opened.to_html()
    assert "The capitals are right." in opened.to_markdown()


@pytest.mark.parametrize(
    ("name", "command"), [("audit.json", "audit --by system"), ("comparison.json", "compare --baseline old")]
)
def test_its_commands_give_the_same_keys_figures_and_hashes(cli, name, command):
    now = leaves(cli.json(*command.split(), "run.db", "--human", "random.csv"))
    # Sentences may be reworded, and advice on sizes bettered.
    kept = {
        path: leaf
        for path, leaf in leaves(stored(name)).items()
        if " " not in str(leaf) and not path.endswith("cases_needed")
    }
    # A p-value now allows for three tests: two criteria and a pass rate. Three times the smallest is past 1.
    kept |= {path: 1 for path in kept if path.startswith(".comparisons") and path.endswith("p_adjusted")}
    assert {path: now.get(path, "gone") for path in kept} == pytest.approx(kept)
