"""The judge decides some answers, people the rest, and the two are merged."""

import shlex

import numpy as np
import pytest
from scipy import stats

from judgeaudit import InputError, audit_judge, calibrate_judge, merge_decisions, sample_for_labelling
from judgeaudit.calibrate.routing import _TAILS, _largest_percent
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.rates import clopper_pearson
from tests.support.tables import FIVE, codes, rubric, write


@pytest.fixture
def world(judges):
    world = judges(1500)
    world.scores, world.labels = world.jury(), world.passes()
    world.truth = {row["id"]: row["score"] for row in world.labels}
    return world


def routed(world, max_error=0.08):
    return calibrate_judge(world.scores, world.labels[:500], "out.csv", max_error=max_error).criteria[0].routing


def test_the_promise_is_exact_and_holds_on_the_other_answers(world, table):
    routing = routed(world)
    decided = {each: row["score"] for each, row in table("out.csv").items() if row["status"] == "ok"}
    wrong = [
        [decided[each] != world.truth[each] for each in ids if each in decided]
        for ids in (world.ids[:500], world.ids[500:])
    ]
    exact = stats.binomtest(sum(wrong[0]), len(wrong[0]), alternative="less").proportion_ci(0.96)
    assert (routing.error.high, routing.share) == pytest.approx((exact.high, len(decided) / 1500), abs=1e-6)
    assert routing.share > 0.5
    assert sum(wrong[1]) / len(wrong[1]) < 0.08
    bad = [decided.get(each) == "pass" for each in world.ids[:500] if world.truth[each] == "fail"]
    assert routing.bad_passed.value == pytest.approx(sum(bad) / len(bad))


@pytest.mark.parametrize("labels", [200, 2000])
def test_a_judge_whose_error_is_just_too_high_at_every_share_is_seldom_promised_any(labels):
    random, promised = np.random.default_rng(labels), 0
    for _ in range(1000):
        wrong = (random.random(labels) < 0.151).cumsum()

        def is_within(percent, wrong=wrong):
            size = labels * percent // 100
            return clopper_pearson(wrong[size - 1], size, Confidence(thinning=_TAILS)).below(0.15)

        promised += _largest_percent(50, is_within) is not None
    assert 10 < promised <= 50


def test_the_search_stops_before_the_first_share_that_fails():
    assert _largest_percent(50, lambda percent: percent not in (63, 65)) == 62
    assert _largest_percent(50, lambda percent: percent != 50) is None


def test_where_nothing_can_be_promised_it_decides_nothing(world, table):
    routing = routed(world, 0.001)
    assert (routing.share, routing.error.value) == (0, None)
    assert {row["status"] for row in table("out.csv").values()} == {"abstained"}
    assert audit_judge("out.csv", world.labels).verdict == "inconclusive"


def test_copies_of_one_answer_promise_no_more_than_it_does(judges):
    world = judges(25)
    copies = [[row | {"id": f"{row['id']}/{n}"} for row in world.passes() for n in range(20)] for _ in range(2)]
    items = [{"id": row["id"], "group": row["id"].partition("/")[0]} for row in copies[0]]
    shares = [calibrate_judge(*copies, items=each, max_error=0.02).criteria[0].routing.share for each in (None, items)]
    assert shares == [1, 0]


@pytest.mark.slow
def test_from_routing_through_a_sheet_to_final_decisions(world, cli, table):
    write("scores.csv", world.scores)
    write("labels.csv", world.labels[:500])
    printed = cli(*shlex.split("calibrate scores.csv --human labels.csv --out out.csv --max-error 0.08")).stdout
    assert "at most 8% wrong, so it decides" in " ".join(printed.split())
    hint = next(line for line in printed.splitlines() if "judgeaudit sample" in line)
    drawn = cli.json(*shlex.split(hint.replace("xlsx", "csv"))[1:], "--human", "labels.csv")
    left = {each for each, row in table("out.csv").items() if row["status"] == "abstained"}
    assert (set(table("rest.csv")), drawn["abstained"]) == (left - set(world.ids[:500]), True)
    write("filled.csv", [row | {"score": world.truth[each]} for each, row in table("rest.csv").items()])

    result = cli.json(*shlex.split("merge out.csv --human labels.csv --human filled.csv --out final.csv"))
    final = table("final.csv")
    assert (result["undecided"], result["by_judge"] + result["by_people"], len(final)) == (0, 1500, 1500)
    assert all((final[each]["score"], final[each]["decided_by"]) == (world.truth[each], "people") for each in left)

    # The sheet is no evidence about any judge, and the people's own decisions are none about the merged table.
    (member,) = audit_judge("scores.csv", "filled.csv", judge="j0").judges[0].criteria
    assert (member.verdict, codes(member)[0]) == ("inconclusive", "labels_routed")
    both = audit_judge("out.csv", ["labels.csv", "filled.csv"]).judges[0].criteria[0]
    assert both.gates == audit_judge("out.csv", "labels.csv").judges[0].criteria[0].gates
    assert audit_judge("final.csv", ["labels.csv", "filled.csv"]).verdict == "inconclusive"
    with pytest.raises(InputError, match="routed to people"):
        calibrate_judge("scores.csv", "filled.csv")
    assert calibrate_judge("scores.csv", ["labels.csv", "filled.csv"]).criteria[0].labelled == 500


def test_a_split_among_raters_stays_undecided(table):
    scores = [{"id": 1, "score": "abstained"}, {"id": 2, "score": "pass"}, {"id": 3, "score": "fail"}]
    labels = [{"id": 1, "rater": word, "score": word} for word in ("pass", "fail")] + [{"id": 2, "score": "fail"}]
    result = merge_decisions(scores, labels, "final.csv")
    assert (result.undecided, result.overruled, result.by_judge) == (1, 1, 1)
    assert [row["score"] for row in table("final.csv").values()] == ["", "fail", "fail"]


def test_a_judge_that_decided_everything_leaves_no_sheet(world):
    with pytest.raises(InputError, match="none is left"):
        sample_for_labelling(world.passes(), 5, "sheet.csv", abstained=True)


@pytest.mark.parametrize(
    ("status", "code"),
    [("error", "too_many_failed"), ("abstained", "too_few_decided"), ("not_applicable", "too_few_decided")],
)
def test_what_people_filled_in_still_counts_against_the_judge(judges, status, code):
    world = judges(600)
    scores, labels = world.passes()[:200] + world.rows([""] * 600, status=status)[200:], world.passes()
    merge_decisions(scores, labels[200:], "final.csv")
    (result,) = audit_judge("final.csv", labels[:200]).judges[0].criteria
    assert (result.verdict, codes(result)[0]) == ("inconclusive", code)


def test_merging_again_keeps_who_decided(table):
    scores = [{"id": 1, "score": "abstained"}, {"id": 2, "score": "abstained"}, {"id": 3, "score": "fail"}]
    merge_decisions(scores, [{"id": 1, "score": "pass"}], "first.csv")
    merge_decisions("first.csv", [{"id": 2, "score": "fail"}], "final.csv")
    assert [row["decided_by"] for row in table("final.csv").values()] == ["people", "people", "judge"]


@pytest.mark.parametrize(("given", "final"), [((2, 3), ""), ((3, 4), "4"), ((2, 3, 3), "3")])
def test_rounding_does_not_settle_a_split_over_the_pass_mark(table, given, final):
    labels = [{"id": 1, "rater": number, "score": score} for number, score in enumerate(given)]
    merge_decisions([{"id": 1, "score": 5}], labels, "final.csv", rubric=rubric(FIVE, pass_at=3))
    assert table("final.csv")["1"]["score"] == final


def test_the_page_shows_the_gain_and_the_error_at_each_share(world):
    result = calibrate_judge(world.scores, world.labels[:500], "out.csv", max_error=0.08)
    (found,), page, comment = result.criteria, result.to_html(), result.to_markdown()
    assert f"Kappa of a single judge | {found.before.value:.2f} |" in comment
    assert f"Kappa of the calibrated judge | {found.after.value:.2f} |" in comment
    assert "Calibrating helps." in page
    assert page.count('class="chosen"') == 1
    (chosen,) = (line for line in comment.splitlines() if line.endswith("| chosen |"))
    assert chosen.startswith(f"| {found.routing.share:.0%} | {found.routing.error.value:.0%} ")


def test_a_page_that_decides_nothing_sends_nobody_to_label_it_all(world):
    page = calibrate_judge(world.scores, world.labels[:500], "out.csv", max_error=0.001).to_html()
    assert "That line is too high, so it decides nothing" in page
    assert (page.count("Next:"), "abstained=True" in page, 'class="chosen"' in page) == (1, False, False)


def test_its_page_can_be_written_again(world, cli):
    command = "calibrate", write("s.csv", world.scores), "--human", write("h.csv", world.labels[:200]), "--out", "o.csv"
    assert [cli(*command, "--html", "r.html", "--markdown", "r.md").exit_code for _ in range(2)] == [0, 0]


def test_where_exact_scores_are_too_much_to_promise_it_points_to_a_pass_mark(judges):
    world = judges(400)
    result = calibrate_judge(world.stars(1), world.stars(), "out.csv", scale="1-5", max_error=0.05)
    assert "set `pass_at`" in result.criteria[0].next_step


def test_with_too_few_labels_to_promise_anything_the_next_command_draws_more(judges):
    world = judges(200)
    (found,) = calibrate_judge(world.passes(0.5), world.passes()[:10], max_error=0.05).criteria
    assert found.next_command.name == "sample"
    assert found.next_step.endswith("(`sample_for_labelling()`), or leave `max_error` out.")


def test_without_routing_the_next_command_is_that_of_the_derived_judges_audit(judges):
    world = judges(200)
    labels = world.passes()[:40]
    (found,) = calibrate_judge(world.passes(0.3), labels, "out.csv").criteria
    assert found.next_command is not None
    assert found.next_command == audit_judge("out.csv", labels).judges[0].criteria[0].next_command


def test_several_criteria_open_with_one_summary(judges):
    world = judges(400)
    scores = world.passes(0.05, criterion="easy") + world.passes(3, criterion="hard")
    labels = world.passes(criterion="easy") + world.passes(criterion="hard")
    opening = calibrate_judge(scores, labels, "out.csv").to_markdown().partition("###")[0]
    assert 'Trust the calibrated judge on 1 of its 2 criteria: "easy".' in opening
    assert [line.split("|")[2].strip() for line in opening.split("\n") if line.startswith(("| easy", "| hard"))] == [
        "Trust",
        "Do not trust",
    ]


def test_answers_that_are_left_to_people_for_want_of_a_text_are_named(world):
    texts = [{"id": each, "output": "word " * (1 + number % 40)} for number, each in enumerate(world.ids)]
    result = calibrate_judge(world.scores, world.labels[:500], "out.csv", items=texts[:-100], max_error=0.1)
    assert result.criteria[0].routing.without_text == 100
    assert "the 100 answers with no text" in result.to_markdown()
