"""A saved audit vouches only for the judge and the kind of answers that it covered."""

from pathlib import Path

import numpy as np
import pytest

from judgeaudit import audit_judge, compare_systems, probe_judge, score_items
from tests.support.tables import items, rows, rubric, write

CASE, IS_NEW = np.divmod(np.arange(800), 2)
GOOD = np.where(IS_NEW, CASE % 5 > 0, CASE % 2 > 0)
WORDS, IS_EASY = np.where(GOOD, "pass", "fail"), CASE < 200
COLUMNS = {"system": np.where(IS_NEW, "B", "A"), "case": CASE, "topic": np.where(IS_EASY, "easy", "hard")}
ITEMS = items([50] * 800, **COLUMNS)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(scores=None, labels=None, **options):
    audit = audit_judge(scores or rows(WORDS), labels or rows(WORDS), **{"items": ITEMS} | options)
    assert audit.verdict == "trust"
    Path("audit.json").write_text(audit.model_dump_json())
    return "audit.json"


def compared(audit, scores=None, **options):
    result = compare_systems(scores or rows(WORDS), baseline="A", audit=audit, **{"items": ITEMS} | options)
    return result.gate_exit_code, result.comparisons[-1]


def test_an_audit_of_the_easy_answers_does_not_vouch_for_the_hard(cli):
    given = write("scores.csv", rows(WORDS)), "--items", write("items.csv", ITEMS), "--baseline", "A", "--gate"
    audit = saved(where="topic=easy")
    assert cli("compare", *given, "--audit", audit, "--where", "topic=easy").exit_code == 0
    assert cli("compare", *given, "--audit", audit).exit_code == 4
    hard = cli("compare", *given, "--audit", audit, "--where", "topic=hard")
    assert hard.exit_code == 4
    assert "topic is easy" in " ".join(hard.stdout.split())


def test_an_audit_of_all_vouches_for_a_part():
    code, found = compared(saved(), where="topic=hard")
    assert (code, found.vouched_by, found.warnings) == (0, "audit", [])
    assert "that the saved audit trusts" in found.summary


@pytest.mark.parametrize(
    ("audited", "here", "why"),
    [
        (
            {"scores": rows(WORDS)[:400], "labels": rows(WORDS)[:400]},
            {"where": "topic=hard"},
            "no labels where topic is hard",
        ),
        ({"where": "system=A"}, {}, "whose system is A"),
        ({"where": "topic=easy"}, {"items": items([50] * 800, system=COLUMNS["system"], case=CASE)}, "topic is easy"),
        ({}, {"items": items(np.where(IS_NEW, 400, 50), **COLUMNS)}, "far longer"),
        ({"scores": rows(WORDS, repeat=1) + rows(WORDS, repeat=2), "judgments": "consensus"}, {}, "consensus of 2"),
    ],
)
def test_other_answers_are_not_vouched_for(audited, here, why):
    code, found = compared(saved(**audited), **here)
    assert (code, found.verdict, found.judge_verdict, found.vouched_by) == (4, "inconclusive", None, None)
    assert why in found.audit_gap
    assert compared("audit.json", human=rows(WORDS), **here)[0] == 0


def test_a_later_date_or_a_new_system_is_still_covered():
    audit = saved(items=items([50] * 800, **COLUMNS, day="2026-01-05"))
    code, found = compared(
        audit, items=items([50] * 800, **COLUMNS | {"system": np.where(IS_NEW, "C", "A")}, day="2026-03-01")
    )
    assert (code, found.vouched_by) == (0, "audit")
    assert "no labels on answers by C" in found.warnings[0]


def test_a_criterion_that_was_not_audited_is_not_vouched_for():
    both = {"name": "r", "criteria": [rubric()["criteria"][0] | {"name": name} for name in ("one", "two")]}
    audit = saved(rows(WORDS, criterion="one"), rows(WORDS, criterion="one"), rubric=both)
    code, found = compared(audit, rows(WORDS, criterion="one") + rows(WORDS, criterion="two"), rubric=both)
    assert (code, found.audit_gap) == (4, 'it has no verdict on "two"')


def reads_no_answer(item, criterion):
    return str(WORDS[int(item.id[1:])])


@pytest.mark.slow
def test_a_probe_that_convicts_since_takes_the_audits_word_back():
    job = ITEMS, rubric(), "python:tests.compare.test_vouching:reads_no_answer", "run.db"
    score_items(*job)
    assert compared(saved("run.db"), "run.db")[0] == 0
    probe_judge(*job, probe="empty", sample=40)
    code, found = compared("audit.json", "run.db")
    assert (code, found.audit_gap) == (4, "the judge has since failed the empty probe")


def test_strict_needs_labels_or_an_audit(cli):
    given = write("scores.csv", rows(WORDS)), "--items", write("items.csv", ITEMS), "--baseline", "A", "--gate"
    vouchers = [[], ["--human", write("labels.csv", rows(WORDS))], ["--audit", saved()]]
    assert [cli("compare", *given, "--no-strict", *each).exit_code for each in vouchers] == [0, 0, 0]
    assert [cli("compare", *given, *each).exit_code for each in vouchers] == [4, 0, 0]
    assert [cli("compare", *given, "--strict", *each).exit_code for each in vouchers] == [4, 0, 0]
    assert "unaudited" in cli("compare", *given).stdout
