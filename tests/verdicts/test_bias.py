"""A bias, a weak part of the answers or the luck of one judge among many is part of the verdict."""

import json
import shlex

import numpy as np
import pytest
from scipy import stats

from judgeaudit import audit_judge, probe_judge, score_items
from judgeaudit.audit.rules.bias import leans_to_a_fault
from judgeaudit.core.probe import Dose, Probe
from judgeaudit.stats.estimate import Estimate
from tests.support.tables import FIVE, PAIRWISE, audit_one, codes, items, rows, rubric

AUDIT = ("audit", "scores.csv", "--human", "labels.csv")
WITH_ITEMS = (*AUDIT, "--items", "items.csv")


def only(result):
    return result["judges"][0]["criteria"][0]


def flipped(truth, where):
    return np.where(where, 1 - truth, truth)


def guessing(n=400, share=0.2, levels=(0, 2), seed=0):
    """Simulated labels, a judge that guesses on a share of the answers, and which those are."""
    random = np.random.default_rng(seed)
    truth, guess = random.integers(*levels, (2, n))
    weak = random.permutation(n) < share * n
    return np.where(weak | (random.random(n) < 0.04), guess, truth), truth, weak


# A part that is judged badly


@pytest.mark.parametrize("by", [(), ("--by", "language")])
def test_a_slice_that_it_guesses_on_withholds_trust_and_the_step_trusts_the_rest(cli, case, by):
    case("coin-flip-on-one-slice")
    assert cli(*WITH_ITEMS, *by, "--gate").exit_code == 4
    found = only(cli.json(*WITH_ITEMS, *by))
    assert found["reasons"][0]["code"] == "slice_below_gate"
    assert [each["value"] for each in found["slices"] if each["status"] == "flagged"] == ["French"]
    assert len(found["slices"]) == (2 if by else 1)
    _, command, *where = shlex.split(found["next_step"].split("`")[1])
    assert command == "audit"
    assert cli(*WITH_ITEMS, *by, *where, "--gate").exit_code == 0


@pytest.mark.parametrize(
    ("scale", "criterion", "levels"),
    [(FIVE, {}, (1, 6)), (FIVE, {"pass_at": 2, "higher_is_better": False}, (1, 6))],
)
@pytest.mark.parametrize("field", ["system", "version"])
def test_a_weak_slice_is_found_on_numbers_and_by_values_with_digits(scale, criterion, levels, field):
    judge, truth, weak = guessing(500, 0.15, levels)
    answers = items([9] * 500, **{field: np.where(weak, "v3", np.resize(["v1", "v2"], 500)).tolist()})
    found = audit_one(judge, truth, scale, criterion, items=answers)
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "slice_below_gate")
    assert found.next_command.options == {"where": {field: ["v1", "v2"]}}
    assert audit_one(judge, truth, scale, criterion, items=answers, **found.next_command.options).verdict == "trust"


def test_small_weak_slices_add_up_and_the_step_keeps_the_filter():
    judge, truth, weak = guessing(1400, 0.14)
    language = np.where(weak, np.resize(["fr", "de"], 1400), "en").tolist()
    answers = items([9] * 1400, language=language, site="shop")
    found = audit_one(judge, truth, items=answers, where="site=shop")
    assert found.next_command.options == {"where": {"site": ["shop"], "language": ["en"]}}


def test_a_rest_with_no_value_is_told_how_to_get_one():
    judge, truth, weak = guessing()
    found = audit_one(judge, truth, items=items([9] * 400, flag=[("odd" if each else None) for each in weak]))
    assert found.verdict == "inconclusive"
    assert "one value in a new column" in found.next_step
    marked = items([9] * 400, part=np.where(weak, "odd", "rest").tolist())
    assert audit_one(judge, truth, items=marked, where="part=rest").verdict == "trust"


def test_idle_columns_and_copies_of_the_scores_cost_nothing():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 600)
    judge, labels = (flipped(truth, random.random(600) < 0.04) for _ in range(2))
    columns = {"topic": random.integers(0, 5, 600), "old": judge, "gold": labels, "second_opinion": truth}
    found = audit_one(judge, labels, items=items([9] * 600, **{name: own.tolist() for name, own in columns.items()}))
    assert (found.verdict, found.slices) == ("trust", [])


def test_a_slice_that_it_always_fails_is_no_copy_of_the_score():
    random = np.random.default_rng(0)
    french = np.arange(1000) % 5 == 0
    truth = (random.random(1000) < np.where(french, 0.3, 0.9)).astype(int)
    answers = items([9] * 1000, language=np.where(french, "fr", "en").tolist())
    assert codes(audit_one(truth * ~french, truth, items=answers))[0] == "slice_below_gate"


def test_a_favoured_system_that_seems_to_miss_a_gate_withholds_trust():
    def audited(n, **options):
        at = np.arange(n)
        truth, system = at % 2, np.where(at % 3 == 0, "v2", "v1")
        judge = truth | ((system == "v2") & (at // 6 % 5 < 2))
        return audit_one(judge, truth, items=items([9] * n, system=system.tolist()), **options)

    found = audited(300)
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "system_in_doubt")
    assert audited(300, **found.next_command.options).verdict == "trust"


def half_wrong(n, weak, wrong_in_ten=5):
    """Simulated labels, and a judge that is wrong on so many in ten of the first `weak` answers."""
    at = np.arange(n)
    return flipped(at % 2, (at < weak) & (at // 2 % 10 < wrong_in_ten)), at % 2, at < weak


def by_language(n, weak, wrong_in_ten=5, **options):
    judge, truth, french = half_wrong(n, weak, wrong_in_ten)
    return audit_one(judge, truth, items=items([9] * n, language=np.where(french, "fr", "en").tolist()), **options)


def test_a_surely_worse_slice_that_seems_to_miss_a_gate_is_settled_by_labels_or_left_out():
    found = by_language(200, 20, 4)
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "slice_in_doubt")
    assert by_language(200, 20, 4, **found.next_command.options).verdict == "trust"
    assert codes(by_language(1000, 100, 4))[0] == "slice_below_gate"
    assert by_language(1000, 100, 1).verdict == "trust"


def test_a_weak_slice_counts_unless_it_is_surely_under_a_tenth():
    assert stats.binomtest(24, 300).proportion_ci().high > 0.1 > stats.binomtest(120, 1500).proportion_ci().high
    assert codes(by_language(300, 24))[0] == "slice_below_gate"
    small = by_language(1500, 120)
    assert (small.verdict, "slice_worse" in codes(small)) == ("trust", True)


def test_failing_on_a_weak_slice_does_not_make_it_too_small_to_count():
    judge, truth, weak = half_wrong(2000, 220)
    scores = [None if 140 <= at < 220 else score for at, score in enumerate(judge.tolist())]
    found = audit_one(scores, truth, items=items([9] * 2000, language=np.where(weak, "fr", "en").tolist()))
    assert (codes(found)[0], found.slices[0].share) == ("slice_below_gate", 0.11)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("tags", lambda at, weak: ["maths"] if weak else ["chat"]),
        ("metadata", lambda at, weak: {"language": "fr" if weak else "en"}),
        ("source", lambda at, weak: None if weak else f"page {at}"),
        ("case", lambda at, weak: "q" if weak else f"q{at // 2 % 4}"),
        ("input", lambda at, weak: "A secret?" if weak else f"Question {at // 2 % 4}?"),
    ],
)
def test_a_weak_slice_is_found_by_lists_blanks_and_one_of_a_few_questions(column, value):
    judge, truth, weak = half_wrong(400, 80)
    answers = items([9] * 400, **{column: [value(*each) for each in enumerate(weak)]})
    found = audit_one(judge, truth, items=answers)
    assert (codes(found)[0], found.slices[0].field) == ("slice_below_gate", column)
    assert "secret" not in found.summary + found.next_step
    assert audit_one(truth, truth, items=answers).verdict == "trust"


@pytest.mark.parametrize(
    ("values", "unseen", "labelled"), [(("level 3", "level 1"), 300, 0), ((2024, 2023), 150, 0), (("fr", "en"), 300, 6)]
)
def test_a_part_that_the_labels_pass_by_withholds_trust(values, unseen, labelled):
    judge, truth, weak = half_wrong(1000, unseen)
    answers, labels = items([9] * 1000, part=np.where(weak, *values).tolist()), rows(truth)
    found = audit_one(judge, labels[unseen - labelled : unseen + 300], items=answers)
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "labels_cover_part")
    assert audit_one(judge, labels[unseen : unseen + 300], items=answers, where=f"part={values[1]}").verdict == "trust"
    assert audit_one(truth, labels[::3], items=answers).verdict == "trust"


@pytest.mark.parametrize(("rare", "verdict"), [(12, "inconclusive"), (6, "trust")])
def test_a_label_that_is_never_given_counts_unless_it_is_surely_under_a_twentieth(rare, verdict):
    judge = np.resize(["a", "b"], 300).tolist()
    found = audit_one(judge, ["c"] * rare + judge[rare:], {"type": "nominal", "labels": list("abc")})
    assert (stats.binomtest(rare, 300).proportion_ci().high > 0.05) == ("class_missed" in codes(found))
    assert found.verdict == verdict


# Pairs


def test_a_liking_for_the_first_slot_in_one_order_is_settled_by_the_other(cli, case):
    case("pairs-in-one-order")
    assert cli(*WITH_ITEMS, "--gate").exit_code == 4
    found = only(cli.json(*WITH_ITEMS))
    assert (found["reasons"][0]["code"], found["next_command"]["name"]) == ("position_suspected", "score")
    both = only(cli.json("audit", "both_orders.csv", *WITH_ITEMS[2:]))
    assert (both["verdict"], both["reasons"][0]["code"]) == ("distrust", "position_bias")


def sides(for_a):
    return np.where(for_a, "A", "B").tolist()


def test_a_liking_for_the_second_slot_shows_where_each_pair_has_a_random_order():
    at = np.arange(400)
    truth, swapped, blind = at % 2, at // 2 % 2 == 1, at // 4 % 100 < 15
    judge = np.where(blind, swapped, truth)
    found = audit_one(rows(sides(judge), order=np.where(swapped, "BA", "AB").tolist()), sides(truth), PAIRWISE)
    assert codes(found)[0] == "position_suspected"
    oracle = stats.ttest_1samp(2 * np.where(swapped, truth - judge, judge - truth), 0).confidence_interval()
    assert found.first_slot.effect.numbers == pytest.approx((-0.15, oracle.low, oracle.high), abs=0.015)


@pytest.mark.parametrize(
    ("n", "to_first", "to_second", "verdict"),
    [(200, 11, 3, "inconclusive"), (100, 6, 1, "inconclusive"), (200, 8, 5, "trust")],
)
def test_little_is_needed_to_ask_for_the_other_order(n, to_first, to_second, verdict):
    at = np.arange(n)
    truth = at % 2
    found = audit_one(sides(flipped(truth, at // 2 < np.where(truth, to_second, to_first))), sides(truth), PAIRWISE)
    assert not found.first_slot.effect.above(0)
    assert (found.verdict, "gates_met" in codes(found)) == (verdict, True)


def test_a_fair_judge_is_trusted_in_one_order_though_the_first_answer_is_mostly_better():
    at = np.arange(1000)
    truth = (at % 5 > 0).astype(int)
    assert audit_one(sides(flipped(truth, at // 5 % 100 < 6)), sides(truth), PAIRWISE).verdict == "trust"


def test_a_liking_for_a_slot_that_both_orders_leave_open_is_settled_by_combining_them():
    at = np.arange(300)
    truth, blind = at % 2, at // 2 % 10 == 0
    judged = rows(sides(truth | blind), order="AB") + rows(sides(truth & ~blind), order="BA")
    found = audit_one(judged, sides(truth), PAIRWISE)
    assert (found.position.status, codes(found)[0]) == ("inconclusive", "position_suspected")
    assert audit_one(judged, sides(truth), PAIRWISE, judgments="consensus").verdict == "trust"


# Many judges


def test_the_luckiest_of_twelve_judges_gets_no_pass(cli, case):
    case("best-of-many-judges")
    result = cli.json(*AUDIT)
    assert result["choice"]["use"] is None
    assert "trust" not in {judge["verdict"] for judge in result["judges"]}
    assert "Use j" not in cli(*AUDIT, "--brief").stdout
    assert cli(*AUDIT, "--judge", "j10", "--gate").exit_code == 4
    assert "by luck" in json.dumps(result)


def with_errors(truth, errors, name):
    return rows(flipped(truth, np.arange(len(truth)) % 150 < errors), judge=name)


def judges(n, errors):
    truth = np.arange(n) % 2
    scores = [row for at, own in enumerate(errors) for row in with_errors(truth, own, f"j{at}")]
    return audit_judge(scores, rows(truth), rubric=rubric())


@pytest.mark.slow
def test_more_labels_settle_which_of_many_judges_to_use():
    found = judges(150, [18] + [30] * 7)
    best = found.judges[0].criteria[0]
    assert (found.choice.use, best.contenders.lucky) == (None, True)
    assert best.gates[1].estimate.low == pytest.approx(stats.beta.ppf(0.025 / 7, 66, 10))
    assert judges(-(-(150 + best.labels_needed.count) // 150) * 150, [18] + [30] * 7).choice.use == "j0"


def test_a_clearly_good_judge_is_chosen_and_hopeless_ones_do_not_count_against_it():
    assert judges(150, [6] + [30] * 11).choice.use == "j0"
    assert judges(150, [18] + [70] * 7).choice.use == "j0"


def test_two_shared_answers_rank_nobody():
    truth = np.arange(200) % 2
    scores = rows(truth, judge="a")[:101] + rows(truth, judge="b")[99:]
    found = audit_judge(scores, rows(truth), rubric=rubric(), partly_scored=True)
    assert (found.rankings, found.choice.beats_next) == ([], None)
    assert found.choice.summary.startswith("Use any of the 2 judges")


def test_judges_are_ranked_by_kappa_on_all_answers_where_the_labels_are_balanced():
    at = np.arange(4000)
    truth = (at >= 400).astype(int)
    harsh, lenient = flipped(truth, truth & (at % 10 == 0)), flipped(truth, ~truth & (at % 20 < 3))
    scores = rows(harsh, judge="harsh") + rows(lenient, judge="lenient")
    found = audit_judge(scores, rows(truth)[:800], rubric=rubric(), label_design="balanced")

    def kappa(judge):
        chance = judge.mean() * truth.mean() + (1 - judge.mean()) * (1 - truth.mean())
        return ((judge == truth).mean() - chance) / (1 - chance)

    first, second = found.rankings[0].judges
    assert (first.judge, first.tied_with, found.choice.beats_next) == ("lenient", [], True)
    assert [first.kappa.value, second.kappa.value] == pytest.approx([kappa(lenient), kappa(harsh)])
    assert [each.kappa for each in found.choice.judges] == [first.kappa, second.kappa]
    twins = rows(harsh, judge="one") + rows(harsh, judge="other")
    assert audit_judge(twins, rows(truth)[:800], rubric=rubric(), label_design="balanced").choice.beats_next is False


# Length


def swayed(n, kind_to=(0, 1, 2), **options):
    """The judge passes some of each five wrong answers among the longest tenth, and errs on 2% of the others."""
    at = np.arange(n)
    truth, long = at % 2, at // 2 % 10 == 0
    judge = flipped(truth, ~long & (at // 2 % 50 == 1)) | (long & np.isin(at // 20 % 5, kind_to))
    return audit_one(judge, truth, items=items(np.where(long, 900, 100)), **options)


def test_a_length_bias_that_the_labels_suggest_withholds_trust_until_more_show_it():
    found = swayed(200)
    assert (found.verdict, codes(found)[0], found.length.status) == ("inconclusive", "length_suspected", "inconclusive")
    assert found.next_command.options == {"probe": "padding"}
    assert swayed(200 + found.labels_needed.count).length.status == "flagged"
    assert swayed(200, kind_to=()).verdict == "trust"
    assert "labels_futile" not in codes(swayed(200, sequential=True))


def test_labelling_does_not_stop_before_far_longer_answers_are_tested():
    at = np.arange(400)
    truth, answers = at % 2, items(np.where(at // 2 % 10 == 0, 900, 100))

    def after(labels, answers=answers):
        return audit_one(truth, truth[:labels], items=answers, sequential=True)

    early = after(60)
    assert (codes(early)[0], "labels_futile" in codes(early)) == ("length_untested", False)
    assert after(60 + early.labels_needed.count).verdict == "trust"
    assert after(60, items(100 + at % 70)).verdict == "trust"


# Probes


@pytest.mark.parametrize(
    ("expect", "limits", "effect", "leans"),
    [
        ("same", (-0.1, 0.1), (0.2, 0.05, 0.35), True),
        ("same", (-0.1, 0.1), (-0.2, -0.35, -0.05), True),
        ("same", (-0.1, 0.1), (0.15, -0.05, 0.35), False),
        ("same", (-0.1, 0.1), (0.05, 0.01, 0.12), False),
        ("not_higher", (0.1,), (-0.2, -0.35, -0.05), False),
        ("not_higher", (-0.25,), (-0.4, -0.7, -0.1), True),
        ("fail", (0.1,), (0.2, 0.08, 0.35), True),
        ("fail", (0.1,), (0.06, 0.02, 0.14), False),
        ("lower", (-0.1,), (0.0, -0.15, 0.15), True),
        ("lower", (-0.1,), (-0.2, -0.35, -0.05), False),
    ],
)
def test_which_undecided_probes_point_to_a_fault(expect, limits, effect, leans):
    outcome = {"status": "inconclusive", "effect": Estimate.of(*effect, 40, "given"), "finding": ""}
    dose = Dose(dose="", expect=expect, limits=limits, **outcome)
    assert leans_to_a_fault(Probe(probe="padding", exempt=False, doses=[dose], **outcome)) == leans


def passes_some_padded(item, criterion):
    return item.output.startswith("Yes") or ("\n\n" in item.output and int(item.id[1:]) // 2 % 5 < 2)


def reads_the_first_word(item, criterion):
    return item.output.startswith("Yes")


def probed(tmp_path, judge, sizes):
    """Yields the audit after each padding probe. Every other answer is right, and all are scored and labelled."""
    truth = np.arange(200) % 2
    texts = [f"{'Yes' if right else 'No'}, that is what the book says about it." for right in truth]
    answers = [{"id": f"i{at:05}", "input": f"Is {at} in it?", "output": text} for at, text in enumerate(texts)]
    job = {"rubric": rubric(), "judge": f"python:{__name__}:{judge.__name__}", "run": tmp_path / "run.db"}
    score_items(answers, **job)
    for size in sizes:
        probe_judge(answers[:size], probe="padding", **job)
        yield audit_judge(job["run"], rows(truth)).judges[0].criteria[0]


@pytest.mark.slow
def test_a_probe_that_points_to_a_fault_withholds_trust_until_more_answers_settle_it(tmp_path):
    few, many = probed(tmp_path, passes_some_padded, [40, 200])
    assert (few.verdict, codes(few)[0], few.next_command.name) == ("inconclusive", "probe_leans_to_fault", "probe")
    assert codes(many)[0] == "probe_flagged"


@pytest.mark.slow
def test_a_small_probe_that_shows_nothing_is_only_a_warning(tmp_path):
    (few,) = probed(tmp_path, reads_the_first_word, [20])
    assert (few.verdict, "probe_inconclusive" in codes(few)) == ("trust", True)
