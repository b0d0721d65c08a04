"""What can be done for each real judge on each criterion, with all the labels that there are."""

from collections import Counter

from benchmarks.calibration.trial import SETS, in_parallel, public, sources
from benchmarks.markdown import print_table
from judgeaudit import load_rubric
from judgeaudit.audit.auditing import audit_evidence
from judgeaudit.calibrate.calibrating import calibrate_scores
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.selecting import only_judges

MAX_ERROR = 0.15
FATES = ("Trusted as it is", "Mended alone", "Mended in a jury", "Usable for a share", "Beyond help")


def calibrated(scores, labels, max_error=None):
    return calibrate_scores(Evidence(scores, labels), "derived", max_error).result.criteria[0]


def fates(name, criterion):
    scores, labels = public(name, criterion)
    jury = calibrated(scores, labels)
    in_a_trusted_jury = {each.judge for each in jury.members if each.used and jury.verdict == "trust"}

    def fate(judge):
        own = only_judges(scores, judge)
        if audit_evidence(Evidence(own, labels)).verdict == "trust":
            return FATES[0]
        if calibrated(own, labels).verdict == "trust":
            return FATES[1]
        if judge in in_a_trusted_jury:
            return FATES[2]
        routed = calibrated(own, labels, MAX_ERROR)
        return FATES[3] if routed.routing.share and routed.verdict != "distrust" else FATES[4]

    return Counter(map(fate, scores.ratings.sources))


def main():
    asked = [(name, each.name) for name in SETS for each in load_rubric(sources(name).rubric).criteria]
    by_set = {name: Counter() for name in SETS}
    for (name, _), found in zip(asked, in_parallel(fates, asked), strict=True):
        by_set[name] += found
    by_set["All"] = sum(by_set.values(), Counter())
    rows = [
        [name.removeprefix("alttest/"), own.total(), *(own[fate] for fate in FATES)] for name, own in by_set.items()
    ]
    print_table("Every judge and criterion", ["Data", "Pairs", *FATES], rows)
    return True
