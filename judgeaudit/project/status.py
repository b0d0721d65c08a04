"""Says what is scored, labelled and spent in a project, which verdicts stand, and which command comes next."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.audit.result import Audit, CriterionAudit
from judgeaudit.audit.rules.sequence import FUTILE
from judgeaudit.core.formatting import count, listed
from judgeaudit.core.result import Section, Verdict
from judgeaudit.errors import InputError
from judgeaudit.inputs.project import PROJECT_FILE, Project
from judgeaudit.inputs.starter_rubric import ENOUGH_FOR_A_RUBRIC, is_starter
from judgeaudit.inputs.text import read_json
from judgeaudit.judging.batch.waiting import calls_in, reading_step
from judgeaudit.project.scoring import Judgments, Progress, Stale, ToScore

_MANY_CALLS = 5000
_SAVED_AUDIT = "audit.json"


class Labelled(Section):
    answers: int = 0
    """This many answers have a label."""
    unscored: int = 0
    """This many of them are among the items, and have yet to be scored."""
    other_question: int = 0
    other_answer: int = 0
    """These two count the answers whose labels were given for an earlier question, or to an earlier text."""
    unusable: str | None = None
    """This says why none of the labels can be read under today's rubric and answers, if that is so."""
    files: list[str] = []


class Spent(Section):
    """All that the run file has been charged for, with probes, tuning and earlier wordings."""

    requests: int
    cost: float
    """The cost is in US dollars."""
    unpriced: int
    """This many replies have no known price, and add nothing to the cost."""


class StandingVerdict(Section):
    """The audit's verdict on one criterion, under today's rubric and judge."""

    criterion: str
    verdict: Verdict
    summary: str


class Status(Section):
    schema_version: Literal[1] = 1
    next: str
    """The one command to run next, in the project's folder. In Python it is a call, with all its arguments."""
    next_command: Command
    why: str
    items: str | None = None
    answers: int = 0
    rubric: str | None = None
    criteria: list[str] = []
    judge: str | None = None
    mock: bool = False
    judgments: Judgments = Judgments()
    to_score: ToScore | None = None
    labelled: Labelled = Labelled()
    spent: Spent = Spent(requests=0, cost=0, unpriced=0)
    verdict: Verdict | None = None
    """The worst of the verdicts. It is None while none stands."""
    verdicts: list[StandingVerdict] = []
    stale: list[Stale] = []
    notes: list[str] = []


class Step(NamedTuple):
    command: Command
    why: str


def no_project() -> Status:
    why = f"This folder has no {PROJECT_FILE}. Start a project from a file of your system's answers."
    start = Command("init", logs="LOGS")
    return Status(next=start.line, next_command=start, why=why)


def status_of(project: Project, scored: Progress, labelled: Labelled, spent: Spent, audit: Audit | None) -> Status:
    """Put the status together. `audit` is None unless there are labels, and scores under today's rubric and judge."""
    step = _step_to_score(project, scored, labelled) or _step_to_a_verdict(labelled, audit)
    is_mock = (scored.judge or "").partition(":")[0].removesuffix(" together") == "mock"
    notes = list(scored.notes)
    if switches := [key for key in ("same_question", "same_answers") if key in project.reading]:
        notes.append(
            f"Because {project.file} sets {listed(switches)}, labels count however much has changed since they were "
            "given. Take that out before a change that they should not outlive."
        )
    if scored.removed:
        notes.append(
            f"{project.run} also has {count(scored.removed, 'answer')} that {project.items} no longer has. They still "
            f"show how good the judge is, but {Command('measure')} and {Command('compare')} leave them out."
        )
    if is_mock:
        notes.append(
            "The judge is a mock, whose scores are made up, so a verdict on it says nothing about your answers. "
            f'Name a real one in {project.file}, as in judge = "openai:MODEL" or "ollama:MODEL".'
        )
    criteria = _criteria(audit) if audit else []
    return Status(
        next=step.command.line,
        next_command=step.command,
        why=step.why if project.file.parent == Path() else f"{step.why} Run this in {project.file.parent}.",
        items=str(project.items),
        answers=len(scored.items),
        rubric=project.rubric,
        criteria=[each.name for each in scored.rubric.criteria],
        judge=scored.judge,
        mock=is_mock,
        judgments=scored.judgments,
        to_score=scored.to_score,
        labelled=labelled,
        spent=spent,
        verdict=audit.verdict if audit else None,
        verdicts=[StandingVerdict(criterion=it.criterion, verdict=it.verdict, summary=it.summary) for it in criteria],
        stale=[
            *scored.stale,
            *_stale_labels(labelled, criteria, project),
            *_stale_audit(project.file.with_name(_SAVED_AUDIT), audit),
        ],
        notes=notes,
    )


def _step_to_score(project: Project, scored: Progress, labelled: Labelled) -> Step | None:
    """Return the step that leads to scores of today's answers, or None if the run file has them."""
    judgments = scored.judgments
    if scored.waiting:
        return Step(reading_step(str(project.run)), f"{calls_in(scored.waiting)}. Read its results once it is done.")
    if judgments.failed > judgments.retryable and not (judgments.scored or judgments.undecided or scored.stale):
        why = (
            f"The judge gave no score that could be read, and asking again would not help. This writes out each "
            f'cause, in the column "explanation". Then mend {project.rubric}, or name another judge.'
        )
        return Step(Command("export", out="failures.csv"), why)
    if scored.stale:
        why = "Score again, which pays only for what has changed. The earlier scores stay in the run file."
    elif judgments.not_asked:
        why = "The last run stopped early. The same command resumes it, and pays for nothing twice."
    elif judgments.scored and labelled.unscored:
        why = f"{count(labelled.unscored, 'labelled answer')} have no score, so their labels can't count yet."
        only = {"only": labelled.files[0]} if len(labelled.files) == 1 else {}
        whole = {"sample": len(scored.items)} if "sample" in project.asking else {}
        return Step(scored.command.with_options(**only, **whole), why)
    elif judgments.scored or judgments.undecided:
        return None
    elif judgments.failed:
        why = "Every call failed, for a cause that may pass. Scoring again retries them, or names the cause."
    elif is_starter(scored.rubric) and labelled.answers < min(ENOUGH_FOR_A_RUBRIC, len(scored.items)):
        return Step(
            Command("label"),
            f"Read about {ENOUGH_FOR_A_RUBRIC} of your answers before you pay a judge. Mark each one, and say in a "
            "note what is wrong with those that fail. If you know your criteria already, write them in "
            f"{project.rubric}.",
        )
    elif is_starter(scored.rubric):
        why = (
            f"{Command('review')} lists the notes on the answers that failed. Write what they teach you into "
            f"{project.rubric}, and then let the judge score the answers."
        )
    else:
        why = "Let the judge score the answers."
    if scored.to_score.calls > _MANY_CALLS and "sample" not in project.asking:
        why += f" A few hundred answers are enough for a verdict: write sample = 500 in {project.file} to start so."
    if "base_url" in scored.command.options:
        why += " For ADDRESS, put that of the server that gave the earlier scores."
    return Step(scored.command, why)


def _step_to_a_verdict(labelled: Labelled, audit: Audit | None) -> Step:
    if audit is None:
        why = (
            "A judge earns trust by agreeing with people. Label answers in your browser, which tells you when to stop. "
            f"To ask someone else, {Command('sample')} writes a sheet."
        )
        return Step(Command("label"), why)
    verdict = audit.verdict
    if labelled.other_question and verdict == "inconclusive":
        why = "The question has changed since the first labels. Unless it was only reworded, label the answers again."
        return Step(Command("label", relabel=True), why)
    if verdict == "inconclusive" and any(map(_labels_may_settle, _criteria(audit))):
        needs = [each.labels_needed.count or 0 for each in _criteria(audit) if each.labels_needed]
        why = "The labels so far do not settle the verdict. Go on labelling"
        why += f": about {count(max(needs), 'more answer')} may do it." if any(needs) else "."
        return Step(Command("label"), why)
    reasons = {
        "trust": (
            f"The audit gives the evidence. After it, {Command('measure')} says how good your answers are. Saved "
            f"with {Option('json', True)} as {_SAVED_AUDIT}, it lets your own code load this judge."
        ),
        "distrust": "The audit shows where the judge goes wrong, and how to mend it.",
        "inconclusive": "More of the same labels will not settle the verdict. The audit says what would.",
    }
    return Step(Command("audit"), reasons[verdict])


def _criteria(audit: Audit) -> list[CriterionAudit]:
    return [each for judge in audit.judges for each in judge.criteria]


def _labels_may_settle(found: CriterionAudit) -> bool:
    if found.verdict != "inconclusive" or FUTILE in {reason.code for reason in found.reasons}:
        return False
    if found.labels.caveat or "not_blind" in found.labels.in_doubt:
        return False  # the page can't build on such labels
    asks_for_labels = found.next_command is not None and found.next_command.name in ("label", "sample")
    asks_for_labels = asks_for_labels or bool(found.labels_needed and found.labels_needed.count)
    passed_over = found.representation.passed_over if found.representation else 0  # the page does not offer them again
    return asks_for_labels and (found.labels.answers_unlabelled > passed_over or found.labels.all_in_doubt)


def _stale_labels(labelled: Labelled, criteria: Sequence[CriterionAudit], project: Project) -> Iterator[Stale]:
    if labelled.unusable:
        where = f'In a project, such options go in {project.file}, as column = ["..."] and same_question = true.'
        yield Stale(kind="labels", text=f"{labelled.unusable} {where}")
    if labelled.other_question:
        yield Stale(
            kind="labels",
            text=f"The labels of {count(labelled.other_question, 'answer')} were given for an earlier question, and "
            f"do not count. If you only reworded it, write same_question = true in {project.file}.",
        )
    if labelled.other_answer:
        text = f"The labels of {count(labelled.other_answer, 'answer')} are of an earlier text, and do not count."
        yield Stale(kind="labels", text=text)
    for text in {each.text: None for found in criteria for each in found.reasons if each.code == "labels_outgrown"}:
        yield Stale(kind="labels", text=text)


def _stale_audit(saved: Path, audit: Audit | None) -> Iterator[Stale]:
    """Say so if an audit that was saved for `load_judge` trusts the judge, and today's evidence does not."""
    try:
        found = read_json(saved) if saved.is_file() else None
    except InputError:  # a file of this name may be anything
        return
    if isinstance(found, dict) and found.get("verdict") == "trust" and not (audit and audit.verdict == "trust"):
        text = f"{saved} says to trust the judge, but today's scores and labels do not. Save it again once they do."
        yield Stale(kind="saved_audit", text=text)
