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

from judgeaudit import audit_judge, export_scores, init_project, score_items
from tests.support.projects import logs
from tests.support.server import scored
from tests.support.tables import read, write

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
RUN_HERE = [page for page in PAGES if page.name not in ("plugins.md", "in-your-code.md")]
"""The examples of plugins need their package installed, so tests/test_plugins.py runs them. tests/grading/
runs those of a loaded judge."""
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
    pairs = [
        {"id": n, "input": f"Question {n}", "output_a": "Yes.", "output_b": "No.", "system_a": "old", "system_b": "new"}
        for n in range(12)
    ]
    preference = {"name": "preference", "question": "Which is better?", "scale": {"type": "pairwise"}}
    score_items(pairs, {"name": "pairs", "criteria": [preference]}, "mock", folder / "pairs.db")
    write(folder / "preferences.csv", [{"id": n, "preference": "AB"[n % 2]} for n in range(12)])
    write(folder / "logs.jsonl", logs(200))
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
    assert {"README.md", "guide.md", "scoring.md", "api.md"} <= {page.name for page in PAGES if commands(page)}
    assert "api.md" in {page.name for page in PAGES if blocks(page, "python")}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in RUN_HERE if commands(page)], ids=lambda page: page.name)
def test_commands(cli, examples, page):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    for line in commands(page):
        line, _, folder = (
            line.replace("$JUDGE", "mock").replace("$GITHUB_STEP_SUMMARY", "summary.md").partition(" && cd ")
        )
        command, _, saved_as = line.partition(" > ")
        words = shlex.split(command, comments=True)
        if words[0] == "python":
            subprocess.run([sys.executable, *words[1:]], check=True)
            os.chdir(folder)
            continue
        if "once it is filled in" in line:
            fill_in("sheet.xlsx")
        if "--disputed" in words:
            first, *others = read("labels.csv")
            write("labels.csv", [first | {"correct": "fail" if first["correct"] == "pass" else "pass"}, *others])
        if words[1:3] == ["batch", "read"]:
            play_the_batch_service()
        result = cli(*words[1:])
        if saved_as:
            Path(saved_as).write_text(result.stdout)
        if outcome := re.search(r"# exits (\d): (.*)", line):
            assert result.exit_code == int(outcome[1]), f"{line}\n{result.stderr}"
            assert outcome[2] in " ".join(result.stdout.lower().split())
        else:
            # The examples' twelve answers are too few to decide a gate.
            assert result.exit_code == (4 if "--gate" in words else 0), f"{line}\n{result.stderr}"
        if verdict := re.search(r"# ([A-Z ]+)$", line):
            assert result.stdout.splitlines()[0].endswith(f": {verdict[1]}")
        os.chdir(folder or ".")


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in RUN_HERE if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(cli, examples, page, capsys):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    code = "\n".join(blocks(page, "python"))
    names = {}
    exec(code, names)
    if "judge" in names:
        Path("my_judge.py").write_text(code)
        assert score_items("items.csv", "short-answer", "python:my_judge:judge", "own.db").scored == 12
    elif "load_recipe" in names:
        assert capsys.readouterr().out == "4.0\n"
    else:
        assert capsys.readouterr().out == "distrust\n"


def test_the_line_for_pytest(cli, examples):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    line = re.search(r"In pytest, `(.*?)`", (ROOT / "docs/api.md").read_text(encoding="utf-8"))[1]
    with pytest.raises(AssertionError, match="Not enough evidence"):
        exec(line, {"audit_judge": audit_judge})


@pytest.mark.slow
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


def test_the_readme_leads_to_a_trusted_judge_on_summeval(cli, shared_data):
    folder = shared_data / "alttest/summeval"
    files = {
        "scores.csv": "judge.csv",
        "labels.csv": "human.csv",
        "items.csv": "items.jsonl",
        "rubric.yaml": "rubric.yaml",
    }
    (line,) = (line for line in commands(ROOT / "README.md") if "--save" in line)
    result = cli.json(*(folder / files[word] if word in files else word for word in line.split()[1:]))
    (mended,) = (each for each in result["criteria"] if each["verdict"] == "trust")
    assert mended["criterion"] == "consistency"
    figures = f"from {mended['before']['value']:.2f} to {mended['after']['value']:.2f}"
    assert figures in (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name})" not in readme] == []


def test_pages_that_the_code_names_exist():
    files = (file for folder in ("judgeaudit", "benchmarks", "tests") for file in (ROOT / folder).rglob("*.py"))
    named = {page for file in files for page in re.findall(r"docs/[\w-]+\.md", file.read_text(encoding="utf-8"))}
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_the_help_and_the_manual_follow_the_loop(cli):
    loop = ["Score", "Label", "Audit", "Mend", "Ship", "Watch"]
    uncoloured = re.sub(r"\x1b\[[\d;]*m", "", cli("--help").stdout)
    _, *parts = re.split(r"^\W+ (\w+) ─.*$", uncoloured, flags=re.M)
    panels = {
        title: re.findall(r"^│ ([a-z-]+) ", rows, re.M) for title, rows in zip(parts[::2], parts[1::2], strict=True)
    }
    assert list(panels) == ["Options", "Prepare", *loop]
    assert [panels[step][0] for step in loop] == ["score", "label", "audit", "calibrate", "measure", "monitor"]
    assert "batch" in panels["Score"]
    assert re.findall(r"^## \d\. (.*)", (ROOT / "docs/guide.md").read_text(encoding="utf-8"), re.M) == loop
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| (\w+) \| \[", readme, re.M) == ["Prepare", *loop]
