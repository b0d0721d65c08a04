"""python -m benchmarks.fuzz reply|csv|jsonl|yaml -max_total_time=30: coverage-guided fuzzing. Needs atheris."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["judgeaudit"]):
    from judgeaudit.core.scale import Binary, Ordinal, Pairwise
    from judgeaudit.errors import InputError
    from judgeaudit.inputs.implied_rubric import infer_rubric
    from judgeaudit.inputs.items import items_of
    from judgeaudit.inputs.options import ReadOptions
    from judgeaudit.inputs.ratings import read_ratings
    from judgeaudit.inputs.rubrics import load_rubric
    from judgeaudit.inputs.table_source import read_table
    from judgeaudit.judging.reply import read_reply

SEEDS = {
    "reply": b'[THINK]Score: 2[/THINK]1. Not "Score: 5".\n2. A 4.\n```json\n{"explanation": "Fine", "score": 4}\n```',
    "csv": b'id;criterion;score;repeat;order;latency;input\na;q;pass;1;AB;0,5;"[{""role"": ""u""}]"\n',
    "jsonl": b'{"id": 1, "score": 1, "input": [{"role": "user", "content": "q"}], "token_logprobs": [-1]}\n',
    "yaml": b"name: r\ncriteria:\n- &a {name: q, question: Q, scale: {type: ordinal, min: 1, max: 5}, pass_at: 4}\n",
}


def try_reply(data):
    reply, _, shown = data.decode(errors="replace").partition("\0")
    for scale in (Binary(), Pairwise(), Ordinal(min=1, max=5)):
        for pattern in (None, r"(\d|pass|A)"):
            status, value, _ = read_reply(reply, scale, shown, pattern)
            assert value in scale.values if status == "ok" else value is None
    # Whatever stands in thoughts that are closed, it is not the score.
    assert read_reply(f"<think>{reply}\n</think>\n4", Ordinal(min=1, max=5)).value in (4, None)


def try_file(path, data):
    path.write_bytes(data)
    options = ReadOptions()
    with suppress(InputError):
        if path.suffix == ".yaml":
            load_rubric(path).model_dump_json()
            return
        table = read_table(path, "scores", options)
        for item in items_of(table).values():
            item.model_dump_json()
        read_ratings(table, infer_rubric(table, None, options), options)


if __name__ == "__main__":
    kind, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        (corpus := Path(folder, "corpus")).mkdir()
        (corpus / "seed").write_bytes(SEEDS[kind])
        target = try_reply if kind == "reply" else lambda data: try_file(Path(folder, f"any.{kind}"), data)
        atheris.Setup([sys.argv[0], str(corpus), *flags], target)
        atheris.Fuzz()
