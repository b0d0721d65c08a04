"""Every command that writes, against each kind of user's file and against a full disk."""

import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest
from openpyxl import load_workbook

from judgeaudit import audit_judge, export_scores, init_project, sample_for_labelling, score_items
from judgeaudit.api.demo import DemoResult
from tests.support.tables import read, write

FIRST_RELEASE = Path(__file__).parents[1] / "promises" / "format-1" / "loop"
WRITERS = {
    "export": (".csv", "export run.db --out {}"),
    "export a workbook": (".xlsx", "export run.db --out {}"),
    "export lines": (".jsonl", "export run.db --out {}"),
    "sample": (".csv", "sample run.db --n 9 --out {}"),
    "sample a workbook": (".xlsx", "sample run.db --n 9 --out {}"),
    "sample a page": (".html", "sample run.db --n 1 --out spare.tsv --page {}"),
    "audit a page": (".html", "audit run.db --html {}"),
    "audit a comment": (".md", "audit run.db --markdown {}"),
    "compare a page": (".html", "compare run.db run.db --html {}"),
    "compare a comment": (".md", "compare run.db run.db --markdown {}"),
    "demo": (".html", "demo --html {}"),
}
every_writer = pytest.mark.parametrize(("suffix", "command"), WRITERS.values(), ids=WRITERS)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A run, and in `work` each kind of file that no output may replace."""
    folder = tmp_path_factory.mktemp("project")
    with chdir(folder):
        init_project("work")
        score_items("work/items.csv", "work/rubric.yaml", "mock", "run.db", sample=9)
        shutil.copy("run.db", "work/another.db")
        Path("work/audit.json").write_text(audit_judge("run.db").model_dump_json())
        Path("work/tasks.json").write_text(json.dumps([{"data": {"id": "s01"}, "annotations": []}]))
        write("work/labels.jsonl", read("work/labels.csv"))
        for name in ("sheet.csv", "sheet.xlsx", "more-tabs.xlsx"):
            sample_for_labelling("run.db", 3, f"work/{name}")
        for name in ("added-to.csv", "typed-over.csv", "added-to.xlsx"):
            export_scores("run.db", f"work/{name}")
        write("work/sheet.csv", [row | {"correct": "pass" * (n == 2)} for n, row in enumerate(read("work/sheet.csv"))])
        write("work/added-to.csv", [row | {"human": "pass"} for row in read("work/added-to.csv")])
        write("work/typed-over.csv", [row | {"score": "fail"} for row in read("work/typed-over.csv")])
        edited("work/sheet.xlsx", lambda book: book.active.cell(2, book.active.max_column - 1, 3))
        edited("work/more-tabs.xlsx", lambda book: book.create_sheet("Mine").append(["id", "score"]))
        edited("work/added-to.xlsx", lambda book: book.create_sheet("Mine").append(["s01", "pass"]))
    return folder


def edited(path, edit):
    book = load_workbook(path)
    edit(book)
    book.save(path)


def quick_demo():
    """What the demo writes is a report like any other, and making the real one takes seconds."""
    return DemoResult(**dict(audit_judge("run.db")), mended=[])


@pytest.fixture
def run(cli, project):
    shutil.copytree(project, ".", dirs_exist_ok=True)
    with patch("judgeaudit.api.demo.run_demo", quick_demo), patch("judgeaudit.cli.command.Call.show"):
        yield lambda command, path, *flags: cli(*command.format(path).split(), *flags)


@every_writer
def test_no_users_file_is_replaced_even_by_force(run, suffix, command):
    files = sorted(Path("work").iterdir())
    assert len(files) == 13
    # A report takes any name. The other outputs go by their suffix, which a file of the wrong kind may have too.
    takes_any_name = "--html" in command or "--markdown" in command
    targets = [path for path in [*files, Path("run.db")] if takes_any_name or path.suffix == suffix]
    for target in [*targets, Path(shutil.copy("run.db", f"misnamed{suffix}"))]:
        before, refused = target.read_bytes(), run(command, target, "--force")
        assert (refused.exit_code, target.read_bytes()) == (2, before), target
        assert "never overwritten" in refused.stderr


@every_writer
def test_a_file_of_no_known_kind_waits_for_the_flag_that_is_offered(run, suffix, command):
    (path := Path(f"notes{suffix}")).write_text("Ask about the second batch.\n")
    refused = run(command, path)
    assert (refused.exit_code, path.read_text()) == (2, "Ask about the second batch.\n")
    assert run(command, path, refused.stderr.split()[-1]).exit_code == 0
    assert b"second batch" not in path.read_bytes()


@every_writer
def test_an_empty_file_and_an_earlier_output_need_no_flag(run, suffix, command):
    (path := Path(f"out{suffix}")).touch(mode=0o600)
    (link := Path(f"link{suffix}")).symlink_to(path)
    with path.open("rb") as held_open:
        assert run(command, path).exit_code == 0
        assert len(held_open.read()) == path.stat().st_size > 0
    os.utime(path, (0, 0))
    assert run(command, link).exit_code == 0
    assert (link.is_symlink(), path.stat().st_mtime > 0, path.stat().st_mode & 0o777) == (True, True, 0o600)


@contextmanager
def a_full_disk(room):
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@every_writer
def test_a_full_disk_leaves_the_old_file_whole(run, suffix, command):
    path = Path(f"out{suffix}")
    assert run(command, path).exit_code == 0
    before, files = path.read_bytes(), sorted(Path().iterdir())
    with a_full_disk(len(before) // 2):
        failed = run(command, path)
    assert (failed.exit_code, path.read_bytes(), sorted(Path().iterdir())) == (2, before, files)
    assert f"{path}: this cannot be written" in failed.stderr
    assert "the disk is full. The file that was there is intact." in failed.stderr


@pytest.mark.parametrize(
    "command",
    [
        "reread run.db",
        "score work/items.csv --rubric work/rubric.yaml --judge mock --run run.db",
        "probe work/items.csv --rubric work/rubric.yaml --judge mock --run run.db",
        "batch write work/items.csv --rubric work/rubric.yaml --judge openai:m --run run.db --out requests",
        "audit run.db",
        "export run.db --out out.csv",
    ],
)
def test_a_full_disk_is_not_taken_for_a_damaged_run_file(run, command):
    before = Path("run.db").read_bytes()
    with a_full_disk(512):
        run("reread {}", "run.db")  # this leaves a log behind, for which even a reader needs room
        failed = run(command, None)
    assert failed.exit_code and Path("run.db").read_bytes() == before
    assert "the disk is full" in failed.stderr and "The run file is intact" in failed.stderr
    assert "--" not in failed.stderr and "Restore" not in failed.stderr
    assert run(command, None).exit_code == 0


def test_a_damaged_run_file_is_not_called_intact(run):
    whole = Path("run.db").read_bytes()
    Path("run.db").write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))
    message = run("audit {}", "run.db").stderr
    assert "Restore it" in message and "intact" not in message and "disk is full" not in message


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("command", ["audit run.db --json", "audit run.db", "rubrics short-answer"])
def test_standard_output_on_a_full_disk_is_explained(run, command):
    with Path("/dev/full").open("w") as full:
        arguments = [sys.executable, "-m", "judgeaudit", *command.split()]
        failed = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (failed.returncode, failed.stderr.count("\n")) == (2, 1)
    assert "the disk is full" in failed.stderr


def test_init_and_a_batch_write_all_of_their_files_or_none(run):
    with a_full_disk(max(path.stat().st_size for path in Path("work").glob("items.csv")) - 1):
        assert "cannot be written" in run("init {}", "new").stderr
    assert list(Path("new").iterdir()) == []
    command = "batch write work/items.csv --rubric work/rubric.yaml --judge openai:m --run batch.db --out {}"
    with patch("os.fsync", side_effect=OSError(28, "No space left on device")):
        assert "cannot be written (No space" in run(command, "requests").stderr
    assert list(Path("requests").iterdir()) == []
    assert run(command, "requests").exit_code == 0


@pytest.mark.parametrize(
    "command",
    [
        "init {}",
        "reread {}/labels.csv",
        "score work/items.csv --rubric work/rubric.yaml --judge mock --run {}/labels.csv",
    ],
)
def test_the_other_commands_that_write_leave_labels_alone(run, command):
    before = Path("work/labels.csv").read_bytes()
    assert (run(command, "work").exit_code, Path("work/labels.csv").read_bytes()) == (2, before)


@pytest.mark.slow
def test_a_kill_leaves_the_old_file_whole(run):
    run("export run.db --out {}", "out.csv")
    before = Path("out.csv").read_bytes()
    code = (
        "import os, judgeaudit; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "judgeaudit.export_scores('run.db', 'out.csv')"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert Path("out.csv").read_bytes() == before


@pytest.mark.slow
def test_a_report_goes_to_a_device_or_after_what_a_log_holds(run):
    assert run("audit run.db --markdown {}", os.devnull).exit_code == 0
    assert Path(os.devnull).is_char_device()
    Path("log.txt").write_text("Earlier.\n")
    with Path("log.txt").open("a") as log:
        command = [sys.executable, "-m", "judgeaudit", "audit", "run.db", "--markdown", "/dev/stdout", "--brief"]
        subprocess.run(command, stdout=log, check=True)
    assert Path("log.txt").read_text().startswith("Earlier.\n## Can the judge be trusted")


@pytest.mark.parametrize(
    ("command", "stored"),
    [
        ("export run.db --out {}", "scores.csv"),
        ("sample run.db --n 9 --out {}", "unfilled.csv"),
        ("audit run.db --html {}", "audit.html"),
        ("audit run.db --markdown {}", "audit.md"),
        ("compare run.db run.db --markdown {}", "comparison.md"),
    ],
)
def test_what_the_first_release_wrote_of_other_scores_waits_for_the_flag_that_is_offered(run, command, stored):
    refused = run(command, shutil.copy(FIRST_RELEASE / stored, stored))
    assert (refused.exit_code, Path(stored).read_bytes()) == (2, (FIRST_RELEASE / stored).read_bytes())
    assert "earlier release" in refused.stderr
    assert run(command, stored, refused.stderr.split()[-1]).exit_code == 0
