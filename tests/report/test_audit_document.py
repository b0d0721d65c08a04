import re

import numpy as np
import pytest

from judgeaudit import audit_judge
from judgeaudit.audit.checks.agreement import Gate
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.gates import gate_figures
from judgeaudit.core.result import Section
from judgeaudit.report.document import Bullets, Card, Note
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.renderers.terminal import print_document
from judgeaudit.stats.estimate import Estimate
from tests.support.tables import FIVE, items, rows, rubric


class Tone(Section):
    finding: str


class WithNewCheck(CriterionAudit):
    tone: Tone | None = None


@pytest.fixture(scope="module")
def audit():
    return audit_judge(rows([1, 0, 1, 1] * 5), rows([1, 0, 0, 1] * 5), items=items(range(1, 21)))


def with_criteria(audit, *criteria):
    judge = audit.judges[0].model_copy(update={"criteria": list(criteria)})
    return audit.model_copy(update={"judges": [judge]})


def with_tone(audit, tone):
    return with_criteria(audit, WithNewCheck(**dict(audit.judges[0].criteria[0]), tone=tone))


def findings(audit):
    (evidence,) = (part for part in audit_document(audit).shown_parts if part.title.startswith("Evidence on"))
    return [line for block in evidence.blocks if isinstance(block, Bullets) for line in block.lines]


def test_a_new_checks_finding_is_shown_with_no_layout_of_its_own(audit):
    checked = with_tone(audit, Tone(finding="It prefers polite answers."))
    assert sorted(findings(checked)) == sorted([*findings(audit), "It prefers polite answers."])
    assert "It prefers polite answers." in checked.to_markdown()
    assert "It prefers polite answers." in checked.to_html()


@pytest.mark.parametrize("tone", [None, Tone(finding="")])
def test_a_new_check_with_nothing_to_say_adds_nothing(audit, tone):
    assert findings(with_tone(audit, tone)) == findings(audit)


def test_a_finding_that_is_there_already_is_not_repeated(audit):
    assert len(set(findings(audit))) == len(findings(audit))
    assert findings(with_tone(audit, Tone(finding=audit.judges[0].criteria[0].length.finding))) == findings(audit)


def test_a_warning_on_every_criterion_is_given_once(audit):
    criterion = audit.judges[0].criteria[0]
    criteria = [criterion.model_copy(update={"warnings": each}) for each in (["Both.", "First."], ["Both."])]
    (verdicts,) = audit_document(with_criteria(audit, *criteria)).brief().shown_parts
    assert [block.warnings for block in verdicts.blocks if isinstance(block, Card)] == [[Note("Mind", "First.")], []]
    assert verdicts.blocks.count(Note("Mind", "Both.")) == 1


def test_a_slices_row_fits_on_one_line_and_its_unscored_labels_are_counted(capsys):
    systems = ["instructgpt-zeroshot", "dpr"] * 200
    scores = rows([1, 0, 1, 1, 1, 0, 0, 0] * 50)
    scores[0] |= {"score": None, "status": "error"}
    answers = items([5] * 400, system=systems)
    print_document(audit_document(audit_judge(scores, rows([1, 0, 1, 1, 1, 0, 0, 1] * 50), items=answers, by="system")))
    printed = capsys.readouterr().out
    assert re.search(r"instructgpt-zeroshot +1.00 .* 199 +75% \[\d+%, \d+%\]", printed)
    assert "the labels come to: instructgpt-zeroshot 200." in " ".join(printed.split())


def test_kappa_is_the_same_figure_on_the_card_and_in_the_tables():
    truth = [1, 2, 3, 4, 5] * 20
    result = audit_judge(rows([2, 2, 3, 4, 4] * 20), rows(truth), rubric=rubric(FIVE))
    report = result.to_markdown()
    gated = f"{result.judges[0].criteria[0].gates[0].estimate.value:.2f}"
    assert set(re.findall(r"(?:\(kappa|\| Kappa \|) (\d\.\d\d)", report)) == {gated}
    assert "| Exact matches beyond chance | 0.50 |" in report


def test_gates_that_are_met_under_another_verdict_say_that_they_do_not_decide():
    truth = [0, 1] * 100
    reports = [audit_judge(rows(truth), rows(truth), label_design=each).to_markdown() for each in (None, "handpicked")]
    assert ["The gates below do not decide" in each for each in reports] == [False, True]


def test_a_limit_is_not_rounded_up_to_the_gate_that_it_falls_short_of():
    gate = Gate(name="kappa", threshold=0.6, estimate=Estimate.of(0.65, 0.597, 0.7, 100, "exact"), status="open")
    assert gate_figures(gate) == "kappa 0.650, likely 0.597 to 0.700; needs 0.600"


def test_failures_are_counted_in_words():
    scores = rows([1, 0, None, None, None], status=["ok", "ok", "error", "error", "unparsed"])
    assert "2 of 5 scored; 2 failed (error); 1 could not be read (unparsed)." in audit_judge(scores).to_markdown()


def raters_and_a_judge(answers, rater_error, judge_error, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, 2, answers)
    labels = [row for name in "xyz" for row in rows(truth ^ (random.random(answers) < rater_error), rater=name)]
    return audit_judge(rows(truth ^ (random.random(answers) < judge_error)), labels)


def stands_in(result):
    return result.judges[0].criteria[0].uses[-1].verdict


def test_answers_that_all_have_three_labels_are_not_said_to_lack_a_second():
    finding = raters_and_a_judge(60, 0.1, 0.1).judges[0].criteria[0].humans.finding
    assert finding.startswith("The 60 answers with two or more labels leave open whether")


@pytest.mark.slow
def test_a_judge_that_cannot_stand_in_for_a_rater_is_nowhere_said_to():
    result = raters_and_a_judge(2000, 0.05, 0.11)
    humans, report = result.judges[0].criteria[0].humans, result.to_markdown()
    assert (stands_in(result), humans.alt_test.winning_rate, humans.delta.low > -0.15) == ("no", 1, True)
    assert "That makes the test lenient. By this audit's stricter line, it cannot stand in for a rater." in report
    assert re.findall("passes the alternative|could stand in|about as well as", report) == []


def test_a_judge_that_can_stand_in_for_a_rater_gets_no_such_caveat():
    result = raters_and_a_judge(400, 0.1, 0.02)
    report = result.to_markdown()
    assert (stands_in(result), "stricter line" in report, "about as well as another" in report) == ("yes", False, True)


def test_a_count_that_is_not_whole_is_explained(audit):
    assert re.search(r"A count such as \d+\.\d is not whole", raters_and_a_judge(61, 0.2, 0.2).to_markdown())
    assert "is not whole" not in audit.to_markdown()


def test_two_counts_of_disagreements_say_why_they_differ(audit):
    assert "Worst disagreements, with slight ones in the count" in raters_and_a_judge(61, 0.2, 0.2).to_markdown()
    assert "slight ones" not in audit.to_markdown()


def test_a_share_of_wins_says_how_it_counts_a_tie():
    choices = rows(["A", "A", "tie", "B"] * 10)
    report = audit_judge(choices, choices[:30], rubric=rubric({"type": "pairwise"})).to_markdown()
    assert "| Share of wins for A (a tie counts as half), judge | 62.5% |" in report


def test_the_table_of_uses_explains_the_terms_that_it_has(audit):
    levels = np.arange(200) % 4
    truth = np.random.default_rng(0).random(200) < 0.2 + levels / 5
    answers = items([5] * 200, system=[f"s{level}" for level in levels])
    ranked = audit_judge(rows(truth * 1), rows(truth * 1), items=answers).to_markdown()
    assert ["(tau)" in ranked, "Tau is 1 if" in ranked, "Kappa is 0 for" in ranked] == [True] * 3
    assert ["Tau is" in audit.to_markdown(), "Kappa is 0 for" in audit.to_markdown()] == [False, True]


@pytest.mark.slow
def test_every_rejected_judge_has_its_mistakes_quoted_and_the_report_one_next_step():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 200)
    scores = [row for name in "ab" for row in rows(truth ^ (random.random(200) < 0.4), judge=name)]
    scores += rows(truth | (random.random(200) < 0.8), judge="lenient")
    page = audit_judge(scores, rows(truth), items=items([30] * 200)).to_html()
    evidence = page.split("<h2>Evidence on")[1:]
    assert [int(re.search(r"<summary>[^<]*\((\d+) of", each)[1]) for each in evidence] == [5, 5, 5]
    assert page.count("<b>Next:</b>") == 1


def test_the_mistakes_that_judges_share_are_counted_as_they_are_quoted():
    truth = [0, 1] * 20
    wrong = [1 - each for each in truth]
    always = rows(wrong[:10] + truth[10:], judge="a")
    often = [row for n, end in enumerate((4, 4, 10), 1) for row in rows(wrong[:end] + truth[end:], judge="b", repeat=n)]
    (spots,) = audit_judge(always + often, rows(truth)).blind_spots
    assert spots.total == 4
    assert "wrong on 6 of 40 answers on average, and there are 4 that they all get wrong" in spots.finding
