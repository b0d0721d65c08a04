"""Parquet and gzip files give what the plain file would, within the same limits."""

import base64
import gzip
import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from judgeaudit import InputError, ReadOptions, audit_judge
from judgeaudit.inputs import limits
from judgeaudit.inputs.corpus import read_corpus
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.items import read_items, read_pairs
from judgeaudit.inputs.table_source import read_table
from judgeaudit.inputs.text import UTF8
from tests.support.tables import rows, write

PLAIN = ReadOptions()
EXPORTS = Path(__file__).parent / "importers"
VERDICTS = ["pass", "fail", "pass"] * 10
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(90))
SAVERS = {
    "t.csv.gz": lambda frame, path: frame.to_csv(path),
    "t.TSV.GZ": lambda frame, path: frame.to_csv(path, sep="\t", compression="gzip"),
    "t.json.gz": lambda frame, path: frame.to_json(path, orient="records"),
    "t.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "t.parquet.gzip": lambda frame, path: frame.to_parquet(path, compression="gzip", row_group_size=7),
    "polars.parquet": lambda frame, path: pl.from_pandas(frame).write_parquet(path),
}


def saved(folder, name, records):
    SAVERS[name](pd.DataFrame(records), folder / name)
    return folder / name


def parquet(folder, **columns):
    pq.write_table(pa.table(columns), folder / "t.parquet")
    return folder / "t.parquet"


@pytest.mark.parametrize("name", SAVERS)
def test_scores_and_labels_give_the_same_audit(tmp_path, name):
    other = rows(["fail", *VERDICTS[1:]])
    path = saved(tmp_path, name, rows(VERDICTS))
    expected = audit_judge(rows(VERDICTS), other).judges[0].criteria[0].agreement
    assert audit_judge(path, other).judges[0].criteria[0].agreement == expected
    assert read_any_table(path, "human", PLAIN).texts("score") == VERDICTS


@pytest.mark.parametrize("name", ["t.csv.gz", "t.parquet"])
def test_items_pairs_and_corpora_are_read(tmp_path, name):
    records = [{"id": "a", "output": "Tromsø\nis far", "changed": "Near"}]
    path = saved(tmp_path, name, records)
    items = read_items(path, PLAIN)
    assert items == read_items(records, PLAIN)
    assert read_pairs(path, items, {"output"}, PLAIN) == read_pairs(records, items, {"output"}, PLAIN)
    assert [texts for _, texts in read_corpus(path, ["output"], UTF8)] == [["Tromsø\nis far"]]


def test_a_gzipped_text_is_a_corpus_of_lines(tmp_path):
    (path := tmp_path / "c.txt.gz").write_bytes(gzip.compress(b'One, "two\n\nthree\n'))
    assert list(read_corpus(path, ["text"], UTF8)) == [(1, ['One, "two']), (3, ["three"])]


@pytest.mark.parametrize(
    "name",
    ["platform_files/mlflow.jsonl", "platform_files/ragas.csv", "files/promptfoo.json", "files/label-studio.json"],
)
def test_a_gzipped_export_is_recognised(tmp_path, name):
    (path := tmp_path / f"{Path(name).name}.gz").write_bytes(gzip.compress((EXPORTS / name).read_bytes()))
    assert read_any_table(path, "items", PLAIN).columns == read_any_table(EXPORTS / name, "items", PLAIN).columns


def test_a_ragas_frame_is_recognised_as_parquet(tmp_path):
    plain = EXPORTS / "platform_files/ragas.json"
    pd.read_json(plain).to_parquet(path := tmp_path / "ragas.parquet")
    assert read_any_table(path, "items", PLAIN).columns == read_any_table(plain, "items", PLAIN).columns


def test_parquets_types_are_read_as_json_has_them(tmp_path):
    given = {
        "time": ([datetime(2026, 3, 1, 9, 30, tzinfo=UTC)], None, "2026-03-01T09:30:00+00:00"),
        "day": ([date(2026, 3, 1)], None, "2026-03-01"),
        "latency": ([timedelta(seconds=1.5)], None, 1.5),
        "cost": ([Decimal("0.250")], None, 0.25),
        "long": ([Decimal(2**70 + 1)], None, 2**70 + 1),
        "narrow": ([[0.7, 1e-9]], pa.list_(pa.float32()), [0.7, 1e-9]),
        "nan": ([float("nan")], None, None),
        "kind": (["a"], pa.dictionary(pa.int8(), pa.string()), "a"),
        "map": ([[("k", 1)]], pa.map_(pa.string(), pa.int64()), {"k": 1}),
        "answer": ([{"name": "Ann", "age": None}], None, {"name": "Ann", "age": None}),
        "uuid": ([UUID(int=5).bytes], pa.uuid(), str(UUID(int=5))),
        "bytes": (["é".encode()], None, "é"),
    }
    path = parquet(tmp_path, **{name: pa.array(cells, kind) for name, (cells, kind, _) in given.items()})
    assert read_table(path, "items", PLAIN).columns == {name: [cell] for name, (*_, cell) in given.items()}


def test_a_trace_gains_no_keys_from_its_other_messages(tmp_path):
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    trace = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "dry"}]
    records = [{"id": "a", "output": trace, "context": ["One.", "Two."]}]
    assert read_items(saved(tmp_path, "t.parquet", records), PLAIN) == read_items(records, PLAIN)


@pytest.mark.parametrize("index", [pd.RangeIndex(5, 9, 2, name="id"), pd.Index(["5", "7"], name="id")])
def test_a_named_index_is_a_column(tmp_path, index):
    pd.DataFrame({"score": [1, 0]}, index=index).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path, "scores", PLAIN).ids() == ["5", "7"]


def test_an_unnamed_index_is_no_criterion(tmp_path):
    pd.DataFrame({"id": list("abc"), "good": [1, 0, 1]}, index=[9, 2, 4]).to_parquet(path := tmp_path / "t.parquet")
    assert list(read_table(path, "scores", PLAIN).columns) == ["id", "good"]


def test_a_hugging_face_image_is_shown(tmp_path):
    (tmp_path / "b.png").write_bytes(PNG)
    images = [{"bytes": PNG, "path": None}, {"bytes": None, "path": "b.png"}, {"bytes": b"RIFF", "path": "a.wav"}]
    path = parquet(tmp_path, id=list("abc"), image=images)
    items = read_items(path, ReadOptions(columns={"context": "image"})).values()
    assert [[base64.b64decode(image.data) for image in item.images] for item in items] == [[PNG], [PNG], []]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.json.gz", "t.jsonl.gz", "t.parquet"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data[:30] + bytes(40) + data[70:], bytes.hex])
def test_a_damaged_file_is_refused_whole(tmp_path, capfd, name, damage):
    path = saved(tmp_path, name, rows(VERDICTS * 20))
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged if isinstance(damaged, bytes) else damaged.encode())
    with pytest.raises(InputError, match="cut short or damaged"):
        read_any_table(path, "human", PLAIN)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "remedy"), [("t.csv", r"end its name in \.gz"), ("t.xlsx.gz", "Unpack it"), ("t.tar.gz", "Unpack it")]
)
def test_other_packed_files_are_named_for_what_they_are(tmp_path, name, remedy):
    (tmp_path / name).write_bytes(gzip.compress(b"id,score\na,1\n"))
    with pytest.raises(InputError, match=remedy):
        read_any_table(tmp_path / name, "human", PLAIN)


def test_a_json_files_lower_limit_holds_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr("judgeaudit.inputs.text.MAX_JSON_BYTES", 10**6)
    (path := tmp_path / "t.json.gz").write_bytes(gzip.compress(json.dumps(rows(VERDICTS * 2000)).encode()))
    with pytest.raises(InputError, match=r"unpacks past the limit of 1 MB\. Split it"):
        read_any_table(path, "human", PLAIN)


def test_a_prompt_in_every_row_is_no_bomb(tmp_path):
    prompt = random.Random(0).randbytes(4000).hex()
    path = parquet(tmp_path, id=range(1500), input=[prompt] * 1500)
    assert 1500 * len(prompt) > limits.MAX_EXPANSION * path.stat().st_size
    assert read_table(path, "items", PLAIN).texts("input") == [prompt] * 1500


def zeros(path, megabytes=3000):
    path.write_bytes(gzip.compress(b"0" * 10**7) * (megabytes // 10))


def many_rows(path):
    with pq.ParquetWriter(path, (table := pa.table({"id": pa.nulls(10**7, pa.int8())})).schema) as writer:
        for _ in range(5):
            writer.write_table(table)


def repeated_string(path):
    column = pa.DictionaryArray.from_arrays(pa.array([0] * 5000, pa.int32()), ["x" * 9 * 10**6])
    pq.write_table(pa.table({"id": column}), path, store_schema=False, compression="zstd")


def huge_page(path):
    pq.write_table(pa.table({"id": ["x" * 3 * 10**8]}), path, compression="zstd", write_statistics=False)


def long_list(path):
    pq.write_table(pa.table({"id": pa.ListArray.from_arrays([0, 10**8], pa.nulls(10**8))}), path)


READ_UNDER_A_CAP = """
import os, resource, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from judgeaudit import InputError, ReadOptions
from judgeaudit.inputs.importers import read_any_table
try:
    read_any_table(sys.argv[1], "items", ReadOptions())
except InputError as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
@pytest.mark.parametrize(
    ("name", "make"),
    [
        *((name, zeros) for name in ("t.csv.gz", "t.json.gz", "t.jsonl.gz")),
        ("one-line.csv.gz", lambda path: zeros(path, 240)),
        *(("t.parquet", make) for make in (many_rows, repeated_string, huge_page, long_list)),
    ],
)
def test_a_small_file_that_unpacks_too_far_is_refused_in_little_memory(tmp_path, name, make):
    make(path := tmp_path / name)
    assert path.stat().st_size < 4 * 10**6
    done = subprocess.run([sys.executable, "-c", READ_UNDER_A_CAP, path], capture_output=True, text=True, check=True)
    assert "past the limit" in done.stdout
    assert done.stderr == ""


@pytest.mark.parametrize("name", ["out.parquet", "out.csv.gz"])
def test_no_plain_table_is_written_under_a_packed_name(cli, name):
    write("items.csv", [{"id": "a", "input": "Why?", "output": "So."}])
    Path("r.yaml").write_text("name: r\ncriteria: [{name: good, question: 'Good?', scale: {type: binary}}]")
    assert cli("score", "items.csv", "--rubric", "r.yaml", "--judge", "mock", "--run", "run.db").exit_code == 0
    result = cli("export", "run.db", "--out", name)
    assert (result.exit_code, ".csv" in result.stderr.replace(name, ""), Path(name).exists()) == (2, True, False)
