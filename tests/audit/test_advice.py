import pytest

from judgeaudit import AuditResult, audit_judge
from judgeaudit.advice import Command
from tests.support.tables import audit_one, codes, items, rows, write

# The cells are both pass, only the judge, only the people, and both fail.
OPEN = {
    "too_few_labels": (26, 4, 2, 28),
    "too_close_to_call": (40, 10, 10, 41),
    "too_few_failures": (47, 0, 0, 3),
    "too_few_groups": (26, 4, 2, 28),
    "no_labels": (0, 0, 0, 0),
}


def audited(code, unlabelled):
    pairs = [pair for pair, n in zip([(1, 1), (1, 0), (0, 1), (0, 0)], OPEN[code], strict=True) for _ in range(n)]
    judge = [score for score, _ in pairs] + [int(number % 4 > 0) for number in range(unlabelled)]
    groups = [f"g{number % 4}" for number in range(len(judge))]
    options = {"items": items([1] * len(judge), group=groups)} if code == "too_few_groups" else {}
    found = audit_one(judge, [label for _, label in pairs] or None, **options)
    assert code in codes(found)
    return found


@pytest.mark.parametrize("code", OPEN)
def test_it_says_when_it_asks_for_more_answers_than_are_left(code):
    assert "more than the 12 scored answers without a label" in audited(code, 12).next_step


@pytest.mark.parametrize("code", [code for code in OPEN if code != "no_labels"])
def test_it_says_when_none_are_left(code):
    assert "Every scored answer has a label already" in audited(code, 0).next_step


@pytest.mark.parametrize("code", ["no_labels", "too_few_groups"])
def test_it_asks_for_no_scoring_where_enough_are_left(code):
    assert "score new" not in audited(code, 100).next_step


def test_the_error_budget_says_so_too():
    assert "more than the 12 scored answers" in audited("no_labels", 12).budget.finding
    assert "score new" not in audited("no_labels", 100).budget.finding


def test_the_next_command_is_data_that_survives_saving():
    result = audit_judge(rows([0, 1] * 200), split="test")
    found = result.judges[0].criteria[0]
    assert found.next_command == result.choice.next_command == Command("sample", split="test")
    assert '`label_answers(split="test")`' in found.next_step
    assert AuditResult.model_validate_json(result.model_dump_json()) == result


def test_the_command_line_gets_the_same_command_and_words_it_with_flags(cli):
    choice = cli.json("audit", write("scores.csv", rows([0, 1] * 200)), "--split", "test")["choice"]
    assert choice["next_command"] == {"name": "sample", "arguments": [], "options": {"split": "test"}}
    assert "drawn by `judgeaudit sample --split test`, and pass them with --human." in choice["next_step"]
