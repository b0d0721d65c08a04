"""A judge's kappa before and after it was mended."""

from judgeaudit.core.wording import decimal, signed
from judgeaudit.report.charts import Figure
from judgeaudit.stats.estimate import Estimate


def gain_figures(original: str, mended: str, before: Estimate, after: Estimate, gain: Estimate) -> list[Figure]:
    figures = [
        Figure(f"Kappa of {original}", before, decimal, axis=(0, 1)),
        Figure(f"Kappa of {mended}", after, decimal, axis=(0, 1)),
        Figure("Gain", gain, signed, axis=(-0.4, 0.4), marks=(0,)),
    ]
    return [figure for figure in figures if figure.estimate.defined]
