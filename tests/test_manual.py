"""Runs every judgeaudit command and Python example that the README and the manual show."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import load_workbook

from judgeaudit import export_scores, init_project, score_items
from tests.support.server import scored
from tests.support.tables import write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXPORTS = ROOT / "tests/inputs/importers/files"


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [text for language, text in found if language in languages]


def commands(page):
    lines = (line for text in blocks(page, "sh", "console", "yaml", "") for line in text.splitlines())
    return [match[1] for line in lines if (match := re.match(r"\s*(?:- run: )?((?:judgeaudit |python docs/).*)", line))]


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The files of `init`, and one under each other name that the manual uses."""
    folder = tmp_path_factory.mktemp("manual")
    init_project(folder)
    with (folder / "items.csv").open() as file:
        items = list(csv.DictReader(file))
    rubric, topical = folder / "rubric.yaml", [{**item, "topic": "support", "time": "2026-03-14"} for item in items]
    for run, name in (("run", None), ("march", None), ("june", None), ("judges", "old"), ("judges", "new")):
        score_items(items, rubric, "mock", folder / f"{run}.db", name=name)
    score_items([{**item, "case": n // 4} for n, item in enumerate(items)], rubric, "mock", folder / "attempts.db")
    shutil.copy(folder / "labels.csv", folder / "attempt-labels.csv")
    for name in ("audited", "live"):
        write(folder / f"{name}.csv", [{"id": item["id"], "score": "pass"} for item in items])
        write(folder / f"{name}-items.csv", topical)
    export_scores(folder / "run.db", folder / "scores.csv")
    write(folder / "train.jsonl", [{"text": items[0]["input"]}])
    (folder / "dev.txt").write_text("Some other text\n")
    write(folder / "tokens.jsonl", [{"id": n, "token_logprobs": [-1, -n]} for n in range(5)])
    write(folder / "grades.csv", [{"id": name, "model_graded_qa": "pass"} for name in ("legs", "moon")])
    for name in ("inspect.eval", "deepeval.json", "label-studio.json"):
        shutil.copy(EXPORTS / name, folder)
    for name in ("mlflow.jsonl", "langfuse.jsonl"):
        shutil.copy(EXPORTS.with_name("platform_files") / name, folder)
    shutil.copy(EXPORTS / "promptfoo-systems.json", folder / "promptfoo.json")
    shutil.copytree(ROOT / "docs/examples", folder / "docs/examples")
    return folder


def fill_in(sheet):
    book = load_workbook(sheet)
    (labels,) = (cells for header, *cells in book.active.columns if header.value == "correct")
    for cell in labels:
        cell.value = "pass"
    book.save(sheet)


def play_the_batch_service():
    requests = map(json.loads, Path("batch-1/requests-001.jsonl").read_text().splitlines())
    lines = [
        {"custom_id": each["custom_id"], "response": {"status_code": 200, "body": scored(1).body}} for each in requests
    ]
    write("results.jsonl", lines[1:])
    write("errors.jsonl", [{"custom_id": lines[0]["custom_id"], "response": None, "error": {"code": "batch_expired"}}])


def test_the_examples_are_found():
    """With none found, pytest would skip the tests below."""
    assert {"README.md", "scoring.md", "ci.md"} <= {page.name for page in PAGES if commands(page)}
    assert "api.md" in {page.name for page in PAGES if blocks(page, "python")}


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(cli, examples, page):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    for line in commands(page):
        line, _, folder = (
            line.replace("$JUDGE", "mock").replace("$GITHUB_STEP_SUMMARY", "summary.md").partition(" && cd ")
        )
        words = shlex.split(line, comments=True)
        if words[0] == "python":
            subprocess.run([sys.executable, *words[1:]], check=True)
            os.chdir(folder)
            continue
        if "once it is filled in" in line:
            fill_in("sheet.xlsx")
        if words[1:3] == ["batch", "read"]:
            play_the_batch_service()
        result = cli(*words[1:])
        # The examples' twelve answers are too few to decide a gate.
        assert result.exit_code == (4 if "--gate" in words else 0), f"{line}\n{result.stderr}"
        if verdict := re.search(r"# ([A-Z ]+)$", line):
            assert result.stdout.splitlines()[0].endswith(f": {verdict[1]}")
        os.chdir(folder or ".")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(cli, examples, page, capsys):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    (code,) = blocks(page, "python")
    names = {}
    exec(code, names)
    if "judge" in names:
        Path("my_judge.py").write_text(code)
        assert score_items("items.csv", "short-answer", "python:my_judge:judge", "own.db").scored == 12
    elif test := names.get("test_the_judge_can_be_trusted"):
        with pytest.raises(AssertionError, match="Not enough evidence"):
            test()
    elif "load_recipe" in names:
        assert capsys.readouterr().out == "4.0\n"
    elif "tuned" in names:
        assert capsys.readouterr().out == "distrust\n"
    else:
        assert capsys.readouterr().out.startswith("inconclusive")


def test_the_readme_shows_the_demos_real_output(cli):
    printed = cli("demo").stdout.splitlines()
    shown = blocks(ROOT / "README.md", "console")[0].split("$ make")[1].splitlines()[1:]
    assert len(shown) > 4
    assert [line for line in shown if line not in (*printed, "...")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M) if anchor else []
        assert linked.exists()
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
