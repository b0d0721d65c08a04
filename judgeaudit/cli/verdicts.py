"""The commands that work from scores and labels: those that audit a judge, mend it, ship with it and watch it."""

from typing import Annotated

from judgeaudit.cli.command import Call, GateFlag, JsonFlag, NoExamplesFlag, ReportFlags, command
from judgeaudit.cli.parsing import READS_ITEMS_TO_JUDGE, READS_LABELS
from judgeaudit.errors import InputError
from judgeaudit.options import commands
from judgeaudit.options.groups import ItemReading
from judgeaudit.options.spec import Options, Spec, group


@group
class _BriefFlag(Options):
    brief: Annotated[bool, Spec("Print the verdicts without the evidence.")] = False


@command(commands.AuditOptions, NoExamplesFlag, ReportFlags, GateFlag, _BriefFlag, JsonFlag, *READS_LABELS)
def audit(call: Call) -> None:
    """Say whether a judge can be trusted on each criterion, why, and what to do next."""
    from judgeaudit.api.audit import audit_judge
    from judgeaudit.report.documents.audit import terminal_document

    result = call.with_reports(lambda: audit_judge(**call.options))
    document = terminal_document(result, quotes_in_place=call.flags["examples"])
    call.show(result, document.brief() if call.flags["brief"] else document)
    call.exit_if_gated(result.gate_exit_code)


@command(commands.ProbeOptions, JsonFlag, *READS_ITEMS_TO_JUDGE)
def probe(call: Call) -> None:
    """Change what should not matter in 300 answers, and see whether the judge's scores move. Needs no labels."""
    from judgeaudit.api.probe import probe_judge
    from judgeaudit.report.documents.scoring import probe_document

    with call.judging():
        result = probe_judge(**call.options, progress=True)
    call.show(result, probe_document(result.criteria, result))
    call.exit(result.exit_code)


@command(commands.CalibrateOptions, ReportFlags, JsonFlag, *READS_LABELS)
def calibrate(call: Call) -> None:
    """Make a better judge from the scores in hand: refit one, form a jury, or leave the hard answers to people."""
    from judgeaudit.api.calibrate import calibrate_judge
    from judgeaudit.report.documents.calibrate import calibrate_document

    result = call.with_reports(lambda: calibrate_judge(**call.options))
    call.show(result, calibrate_document(result))


@command(commands.MergeOptions, JsonFlag, *READS_LABELS)
def merge(call: Call) -> None:
    """Join a judge's scores and people's labels into one final decision for each answer."""
    from judgeaudit.api.calibrate import merge_decisions
    from judgeaudit.report.documents.calibrate import merge_document

    result = merge_decisions(**call.options)
    call.show(result, merge_document(result))


@command(commands.ReviewOptions, JsonFlag, *READS_LABELS, ItemReading)
def review(call: Call) -> None:
    """List the answers on which the judge and the people disagree, or the raters' notes on failures."""
    from judgeaudit.api.review import review_labels
    from judgeaudit.report.documents.labelling import review_document

    result = review_labels(**call.options)
    call.show(result, review_document(result, result.to_rows(), result.to_rows("totals")))


@command(commands.TuneOptions, ReportFlags, JsonFlag, *READS_ITEMS_TO_JUDGE, *READS_LABELS)
def tune(call: Call) -> None:
    """Look for a better wording of the rubric on one half of the labels, and measure it on the other."""
    from judgeaudit.api.tune import TuneResult, tune_rubric
    from judgeaudit.report.documents.tune import tune_document

    @call.judging()
    def tuned() -> TuneResult:
        return tune_rubric(**call.options, progress=True)

    result = call.with_reports(tuned, pays=True)
    call.show(result, tune_document(result))


@group
class _LimitGateFlag(GateFlag):
    REWORDED = {"gate": Spec("Exit 3 if a limit is missed, and 4 on not enough evidence.")}


@command(commands.MeasureOptions, ReportFlags, _LimitGateFlag, JsonFlag, *READS_LABELS)
def measure(call: Call) -> None:
    """Say how good each system's answers are, corrected by human labels, and whether that meets a limit."""
    from judgeaudit.api.measure import measure_systems
    from judgeaudit.report.documents.measure import measure_document

    if call.flags["gate"] and not (call.flags["at_least"] or call.flags["at_most"]):
        raise InputError("--gate needs a limit. Give --at-least CRITERION=VALUE, or --at-most CRITERION=VALUE.")
    result = call.with_reports(lambda: measure_systems(**call.options))
    call.show(result, measure_document(result))
    call.exit_if_gated(result.gate_exit_code)


@command(commands.CompareOptions, NoExamplesFlag, ReportFlags, GateFlag, JsonFlag, *READS_LABELS)
def compare(call: Call) -> None:
    """Say whether a system is really better than a baseline, on the same cases."""
    from judgeaudit.api.compare import compare_systems
    from judgeaudit.report.documents.compare import compare_document

    result = call.with_reports(lambda: compare_systems(*call.options.pop("scores"), **call.options))
    call.show(result, compare_document(result, quotes_in_place=call.flags["examples"]))
    call.exit_if_gated(result.gate_exit_code)


@command(commands.BestOfOptions, JsonFlag, *READS_LABELS)
def best_of(call: Call) -> None:
    """Say how much is really gained by letting the judge pick the best of n attempts."""
    from judgeaudit.api.compare import best_of_n
    from judgeaudit.report.documents.best_of import best_of_document

    result = best_of_n(**call.options)
    call.show(result, best_of_document(result))


@command(commands.RateOptions, JsonFlag)
def interval(call: Call) -> None:
    """Give a pass rate's interval four ways, and say which to quote."""
    from judgeaudit.api.planning import rate_interval
    from judgeaudit.report.documents.planning import interval_document

    result = rate_interval(**call.options)
    call.show(result, interval_document(result))


@group
class _AlarmGateFlag(GateFlag):
    REWORDED = {"gate": Spec("Exit 3 while an alarm stands, and 4 once the labels or the scores have stopped coming.")}


@command(commands.MonitorOptions, ReportFlags, _AlarmGateFlag, JsonFlag, *READS_LABELS)
def monitor(call: Call) -> None:
    """Watch a judge over time, and say whether it, the score, the failures or the answers moved."""
    from judgeaudit.api.monitor import monitor_judge
    from judgeaudit.report.documents.monitor import TERMINAL_PERIODS, monitor_document

    result = call.with_reports(lambda: monitor_judge(**call.options))
    call.show(result, monitor_document(result, most_periods=TERMINAL_PERIODS))
    call.exit_if_gated(result.gate_exit_code)


@command(commands.DriftOptions, GateFlag, JsonFlag, *READS_LABELS)
def drift(call: Call) -> None:
    """Say whether the judge changed between two runs, or whether the answers did."""
    from judgeaudit.api.monitor import check_drift
    from judgeaudit.report.documents.drift import drift_document

    result = check_drift(**call.options)
    call.show(result, drift_document(result))
    call.exit_if_gated(result.gate_exit_code)
