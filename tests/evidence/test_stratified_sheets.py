"""What the commands make of sheets that `sample --stratify` drew, against the truth of a simulated population."""

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, best_of_n, check_drift, compare_systems
from tests.support.tables import drawn_sheet, items, rows


def stratified_labels(scores, truth, n, **options):
    sheet = drawn_sheet(scores, n, stratify=True, **options)
    return [row | {"score": int(truth[int(row["id"][1:])])} for row in sheet]


def judged(random, good, tpr, fpr):
    return (random.random(len(good)) < np.where(good, tpr, fpr)).astype(int)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("seed", range(3))
def test_a_stratified_sheet_does_not_hide_length_bias(seed):
    random = np.random.default_rng(seed)
    length, good = np.exp(random.normal(4, 0.6, 4000)).astype(int) + 1, random.random(4000) < 0.85
    passed = judged(random, good, 0.98, np.where(length > np.percentile(length, 75), 0.45, 0.04))
    scores, texts = rows(passed), items(length)
    found = audit_judge(scores, stratified_labels(scores, good, 800, seed=seed), items=texts).judges[0].criteria[0]
    assert found.length.status != "clear"
    (true_fails, false_passes), _ = found.agreement.confusion.counts
    assert true_fails / (true_fails + false_passes) == pytest.approx(found.agreement.tnr.value)
    assert covers(found.agreement.tnr, 1 - passed[~good].mean())


@pytest.fixture
def two_systems():
    """The candidate is worse, but the judge passes half of its wrong answers."""
    random, is_new = np.random.default_rng(0), np.arange(3000) >= 1500
    good = random.random(3000) < np.where(is_new, 0.65, 0.8)
    return good, judged(random, good, 0.97, np.where(is_new, 0.7, 0.05)), good[is_new].mean() - good[~is_new].mean()


def test_compare_weights_a_stratified_sheet(two_systems):
    good, passed, truth = two_systems
    texts = items([5] * 3000, system=["A"] * 1500 + ["B"] * 1500, case=[f"c{n % 1500}" for n in range(3000)])
    labels = stratified_labels(rows(passed), good, 900)
    (found,) = compare_systems(rows(passed), baseline="A", items=texts, human=labels).comparisons
    assert found.difference.low > 0
    assert found.verdict == "worse"
    assert covers(found.corrected, truth)


def test_compare_weights_each_file_by_its_own_sheet(two_systems):
    good, passed, truth = two_systems
    old, new = rows(passed[:1500]), rows(passed[1500:])
    labels = rows(good[:400].astype(int)), stratified_labels(new, good[1500:], 450)
    (found,) = compare_systems(old, new, human=labels).comparisons
    assert found.verdict == "worse"
    assert covers(found.corrected, truth)


def test_drift_weights_a_stratified_sheet():
    random = np.random.default_rng(0)
    good = random.random(3000) < 0.85
    before, after = rows(judged(random, good, 0.99, 0.4)), rows(judged(random, good, 0.9, 0.4))

    def kappa(labels):
        return next(
            each for each in check_drift(before, after, human=labels).criteria[0].measures if each.name == "kappa"
        )

    full, weighted = kappa(rows(good.astype(int))), kappa(stratified_labels(before, good, 500))
    assert covers(weighted.before, full.before.value)
    assert covers(weighted.after, full.after.value)
    assert covers(weighted.difference, full.difference.value)


@pytest.mark.slow
def test_best_of_weights_a_stratified_sheet():
    random = np.random.default_rng(0)
    good = random.random(3000) < np.repeat(random.uniform(0.3, 1, 1000), 3)
    scores, texts = rows(judged(random, good, 0.95, 0.4)), items([5] * 3000, case=[f"c{n // 3}" for n in range(3000)])
    (full,) = best_of_n(scores, rows(good.astype(int)), items=texts).selections
    (weighted,) = best_of_n(scores, stratified_labels(scores, good, 1000), items=texts).selections
    for name, estimate in weighted.by_human:
        assert covers(estimate, getattr(full.by_human, name).value), name
    for name, estimate in weighted.claim:
        assert covers(estimate, getattr(full.claim, name).value), name
    assert weighted.by_human.gain.low > 0


def test_best_of_says_which_labels_it_used():
    random = np.random.default_rng(0)
    good = random.random(300) < 0.6
    scores, texts = rows(judged(random, good, 0.95, 0.4)), items([5] * 300, case=[f"c{n // 3}" for n in range(300)])
    stratified = best_of_n(scores, stratified_labels(scores, good, 120), items=texts).to_markdown()
    assert "On 120 labelled attempts" in stratified
    assert " partly labelled." in stratified
    at_random = best_of_n(scores, rows(good.astype(int))[:121], items=texts).to_markdown()
    assert "On 40 labelled cases" in at_random
    assert "1 partly labelled, whose labels are not used" in at_random


def test_the_where_that_a_sheet_was_drawn_with_can_be_pasted():
    good = np.arange(200) % 3 > 0
    scores, texts = rows(good.astype(int)), items([5] * 200, topic=["art & design", "maths"] * 100)
    labels = stratified_labels(scores, good, 40, items=texts, where="topic=art & design")
    with pytest.raises(InputError, match=r'drawn from `where={"topic": \["art & design"\]}` only'):
        audit_judge(scores, labels, items=texts)
