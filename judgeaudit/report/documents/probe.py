"""What the probes found, and the calls that they took."""

from collections.abc import Iterator

from judgeaudit.audit.checks.probes import CriterionProbes
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.judging.result import Scoring
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Part
from judgeaudit.report.documents.score import score_document
from judgeaudit.report.documents.shared.probes import probe_figures

_USUALLY_ENOUGH = 200


def probe_document(criteria: list[CriterionProbes], calls: Scoring) -> Document:
    found = [Part(list(_criterion(each))) for each in criteria]
    return Document(f"Probes of {calls.judge}", [*found, *score_document(calls).parts])


def _criterion(each: CriterionProbes) -> Iterator[Block]:
    tried = [probe for probe in each.probes if not probe.exempt]
    flagged = [probe for probe in tried if probe.status == "flagged"]
    unsettled = [probe for probe in tried if probe.status == "inconclusive"]
    if flagged:
        yield Headline(f'{VERDICT_WORDS["distrust"]} on "{each.criterion}".', "bad")
    elif len(unsettled) == len(tried):
        yield Headline(f'{VERDICT_WORDS["inconclusive"]} on "{each.criterion}": no probe is settled.', "open")
    else:
        yield Headline(f'No fault was found on "{each.criterion}". Only labels can show that it is right.')
    too_few = all(probe.effect.n < _USUALLY_ENOUGH for probe in tried)
    # More answers would not help a probe that has none to measure, so its finding gives the cause.
    unmeasured = [probe for probe in unsettled if not probe.effect.defined]
    exempt = [probe for probe in each.probes if probe.exempt]
    yield Bullets([probe.finding for probe in (*flagged, *(unmeasured if too_few else unsettled), *exempt)])
    if too_few and len(unsettled) > len(unmeasured):
        yield Note("Next", f"Clearing a probe usually takes {_USUALLY_ENOUGH} scored answers. Probe more.")
    if each.probes:
        yield probe_figures(each.probes, each.scale)
