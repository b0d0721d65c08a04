"""The results of writing a batch's requests, of reading its responses and of releasing its calls."""

from typing import Literal

from pydantic import BaseModel

from judgeaudit.errors import ExitCode
from judgeaudit.judging.batch.waiting import RequestFile


class BatchWriteResult(BaseModel):
    schema_version: Literal[1] = 1
    judgments: int
    requests: int
    """The number of requests written. Calls that the run file has already settled, or that are out, are left out."""
    files: list[RequestFile]
    waiting: list[RequestFile] = []
    """The earlier request files that hold calls of this run, each with the number that are still out."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """The estimated cost in US dollars, or None where the price is unknown. The tokens are estimates too."""
    submit: list[str]
    """The shell commands that submit the first file."""
    judge: str
    run: str
    notes: list[str] = []
    """What else this changes in the run file, such as the answers that it replaces."""


class LineCounts(BaseModel):
    """How many lines of the result files had each outcome. Each line is counted once."""

    scored: int = 0
    failed: int = 0
    abstained: int = 0
    not_applicable: int = 0
    not_run: int = 0
    """The requests that expired, were cancelled, or were refused for a cause that would stop a live run."""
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
    waiting: list[RequestFile] = []
    """The request files that still have calls out, each with their number."""
    lines: LineCounts
    cost: float | None
    """The cost in US dollars of the replies that were added, or None where the price is unknown."""
    problems: list[str]
    """The first line of each kind that brought no score, with its place and cause."""
    judges: list[str]
    run: str
    notes: list[str] = []
    """Notes on the new scores that lack the probabilities that were asked for."""

    @property
    def exit_code(self) -> ExitCode:
        if self.lines.unreadable:
            return ExitCode.BAD_INPUT
        answered = any(each.scored or each.abstained or each.not_applicable for each in (self, self.lines))
        return ExitCode.DONE if answered else ExitCode.STOPPED


class BatchReleaseResult(BaseModel):
    schema_version: Literal[1] = 1
    released: list[RequestFile]
    """The request files whose calls are no longer out, each with their number."""
    run: str
