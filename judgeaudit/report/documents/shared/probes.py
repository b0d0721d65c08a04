"""The probes' effects, as both `probe` and `audit` show them."""

from judgeaudit.core.probe import Dose, Probe
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import percent, points, signed
from judgeaudit.report.charts import Figure, Figures


def probe_figures(probes: list[Probe], scale: Scale) -> Figures:
    return Figures(
        "Probes",
        [_figure(probe, dose, scale) for probe in probes for dose in probe.doses],
        legend="Each changes one thing in an answer and asks again. The dashed lines mark what is tolerated.",
        quantity="Effect",
    )


def _figure(probe: Probe, dose: Dose, scale: Scale) -> Figure:
    name = f"{probe.probe} {dose.dose}".strip()
    result = "exempt" if probe.exempt else dose.status
    if dose.expect == "fail":
        meaning = "of the answers that passed, the share that still do"
        return Figure(
            f"{name}, still pass", dose.effect, percent, meaning, axis=(0, 1), marks=dose.limits, result=result
        )
    if passes := dose.pass_rate:
        name, meaning = f"{name}, pass rate, points", "how far the share that passes moves"
        return Figure(name, passes.effect, points, meaning, axis=(-0.5, 0.5), marks=passes.limits, result=result)
    half = scale.width / 2 if scale.numeric else 0.5
    name, write = (name, signed) if scale.numeric else (f"{name}, points", points)
    return Figure(
        name, dose.effect, write, "how far the score moves", axis=(-half, half), marks=dose.limits, result=result
    )
