"""Says which calls a command has left alone since they are out in a batch, and what to do about them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel

from judgeaudit.advice import Command
from judgeaudit.core.formatting import count, listed
from judgeaudit.errors import RunStopped
from judgeaudit.store.batches import calls_out
from judgeaudit.store.records import PlannedJudgment, sent_part
from judgeaudit.store.snapshot import read_snapshot


class RequestFile(BaseModel):
    path: str
    requests: int


def by_file(files: Iterable[Path]) -> list[RequestFile]:
    """Count calls by their request file, given the file of each."""
    return [RequestFile(path=str(path), requests=calls) for path, calls in sorted(Counter(files).items())]


def waiting_for(run: Path, plan: Iterable[PlannedJudgment], settled: set[str]) -> list[RequestFile]:
    """Return the plan's calls that are out, and add them to `settled`, since a run would not make them either."""
    out = read_snapshot(run, lambda db: calls_out(db, run)) if run.exists() else {}
    waiting = ({sent_part(judgment.key) for judgment in plan} & out.keys()) - settled if out else set()
    settled |= waiting
    return by_file(out[sent] for sent in waiting)


def paths_of(files: Sequence[RequestFile]) -> str:
    return listed([file.path for file in files])


def calls_in(files: Sequence[RequestFile]) -> str:
    """Return a clause such as '3 calls are out in a batch (batch-1/requests-001.jsonl)'."""
    calls, paths = sum(file.requests for file in files), paths_of(files)
    return f"{count(calls, 'call')} {'is' if calls == 1 else 'are'} out in a batch ({paths})"


def reading_step(run: str) -> Command:
    return Command("batch read", "RESULTS.jsonl", run=run)


def releasing_step(files: Sequence[RequestFile], run: str) -> Command:
    return Command("batch release", *([files[0].path] if len(files) == 1 else ["REQUESTS"]), run=run)


def cannot_go_on(files: Sequence[RequestFile], run: Path) -> RunStopped:
    """Return the error for a command that needs the replies before it can take its next step."""
    return RunStopped(
        f"{calls_in(files)}. Their replies are needed here, and are not paid for twice. Read the batch's results with "
        f"{reading_step(str(run))} or, if none will come, run {releasing_step(files, str(run))}. "
        "The same command then resumes."
    )
