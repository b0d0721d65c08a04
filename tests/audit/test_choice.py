"""Which judge to use, and whether it beats the next."""

import re

import numpy as np
import pytest

from judgeaudit import AuditResult, audit_judge
from judgeaudit.advice import Command
from tests.support.tables import audit_shared, by_rater, items, rows, write

TRUTH = np.random.default_rng(0).integers(0, 2, 400)


def judge(name, error_rate, seed, **columns):
    return rows(TRUTH ^ (np.random.default_rng(seed).random(len(TRUTH)) < error_rate), judge=name, **columns)


def choice_among(*judges, labels=None, **options):
    return audit_judge([row for each in judges for row in each], labels or rows(TRUTH), **options).choice


def on_two(make):
    return [*make("a"), *make("b")]


def test_a_clear_winner_is_named_and_beats_the_next():
    choice = choice_among(judge("a-poor", 0.35, 1), judge("good", 0.03, 2))
    assert (choice.use, choice.beats_next, [each.judge for each in choice.judges]) == ("good", True, ["good", "a-poor"])
    assert "good agrees with people better than the next (a-poor)" in choice.comparison
    assert choice.next_step.startswith("Use good on answers like these")


def test_equal_judges_cannot_be_told_apart():
    choice = choice_among(judge("one", 0.05, 1), judge("two", 0.05, 2))
    assert (choice.use is not None, choice.beats_next) == (True, False)
    assert "cannot be told apart" in choice.comparison
    assert "cost or speed" in choice.comparison


def test_the_best_of_untrusted_judges_is_not_offered_for_use():
    choice = choice_among(judge("bad", 0.3, 1), judge("worse", 0.5, 2))
    assert (choice.use, choice.use_for, choice.beats_next) == (None, {"score": None}, True)
    assert choice.summary.startswith("Use none")
    assert choice.next_step.startswith("Try `calibrate_judge()`")
    assert (choice.next_command, choice.next_step_from) == (Command("calibrate"), {})


def test_a_biased_judge_comes_after_a_trusted_one_with_less_agreement():
    lengths = np.where(np.arange(400) < 50, 900, 20 + np.arange(400) % 30)
    biased = rows(TRUTH | (lengths > 100), judge="biased")
    result = audit_judge(biased + judge("fair", 0.1, 1), by_rater(TRUTH, TRUTH), items=items(lengths))
    assert (result.rankings[0].judges[0].judge, result.choice.use) == ("biased", "fair")
    assert "biased is shown to be at fault" in result.choice.comparison
    report = result.to_markdown()
    assert report.index("1\\. fair") < report.index("2\\. biased")


def test_judges_are_compared_on_the_answers_that_they_share():
    """Both are perfect on the first half, and only one was given the hard second half."""
    everywhere = rows(np.where(np.arange(400) < 200, TRUTH, 1), judge="everywhere")
    choice = choice_among(everywhere, rows(TRUTH[:200], judge="easy half"))
    assert [(each.kappa.value, each.kappa.n) for each in choice.judges] == [(1, 200)] * 2
    assert choice.beats_next is False
    assert any("did not all score the same answers" in warning for warning in choice.warnings)


def test_judges_with_no_answer_in_common_are_not_compared():
    choice = choice_among(judge("one", 0.02, 1)[:200], judge("two", 0.02, 2)[200:], partly_scored=True)
    assert (choice.beats_next, [each.kappa for each in choice.judges]) == (None, [None, None])
    assert choice.summary.startswith("Use any of the 2 judges that are trusted")


@pytest.mark.parametrize("options", [{"label_design": "handpicked"}, {"split": "tune"}])
def test_labels_that_earn_no_verdict_show_no_lead(options):
    result = audit_judge(judge("poor", 0.4, 1) + judge("good", 0.02, 2), rows(TRUTH), **options)
    assert (result.choice.use, result.choice.beats_next) == (None, None)
    assert result.rankings[0].judges[0].tied_with == ["poor"]


def test_each_judge_is_offered_only_for_the_criteria_that_it_is_trusted_on():
    one = judge("one", 0.02, 1, criterion="a") + judge("one", 0.4, 2, criterion="b")
    two = judge("two", 0.02, 3, criterion="b")
    choice = choice_among(one, two, labels=on_two(lambda name: rows(TRUTH, criterion=name)))
    assert (choice.use, choice.use_for) == (None, {"a": "one", "b": "two"})
    assert choice.summary == 'No judge is trusted on both criteria. Use one only for "a"; two only for "b".'


def test_a_lone_judges_step_is_for_the_criterion_that_fails():
    scores = judge("one", 0.02, 1, criterion="a") + judge("one", 0.4, 2, criterion="b")
    result = audit_judge(scores, on_two(lambda name: rows(TRUTH, criterion=name)))
    assert (result.choice.use, result.choice.comparison) == (None, None)
    assert result.choice.next_step.startswith('For "b": Read the disagreements')
    assert (result.choice.next_command, result.choice.next_step_from) == (Command("review"), {"one": ["b"]})
    assert result.to_markdown().count("Next:") == 1


def test_an_audit_saved_without_a_choice_is_still_shown_and_claims_no_lead():
    saved = audit_judge(judge("poor", 0.4, 1) + judge("good", 0.02, 2), rows(TRUTH)).model_dump(exclude={"choice"})
    report = AuditResult.model_validate(saved).to_markdown()
    assert "Use good:" in report
    assert "better than the next" not in report


def test_the_terminal_opens_with_the_decision_and_its_warnings(cli):
    write("s.csv", judge("a", 0.4, 1) + judge("b", 0.3, 2) + judge("c", 0.02, 3))
    write("h.csv", [row | {"id": f"typo{n}"} if n % 3 == 0 else row for n, row in enumerate(rows(TRUTH))])
    lines = cli("audit", "s.csv", "--human", "h.csv", "--partly-scored").stdout.splitlines()
    first_screen = " ".join(" ".join(lines[:20]).split())
    assert lines[0].startswith("Use c:")
    assert len(lines) < 45
    assert first_screen.index("134 labelled ids have no score") < first_screen.index("Next:")
    assert "Evidence on score, for a" in cli("audit", "s.csv", "--human", "h.csv", "--examples", "2").stdout


def test_llmbar_has_one_leader(shared_data):
    result = audit_shared(shared_data / "llmbar")
    assert (result.choice.use, result.choice.beats_next) == ("GPT-4/Vanilla", False)
    assert "| 1\\. GPT-4/Vanilla |" in result.to_markdown()


def test_a_runner_up_that_is_as_good_on_the_shared_answers_is_not_passed_over():
    wide = judge("wide", 0.02, 2)[:200] + judge("wide", 0.4, 3)[200:]
    scores = judge("bad", 0.5, 4) + judge("narrow", 0.03, 1)[:200] + wide[:390]
    result = audit_judge(scores, rows(TRUTH), partly_scored=True)
    choice, (rival,) = result.choice, (each.criteria[0] for each in result.judges if each.judge == "wide")
    assert choice.summary == "Use narrow, but only on answers like those that it scored: there it is trusted."
    assert "wide also has the kappa that trust needs, but its verdict rests on all the 390" in choice.comparison
    assert "The verdict on narrow rests on 200, and that on wide on 390" in " ".join(choice.warnings)
    both = f"| {choice.judges[1].kappa.value:.2f} ({rival.gates[0].estimate.value:.2f} on all 390 it scored) |"
    assert both in result.to_markdown()


def test_a_runner_up_that_is_worse_on_the_shared_answers_leaves_one_trusted_judge():
    choice = choice_among(judge("narrow", 0.03, 1)[:200], judge("wide", 0.3, 2), partly_scored=True)
    assert choice.summary == "Use narrow: of 2 judges, it alone is trusted."


def test_each_row_has_its_reason_its_other_verdicts_and_a_link_to_its_evidence():
    mixed = judge("mixed", 0.4, 1, criterion="a") + judge("mixed", 0.02, 2, criterion="b")
    good = on_two(lambda name: judge("good", 0.02, 3, criterion=name))
    scores = mixed + good + judge("part", 0.02, 4, criterion="a")
    result = audit_judge(scores, on_two(lambda name: rows(TRUTH, criterion=name)))
    report, page = result.to_markdown(), result.to_html()
    assert "| good | Trust |" in report
    assert '| Do not trust on 1 of 2 criteria, because it agrees with people too little. Trust on "b". |' in report
    assert '| part | Not enough evidence because it has no scores on "b". Trust on "a". |' in report
    anchors = re.findall('href="#(.*?)"', page)
    titles = [re.search(f'<h2>([^<]*)</h2></summary>\\s*<div class="anchor" id="{each}"', page)[1] for each in anchors]
    assert titles == [f"Evidence on a, for {each}" for each in ("good: trust", "part: trust", "mixed: do not trust")]


def where_right(scores):
    return [row for row, truth in zip(scores, TRUTH, strict=True) if row["score"] == truth]


@pytest.mark.parametrize("error_on_a", [0.02, 0.4])
def test_a_judge_that_skips_hard_answers_on_one_criterion_is_not_offered_without_a_warning(error_on_a):
    full = judge("full", 0.02, 1, criterion="a") + judge("full", 0.25, 2, criterion="b")
    skips = judge("skips", error_on_a, 3, criterion="a") + where_right(judge("skips", 0.25, 2, criterion="b"))
    labels = on_two(lambda name: rows(TRUTH, criterion=name))
    assert choice_among(full, skips, labels=labels).use_for["b"] is None
    choice = choice_among(full, skips, labels=labels, partly_scored=True)
    assert choice.use_for["b"] == "skips"
    assert 'On "b", the verdict on skips rests on' in " ".join(choice.warnings)


def test_skipping_more_than_may_fail_is_warned_of():
    choice = choice_among(judge("full", 0.2, 1), judge("skips", 0.02, 2)[:370])
    assert "The verdict on skips rests on 370, and that on full on 400" in " ".join(choice.warnings)


@pytest.mark.parametrize("scored", [1, 300])
def test_the_judge_that_narrows_the_comparison_is_named(scored):
    choice = choice_among(judge("one", 0.02, 1), judge("two", 0.05, 2), judge("few", 0.4, 3)[:scored])
    (warning,) = [text for text in choice.warnings if f"few rests on only {scored} of the 400" in text]
    assert "`judge`" in warning


def test_a_judge_that_lacks_a_criterion_does_not_drop_it_from_the_others_comparison():
    one = judge("one", 0.01, 1, criterion="a") + judge("one", 0.13, 2, criterion="b")
    two = judge("two", 0.08, 3, criterion="a") + judge("two", 0.01, 4, criterion="b")
    labels = on_two(lambda name: rows(TRUTH, criterion=name))
    alone = choice_among(one, two, labels=labels)
    beside = choice_among(one, two, judge("part", 0.02, 5, criterion="a"), labels=labels)
    assert (beside.use, beside.beats_next) == (alone.use, alone.beats_next) == ("two", False)
    assert beside.judges[2].kappa is None


def test_a_lead_on_some_criteria_says_which_it_leaves_out():
    one = judge("one", 0.01, 1, criterion="a") + judge("one", 0.02, 2, criterion="b")
    labels = on_two(lambda name: rows(TRUTH, criterion=name))
    choice = choice_among(one, judge("two", 0.2, 3, criterion="a"), labels=labels)
    assert 'That leaves out "b"' in choice.comparison
    assert "mean kappa" not in choice.comparison


def test_labelled_answers_that_a_lone_judge_skips_on_one_criterion_are_noted():
    scores = judge("one", 0.02, 1, criterion="a") + judge("one", 0.02, 2, criterion="b")[:300]
    (note,) = audit_judge(scores, on_two(lambda name: rows(TRUTH, criterion=name))).notes
    assert '"b" has no score for 100 labelled ids' in note


def test_a_warning_that_the_choice_passes_on_is_not_given_again_among_the_reasons():
    result = audit_judge(judge("one", 0.02, 1) + judge("two", 0.03, 2), rows(TRUTH))
    (warning,) = result.choice.warnings_from_judges
    assert result.choice.warnings == [f"{result.choice.use}: {warning}"]
    assert "Mind: Without" not in result.to_markdown().partition("Evidence on")[0]
