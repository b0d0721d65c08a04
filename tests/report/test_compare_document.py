import re
from pathlib import Path

import pytest

from judgeaudit import compare_systems
from tests.compare.test_compare import files, one_table, outcomes
from tests.compare.test_decision import GAIN, LEVEL, LOSS, compared
from tests.compare.test_layouts import a_b_test, choices, mixed, on_pairs, pair_items, passes, unpaired
from tests.report.test_layout import CUT_OFF
from tests.support.tables import write


def flat(text):
    return " ".join(text.split())


def overruled():
    """The judge gives b 45 wins and 18 losses. People give it 10 and 40, and its first loss is case 10."""
    scores, items = one_table(**dict(zip("ab", outcomes(45, 18, 150, 87), strict=True)))
    labels, _ = one_table(**dict(zip("ab", outcomes(10, 40, 150, 100), strict=True)))
    return scores, items, labels


def test_where_people_overrule_the_judge_their_evidence_is_shown(cli):
    scores, items, labels = overruled()
    tables = write("s.csv", scores), "--items", write("i.csv", items), "--human", write("h.csv", labels)
    shown = flat(cli("compare", *tables, "--baseline", "a").stdout)
    assert shown.startswith('* Hold: keep a. b is worse than a on "score". That rests on human labels.')
    assert "The judge and people disagree: by the judge alone, the difference is +9.0 points" in shown
    assert "people give b 10 wins and 40 losses" in shown
    assert (
        "Lost by b, say people (2 of 40; `--examples 40` gives the rest) 10: people gave the candidate fail and the "
        "baseline pass; the judge gave pass and"
    ) in shown


def test_a_judge_that_people_bear_out_is_not_said_to_differ():
    scores, items, _ = overruled()
    (found,) = compare_systems(scores, baseline="a", items=items, human=scores[:-1]).comparisons
    assert (found.judge_differs, found.warnings) == (False, [])
    assert (found.by_people.wins, found.by_people.losses) == (found.wins, found.losses) == (45, 18)


def test_examples_gives_the_rest_in_every_medium(cli):
    pair = files(*outcomes(3, 30, 10, 10))
    result = cli("compare", *pair, "--examples", "30", "--html", "r.html", "--markdown", "r.md")
    for text in (result.stdout, Path("r.html").read_text(), Path("r.md").read_text()):
        assert "says the judge (30)" in text
        assert text.count("the candidate got fail") == 30


@pytest.mark.parametrize(
    ("wins", "losses", "margin", "caption"),
    [
        (40, 10, None, "It is better: the whole bar"),
        (10, 40, None, "It is worse: the whole bar"),
        (26, 30, None, "Not enough evidence: the bar crosses zero."),
        (26, 30, 0.08, "Not worse: the whole bar is on the good side of the margin"),
    ],
)
def test_the_caption_follows_the_verdict(wins, losses, margin, caption, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = compare_systems(*files(*outcomes(wins, losses, 150, 94)), margin=margin, strict=False).to_html()
    assert caption in page
    assert ("margin -8.0" in page) == bool(margin)


@pytest.mark.slow
def test_many_candidates_open_with_the_leader_and_explain_a_bar_that_is_not_enough(cli):
    baseline = [0] * 150 + [1] * 150

    def with_record(wins, losses):
        return [1] * wins + [0] * (150 - wins + losses) + [1] * (150 - losses)

    systems = files(baseline, *[with_record(10, 10)] * 4, with_record(22, 9), with_record(40, 5), with_record(60, 5))
    shown = flat(cli("compare", *systems, "--no-strict").stdout)
    assert shown.startswith('* Ship v7. v7 is better than v0 on "score".')
    assert "v6 could ship too; v7 was not tested against it." in shown.partition("== Evidence")[0]
    assert shown.count("Next:") == 1
    assert "An interval clear of zero is not always enough" in shown
    assert "The bar is clear of zero, but that is not enough" in compare_systems(*systems).to_html()


def test_a_runner_up_that_is_called_better_has_its_warnings_on_the_first_screen(cli):
    baseline = [0, 1] * 100
    scores, items = one_table(v0=baseline, v1=[1] * 200, v2=[1] * 60 + baseline[60:])
    items = [item | {"attempts": 3 if item["system"] == "v2" else 1} for item in items]
    given = write("scores.csv", scores), "--items", write("items.csv", items), "--baseline", "v0"
    opening = flat(cli("compare", *given).stdout.partition("== Evidence")[0])
    assert "v1, the most promising of 2 candidates, looks better than v0" in opening
    assert "Mind: v2: The two systems were not run in the same way." in opening
    assert opening.count("The judge is unaudited") == 1


def test_a_fall_that_is_a_gain_says_that_lower_is_better(cli):
    pair = files([4, 5] * 20, [2, 3] * 20)
    shown = flat(cli("compare", *pair, "--scale", "1-5", "--lower-is-better", "score").stdout)
    assert "score (lower is better) looks better -2.00" in shown.partition("== Evidence")[0]
    assert '* v1 looks better than v0 on "score", where lower is better: -2.00' in shown


def test_the_word_of_an_unvouched_judge_is_never_given_as_a_finding(cli):
    result = cli("compare", *files(*outcomes(40, 10, 150, 94)), "--gate", "--html", "r.html", "--markdown", "r.md")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (4, "* Not enough evidence to ship.")
    for text in map(flat, (result.stdout, Path("r.html").read_text(), Path("r.md").read_text())):
        assert ("v1 looks better" in text, "is better than" in text, text.count("Next:")) == (True, False, 1)
    assert not re.search(r'class="[^"]*good', Path("r.html").read_text())


def test_a_gain_of_a_candidate_that_is_worse_elsewhere_crowns_nothing():
    result = compared(bold=(GAIN, LOSS), steady=(GAIN, LEVEL))
    text = result.to_markdown()
    assert "| steady | better +15.0 points | unclear +0.0 points |\n| bold | better +15.0 points | worse -15.0" in text
    assert 'That is not enough to ship it, since it is worse on "c1".' in text
    assert (re.findall("winner|leads", text), text.count("Next:")) == ([], 1)
    page = result.to_html()
    assert all(f'<div class="bar {tone}">' in page for tone in ("good", "bad", "open"))


def test_each_systems_own_score_is_corrected_with_the_difference():
    scores, items, labels = overruled()
    opening = compare_systems(scores, baseline="a", items=items, human=labels).to_markdown().partition("<details>")[0]
    assert "| 63.3% | 53.3% |" in opening
    assert "| 56.0% | 65.0% |" in compare_systems(scores, baseline="a", items=items).to_markdown()


def test_the_cases_follow_people_even_where_the_judge_reaches_the_same_verdict():
    scores, items = one_table(**dict(zip("ab", outcomes(60, 6, 150, 84), strict=True)))
    labels, _ = one_table(**dict(zip("ab", outcomes(62, 3, 150, 85), strict=True)))
    result = compare_systems(scores, baseline="a", items=items, human=labels)
    assert not result.comparisons[0].judge_differs
    assert "Lost by b, say people (3)" in result.to_markdown()


@pytest.mark.slow
@pytest.mark.parametrize("losses", [3, 7])
def test_examples_gives_the_rest_in_a_report_with_very_many_lists(losses):
    systems = {f"s{number}": [(2, losses)] * 4 for number in range(10)} | {"labelled": False}
    asked = re.findall(r"Lost by s0, says the judge \(\d of \d; `examples=(\d)`", compared(**systems).to_markdown())
    assert asked == (["7"] * 4 if losses == 7 else [])
    assert compared(**systems, examples=losses).to_html().count(f"Lost by s0, says the judge ({losses})") == 4


def test_a_pairwise_judge_is_said_to_choose_and_a_score_to_be_a_share_of_wins():
    items, outcomes = pair_items(100), mixed(60, 20, 20)
    text = on_pairs(choices(items, outcomes), items, human=choices(items, outcomes)).to_markdown()
    assert "| 30.0% | 70.0% |\n\nA score is a share of wins, with a tie as half." in text
    assert ("people and the judge chose old (the baseline)" in text, "candidate got" in text) == (True, False)


def test_an_a_b_test_speaks_of_no_pairs_wins_or_losses():
    text = unpaired(*a_b_test(passes(300, 500), passes(120, 300)), strict=False).to_markdown()
    assert "**Hold: keep old.**" in text
    assert "This compares 500 answers by old with 300 by new." in text
    assert re.findall(r"\b(pairs?|wins?|loss(?:es)?|lost|case by case)\b", text) == []


def test_a_long_answer_unfolds_on_the_page(page):
    texts = {"old": "A short answer.", "new": "A long answer. " * 400 + "Its end."}
    items = [{"id": name, "system": name, "case": "q", "output": text} for name, text in texts.items()]
    scores = [{"id": "old", "score": 1}, {"id": "new", "score": 0}]
    page.set_content(compare_systems(scores, baseline="old", items=items).to_html())
    page.evaluate("document.querySelectorAll('details:not(.rest)').forEach((each) => each.open = true)")
    text, is_cut = page.locator(".folded"), "(each) => each.scrollHeight > each.clientHeight + 1"
    assert (text.text_content(), text.evaluate(is_cut)) == (texts["new"], True)
    page.get_by_text("Read it whole").click()
    assert not text.evaluate(is_cut)


@pytest.mark.parametrize(("width", "height"), [(390, 664), (1280, 800)])
@pytest.mark.parametrize(
    ("candidates", "decision"),
    [
        ({"new": (GAIN, GAIN)}, "Ship new."),
        ({"new": (GAIN, LOSS, LEVEL)}, "Hold: keep old."),
        ({"bold": (GAIN, LOSS, GAIN, LEVEL), "steady": (GAIN, LEVEL, GAIN, LEVEL)}, "Not enough evidence to ship."),
    ],
)
def test_the_first_screen_has_the_decision_and_the_grid(page, width, height, candidates, decision):
    page.set_viewport_size({"width": width, "height": height})
    page.set_content(compared(**candidates).to_html())
    assert page.inner_text(".decision .summary") == decision
    grid = page.locator(".verdicts").bounding_box()
    assert (grid["y"] + grid["height"] <= height, page.evaluate(CUT_OFF)) == (True, 0)
