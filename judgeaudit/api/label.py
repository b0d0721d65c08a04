"""Serves the labelling page until the verdict on the judge, or a comparison of systems, is settled."""

import sys
import time
import webbrowser
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.api.arguments import input_files, settings_of, sources_of
from judgeaudit.api.audit import AuditResult
from judgeaudit.api.compare import CompareResult
from judgeaudit.audit.auditing import audit_evidence
from judgeaudit.compare.lineup import CompareRequest
from judgeaudit.compare.result import Comparison, Comparisons, LabelledPairs
from judgeaudit.compare.settling import is_futile
from judgeaudit.compare.systems import compare
from judgeaudit.core.formatting import count
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.sheet import ASKED_COLUMN, ForComparison, SheetKey
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, read_label_tables
from judgeaudit.evidence.designs import EachSystemInTurn
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.growth import Pool
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.settings import Settings
from judgeaudit.evidence.side_by_side import one_judge
from judgeaudit.evidence.unjudged import evidence_to_label, refuse_without_scores
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.comparison_draw import draw_for_comparison
from judgeaudit.labelling.draw import require_a_fair_pool
from judgeaudit.labelling.failure_notes import failure_notes
from judgeaudit.labelling.result import Labelling, LabellingStatus
from judgeaudit.labelling.served.asking import Asks, answers_to_label, unlabelled_subjects
from judgeaudit.labelling.served.edited_questions import names_now, settle_edited_questions
from judgeaudit.labelling.served.label_rows import key_of, label_of
from judgeaudit.labelling.served.labels_file import LabelsFile
from judgeaudit.labelling.served.server import serving
from judgeaudit.labelling.served.session import (
    AnswerQueue,
    BackgroundAuditor,
    InterimAudit,
    LabellingSession,
    labelling_status,
    quoted_answers,
    shown_elsewhere,
)
from judgeaudit.options.commands import LabelOptions
from judgeaudit.options.spec import takes
from judgeaudit.outputs.text import printable
from judgeaudit.report.document import Document
from judgeaudit.report.documents.labelling import label_document
from judgeaudit.report.reportable import Reportable, Row, flat


class LabelResult(Labelling, Reportable):
    """What `label_answers` returns, once it is stopped.

    Attributes:
        out: The labels file.
        labelled: How many answers have a label there, by any rater.
        status: "settled", "futile" where more labels would not settle it, or else "labelling".
        audit: The sequential audit of those labels. None while there is more to label, so that the rater stays blind.
        comparison: With `baseline`, what `compare_systems` makes of those labels, in place of the audit. It too is None
            while there is more to label, and it quotes no case that is yet to be labelled.
        failed: Before any judge has run, how many of the labelled answers failed.
        notes: What to mind, such as the cells that a spreadsheet and the page changed in different ways.
    """

    comparison: Comparisons | None = None

    def _tables(self) -> dict[str, Iterable[Row]]:
        if self.baseline is not None:
            return {"comparisons": map(flat, self.comparison.comparisons if self.comparison else [])}
        judges = self.audit.judges if self.audit else []
        return {"criteria": ({"judge": judge.judge} | flat(each) for judge in judges for each in judge.criteria)}

    def _document(self, command: str | None) -> Document:
        return label_document(self, self.comparison)


class _Standing(NamedTuple):
    """Where a comparison stands, on the labels so far."""

    comparison: CompareResult
    status: LabellingStatus
    quoted: frozenset[str]
    has_unlabelled: bool


@dataclass(frozen=True)
class _LabelJob(ABC):
    """One rater's labelling into `file`. `sources` has the labels that were in hand before, and not the file's."""

    sources: Sources
    settings: Settings
    rubric: Rubric
    file: LabelsFile
    rater: str

    def _evidence(self) -> Evidence:
        current = names_now(self.file.rows, self.rubric, self.sources.reading or ReadOptions())
        own = [self.file.path] if any(slot in current for slot in self.file.labelled()) else []
        human = (*label_tables(self.sources.human), *own) or None
        return evidence_to_label(replace(self.sources, human=human), self.settings)

    @abstractmethod
    def _look(self) -> InterimAudit:
        """Say what the labels so far come to."""

    @abstractmethod
    def _draw(self, evidence: Evidence, ids: set[str]) -> tuple[Mapping[str, list[str]], ForComparison | None]:
        """Return the units in which to ask about these answers, and what the keys are to say of a comparison."""

    @abstractmethod
    def result(self, session: LabellingSession) -> LabelResult: ...

    def _keys_in_file(self) -> dict[str, SheetKey]:
        return {slot.id: key_of(row) for slot, row in self.file.rows.items() if not row.get(ASKED_COLUMN)}

    @contextmanager
    def session(self, relabel: bool) -> Iterator[LabellingSession]:
        reading = self.sources.reading or ReadOptions()
        if news := settle_edited_questions(self.file, self.rubric, reading, relabel):
            _tell(news)
        evidence = self._evidence()
        scores, ids = evidence.scores, answers_to_label(evidence, self._keys_in_file().keys())
        ids -= shown_elsewhere(read_label_tables(self.sources), self.rater, scores.rubric)
        units, compared = self._draw(evidence, ids)
        in_turn = compared is not None and compared.unit == "turn"
        maker = RowMaker(scores, dict(self.sources.where), kind="sequential", compared=compared)
        asks, seed = Asks(evidence, maker, self.rater, self.file.rows, reading), self.settings.confidence.seed
        pool, by_case = Pool(scores, evidence.labelled_ids, [seed]), compared is not None and compared.unit == "case"
        turns = AnswerQueue(units, self.rater, self.file, seed, in_turn, asks.begun, pool=pool, by_case=by_case)
        auditor = BackgroundAuditor(self._look)
        try:
            yield LabellingSession(
                rubric=scores.rubric,
                maker=maker,
                asks=asks,
                rater=self.rater,
                file=self.file,
                turns=turns,
                auditor=auditor,
                tell=_tell,
                is_comparison=compared is not None,
                has_a_judge=not scores.unjudged,
            )
        finally:
            auditor.close()

    def _result(self, status: LabellingStatus, **found: Any) -> LabelResult:
        return LabelResult(
            out=str(self.file.path),
            rater=self.rater,
            labelled=len({slot.id for slot in self.file.labelled()}),
            status=status,
            notes=list(filter(None, [self.file.conflicts()])),
            **{"audit": None} | found,
        )


class _AuditJob(_LabelJob):
    """Labelling until the verdict on the judge is settled."""

    def audit(self) -> AuditResult:
        return AuditResult(**dict(audit_evidence(self._evidence())))

    def _look(self) -> InterimAudit:
        audit = _with_labelled_examples_only(self.audit())
        return InterimAudit(labelling_status(audit), audit.to_html(), quoted_answers(audit))

    def _draw(self, evidence: Evidence, ids: set[str]) -> tuple[Mapping[str, list[str]], None]:
        require_a_fair_pool(evidence.design, "label")
        return {each: [each] for each in ids}, None

    def result(self, session: LabellingSession) -> LabelResult:
        self.file.refresh()
        audit = self.audit()
        status = labelling_status(audit)
        has_unlabelled = any(each.labels.unlabelled for own in audit.judges for each in own.criteria)
        if not (has_more := session.is_held_back or (status == "labelling" and has_unlabelled)):
            session.record_as_shown(quoted_answers(audit))
        return self._result(status, audit=None if has_more else audit)


class _FirstReadingJob(_AuditJob):
    """Labelling before any judge has run. The answers come as they will for the audit, which these labels serve."""

    def _look(self) -> InterimAudit:
        return InterimAudit()

    def result(self, session: LabellingSession) -> LabelResult:
        self.file.refresh()
        evidence = self._evidence()
        labels = evidence.labels(Purpose.NOTES).where("id", {slot.id for slot in self.file.labelled()})
        return self._result("labelling", failed=failure_notes(evidence.scores, labels, None).failed)


@dataclass(frozen=True)
class _ComparisonJob(_LabelJob):
    """Labelling until the decision between the baseline and the other systems is settled."""

    request: CompareRequest
    _units: dict[str, list[str]] = field(default_factory=dict)
    """The draw's units, once the session has started."""

    def _compare(self, evidence: Evidence) -> Comparisons:
        return compare(one_judge(evidence).with_settings(replace(evidence.settings, where={})), self.request)

    def _draw(self, evidence: Evidence, ids: set[str]) -> tuple[Mapping[str, list[str]], ForComparison]:
        found = self._compare(evidence)  # it refuses what can't be compared, before any label is given
        for omission in found.not_compared:
            _tell(f"{omission.text} {omission.next_step}")
        if unanswered := max(each.unpaired.unanswered for each in found.comparisons):
            _tell(
                f"Only one of two systems has a score in {count(unanswered, 'case')}. No label can narrow what those "
                "leave open, so the comparison may never settle. Score the other system there or, if it was never "
                f"asked, give {Option('partly_scored', True)}."
            )
        design, keys = evidence.design, self._keys_in_file()
        if not all(key.compared for key in keys.values()):
            raise InputError(
                f"{self.file.path}: its labels were drawn to audit the judge, and would no longer serve for that. "
                f"Give it as {Option('human')}, so that they count here too, and give {Option('out')} a new file."
            )
        if not (design.is_simple_random or design.speaks_for_differences or isinstance(design, EachSystemInTurn)):
            raise InputError(
                f"The labels in hand were {design.description}, so the answers that they left are no fair pool. "
                f"Leave {Option('human')} and {Option('label_design')} out."
            )
        request, seed = self.request, self.settings.confidence.seed
        draw = draw_for_comparison(evidence, request.baseline, request.unpaired, ids, keys, seed)
        self._units.update(draw.units)
        return draw.units, draw.record

    def _standing(self) -> _Standing:
        rows, evidence = self.file.rows, self._evidence()
        labelled = {slot.id for slot, row in rows.items() if label_of(row)}
        if evidence.scores.rubric.has_checklist:
            labelled -= {item_id for item_id, *_ in unlabelled_subjects(evidence)}
        done = {name for name, ids in self._units.items() if labelled.issuperset(ids)}
        found = self._compare(evidence)
        status: LabellingStatus = "labelling" if found.decision.verdict == "inconclusive" else "settled"
        if is_futile(found, len(done), len(self._units)):
            status = "futile"
        # To quote a case that is yet to be labelled would take it out of the draw, for its scores.
        answers = _answers_by_case(evidence)
        waiting = {each for name, ids in self._units.items() if name not in done for each in ids}
        found = _without_quotes(found, {case for case, ids in answers.items() if not waiting.isdisjoint(ids)})
        quoted = frozenset(each for case in _quoted_cases(found) for each in answers[case])
        asked = quoted.intersection(each for ids in self._units.values() for each in ids)
        return _Standing(CompareResult(**dict(found)), status, asked, has_unlabelled=bool(waiting))

    def _look(self) -> InterimAudit:
        standing = self._standing()
        return InterimAudit(standing.status, standing.comparison.to_html(), standing.quoted)

    def result(self, session: LabellingSession) -> LabelResult:
        self.file.refresh()
        comparison, status, quoted, has_unlabelled = self._standing()
        if not (has_more := session.is_held_back or (status == "labelling" and has_unlabelled)):
            session.record_as_shown(quoted)
        return self._result(status, baseline=self.request.baseline, comparison=None if has_more else comparison)


def _answers_by_case(evidence: Evidence) -> dict[str, set[str]]:
    """Return the ids that each name of a quoted case may stand for. A pair or an unpaired answer goes by its id."""
    answers = defaultdict[str, set[str]](set)
    for item in filter(None, map(evidence.scores.items.get, evidence.catalog.ids)):
        for name in filter(None, (item.id, item.case or item.group or evidence.scores.ties(item.id).implied_case)):
            answers[name].add(item.id)
    return answers


def _quoted_cases(result: Comparisons) -> set[str]:
    parts = (part for each in result.comparisons for part in (each, each.by_people) if part)
    return {quote.case for part in parts for quote in part.disagreements}


def _without_quotes(result: Comparisons, cases: Set[str]) -> Comparisons:
    def kept(part: Comparison | LabelledPairs) -> dict[str, object]:
        return {"disagreements": [quote for quote in part.disagreements if quote.case not in cases]}

    def of_one(each: Comparison) -> Comparison:
        by_people = each.by_people and each.by_people.model_copy(update=kept(each.by_people))
        return each.model_copy(update=kept(each) | {"by_people": by_people})

    return result.model_copy(update={"comparisons": list(map(of_one, result.comparisons))})


def _with_labelled_examples_only(audit: AuditResult) -> AuditResult:
    """Return the audit without its quotes of unlabelled answers, which the rater may yet be asked about."""
    unquoted: dict[str, object] = {"lowest": [], "least_stable": []}
    judges = [
        judge.model_copy(update={"criteria": [each.model_copy(update=unquoted) for each in judge.criteria]})
        for judge in audit.judges
    ]
    return audit.model_copy(update={"judges": judges})


def _tell(news: str) -> None:
    print(printable(news), file=sys.stderr)


def _job(options: LabelOptions, file: LabelsFile, rater: str) -> _LabelJob:
    sources, settings = sources_of(options), settings_of(options, sequential=True)
    evidence = evidence_to_label(sources, settings)
    refuse_without_scores(evidence, options, "baseline", "judge")
    rubric = evidence.scores.rubric
    if options.baseline is None:
        if options.margin is not None or options.unpaired:
            given = Option("unpaired", True) if options.unpaired else Option("margin")
            raise InputError(f"{given} is for a comparison. Add {Option('baseline', 'SYSTEM')}, or leave it out.")
        if evidence.scores.unjudged:
            return _FirstReadingJob(sources, settings, rubric, file, rater)
        return _AuditJob(sources, settings, rubric, file, rater)
    if options.split:
        raise InputError(f"A comparison is of all the cases, so leave {Option('split')} out.")
    request = CompareRequest(baseline=options.baseline, margin=options.margin, unpaired=options.unpaired)
    return _ComparisonJob(sources, settings, rubric, file, rater, request)


@takes(LabelOptions)
def label_answers(options: LabelOptions) -> LabelResult:
    """Serve a blind labelling page on this machine, which says when the verdict is settled. It runs until interrupted.

    Answers come in a random order, and each label is saved as it is given, so the same call resumes. The page's address
    is printed on standard error. With `baseline`, it asks for whole cases until the comparison with that system is
    settled, and spends no label on identical answers. With no scores, it takes `items` and a `rubric`, and the labels
    count for the later audit.

    Returns:
        A `LabelResult`, with the `status` and, unless there is more to label, the `audit` or the `comparison`.

    Raises:
        InputError: A file cannot be read or written, the answers' texts are not known, the port is taken, or this
            rater is labelling into this file already.
    """
    file = LabelsFile(Path(options.out), input_files(options), _tell)
    rater = file.name_of(" ".join(printable(replace_lone_surrogates(options.rater)).split()) or LabelOptions.rater)
    job = _job(options, file, rater)
    with file.reserved_for(rater), job.session(options.relabel) as session:
        with serving(session, options.port) as address, suppress(KeyboardInterrupt):
            print(f"Label at {address}\nEach label is saved as you give it. Ctrl-C stops.", file=sys.stderr, flush=True)
            if isinstance(job, _FirstReadingJob):
                _tell("There are no scores yet. These labels will count for the audit, once a judge has run.")
            if own := {slot.id for slot in file.labelled() if slot.rater == rater.casefold()}:
                _tell(
                    f'This goes on from the {count(len(own), "answer")} that "{rater}" has labelled. '
                    f"Anyone else must give their own name as {Option('rater')}."
                )
            if options.open_page:
                webbrowser.open(address)
            while True:
                time.sleep(3600)
        return job.result(session)
