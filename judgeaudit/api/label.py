"""Serves the labelling page until the verdict is settled."""

import sys
import time
import webbrowser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from judgeaudit.advice import Option
from judgeaudit.api.arguments import input_files, settings_of, sources_of
from judgeaudit.api.audit import AuditResult
from judgeaudit.audit.auditing import audit_evidence
from judgeaudit.core.formatting import count
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.sheet import ASKED_COLUMN
from judgeaudit.evidence.build import Sources, build_evidence, read_label_tables
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.label_files import label_tables
from judgeaudit.evidence.settings import Settings
from judgeaudit.labelling.blind_sheet import RowMaker
from judgeaudit.labelling.result import Labelling
from judgeaudit.labelling.served.labels_file import LabelsFile
from judgeaudit.labelling.served.server import serving
from judgeaudit.labelling.served.session import (
    AnswerQueue,
    BackgroundAuditor,
    InterimAudit,
    LabellingSession,
    answers_to_label,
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
        notes: What to mind, such as the cells that a spreadsheet and the page changed in different ways.
    """

    def _tables(self) -> dict[str, Iterable[Row]]:
        judges = self.audit.judges if self.audit else []
        return {"criteria": ({"judge": judge.judge} | flat(each) for judge in judges for each in judge.criteria)}

    def _document(self, command: str | None) -> Document:
        return label_document(self)


@dataclass(frozen=True)
class _LabelJob:
    """One rater's labelling into `file`. `sources` has the labels that were in hand before, and not the file's."""

    sources: Sources
    settings: Settings
    file: LabelsFile
    rater: str

    def _evidence(self) -> Evidence:
        own = [self.file.path] if any(self.file.labelled()) else []
        human = (*label_tables(self.sources.human), *own) or None
        return build_evidence(replace(self.sources, human=human), self.settings)

    def audit(self) -> AuditResult:
        return AuditResult(**dict(audit_evidence(self._evidence())))

    def _look(self) -> InterimAudit:
        audit = _with_labelled_examples_only(self.audit())
        return InterimAudit(labelling_status(audit), audit.to_html(), quoted_answers(audit))

    @contextmanager
    def session(self) -> Iterator[LabellingSession]:
        in_file = {slot.id for slot, row in self.file.rows.items() if not row.get(ASKED_COLUMN)}
        evidence = self._evidence()
        scores, ids = evidence.scores, answers_to_label(evidence, in_file)
        ids -= shown_elsewhere(read_label_tables(self.sources), self.rater, scores.rubric)
        maker = RowMaker(scores, dict(self.sources.where), kind="sequential")
        turns = AnswerQueue(ids, self.rater, self.file, self.settings.confidence.seed)
        auditor = BackgroundAuditor(self._look)
        try:
            yield LabellingSession(
                rubric=scores.rubric,
                maker=maker,
                rater=self.rater,
                file=self.file,
                turns=turns,
                auditor=auditor,
                tell=_tell,
            )
        finally:
            auditor.close()

    def result(self, session: LabellingSession) -> LabelResult:
        self.file.refresh()
        audit = self.audit()
        status = labelling_status(audit)
        has_unlabelled = any(each.labels.unlabelled for own in audit.judges for each in own.criteria)
        if not (has_more := session.is_held_back or (status == "labelling" and has_unlabelled)):
            session.record_as_shown(quoted_answers(audit))
        return LabelResult(
            out=str(self.file.path),
            rater=self.rater,
            labelled=len({slot.id for slot in self.file.labelled()}),
            status=status,
            audit=None if has_more else audit,
            notes=list(filter(None, [self.file.conflicts()])),
        )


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


@takes(LabelOptions)
def label_answers(options: LabelOptions) -> LabelResult:
    """Serve a blind labelling page on this machine, which says when the verdict is settled. It runs until interrupted.

    Answers come in a random order, and each label is saved as it is given, so the same call resumes. The page's address
    is printed on standard error.

    Returns:
        A `LabelResult`, with the `status` and, unless there is more to label, the `audit`.

    Raises:
        InputError: A file cannot be read or written, the answers' texts are not known, the port is taken, or this
            rater is labelling into this file already.
    """
    file = LabelsFile(Path(options.out), input_files(options), _tell)
    rater = file.name_of(" ".join(printable(replace_lone_surrogates(options.rater)).split()) or LabelOptions.rater)
    job = _LabelJob(sources_of(options), settings_of(options, sequential=True), file, rater)
    with file.reserved_for(rater), job.session() as session:
        with serving(session, options.port) as address, suppress(KeyboardInterrupt):
            print(f"Label at {address}\nEach label is saved as you give it. Ctrl-C stops.", file=sys.stderr, flush=True)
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
