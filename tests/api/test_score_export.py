import csv

import pytest

from judgeaudit.api.run_file import export_scores
from judgeaudit.api.score import score_items
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.table_source import read_table
from judgeaudit.store.read import read_run

IDS = ["=1+1", "+a", "-1", "@b", "007", 'say "서울",\nnow']
SCALES = [
    {"type": "binary"},
    {"type": "pairwise"},
    {"type": "ordinal", "min": -2, "max": 2},
    {"type": "continuous", "min": -1, "max": 1},
    {"type": "nominal", "labels": ["=x", "-y"]},
]


@pytest.fixture
def run(tmp_path):
    rubric = {"name": "r", "criteria": [{"name": s["type"], "question": "?", "scale": s} for s in SCALES]}
    items = [{"id": each, "output": each, "output_a": each, "output_b": "b"} for each in IDS]
    score_items(items, rubric, "mock:noise=0.3,fail_rate=0.2", tmp_path / "run.db", name="=judge", repeats=2)
    return tmp_path / "run.db"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
def test_an_export_reads_back_as_the_same_ratings(run, suffix):
    export_scores(run, out := run.with_suffix(suffix))
    scores = read_run(run)
    ratings = read_ratings(read_table(out, "scores", ReadOptions()), scores.rubric, ReadOptions()).ratings
    assert set(ratings.status) == {"ok", "unparsed"}
    assert list(map(repr, ratings.rows())) == list(map(repr, scores.ratings.rows()))


def test_no_text_in_a_csv_starts_a_formula(run):
    export_scores(run, out := run.with_suffix(".csv"))
    with out.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    cells = {cell for row in rows for key, cell in row.items() if key != "score" or row["criterion"] == "nominal"}
    assert " =1+1" in cells and not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_a_run_file_is_never_overwritten(run):
    run = run.rename(run.with_suffix(".csv"))
    before = run.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        export_scores(run, run)
    assert run.read_bytes() == before


@pytest.mark.parametrize(("name", "message"), [("x.pdf", "format"), ("absent/x.csv", "cannot be written")])
def test_a_bad_destination_is_refused(run, name, message):
    with pytest.raises(InputError, match=message):
        export_scores(run, run.parent / name)
