"""Streams made by dealing public data, with its real judges' verdicts, into periods."""

import json
import random

import pytest

from judgeaudit import monitor_judge
from tests.support.tables import read


def tables(folder):
    items = [json.loads(line) for line in (folder / "items.jsonl").read_text(encoding="utf-8").splitlines()]
    return items, read(folder / "judge.csv"), read(folder / "human.csv")


def watch(folder, week_of, judge_in):
    items, scores, labels = tables(folder)
    return monitor_judge(
        [row for row in scores if row["id"] in week_of and row["judge"] == judge_in(week_of[row["id"]])],
        [row for row in labels if row["id"] in week_of],
        items=[item | {"week": week_of[item["id"]]} for item in items if item["id"] in week_of],
        rubric=folder / "rubric.yaml",
        period="week",
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_swap_for_a_worse_judge_is_an_alarm_on_agreement(shared_data, seed):
    scores = read(shared_data / "llmbar" / "judge.csv")
    good, worse = "GPT-4/Vanilla", "ChatGPT/Vanilla"
    ids = sorted(set.intersection(*({row["id"] for row in scores if row["judge"] == each} for each in (good, worse))))
    random.Random(seed).shuffle(ids)
    week_of = {each: 1 + position % 12 for position, each in enumerate(ids)}
    result = watch(shared_data / "llmbar", week_of, lambda week: good if week < 7 else worse)
    alarm = result.standing[0]
    assert (alarm.kind, alarm.since) == ("agreement", "7")
    assert f"In 7 the judge's name went from {good} to {worse}." in alarm.cause
    assert min(int(each.period) for each in result.alarms) in (7, 8)


@pytest.mark.parametrize("seed", range(3))
def test_fewer_right_answers_are_not_blamed_on_gpt_4(shared_data, seed):
    """Each of 16 weeks has 120 answers: 85% right by the raters' majority at first, and 55% from the ninth."""
    votes = {}
    for row in read(shared_data / "nq301" / "human.csv"):
        votes.setdefault(row["id"], []).append(int(row["score"]))
    ids = random.Random(seed).sample(sorted(votes), len(votes))
    right, wrong = (
        [each for each in ids if (2 * sum(votes[each]) > len(votes[each])) == side] for side in (True, False)
    )
    week_of = {
        (right if position < (102 if week < 9 else 66) else wrong).pop(): week
        for week in range(1, 17)
        for position in range(120)
    }
    result = watch(shared_data / "nq301", week_of, lambda week: "gpt-4")
    assert {alarm.kind for alarm in result.alarms} == {"score"}
    assert "the answers really did change" in result.standing[0].cause
