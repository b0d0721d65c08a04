"""What `batch write` and `batch read` report."""

from typing import Literal

from pydantic import BaseModel

from judgeaudit.errors import ExitCode


class RequestFile(BaseModel):
    path: str
    requests: int


class BatchWriteResult(BaseModel):
    schema_version: Literal[1] = 1
    judgments: int
    requests: int
    """Written to the files: calls that the run file has settled are left out."""
    files: list[RequestFile]
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In US dollars, None where the price is unknown. Like the tokens, an estimate."""
    submit: list[str]
    """The shell commands that submit the first file."""
    judge: str
    run: str
    notes: list[str] = []
    """What this changes in the run file besides, such as the answers that it replaces."""


class LineCounts(BaseModel):
    """Each line of the files is counted once."""

    scored: int = 0
    failed: int = 0
    abstained: int = 0
    not_applicable: int = 0
    not_run: int = 0
    """Expired, cancelled, or turned away for a cause that would stop `score`."""
    already_read: int = 0
    foreign: int = 0
    unreadable: int = 0


class BatchReadResult(BaseModel):
    schema_version: Literal[1] = 1
    judgments: int
    """The current judgments of the judges that the files answer: scored, undecided, failed for good, or pending."""
    scored: int
    failed: int
    abstained: int = 0
    not_applicable: int = 0
    pending: int
    lines: LineCounts
    cost: float | None
    """Of the replies that this command added, in US dollars; None where the price is unknown."""
    problems: list[str]
    """The first line of each kind that brought no score, with its place and cause."""
    judges: list[str]
    run: str
    notes: list[str] = []
    """On the new scores that lack the probabilities that were asked for."""

    @property
    def exit_code(self) -> ExitCode:
        if self.lines.unreadable:
            return ExitCode.BAD_INPUT
        answered = any(each.scored or each.abstained or each.not_applicable for each in (self, self.lines))
        return ExitCode.DONE if answered else ExitCode.STOPPED
