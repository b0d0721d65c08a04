from pathlib import Path

import pytest

from judgeaudit import compare_systems
from tests.compare.test_compare import files, one_table, outcomes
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
    assert shown.startswith("* b is worse than a")
    assert "The judge and people disagree: by the judge alone, the difference is +9.0 points" in shown
    assert "people give b 10 wins and 40 losses" in shown
    assert (
        "Lost by b, say people (2 of 40; `--examples 40` gives the rest) 10: the candidate got pass (people: fail)"
        in shown
    )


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
    page = compare_systems(*files(*outcomes(wins, losses, 150, 94)), margin=margin).to_html()
    assert caption in page
    assert ("margin -8.0" in page) == bool(margin)


@pytest.mark.slow
def test_many_candidates_open_with_the_leader_and_explain_a_bar_that_is_not_enough(cli):
    baseline = [0] * 150 + [1] * 150

    def with_record(wins, losses):
        return [1] * wins + [0] * (150 - wins + losses) + [1] * (150 - losses)

    systems = files(baseline, *[with_record(10, 10)] * 4, with_record(22, 9), with_record(40, 5), with_record(60, 5))
    opening = flat(cli("compare", *systems).stdout.partition("== Evidence")[0])
    assert opening.startswith('2 of 7 candidates are better than v0 on "score". v7 leads.')
    assert "with v6 as the baseline" in opening
    assert opening.count("Next:") == 1
    assert "An interval clear of zero is not always enough" in opening
    assert "The bar is clear of zero, but that is not enough" in compare_systems(*systems).to_html()


def test_a_runner_up_that_is_called_better_has_its_warnings_on_the_first_screen(cli):
    baseline = [0, 1] * 100
    scores, items = one_table(v0=baseline, v1=[1] * 200, v2=[1] * 60 + baseline[60:])
    items = [item | {"attempts": 3 if item["system"] == "v2" else 1} for item in items]
    given = write("scores.csv", scores), "--items", write("items.csv", items), "--baseline", "v0"
    opening = flat(cli("compare", *given).stdout.partition("== Evidence")[0])
    assert opening.startswith('2 of 2 candidates are better than v0 on "score". v1 leads.')
    assert "Mind: v2: The two systems were not run in the same way." in opening
    assert opening.count("The judge is unaudited") == 1


def test_a_fall_that_is_a_gain_says_that_lower_is_better(cli):
    pair = files([4, 5] * 20, [2, 3] * 20)
    shown = flat(cli("compare", *pair, "--scale", "1-5", "--lower-is-better", "score").stdout)
    assert shown.startswith('* v1 is better than v0 on "score", where lower is better: -2.00')
