"""What `score` reports."""

from typing import Literal

from pydantic import BaseModel

from judgeaudit.core.provenance import Provenance
from judgeaudit.errors import ExitCode


class Failure(BaseModel):
    status: str
    count: int
    retryable: int
    """How many of them the same command would ask again."""
    example: str


class DryRun(BaseModel):
    calls: int
    """Still to make: those in the run file are not counted."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """An estimate in US dollars; None where the price is unknown."""
    prompt: list[dict[str, str]]
    """The messages of the first call."""


class ScoreResult(BaseModel):
    """What `score_items` returns. The scores themselves are in the run file.

    Attributes:
        judgments: All that were asked for, whether made now or reused.
        scored: Those of them that have a score.
        failed: Those that went wrong, and so have none.
        abstained: Those that the judge left to a person. They have no score, and are no failures.
        not_applicable: Likewise, those where it said that the criterion does not apply.
        requests: Sent by this call, retries included.
        failures: The failed judgments by `status`, each with a `count` and an `example` of the cause.
        judge: The judge's name in the run file.
        mock: Whether the judge is simulated.
        run: The run file's path.
        provenance: The model, settings, tokens, cost and latency behind the judgments. None after a dry run.
        dry_run: After a dry run, the `calls` still to make, their estimated tokens and `cost`, and a `prompt`.
        notes: What to mind, such as the answers that were replaced under ids that the run file already had.
    """

    schema_version: Literal[1] = 1
    judgments: int = 0
    scored: int = 0
    failed: int = 0
    abstained: int = 0
    not_applicable: int = 0
    requests: int = 0
    failures: list[Failure] = []
    judge: str
    mock: bool
    run: str
    provenance: Provenance | None = None
    dry_run: DryRun | None = None
    notes: list[str] = []

    @property
    def exit_code(self) -> ExitCode:
        """What the command exits with: STOPPED if every judgment failed."""
        answered = self.scored + self.abstained + self.not_applicable
        return ExitCode.DONE if answered or self.dry_run else ExitCode.STOPPED
