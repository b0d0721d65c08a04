"""A withheld verdict is no dead end: doing what its next step says leads to a verdict."""

import random

import pytest

from judgeaudit import ReadOptions, audit_judge, export_scores, sample_for_labelling, score_items
from tests.support.tables import read

_chance = random.Random(3)
GOOD = [_chance.random() < 0.7 for _ in range(900)]
ITEMS = [
    {"id": f"a{n}", "input": f"q{n}", "output": "right" if good else "wrong", "group": n // 15, "topic": "ab"[n % 2]}
    for n, good in enumerate(GOOD)
]
LABELS = [{"id": item["id"], "score": good} for item, good in zip(ITEMS, GOOD, strict=True)]
SCORES = [row | {"score": row["score"] != (n % 29 == 7)} for n, row in enumerate(LABELS)]
RANDOM = _chance.sample(LABELS, 300)
JUDGE = f"python:{__name__}:flawless"


def flawless(item, criterion):
    return {"score": item.output == "right"}


def rubric(question="Is it right?", **keys):
    return {"name": "r", "criteria": [{"name": "score", "question": question, "scale": {"type": "binary"}, **keys}]}


def audited(scores, labels, **options):
    return audit_judge(scores, labels, **{"items": ITEMS, "examples": 0} | options).judges[0].criteria[0]


def withheld(code, *arguments, **options):
    found = audited(*arguments, **options)
    assert (found.verdict, found.reasons[0].code) == ("inconclusive", code)
    return found


def sheet(scores, n, **options):
    rows = sample_for_labelling(scores, n, items=ITEMS, **options).to_rows()
    return [row | {"score": "pass" if row["output"] == "right" else "fail"} for row in rows]


@pytest.mark.parametrize(
    ("code", "labels"),
    [
        ("no_labels", []),
        ("too_few_failures", RANDOM[:25]),
        ("too_few_labels", RANDOM[:45]),
        ("too_few_groups", LABELS[:75]),
        ("labels_cover_part", [row for row in RANDOM if int(row["id"][1:]) % 2]),
    ],
)
def test_drawing_the_labels_that_it_asks_for(code, labels):
    found, tables = withheld(code, SCORES, labels or None), [labels] if labels else []
    for _ in range(4):
        if found.verdict == "inconclusive":
            assert found.next_command.name == "sample"
            asked = found.labels_needed.count if found.labels_needed and found.labels_needed.kind == "any" else 100
            tables.append(sheet(SCORES, asked, human=tuple(tables) or None, seed=len(tables)))
            found = audited(SCORES, tuple(tables))
    assert found.verdict == "trust"


@pytest.mark.parametrize(
    ("code", "labels", "options"),
    [
        ("labels_not_blind", [row | {"blind": False} for row in RANDOM], {}),
        ("labels_handpicked", RANDOM, {"label_design": "handpicked"}),
    ],
)
def test_starting_again_with_a_blind_random_sheet(code, labels, options):
    assert withheld(code, SCORES, labels, **options).next_command.name == "sample"
    assert audited(SCORES, sheet(SCORES, 300)).verdict == "trust"


def test_labelling_until_another_label_turns_up():
    asked = rubric(scale={"type": "nominal", "labels": ["right", "wrong", "odd"]})
    rows = [{"id": item["id"], "score": item["output"]} for item in ITEMS]
    found = withheld("one_class", rows, [row for row in rows if row["score"] == "right"][:9:3], rubric=asked)
    assert found.next_command.name == "sample"
    assert audited(rows, rows[::3], rubric=asked).verdict == "trust"


def test_labelling_the_rows_that_were_passed_over():
    filled = sheet(SCORES, 300)
    withheld("labels_passed_over", SCORES, [row | {"score": ""} if n % 4 == 1 else row for n, row in enumerate(filled)])
    assert audited(SCORES, filled).verdict == "trust"


def test_saying_that_the_question_was_only_reworded():
    filled, reworded = sheet(SCORES, 300, rubric=rubric()), rubric("Is this right?")
    assert "same_question=True" in withheld("labels_other_question", SCORES, filled, rubric=reworded).next_step
    assert audited(SCORES, filled, rubric=reworded, reading=ReadOptions(same_question=True)).verdict == "trust"


def test_removing_the_labels_of_changed_answers():
    copied = [row | {"output": ITEMS[int(row["id"][1:])]["output"]} for row in RANDOM]
    withheld("labels_other_answer", SCORES, [row | {"output": "other"} for row in copied[:9]] + copied[9:])
    assert audited(SCORES, copied[9:]).verdict == "trust"


def test_scoring_again_what_failed():
    failed = [row | {"score": None} if n % 7 == 0 else row for n, row in enumerate(SCORES)]
    assert withheld("too_many_failed", failed, RANDOM).next_command.name == "score"
    assert audited(SCORES, RANDOM).verdict == "trust"


def test_accepting_that_people_decide_the_rest():
    shy = [row if n % 5 < 2 else row | {"score": "abstained"} for n, row in enumerate(SCORES)]
    assert "gates.share" in withheld("too_few_decided", shy, LABELS).next_step
    assert audited(shy, LABELS, rubric=rubric(gates={"share": 0.3})).verdict == "trust"


def test_setting_a_gate_that_is_enough():
    close = withheld("too_close_to_call", SCORES, LABELS, rubric=rubric(gates={"kappa": 0.915}))
    assert '"gates"' in close.next_step
    assert audited(SCORES, LABELS, rubric=rubric(gates={"kappa": 0.8})).verdict == "trust"


def test_taking_the_verdict_from_the_test_half():
    assert 'split="test"' in withheld("tune_half", SCORES, LABELS, split="tune").next_step
    assert audited(SCORES, LABELS, split="test").verdict == "trust"


def test_labelling_new_answers_once_the_test_half_is_spent():
    rivals = [row | {"judge": f"j{number}"} for number in range(41) for row in SCORES[:200]]
    withheld("test_half_spent", rivals, LABELS[:200], split="test", judge="j0")
    assert audited(SCORES[200:], LABELS[200:], split="test").verdict == "trust"


def test_auditing_the_whole_export(tmp_path):
    export_scores(score_items(ITEMS[:450], rubric(), JUDGE, tmp_path / "run.db"), export := tmp_path / "export.csv")
    withheld("scores_removed", [row for n, row in enumerate(read(export)) if n % 4], LABELS[:450])
    assert audited(export, LABELS[:450]).verdict == "trust"
