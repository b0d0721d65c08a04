"""A folder of logs, a judge at a loopback server, and a rater, for tests of a whole project."""

import json
import re
import shlex
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx

from judgeaudit import load_rubric
from tests.support.server import scored, serving

JUDGE = "openai:gpt-4o-mini"
RUBRIC = """name: sums
criteria:
  - name: correct
    question: Is the sum right?
    scale: {type: binary}
"""
PROJECT = f"""items = "logs.jsonl"
rubric = "rubric.yaml"
judge = "{JUDGE}"
run = "run.db"
human = "labels.csv"
sheet = "sheet.csv"
column = ["items.input=question", "items.output=answer"]
"""


def logs(stop, start=0):
    """Sums, of which one in four is answered wrongly."""
    return [
        {"question": f"What is {n} + {n}?", "answer": f"{n} + {n} makes {2 * n + (n % 4 == 0)}."}
        for n in range(1000 + start, 1000 + stop)
    ]


def truth(text):
    first, second, total = map(int, re.findall(r"(\d+) \+ (\d+) makes (\d+)", text)[-1])
    return "pass" if first + second == total else "fail"


def append(path, records):
    with Path(path).open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def edit(path, old, new):
    text = Path(path).read_text(encoding="utf-8")
    assert old in text
    Path(path).write_text(text.replace(old, new), encoding="utf-8")


@contextmanager
def a_right_judge(monkeypatch):
    with serving(lambda request: scored(truth(request.prompt))) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-test")
        monkeypatch.delenv("JUDGEAUDIT_JUDGE", raising=False)
        yield server


@contextmanager
def a_rater(answers):
    """While this lasts, `label` has this many more answers labelled, and is then stopped as by Ctrl-C."""

    def rate(address):
        names = {each.name for each in load_rubric("rubric.yaml").criteria}
        columns = names if len(names) > 1 else {"score"}
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as page:
            left, total = answers, page.get("state").json()["total"]
            for start in range(0, total, 50):
                rows = page.get("rows", params={"start": start, "count": 50}).raise_for_status().json()["rows"]
                state = page.get("state").json()
                for number, row in enumerate(rows, start):
                    given = state["labels"].get(str(number), {"scores": {}})["scores"]
                    if left and columns - given.keys() and number not in state["closed"]:
                        for column in columns - given.keys():
                            label = {"row": number, "column": column, "label": truth(json.dumps(row))}
                            page.post("label", json=label).raise_for_status()
                        left -= 1
                if not left:
                    break
        raise KeyboardInterrupt

    with patch("judgeaudit.api.label.webbrowser", SimpleNamespace(open=rate)):
        yield


def follow(cli, most=12):
    """Run what `status` prints until that is the audit. Return the commands that were run, and the last status."""
    lines = []
    for _ in range(most):
        status = cli.json("status")
        lines.append(status["next"])
        with a_rater(30):
            result = cli(*shlex.split(status["next"])[1:])
        assert result.exit_code == 0, result.stderr
        if status["next"] == "judgeaudit audit":
            return lines, status
    raise AssertionError(lines)


def snapshot(folder="."):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*")}
