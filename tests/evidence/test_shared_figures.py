from dataclasses import replace

import numpy as np

from judgeaudit.evidence.labelled import SharedFigures
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Confidence
from judgeaudit.stats.sample import Population, Sample


def test_a_figure_is_shared_only_where_labels_and_weights_are_the_same():
    shared, labels, strata = SharedFigures(), np.linspace(0, 1, 40), np.arange(40) // 20
    sample = Sample(Confidence(draws=200), population=Population(strata, np.zeros(30, dtype=int)))
    first = shared.of(rates.mean, labels, (0, 1), sample)
    assert shared.of(rates.mean, labels.copy(), (0, 1), replace(sample)) is first
    for values, other in [
        (labels**2, sample),
        (labels, sample.bonferroni(3)),
        (labels, replace(sample, groups=np.arange(40) // 4)),
        (labels, replace(sample, population=Population(strata, np.ones(30, dtype=int)))),
    ]:
        assert shared.of(rates.mean, values, (0, 1), other) == rates.mean(values, (0, 1), other) != first
