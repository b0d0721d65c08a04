"""What a scoring run did, or what a dry run would do."""

from collections.abc import Iterator

from judgeaudit.core.wording import count
from judgeaudit.judging.result import DryRun, Scoring
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared.hints import audit_next, price_estimate, undecided
from judgeaudit.report.documents.shared.provenance import describe, model_changes

_ALL_REUSED = "no request made: all were in the run file"


def score_document(result: Scoring) -> Document:
    if result.dry_run:
        return _dry_run_document(result.dry_run, result.notes)
    return Document(f"Scoring by {result.judge}", [Part(list(_outcome(result)))])


def _outcome(result: Scoring) -> Iterator[Block]:
    made = f"{count(result.requests, 'request')} made" if result.requests else _ALL_REUSED
    yield Headline(f'{result.scored:,} of {result.judgments:,} judgments scored by "{result.judge}" ({made}).')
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
            yield Paragraph(f"The same command asks again for {retryable:,} of them.")
        if any(failure.status == "too_long" for failure in result.failures):
            yield Paragraph("Once the server's context is larger, add `--ask-again too_long` to ask for just those.")
    yield from (Note("Mind", note) for note in result.notes)
    if result.scored:
        yield from audit_next(result.run, result.split)


def _dry_run_document(dry_run: DryRun, notes: list[str]) -> Document:
    prompt = [Part([Verbatim(each["content"], indented=False)], each["role"], "context") for each in dry_run.prompt]
    outcome: list[Block] = [
        Headline(f"A dry run: no call was made. Calls to make: {dry_run.calls:,}."),
        price_estimate(dry_run.input_tokens, dry_run.output_tokens, dry_run.cost, "price"),
        *(Note("Mind", note) for note in notes),
    ]
    return Document("A dry run", [*prompt, Part(outcome)])
