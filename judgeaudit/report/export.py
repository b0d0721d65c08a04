"""What `export` prints."""

from judgeaudit.core.wording import count
from judgeaudit.report.terminal import Terminal
from judgeaudit.store.export_result import ExportResult


def render_export(terminal: Terminal, result: ExportResult) -> None:
    terminal.say(f"Wrote {count(result.rows, 'judgment')} to {result.out}.")
    for note in result.notes:
        terminal.say(note)
