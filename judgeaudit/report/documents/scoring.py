"""Builds the reports of the work on a run file: scoring, probing, batches, exporting and reading replies again."""

from collections.abc import Iterator
from pathlib import Path

from judgeaudit.advice import Command, Option
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.formatting import count, listed_in_quotes
from judgeaudit.evidence.probe_results import CriterionProbes
from judgeaudit.judging.batch.result import BatchReadResult, BatchReleaseResult, BatchWriteResult
from judgeaudit.judging.batch.waiting import RequestFile, calls_in, reading_step, releasing_step
from judgeaudit.judging.rereading import RereadResult
from judgeaudit.judging.result import CallsEstimate, CheckCounts, DryRun, Scoring
from judgeaudit.outputs.scores_table import ExportResult
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared import (
    audit_next,
    describe,
    dollars,
    model_changes,
    price_estimate,
    probe_figures,
    undecided,
)

_ALL_REUSED = "no request made: all were in the run file"

_USUALLY_ENOUGH = 200

_LINES = {
    "scored": "scored",
    "abstained": "abstained",
    "not_applicable": "not applicable",
    "failed": "failed",
    "not_run": "not run",
    "already_read": "already read",
    "foreign": "from another run, and ignored",
    "unreadable": "unreadable",
}


def score_document(result: Scoring, is_in_project: bool = False) -> Document:
    if result.dry_run:
        return _dry_run_document(result.dry_run, result)
    return Document(f"Scoring by {result.judge}", [Part(list(_outcome(result, is_in_project)))])


def _dry_run_document(dry_run: DryRun, result: Scoring) -> Document:
    prompt = [Part([Verbatim(each["content"], indented=False)], each["role"], "context") for each in dry_run.prompt]
    outcome: list[Block] = [
        Headline(f"A dry run: no call was made. Calls to make: {dry_run.calls:,}."),
        price_estimate(dry_run.input_tokens, dry_run.output_tokens, dry_run.cost, "price"),
        *_both_ways(dry_run),
        *(Note("Mind", note) for note in result.notes),
        *_waiting(result.waiting, result.run),
    ]
    return Document("A dry run", [*prompt, Part(outcome)])


def _both_ways(dry_run: DryRun) -> Iterator[Block]:
    if dry_run.separate and dry_run.together:
        yield Paragraph("An answer's criteria and checks can be asked in two ways, which are two judges to audit:")
        yield Bullets(
            [
                f"Separately ({Option('together', False)}): {_estimate(dry_run.separate)}",
                f"Together ({Option('together', True)}): {_estimate(dry_run.together)}",
            ]
        )


def _estimate(way: CallsEstimate) -> str:
    tokens = f"{way.input_tokens:,} tokens in and {way.output_tokens:,} out"
    return f"{count(way.calls, 'call')}, {tokens}, price {dollars(way.cost)}."


def _checklists(counts: CheckCounts) -> Paragraph:
    lists = f"The checklists of {count(counts.answers, 'answer')} have {count(counts.checks, 'check')}"
    if counts.decided_checks == counts.checks:
        return Paragraph(f"{lists}, and every one is decided.")
    return Paragraph(
        f"{lists}, of which {counts.decided_checks:,} are decided. That leaves "
        f"{count(counts.answers - counts.complete_answers, 'answer')} with an open check, which bounds the answer's "
        "score and never counts as unmet."
    )


def _outcome(result: Scoring, is_in_project: bool) -> Iterator[Block]:
    made = f"{count(result.requests, 'request')} made" if result.requests else _ALL_REUSED
    made = "no request made" if result.waiting and not result.requests else made
    yield Headline(f'{result.scored:,} of {result.judgments:,} judgments scored by "{result.judge}" ({made}).')
    if result.checklists:
        yield _checklists(result.checklists)
    if result.mock:
        yield Paragraph("This judge is a mock: its scores are simulated.")
    if result.provenance:
        yield Paragraph(describe(result.provenance))
    yield from model_changes(result.provenance)
    yield from undecided(result.abstained, result.not_applicable)
    if result.failed:
        yield Paragraph(f"{result.failed:,} failed; a failed judgment is never counted as a score.")
        yield Bullets([f"{each.count:,} {each.status}, such as: {each.example}" for each in result.failures])
        if retryable := sum(failure.retryable for failure in result.failures):
            yield Paragraph(f"Run this again to retry {retryable:,} of them.")
        if any(failure.status == "too_long" for failure in result.failures):
            ask_again = Option("ask_again", "too_long")
            yield Paragraph(f"Once the server's context is larger, add {ask_again} to ask for just those.")
    yield from (Note("Mind", note) for note in result.notes)
    yield from _waiting(result.waiting, result.run)
    if result.scored and is_in_project and not result.split:
        yield Paragraph("To see what comes next:")
        yield Verbatim(Command("status").line)
    elif result.scored and not result.waiting:
        yield from audit_next(result.run, result.split)


def _waiting(files: list[RequestFile], run: str) -> Iterator[Block]:
    if not files:
        return
    yield Paragraph(f"{calls_in(files)}, and will not be paid for twice.")
    yield Paragraph("When the batch has ended, read all of its result and error files:")
    yield Verbatim(reading_step(run).line)
    which = " (REQUESTS is its folder, or one request file)" if len(files) > 1 else ""
    yield Paragraph(f"If it was never submitted, or no more results will come, release its calls{which}:")
    yield Verbatim(releasing_step(files, run).line)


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
        yield Note("Next", f"Clearing a probe usually takes {_USUALLY_ENOUGH} scored answers. Probe more answers.")
    if each.probes:
        yield probe_figures(each.probes, each.scale)


def batch_write_document(result: BatchWriteResult) -> Document:
    return Document("A batch of requests", [Part(list(_written(result)))])


def _written(result: BatchWriteResult) -> Iterator[Block]:
    notes = [Note("Mind", note) for note in result.notes]
    if not result.files and result.waiting:
        yield Headline(f'No request to write for "{result.judge}".')
        yield from notes
        yield from _waiting(result.waiting, result.run)
        return
    if not result.files:
        yield Headline(f'No request to write: the run file has every judgment by "{result.judge}".')
        yield from notes
        yield from audit_next(result.run)
        return
    yield Headline(f'Wrote {count(result.requests, "request")} for "{result.judge}". No call was made.')
    yield from notes
    if result.waiting:
        yield Note("Mind", f"Another {calls_in(result.waiting)}, and will not be paid for twice.")
    yield Verbatim("\n".join(f"{file.path} ({count(file.requests, 'request')})" for file in result.files))
    yield price_estimate(result.input_tokens, result.output_tokens, result.cost, "batch price")
    which = "it" if len(result.files) == 1 else "each file like the first"
    upload = " (FILE_ID is the id that the upload returns)" if len(result.submit) > 1 else ""
    yield Paragraph(f"Submit {which}{upload}:")
    yield Verbatim("\n".join(result.submit))
    yield Paragraph("When it has ended, read its result and error files:")
    yield Verbatim(reading_step(result.run).line)
    yield Paragraph("Until then no command pays for these calls twice. If you will not submit them, release them:")
    yield Verbatim(Command("batch release", Path(result.files[0].path).parent, run=result.run).line)


def batch_read_document(result: BatchReadResult) -> Document:
    return Document("A batch's results", [Part(list(_read(result)))])


def _read(result: BatchReadResult) -> Iterator[Block]:
    counts = result.lines.model_dump()
    kinds = "; ".join(f"{counts[kind]:,} {words}" for kind, words in _LINES.items() if counts[kind])
    lines = count(sum(counts.values()), "line")
    yield Paragraph(f"Read {lines}: {kinds}. Cost of the new replies: {dollars(result.cost)}.")
    yield Bullets(result.problems)
    judges = listed_in_quotes(result.judges)
    yield Headline(
        f"{result.scored:,} of {result.judgments:,} judgments scored by {judges}; "
        f"{result.failed:,} failed for good, {result.pending:,} still pending."
    )
    yield from undecided(result.abstained, result.not_applicable)
    yield from (Note("Mind", note) for note in result.notes)
    if result.lines.scored > result.scored:
        yield Paragraph("Replies under an earlier rubric, item text or setting are kept, but are not counted here.")
    yield from _waiting(result.waiting, result.run)
    if result.pending:
        yield Paragraph(f"For what is {'then ' * bool(result.waiting)}still pending, {_ask_again()}.")
    elif result.scored:
        yield from audit_next(result.run)


def _ask_again() -> str:
    return f"run {Command('score')}, or the same {Command('batch write')} with a new {Option('out')}"


def batch_release_document(result: BatchReleaseResult) -> Document:
    blocks: list[Block] = [
        Headline(f"Released {count(sum(file.requests for file in result.released), 'call')}."),
        Verbatim("\n".join(f"{file.path} ({count(file.requests, 'request')})" for file in result.released)),
        Note("Mind", "Nothing was cancelled at the provider. A batch that is still running there is still billed."),
        Note("Next", f"To ask for these calls again, {_ask_again()}."),
    ]
    return Document("A batch released", [Part(blocks)])


def export_document(result: ExportResult) -> Document:
    lines = [f"Wrote {count(result.rows, 'judgment')} to {result.out}.", *result.notes]
    return Document("Exported judgments", [Part([Paragraph(line) for line in lines])])


def reread_document(result: RereadResult) -> Document:
    lines = [result.finding]
    if result.changed:
        lines.append("Exports and saved audits that were made before hold the earlier readings. Make them again.")
    return Document("Replies read again", [Part([Paragraph(line) for line in lines])])
