import numpy as np
import pytest

from tests.support.tables import FIVE, PAIRWISE, audit_one, by_rater, codes, items, rows


def table(both_pass, judge_only, human_only, both_fail):
    cells = [(1, 1)] * both_pass + [(1, 0)] * judge_only + [(0, 1)] * human_only + [(0, 0)] * both_fail
    return tuple(zip(*cells, strict=True))


def flipped(labels, rate, random):
    return np.where(random.random(len(labels)) < rate, 1 - labels, labels)


def test_a_good_judge_is_trusted():
    found = audit_one(*table(95, 5, 5, 95))
    assert (found.verdict, found.labels_needed) == ("trust", None)
    assert found.summary.startswith('Trust on "quality": ')


def test_a_few_dozen_labels_convict_a_lenient_judge():
    found = audit_one(*table(20, 17, 0, 3))
    assert found.verdict == "distrust"
    assert "tnr_below_gate" in codes(found)


def test_an_open_verdict_says_which_way_it_leans_and_its_advice_settles_it():
    found = audit_one(*table(26, 4, 2, 28))
    assert found.verdict == "inconclusive"
    assert "leans towards trust" in found.summary
    assert "established" in codes(found)
    times = -(-(60 + found.labels_needed.count) // 60)
    assert audit_one(*table(26 * times, 4 * times, 2 * times, 28 * times)).verdict == "trust"


def test_a_judge_on_the_gate_is_too_close_to_call():
    found = audit_one(*table(121, 29, 30, 120))
    assert (codes(found)[0], found.labels_needed.count) == ("too_close_to_call", None)


def test_the_rubrics_gates_apply():
    assert audit_one(*table(95, 5, 5, 95), criterion={"gates": {"kappa": 0.98}}).verdict == "distrust"


def test_without_labels_length_proves_nothing():
    found = audit_one([0, 0, 1, 1, 1], items=items([10, 20, 300, 400, 500]))
    assert (codes(found), found.agreement, found.length.status) == (["no_labels"], None, "inconclusive")
    assert "proves nothing" in found.length.finding


def test_raters_who_disagree_do_not_convict_an_equal_judge_but_do_a_worse_one():
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 600)
    labels = by_rater(flipped(truth, 0.2, random), flipped(truth, 0.2, random))
    equal = audit_one(flipped(truth, 0.2, random), labels)
    assert (equal.verdict, codes(equal)[0], equal.labels_needed) == ("inconclusive", "labels_unreliable", None)
    assert audit_one(flipped(truth, 0.45, random), labels).verdict == "distrust"


@pytest.mark.parametrize(("raters", "verdict"), [(1, "inconclusive"), (2, "distrust")])
def test_passing_long_wrong_answers_convicts_only_on_two_labels(raters, verdict):
    random = np.random.default_rng(0)
    truth, lengths = random.integers(0, 2, 800), random.integers(20, 1000, 800)
    found = audit_one(truth | (lengths > 900), by_rater(*[truth] * raters), items=items(lengths))
    assert (found.length.status, found.verdict) == ("flagged", verdict)
    assert "of the longest wrong answers" in found.summary
    assert bool(found.length.second_look) == (raters == 1)


@pytest.mark.parametrize(("bias", "status"), [(0, "clear"), (0.5, "flagged"), (-0.5, "flagged")])
def test_longer_answers_may_really_be_better(bias, status):
    random = np.random.default_rng(0)
    size = random.normal(size=400)
    quality = 0.6 * size + 0.8 * random.normal(size=400)
    judge, first, second = (
        (3 + x + random.normal(0, 0.5, 400)).round().clip(1, 5) for x in (quality + bias * size, quality, quality)
    )
    found = audit_one(judge, by_rater(first, second), FIVE, items=items(np.exp(5.5 + 0.7 * size)))
    assert found.length.status == status


def test_a_pairwise_judge_that_picks_the_longer_is_flagged():
    random = np.random.default_rng(0)
    a_longer, human = random.random(300) < 0.5, random.choice(["A", "B"], 300)
    pairs = [
        {"id": f"i{i:05}", "output_a": "x" * (5 + 9 * longer), "output_b": "x" * 9} for i, longer in enumerate(a_longer)
    ]
    judge = np.where(random.random(300) < 0.5, np.where(a_longer, "A", "B"), human)
    assert audit_one(judge, human, PAIRWISE, items=pairs).length.status == "flagged"
    assert audit_one(human, human, PAIRWISE, items=pairs).length.status == "clear"


def test_noise_matches_the_textbook_and_repeats_are_one_observation():
    random = np.random.default_rng(0)
    scores = (random.uniform(1, 5, 60) + random.normal(0, 0.8, (4, 60))).round().clip(1, 5)
    found = audit_one([row for r in range(4) for row in rows(scores[r], repeat=r + 1)], scale=FIVE)
    between, within = 4 * scores.mean(axis=0).var(ddof=1), scores.var(axis=0, ddof=1).mean()
    flips = np.mean([scores[a] != scores[b] for a in range(4) for b in range(a)])
    assert found.noise.icc.value == pytest.approx((between - within) / (between + 3 * within))
    assert found.noise.within_sd.value == pytest.approx(within**0.5)
    assert found.noise.flip_rate.value == pytest.approx(flips)
    assert found.score.judge == audit_one(scores.mean(axis=0), scale={**FIVE, "type": "continuous"}).score.judge


def test_a_pairs_two_orders_are_not_repeats():
    scores = rows(["A"] * 9, order="AB") + rows(["B"] * 9, order="BA")
    assert audit_one(scores, scale=PAIRWISE).noise is None
    assert audit_one(scores, ["tie"] * 9, PAIRWISE, judgments="consensus").agreement.accuracy.value == 1


def test_one_group_asks_for_more_groups():
    found = audit_one(*table(40, 0, 0, 40), items=items([9] * 80, group="all"))
    assert (found.verdict, codes(found)[0]) == ("inconclusive", "too_few_groups")


def test_a_verdict_without_the_items_says_what_that_hides():
    assert "Without `items`" in audit_one(*table(95, 5, 5, 95)).warnings[0]
