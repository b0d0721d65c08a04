"""What `probe` prints."""

from judgeaudit.audit.checks.probes import CriterionProbes
from judgeaudit.judging.result import ScoreResult
from judgeaudit.report.score import render_score
from judgeaudit.report.tables import probe_table
from judgeaudit.report.terminal import Terminal

_USUALLY_ENOUGH = 200


def print_probes(terminal: Terminal, criteria: list[CriterionProbes], calls: ScoreResult) -> None:
    for each in criteria:
        tried = [probe for probe in each.probes if not probe.exempt]
        flagged, unsettled = (
            [probe for probe in tried if probe.status == status] for status in ("flagged", "inconclusive")
        )
        if flagged:
            terminal.say(f'Do not trust on "{each.criterion}".', "bold red")
        elif len(unsettled) == len(tried):
            terminal.say(f'Not enough evidence on "{each.criterion}": no probe is settled.', "bold yellow")
        else:
            terminal.say(f'No fault was found on "{each.criterion}". Only labels can show that it is right.', "bold")
        too_few = all(probe.effect.n < _USUALLY_ENOUGH for probe in tried)
        for probe in flagged if too_few else flagged + unsettled:
            terminal.say(probe.finding, bullet="* ")
        if unsettled and too_few:
            terminal.say(
                f"Clearing a probe usually takes {_USUALLY_ENOUGH} scored answers. Probe more.", bullet="Next: "
            )
        terminal.table(*probe_table(each.probes, each.scale))
        terminal.say()
    render_score(terminal, calls)
