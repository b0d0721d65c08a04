"""Finds the judge's score that best separates what people pass from what they fail, and how accurate it is."""

import numpy as np

from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.sample import Sample
from judgeaudit.stats.votes import Votes

FOLDS = 5


def best_threshold(judge: Votes, human_passes: Floats, weights: Floats) -> float:
    """Return the pass mark that gives the highest TPR + TNR (Youden, 1950). Items of weight 0 are left out."""
    votes = judge.weighted(weights)[weights > 0]
    passed = human_passes[weights > 0][votes.item]
    scores, score = np.unique(votes.value, return_inverse=True)
    passes, fails = np.bincount(score, votes.weight * passed), np.bincount(score, votes.weight * (1 - passed))
    gain_at_score = passes / max(passes.sum(), 1e-9) - fails / max(fails.sum(), 1e-9)
    gain_from_score_up = np.cumsum(gain_at_score[::-1])[::-1]
    return float(scores[np.argmax(gain_from_score_up.round(9))])


def accuracy(passes: Floats, human_passes: Floats, sample: Sample) -> Estimate:
    """Estimate how often the judge's pass or fail matches a person's."""
    return rates.mean(passes * human_passes + (1 - passes) * (1 - human_passes), (0, 1), sample)


def held_out_accuracy(judge: Votes, human_passes: Floats, sample: Sample) -> Estimate:
    """Estimate how often the best threshold will match people on new items.

    The items are dealt into five folds, with groups kept whole, and each fold is scored at a threshold chosen on the
    other four. Folds can choose differently from the whole sample, so the interval also spans that of the reported
    threshold on all the labels.
    """
    best = best_threshold(judge, human_passes, sample.weights(judge.size))
    at_best = judge.average(judge.value >= best)
    held_out = accuracy(_held_out_passes(judge, human_passes, sample), human_passes, sample)
    return held_out.hull(accuracy(at_best, human_passes, sample))


def _held_out_passes(judge: Votes, human_passes: Floats, sample: Sample) -> Floats:
    """Return the judge's pass rate on each item, at a threshold chosen without that item's group."""
    groups, weights = sample.group_codes(judge.size), sample.weights(judge.size)
    # Not scikit-learn's KFold, whose import takes longer than a whole audit.
    fold = (np.random.default_rng(sample.confidence.seed).permutation(groups.max() + 1) % FOLDS)[groups]
    of_fold = np.array([best_threshold(judge, human_passes, weights * (fold != each)) for each in range(FOLDS)])
    return judge.average(judge.value >= of_fold[fold][judge.item])
