"""Says what `sample` wrote, and what to do with it."""

import shlex

from judgeaudit.core.wording import count
from judgeaudit.labelling.draw import SampleResult
from judgeaudit.report.terminal import Terminal


def print_sample(terminal: Terminal, result: SampleResult) -> None:
    how = f'evenly across the scores of "{result.judge}" on "{result.criterion}"' if result.judge else "at random"
    skipped = f", skipping {result.already_labelled:,} with a label" if result.already_labelled else ""
    terminal.say(f"Drew {result.drawn:,} of {count(result.scored, 'answer')} {how}{skipped}.", "bold")
    for file in result.files:
        page = f", or label on {file.page}" if file.page else ""
        terminal.say(f"{count(file.rows, 'answer')}: fill in {file.sheet}{page}", indent=2, bullet=_who(file.rater))
    for note in result.notes:
        terminal.say(note, bullet="Note: ")
    terminal.say()
    flags = " ".join(f"--human {shlex.quote(file.sheet)}" for file in result.files)
    earlier = ", beside the earlier labels" if result.already_labelled else ""
    download = " (or give the page's download)" if result.files[0].page else ""
    terminal.say(
        f"Label from the top; a partly filled sheet works too. Then add this to `judgeaudit audit`{earlier}{download}:"
    )
    terminal.verbatim(f"  {flags}")


def _who(rater: str | None) -> str:
    return f"{rater}, " if rater else ""
