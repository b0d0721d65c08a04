"""What `score` prints."""

from judgeaudit.core.wording import count
from judgeaudit.judging.result import DryRun, ScoreResult
from judgeaudit.report.hints import say_estimate, suggest_audit
from judgeaudit.report.provenance import describe, model_changes
from judgeaudit.report.terminal import Terminal


def render_score(terminal: Terminal, result: ScoreResult) -> None:
    if result.dry_run:
        _render_dry_run(terminal, result.dry_run)
        return
    made = f"{count(result.requests, 'request')} made" if result.requests else ""
    terminal.say(
        f'{result.scored:,} of {result.judgments:,} judgments scored by "{result.judge}" '
        f"({made or 'no request made: all were in the run file'}).",
        "bold",
    )
    if result.mock:
        terminal.say("This judge is a mock: its scores are simulated.")
    if result.provenance:
        terminal.say(describe(result.provenance))
    for warning in model_changes(result.provenance):
        terminal.say(warning, bullet="Mind: ")
    if result.failed:
        terminal.say(f"{result.failed:,} failed; a failed judgment is never counted as a score.")
        for failure in result.failures:
            terminal.say(f"{failure.count:,} {failure.status}, such as: {failure.example}", indent=2, bullet="- ")
        if retryable := sum(failure.retryable for failure in result.failures):
            terminal.say(f"The same command asks again for {retryable:,} of them.")
    if result.scored:
        suggest_audit(terminal, result.run)


def _render_dry_run(terminal: Terminal, dry_run: DryRun) -> None:
    for message in dry_run.prompt:
        terminal.say(f"--- {message['role']} ---", "bold")
        terminal.verbatim(message["content"])
    terminal.say()
    terminal.say(f"A dry run: no call was made. Calls to make: {dry_run.calls:,}.", "bold")
    say_estimate(terminal, dry_run.input_tokens, dry_run.output_tokens, dry_run.cost, "price")
