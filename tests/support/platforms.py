"""What the makers of tests/inputs/importers/makers/ log to every platform, and how an audit of it comes out."""

import math
from datetime import datetime

from judgeaudit.evidence.build import Sources
from judgeaudit.inputs.options import ReadOptions
from tests.inputs.importers.makers.questions import QUESTIONS
from tests.support.tables import as_read

VOUCHED = ("--label", "raters=blind", "--label", "draw=random")
KEYS = {answer: key for key, _, _, answer in QUESTIONS}


def read(path, human=None, items=None, labels=None, columns=None):
    reading = ReadOptions(labels={"source:api": "skip"} if labels is None else labels, columns=columns or {})
    return as_read(Sources(path, human=human, items=items, reading=reading))


def by_question(scores, ratings, criterion="correct"):
    rows = (row for row in ratings.rows() if row.criterion == criterion)
    return {KEYS[scores.items[row.id].output]: row.status if math.isnan(row.value) else row.value for row in rows}


def assert_reads_the_review(path, has_tool_calls=True, has_sessions=True, records_failures=True):
    scores, labels = read(path)
    failure = {"moon": "error"} if records_failures else {}
    assert by_question(scores, scores.ratings) == {"legs": 1, "boil": 1, "kettle": 1} | failure
    assert by_question(scores, labels.ratings) == {"legs": 1, "boil": 0}
    assert scores.judge_names == ["stand-in"]
    items = {KEYS[item.output]: item for item in scores.items.values()}
    assert {key: item.input for key, item in items.items()} == {key: question for key, question, _, _ in QUESTIONS}
    times = [datetime.fromisoformat(items[key].fields["time"]) for key, *_ in QUESTIONS]
    assert times == sorted(set(times))
    assert all(time.tzinfo for time in times)
    if has_sessions:
        assert [items[key].group for key in ("legs", "boil", "moon")] == ["chat-1", "chat-1", None]
    if has_tool_calls:
        assert all(part in items["legs"].text("output") for part in ("look_up", "spider", "8 legs", "eight legs"))


def decision(cli, *arguments):
    """The verdict, its reasons' codes and the next step, of the one judge on its first criterion."""
    (judge,) = cli.json("audit", *arguments)["judges"]
    criterion = judge["criteria"][0]
    return criterion["verdict"], {reason["code"] for reason in criterion["reasons"]}, criterion["next_step"]
