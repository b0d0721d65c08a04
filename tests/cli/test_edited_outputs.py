"""An edit of any kind protects an output, no input is replaced, and no file is written unless all can be."""

import csv
import os
import re
import shutil
import zipfile
from pathlib import Path
from unittest.mock import patch

import pytest
from openpyxl import load_workbook
from openpyxl.comments import Comment
from openpyxl.styles import PatternFill

from judgeaudit import InputError, audit_judge, export_scores, load_recipe, score_items, tune_rubric
from judgeaudit.outputs.scores_table import EXPORT
from judgeaudit.outputs.writer import Destination
from tests.support.tables import read, write

RELEASED = Path(__file__).parents[1] / "promises"
ITEMS = [{"id": f"q{n}", "input": f"{n} + 1?", "output": n + n % 2, "reference": n + 1} for n in range(80)]
LABELS = [{"id": f"q{n}", "score": "pass" if n % 2 else "fail"} for n in range(80)]
SCORES = [row | {"score": "fail"} if n % 10 == 1 else row for n, row in enumerate(LABELS)]
RUBRIC = """name: x
template: prompts/prompt.txt
score_pattern: "(pass|fail)"
criteria:
- {name: correct, question: "Right?", scale: {type: binary}}
"""
CALIBRATE = "calibrate scores.csv --human labels.csv"
REVIEW = "review scores.csv --human labels.csv --items items.csv --split all --out"
TUNE = "tune items.csv --human labels.csv --run tuning.db --out tuned.yaml"
TABLES = {
    "calibrate": f"{CALIBRATE} --out",
    "merge": "merge scores.csv --human labels.csv --out",
    "review": REVIEW,
    "sample": "sample scores.csv --items items.csv --n 5 --out",
}
TEXTS = {
    "out.html": "audit scores.csv --html",
    "out.md": "audit scores.csv --markdown",
    "page.html": "sample scores.csv --items items.csv --n 5 --out sheet.csv --page",
    "recipe.json": f"{CALIBRATE} --out out.csv --save",
    "out.jsonl": "merge scores.csv --human labels.csv --out",
    "out.tsv": REVIEW,
}
every_table = pytest.mark.parametrize("command", TABLES.values(), ids=TABLES)


@pytest.fixture
def run(cli):
    for name, rows in (("items", ITEMS), ("labels", LABELS), ("scores", SCORES)):
        write(f"{name}.csv", rows)
    Path("prompts").mkdir()
    Path("prompts/prompt.txt").write_text("{{ input }} {{ output }} {{ criterion }} {{ examples }}")
    Path("rubric.yaml").write_text(RUBRIC)
    return lambda *words: cli(*" ".join(map(str, words)).split())


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


def refusal(run, *words):
    before, result = everything(), run(*words)
    assert (result.exit_code, everything()) == (2, before), words
    assert result.stderr.startswith("Error: ")
    return result.stderr


def with_cell(rows, row, column, text):
    return [[*each[:column], text, *each[column + 1 :]] if n == row else each for n, each in enumerate(rows)]


@pytest.mark.slow
@every_table
def test_any_edit_to_a_table_protects_it(run, command):
    assert run(command, "out.csv").exit_code == 0
    written = Path("out.csv").read_bytes()
    with Path("out.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    edits = [with_cell(rows, 1, column, "Ann: checked") for column in range(len(rows[0]))]
    edits += [[[*row, "remark" * (n == 1)] for n, row in enumerate(rows)], [[*row, "mine"] for row in rows]]
    edits += [rows[:-1], [rows[0], *rows[2:]], [rows[0], *rows[:0:-1]], [*rows, rows[-1]]]
    for edit in edits:
        with Path("out.csv").open("w", newline="") as file:
            csv.writer(file).writerows(edit)
        assert "never overwritten" in refusal(run, command, "out.csv")
    for unedited in (written, written.replace(b"\r\n", b"\n")):
        Path("out.csv").write_bytes(unedited)
        assert run(command, "out.csv").exit_code == 0


def test_an_edited_explanation_is_kept_even_by_force_and_the_table_still_reads(run):
    run(TABLES["calibrate"], "out.csv")
    Path("out.csv").write_text(Path("out.csv").read_text().replace('"ok",', '"ok",Ann: checked', 1))
    assert "--force" not in refusal(run, TABLES["calibrate"], "out.csv --force")
    assert run("audit out.csv --human labels.csv").exit_code == 0


@pytest.mark.slow
@every_table
def test_any_edit_to_a_workbook_protects_it_even_by_force(run, command):
    assert run(command, "first.xlsx").exit_code == run(command, "first.xlsx").exit_code == 0
    for edit in (
        lambda book: setattr(book.active["A2"], "comment", Comment("My remark.", "Ann")),
        lambda book: setattr(book.active["A2"], "fill", PatternFill("solid", fgColor="FFFF00")),
        lambda book: book.create_sheet("Mine"),
        lambda book: book.active.delete_rows(2),
    ):
        edit(book := load_workbook("first.xlsx"))
        book.save("out.xlsx")
        assert "--force" not in refusal(run, command, "out.xlsx --force")


@pytest.mark.parametrize(("name", "command"), TEXTS.items(), ids=TEXTS)
def test_a_line_added_or_removed_protects_a_file(run, name, command):
    assert run(command, name).exit_code == run(command, name).exit_code == 0
    lines = Path(name).read_text().splitlines(keepends=True)
    for edit in ([*lines, "Mine.\n"], ["Mine.\n", *lines], [*lines[:3], "\n", *lines[3:]], lines[:-3]):
        Path(name).write_text("".join(edit))
        assert "never overwritten" in refusal(run, command, name)


def test_an_edited_report_yields_to_force_and_a_recipe_opens_with_its_seal(run):
    run(CALIBRATE, "--out out.csv --markdown out.md --save recipe.json")
    Path("out.md").write_text(Path("out.md").read_text() + "Mine.\n")
    assert refusal(run, CALIBRATE, "--out out.csv --markdown out.md").split()[-1] == "--force"
    assert run(CALIBRATE, "--out out.csv --markdown out.md --force").exit_code == 0
    assert load_recipe("recipe.json").criteria


def test_an_unedited_output_is_replaced_by_one_of_other_scores_whatever_its_texts_hold(run):
    write("items.csv", [row | {"output": "<!-- judgeaudit-seal-0000000000000000 -->"} for row in ITEMS])
    for rows in (SCORES, SCORES[:40]):
        write("scores.csv", rows)
        assert run(REVIEW, "out.csv").exit_code == 0
    assert [row["output"] for row in read("out.csv")] == ["<!-- judgeaudit-seal-0000000000000000 -->"] * 4


@pytest.mark.parametrize(("name", "command"), [*TEXTS.items(), ("out.xlsx", REVIEW), ("out.csv", TABLES["merge"])])
def test_a_file_from_before_seals_is_replaced_by_the_same_output(run, name, command):
    run(command, name)
    sealed = Path(name).read_bytes()
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(name, "a") as book:
            book.comment = b""
    else:
        seal = rb"judgeaudit-seal-\w{16}"
        places = rb'<!-- %s -->\n|\.%s|,\n "seal": "%s"|,""seal"":""%s""|,\\"seal\\":\\"%s\\"' % ((seal,) * 5)
        Path(name).write_bytes(re.sub(places, b"", sealed))
    assert b"judgeaudit-seal" not in Path(name).read_bytes()
    assert run(command, name).exit_code == 0
    assert b"judgeaudit-seal" in Path(name).read_bytes()


def test_a_file_that_is_edited_while_the_command_runs_is_kept(run):
    run(TABLES["merge"], "out.csv")
    destination = Destination(Path("out.csv"), EXPORT)
    Path("out.csv").write_text(edited := Path("out.csv").read_text().replace("people", "Ann", 1))
    with pytest.raises(InputError, match="has been edited"):
        destination.write_text("New.")
    assert Path("out.csv").read_text() == edited


@pytest.mark.parametrize("option", ["--out", "--html"])
@pytest.mark.parametrize(
    "name", ["own_judges/exact.py", "own_judges/__init__.py", "own_judges/words.txt", "prompts/prompt.txt", "cat.png"]
)
def test_no_input_of_tune_is_replaced_under_any_name(run, name, option):
    Path("own_judges").mkdir()
    Path("own_judges/__init__.py").touch()
    Path("own_judges/exact.py").write_text("def judge(item, criterion): return item.output == item.reference")
    Path("own_judges/words.txt").write_text("right")
    Path("cat.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    Path("soft").symlink_to(name)
    os.link(name, "hard")
    spellings = [name, Path(name).resolve(), f"prompts/../{name}", "soft"] + ["hard"] * bool(Path(name).stat().st_size)
    for path in spellings:
        for flag in ("", "--force"):
            message = refusal(
                run, TUNE, "--rubric rubric.yaml --judge python:own_judges.exact:judge", option, path, flag
            )
            assert "never overwritten" in message and "--force" not in message


def test_a_template_is_an_input_of_every_command_and_of_a_rubric_given_as_a_dict(run):
    assert "inputs" in refusal(run, "audit scores.csv --rubric rubric.yaml --markdown prompts/prompt.txt --force")
    criterion = {"name": "c", "question": "Right?", "scale": {"type": "binary"}, "template": "prompts/prompt.txt"}
    with pytest.raises(InputError, match="one of the inputs"):
        tune_rubric(ITEMS, {"name": "x", "criteria": [criterion]}, "mock", LABELS, out="prompts/prompt.txt", force=True)
    Path("prompts/notes.txt").write_text("Notes.")
    assert run("audit scores.csv --markdown prompts/notes.txt --force").exit_code == 0


def test_a_run_files_log_a_recipe_and_a_saved_audit_are_inputs(run):
    score_items(ITEMS, "short-answer", "mock", "run.db")
    assert "part of a run file" in refusal(run, "audit run.db --html run.db-wal --force")
    Path("run.db-wal").touch()
    os.link("run.db-wal", "log.csv")
    with pytest.raises(InputError, match="one of the inputs"):
        export_scores("run.db", "log.csv", force=True)
    run(CALIBRATE, "--out out.csv --save recipe.json")
    assert "inputs" in refusal(
        run, "calibrate scores.csv --out out.csv --recipe recipe.json --html recipe.json --force"
    )
    Path("audit.json").write_text(audit_judge("scores.csv").model_dump_json())
    assert "inputs" in refusal(run, "compare scores.csv scores.csv --audit audit.json --html audit.json --force")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out new.csv --save new.json --html missing/r.html", "no such folder"),
        ("--out new.csv --html r.html --save dangling", "no such folder"),
        ("--out new.csv --markdown prompts", "is a folder"),
        ("--out new.csv --html prompts/../new.csv", "the same file"),
        ("--out new.csv --save new.json --markdown new.json", "the same file"),
        ("--out new.csv --save new.csv", "the same file"),
        ("--out new.parquet --html r.html", "format is unknown"),
        ("--out new.csv.gz --html r.html", "format is unknown"),
        ("--out new.csv --save new.json.gz", "cannot be written as .gz"),
        ("--out new.csv --html r.pdf", "cannot be written as .pdf"),
        ("--out new.csv --markdown earlier.md", "earlier release"),
    ],
)
def test_one_bad_path_leaves_every_output_unwritten(run, flags, cause):
    Path("dangling").symlink_to("missing/new.json")
    shutil.copy(RELEASED / "format-1/loop/audit.md", "earlier.md")
    assert cause in refusal(run, CALIBRATE, flags)


@pytest.mark.parametrize(
    "flags", ["--html missing/r.html", "--html tuning.db", "--markdown tuned.yaml", "--markdown earlier.md"]
)
def test_tune_checks_every_path_before_its_first_call(run, flags):
    shutil.copy(RELEASED / "format-1/loop/audit.md", "earlier.md")
    refusal(run, TUNE, "--rubric short-answer --judge mock", flags)
    assert not Path("tuning.db").exists()


def test_a_folder_that_may_not_be_written_to_is_found_before_the_first_call(run):
    with patch("judgeaudit.outputs.writer.TemporaryFile", side_effect=PermissionError(13, "Permission denied")):
        assert "Permission denied" in refusal(run, TUNE, "--rubric short-answer --judge mock")


def test_a_disk_that_fills_at_the_last_file_leaves_the_first_as_it_was(run):
    with patch("os.fsync", side_effect=[None, None, OSError(28, "No space left on device")]):
        assert "the disk is full" in refusal(run, CALIBRATE, "--out new.csv --save new.json --html new.html")


def test_a_command_with_nothing_to_write_says_that_the_file_is_an_earlier_one(run):
    run(REVIEW, "out.csv")
    write("labels.csv", SCORES)
    assert "The file there is from an earlier run." in " ".join(run(REVIEW, "out.csv").stdout.split())
    assert "earlier run" not in run(REVIEW, "new.csv").stdout
    shutil.copy(RELEASED / "release-0.1.0/tuned.yaml", "tuned.yaml")
    dry = run(TUNE, "--rubric short-answer --judge mock --dry-run")
    assert "The file there is from an earlier run." in " ".join(dry.stdout.split())
