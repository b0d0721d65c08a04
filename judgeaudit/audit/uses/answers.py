"""Says yes, no or unknown to each job, with the command that does it and any bias that could spoil it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Literal

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import are_met
from judgeaudit.audit.checks.raters import AS_GOOD_AS_A_RATER, overturned_answers
from judgeaudit.audit.correcting import left_unchecked
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.rules.labels import objections_to_labels
from judgeaudit.audit.uses.figures import Jobs
from judgeaudit.audit.verdict import Finding, verdict_of
from judgeaudit.core.formatting import decimal, listed, percent
from judgeaudit.core.ratings import UNNAMED_JUDGE
from judgeaudit.core.result import Section, Verdict
from judgeaudit.evidence.panel import Panel
from judgeaudit.stats.estimate import Estimate
from judgeaudit.stats.uses import FIFTH

Job = Literal["decide", "find_bad", "save_labels", "rank_systems", "replace_rater"]
Answer = Literal["yes", "no", "unknown"]

LINES: dict[Job, float] = {
    "find_bad": 0.35,
    "save_labels": 1.25,
    "rank_systems": 0.6,
    "replace_rater": AS_GOOD_AS_A_RATER,
}
"""The least that each smaller job's figure must surely reach."""

_AS_THE_VERDICT: dict[Verdict, Answer] = {"trust": "yes", "distrust": "no", "inconclusive": "unknown"}
_UNFIT_LABELS = ("tune_half", "test_half_spent", "labels_unrepresentative", "labels_contested", "finals_overturn")
"""These findings against the labels come on top of `objections_to_labels`."""
_OBJECTIONS = {
    "labels_not_blind": "some labels were not given blind",
    "labels_other_question": "some labels were given for another question",
    "labels_other_answer": "some labels may be of other answers",
    "labels_handpicked": "the labelled answers were hand-picked",
    "labels_not_random": "the labelled answers are no random draw",
    "labels_contested": "second labels are still in dispute",
    "finals_overturn": "final labels overturn what every rater said",
    "scores_removed": "rows were removed from the export",
    "tune_half": "this is the tune half, which is for reading and editing",
    "test_half_spent": "too many wordings were tried on these labels",
}
_MOST_IN_PROMPT = 0.25
"""With more answers in the prompt than this for each other labelled one, the labels say little of the judge."""
_MOST_NAMED = 3


class Use(Section):
    """A use says whether the judge can do one job. It never changes the verdict."""

    use: Job
    verdict: Answer
    figure: Estimate
    needs: float | None = None
    """The figure must surely reach this. It is None for `decide`, which takes the whole verdict."""
    biases: list[str] = []
    """These are the biases that the audit shows, and that could spoil this job."""
    note: str = ""
    next_step: str = ""
    """This says how to do the job, if the answer is yes."""
    next_command: Command | None = None
    """This is the first command that `next_step` names."""


def find_uses(panel: Panel, found: Measurements, findings: list[Finding], judges: int = 1) -> list[Use]:
    """Answer for all five jobs. `judges` is how many were audited on these labels."""
    in_prompt = _in_prompt(panel, found)
    if unfit := _why_the_labels_are_unfit(found, findings, in_prompt):
        jobs, figures = None, dict.fromkeys(LINES, Estimate.undefined(unfit))
    else:
        jobs = Jobs(panel.by_answer or panel, judges, in_prompt)
        figures = _figures(jobs, panel, found)
    kappa = found.gates[0].estimate if found.gates else Estimate.undefined("no answer has both a score and a label")
    biases = list(_biases(found))

    def use(job: Job, verdict: Answer, figure: Estimate) -> Use:
        step = _step(job, panel, jobs, judges) if verdict == "yes" else NextStep()
        return Use(
            use=job,
            verdict=verdict,
            figure=figure,
            needs=LINES.get(job),
            # Labels correct each system's score for any bias, and that figure already pays for it.
            biases=[] if job == "save_labels" else biases,
            note=_note(job, verdict, figure, found, jobs) if jobs else "",
            next_step=str(step),
            next_command=step.command,
        )

    smaller = (use(job, _answer(figures[job], line), figures[job]) for job, line in LINES.items())
    return [use("decide", _AS_THE_VERDICT[verdict_of(findings)], kappa), *smaller]


def _answer(figure: Estimate, line: float) -> Answer:
    return "yes" if figure.lower >= line else "no" if figure.below(line) else "unknown"


def _figures(jobs: Jobs, panel: Panel, found: Measurements) -> dict[Job, Estimate]:
    """On a checklist, `jobs` is of whole answers, while a rater labels the checks in `panel`."""
    readings = [jobs, *(replace(jobs, panel=each) for each in _with_earlier_labels(jobs.panel, found))]

    def spanning(figure: Callable[[Jobs], Estimate]) -> Estimate:
        if found.checklist and not (panel.by_answer and panel.by_answer.labelled):
            return Estimate.undefined("no scored answer has a label on every check")
        return reduce(Estimate.hull, map(figure, readings))

    as_labelled = replace(jobs, panel=panel) if found.checklist else jobs
    return {
        "find_bad": spanning(Jobs.find_bad),
        "save_labels": spanning(Jobs.save_labels),
        "rank_systems": spanning(Jobs.rank_systems),
        "replace_rater": as_labelled.replace_rater(found, LINES["replace_rater"]),
    }


def _in_prompt(panel: Panel, found: Measurements) -> float:
    if found.seen is None:
        return 0
    seen, labelled = panel.counted_as_misses, panel.labelled.items
    shown = panel.catalog.answer_count(labelled & seen) + found.seen.unlabelled
    return shown / max(panel.catalog.answer_count(labelled & ~seen), 1)


def _why_the_labels_are_unfit(found: Measurements, findings: list[Finding], in_prompt: float) -> str | None:
    codes = {each.code for each in findings}
    withheld = {each.code for each in findings if each.effect == "withholds"}
    if not found.labels.compared:
        return "no answer has both a score and a label that may grade it"
    if "labels_reversed" in codes:
        return "the labels or the scale may be reversed"
    if in_prompt > _MOST_IN_PROMPT or (found.seen and are_met(found.gates) and not are_met(found.seen.gates)):
        return "labelled answers stood in its prompt"
    # Beside a missed gate, some objections are mere warnings, or are not made. They stand in the way of a yes here.
    objections = objections_to_labels(found.labels, found.representation)
    code = next((each.code for each in objections), None) or next((c for c in _UNFIT_LABELS if c in withheld), None)
    return code and _OBJECTIONS.get(code, "the labels can't stand for all the answers")


def _with_earlier_labels(panel: Panel, found: Measurements) -> Iterator[Panel]:
    """Yield the panel without each kind of later label that may lean towards the judge. A yes must hold there too."""
    if found.conflicts and found.conflicts.overturned:
        yield panel.with_first_labels if found.checklist else panel.with_first_labels_on(overturned_answers(panel))
    if left_unchecked(panel):
        yield panel.before_second_labels


def _biases(found: Measurements) -> Iterator[str]:
    if found.length and found.length.status == "flagged":
        yield "length bias"
    if (found.position and found.position.status == "flagged") or (found.inherited and found.inherited.position_bias):
        yield "position bias"
    if systems := [each.system for each in found.favours if each.status == "flagged"]:
        others = [f"{more:,} more"] if (more := len(systems) - _MOST_NAMED) > 0 else []
        yield f"a bias for or against {listed(systems[:_MOST_NAMED] + others)}"
    yield from (f"the failed {each.probe} probe" for each in found.probes if each.status == "flagged")


def _note(job: Job, verdict: Answer, figure: Estimate, found: Measurements, jobs: Jobs) -> str:
    match job, verdict:
        case "find_bad", "no" if jobs.panel.design.speaks_for_all and jobs.bad_share > FIFTH / LINES[job]:
            return f"{percent(jobs.bad_share)} of the answers are bad, so no judge could put enough of them in a fifth."
        case "rank_systems", "unknown" if figure.defined:
            return _on_close_systems(*jobs.clear_gaps)
        case "replace_rater", "yes" if found.humans and (kappa := found.humans.kappa.point) < found.gates[0].threshold:
            return f"The raters agree poorly themselves (kappa {decimal(kappa)}), so one rater's word is worth little."
    return ""


def _on_close_systems(pairs: int, clear: int, shared: int) -> str:
    if not clear:
        return "The systems are too close for these labels to show their order."
    shown = f"People's labels show which is better in {clear:,} of the {pairs:,} pairs of systems"
    rest = " The other pairs are too close to call, and the lower limit allows for their being wrong." * (clear < pairs)
    return f"{shown}, and the judge agrees on {shared:,} of those.{rest}"


def _step(job: Job, panel: Panel, jobs: Jobs | None, judges: int) -> NextStep:
    name, where = panel.judge.name, panel.settings.where or None
    judge = name if judges > 1 and name != UNNAMED_JUDGE else None
    if job == "find_bad" and jobs:
        lowest = Command(
            "sample", lowest=True, n=jobs.a_fifth, criterion=panel.criterion.name, judge=judge, where=where
        )
        return NextStep(lowest, ", given these scores, draws the fifth that it likes least. The others may be bad too.")
    measure = Command("measure", judge=judge, where=where)
    if job == "save_labels":
        return NextStep(
            measure,
            " corrects its scores with random labels, given as ",
            Option("human"),
            ". That saves labels where most answers have none.",
        )
    if job == "rank_systems":
        return NextStep(measure, " gives its score of each system. Its order holds only for those labelled here.")
    if job == "replace_rater":
        return NextStep(Command("score"), " gives its opinion of new answers, to use as you would one rater's.")
    return NextStep(Command("score"), " grades new answers like these.")
