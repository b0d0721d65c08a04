"""What `batch` prints."""

import shlex

from judgeaudit.core.wording import count, listed
from judgeaudit.judging.batch.result import BatchReadResult, BatchWriteResult
from judgeaudit.report.hints import say_estimate, suggest_audit
from judgeaudit.report.provenance import dollars
from judgeaudit.report.terminal import Terminal

_LINES = {
    "scored": "scored",
    "failed": "failed",
    "not_run": "not run",
    "already_read": "already read",
    "foreign": "from another run, and ignored",
    "unreadable": "unreadable",
}


def render_written(terminal: Terminal, result: BatchWriteResult) -> None:
    if not result.files:
        terminal.say(f'No request to write: the run file has every judgment by "{result.judge}".', "bold")
        suggest_audit(terminal, result.run)
        return
    terminal.say(f'Wrote {count(result.requests, "request")} for "{result.judge}". No call was made.', "bold")
    for file in result.files:
        terminal.verbatim(f"  {file.path} ({count(file.requests, 'request')})")
    say_estimate(terminal, result.input_tokens, result.output_tokens, result.cost, "batch price")
    which = "it" if len(result.files) == 1 else "each file like the first"
    terminal.say(f"Submit {which}{' (FILE_ID is the id that the upload returns)' * (len(result.submit) > 1)}:")
    for command in result.submit:
        terminal.verbatim(f"  {command}")
    terminal.say("When it has ended, read its result and error files:")
    terminal.verbatim(f"  judgeaudit batch read RESULTS.jsonl --run {shlex.quote(result.run)}")
    terminal.say(
        "until then these calls stay pending, so `score` or a second batch would pay for them twice.", bullet="Mind: "
    )


def render_read(terminal: Terminal, result: BatchReadResult) -> None:
    counts = result.lines.model_dump()
    kinds = "; ".join(f"{counts[kind]:,} {words}" for kind, words in _LINES.items() if counts[kind])
    terminal.say(
        f"Read {count(sum(counts.values()), 'line')}: {kinds}. Cost of the new replies: {dollars(result.cost)}."
    )
    for problem in result.problems:
        terminal.say(problem, indent=2, bullet="- ")
    judges = listed([f'"{judge}"' for judge in result.judges])
    terminal.say(
        f"{result.scored:,} of {result.judgments:,} judgments scored by {judges}; "
        f"{result.failed:,} failed for good, {result.pending:,} still pending.",
        "bold",
    )
    if result.lines.scored > result.scored:
        terminal.say("Replies under an earlier rubric, item text or setting are kept, but are not counted here.")
    if result.pending:
        terminal.say(
            "Next, read any other result and error files. For what is then still pending, run the same "
            "`judgeaudit batch write` with a new --out, or `judgeaudit score`."
        )
    elif result.scored:
        suggest_audit(terminal, result.run)
