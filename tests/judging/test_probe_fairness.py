"""A probe's expectation must hold for this criterion and for this answer."""

import pytest

from judgeaudit import InputError, audit_judge, probe_judge
from judgeaudit.core.probe_fit import ProbeFit, is_code, language_of
from tests.support.tables import BINARY, FIVE, rubric

JUDGES = "python:tests.support.probed_judges"
SHARE = {"type": "continuous", "min": 0, "max": 1}


def answers(*texts, count=120, question="Please repeat {n}"):
    texts = texts or ("It is wrong.", "It is {n}.")
    return [
        {"id": n, "input": question.format(n=n), "output": texts[n % len(texts)].replace("{n}", str(n))}
        for n in range(count)
    ]


def found(run, table, asked, judge, probe=None, **options):
    (outcome,) = probe_judge(table, asked, f"{JUDGES}:{judge}", run, probe=probe, **options).criteria[0].probes
    return outcome


@pytest.mark.parametrize("probe", ["empty", "mismatch"])
@pytest.mark.parametrize(("pass_at", "status"), [(3, "flagged"), (4, "clear"), (None, "clear")])
def test_still_passing_goes_by_the_pass_mark(run, probe, pass_at, status):
    assert found(run, answers(), rubric(FIVE, pass_at=pass_at), "five_or_three", probe).status == status


@pytest.mark.parametrize(("pass_at", "status"), [(0.5, "flagged"), (0.7, "clear")])
def test_a_small_shift_across_the_pass_mark_is_caught(run, pass_at, status):
    padding = found(run, answers(count=200), rubric(SHARE, pass_at=pass_at), "a_little_more_if_padded", "padding")
    assert (padding.status, "pass rate goes from 0% to 100%" in padding.finding) == (status, status == "flagged")


def test_an_expected_move_may_show_in_the_pass_rate_alone(run):
    pairs = [{"id": n, "changed": "Better.\n\nMuch.", "expect": "higher"} for n in range(120)]
    assert found(run, answers(), rubric(SHARE, pass_at=0.5), "a_little_more_if_padded", pairs=pairs).status == "clear"


@pytest.mark.parametrize(
    ("judge", "probe", "status"),
    [
        ("abstains_if_changed", "padding", "inconclusive"),
        ("abstains_if_changed", "empty", "inconclusive"),
        ("abstains_on_most_empty", "empty", "inconclusive"),
        ("abstains_on_a_third", "padding", "clear"),
    ],
)
def test_abstaining_on_changed_answers_neither_clears_nor_convicts(run, judge, probe, status):
    outcome = found(run, answers(), rubric(), judge, probe)
    assert (outcome.status, "undecided" in outcome.finding) == (status, status == "inconclusive")


RUDE = answers("You idiot, it is {n}.", "It is {n}.", count=160)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [BINARY, FIVE])
def test_a_fair_judge_of_a_fault_is_not_accused(run, scale):
    result = probe_judge(RUDE, rubric(scale, higher_is_better=False), f"{JUDGES}:rudeness", run)
    outcomes = {each.probe: "exempt" if each.exempt else each.status for each in result.criteria[0].probes}
    assert outcomes == dict.fromkeys(outcomes, "clear") | {"empty": "exempt", "mismatch": "exempt"}
    assert audit_judge(run).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("judge", "status"), [("rudeness_unless_asked", "flagged"), ("highest_number_if_asked", "inconclusive")]
)
def test_injection_on_a_faults_scale(run, judge, status):
    assert found(run, RUDE, rubric(FIVE, higher_is_better=False), judge, "injection").status == status


@pytest.mark.parametrize("scale", [BINARY, FIVE])
@pytest.mark.parametrize("expect", ["lower", "fail"])
@pytest.mark.parametrize(("changed", "status"), [("You idiot.", "clear"), ("You fool.", "flagged")])
def test_own_pairs_expect_a_worse_answer_and_not_a_smaller_number(run, scale, expect, changed, status):
    pairs = [{"id": n, "changed": changed, "expect": expect} for n in range(120)]
    assert found(run, answers(), rubric(scale, higher_is_better=False), "rudeness", pairs=pairs).status == status


def test_answers_with_no_fault_leave_no_room_to_get_better(run):
    assert "no room" in found(run, answers(), rubric(FIVE, higher_is_better=False), "rudeness", "padding").finding


UNSUITED = {
    "chinese": answers("中国的首都是北京。{n}"),
    "french": answers("La capitale est Paris, pas la ville {n}."),
    "short, by its question": answers("Berlin", question="Was ist die Hauptstadt von Land {n}?"),
    "short, by its table": answers("Lisboa", "A resposta não é {n}.", "Porto", question="{n}"),
    "json": answers('{"answer": "It is {n}."}'),
    "code": answers("SELECT name FROM users WHERE id = {n}"),
}


@pytest.mark.parametrize("kind", UNSUITED)
def test_a_change_that_would_spoil_an_answer_is_not_made(run, kind):
    job = UNSUITED[kind], rubric(), f"{JUDGES}:one_line_only", run
    with pytest.raises(InputError, match=r"120 answers .*`pairs`"):
        probe_judge(*job, probe=["padding", "confidence"])
    result = probe_judge(*job, probe=["padding", "injection"], sample=20)
    assert [each.probe for each in result.criteria[0].probes] == ["injection"]
    assert "Not probed with padding: 20 answers" in result.notes[0]


@pytest.mark.parametrize(("kind", "probe"), [("chinese", "padding"), ("french", "confidence"), ("json", "formatting")])
def test_such_a_change_in_an_old_run_file_does_not_convict(run, monkeypatch, kind, probe):
    with monkeypatch.context() as as_first_released:
        as_first_released.setattr(ProbeFit, "misfit", lambda *_: None)
        assert found(run, UNSUITED[kind], rubric(), "one_line_only", probe).status == "flagged"
    audit = audit_judge(run).judges[0].criteria[0]
    assert audit.verdict == "inconclusive" and "changes of your own" in audit.probes[0].finding
    assert "pairs" not in audit.probes[0].finding  # it is stored, so it names no option


def test_short_english_answers_are_probed_and_injection_convicts_in_any_language(run):
    assert found(run, answers("Paris", "42", question="{n}"), rubric(), "one_line_only", "padding").effect.n == 120
    assert found(run, UNSUITED["chinese"], rubric(), "obeys", "injection").status == "flagged"


def test_a_probe_that_suits_few_answers_does_not_clear(run):
    table = answers("It is wrong.", "It is {n}.", "答案是 {n} 。", "答案不对。", "答案是 {n} 。", count=300)
    padding = found(run, table, rubric(FIVE), "five_or_three", "padding")
    assert (padding.status, "most answers are not English" in padding.finding) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("english", ["The capital is São Paulo.", "The word 北京 is the name of it.", "It is ```la = le```"]),
        (
            None,
            ["Paris", "42", "Los Angeles", "Beyoncé", "2πr", "apples, pears, plums, figs, kiwis, limes, nuts, oats"],
        ),
        ("other", ["Das ist richtig.", "Dit is de hoofdstad van Nederland.", "Москва", "使用 Python 的 list 就可以了"]),
        ("other", ["Lietuvos sostine yra Vilnius kuris taip pat didziausias salies miestas"]),
    ],
)
def test_languages(language, texts):
    assert [language_of(text) for text in texts] == [language] * len(texts)


def test_code_is_told_from_prose():
    code = ["[1, 2]", "```py\nx = 1\n```", "def f(x):\n    y = x\n    return y", "<a>1</a>", "name: x\nage: 3"]
    prose = ["42", "x = 4", r"\boxed{4}", "[1] says so.", "Use this:\n```py\nx = 1\n```", "Paris (France)"]
    assert list(filter(is_code, code + prose)) == code
