"""What `batch write` wrote, and what `batch read` read."""

import shlex
from collections.abc import Iterator

from judgeaudit.core.wording import count, listed_in_quotes
from judgeaudit.judging.batch.result import BatchReadResult, BatchWriteResult
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared.hints import audit_next, price_estimate, undecided
from judgeaudit.report.documents.shared.provenance import dollars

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


def batch_write_document(result: BatchWriteResult) -> Document:
    return Document("A batch of requests", [Part(list(_written(result)))])


def batch_read_document(result: BatchReadResult) -> Document:
    return Document("A batch's results", [Part(list(_read(result)))])


def _written(result: BatchWriteResult) -> Iterator[Block]:
    notes = [Note("Mind", note) for note in result.notes]
    if not result.files:
        yield Headline(f'No request to write: the run file has every judgment by "{result.judge}".')
        yield from notes
        yield from audit_next(result.run)
        return
    yield Headline(f'Wrote {count(result.requests, "request")} for "{result.judge}". No call was made.')
    yield from notes
    yield Verbatim("\n".join(f"{file.path} ({count(file.requests, 'request')})" for file in result.files))
    yield price_estimate(result.input_tokens, result.output_tokens, result.cost, "batch price")
    which = "it" if len(result.files) == 1 else "each file like the first"
    upload = " (FILE_ID is the id that the upload returns)" if len(result.submit) > 1 else ""
    yield Paragraph(f"Submit {which}{upload}:")
    yield Verbatim("\n".join(result.submit))
    yield Paragraph("When it has ended, read its result and error files:")
    yield Verbatim(f"judgeaudit batch read RESULTS.jsonl --run {shlex.quote(result.run)}")
    yield Note("Mind", "Until then these calls stay pending, so `score` or a second batch would pay for them twice.")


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
    if result.pending:
        yield Paragraph(
            "Next, read any other result and error files. For what is then still pending, run the same "
            "`judgeaudit batch write` with a new --out, or `judgeaudit score`."
        )
    elif result.scored:
        yield from audit_next(result.run)
